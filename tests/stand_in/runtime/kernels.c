/* The list of kernels, and their launches. */
#include "runtime.h"

#include <stdio.h>

enum { DEFAULT_SHARED_BYTES = 48 << 10, MAX_ARGS_BYTES = 4096 };

static const stand_in_kernel *kernels;

/* The kernel that was last granted more than the default of shared memory. */
static struct {
  const void *address;
  size_t bytes;
} granted;

const stand_in_kernel *stand_in_kernels(void) { return kernels; }

/* The signature ends in "kernel = name]", or in "kernel = &name]". */
void stand_in_register(stand_in_kernel *kernel)
{
  const char *name = strstr(kernel->signature, "kernel = ");
  if (!name) fault("no kernel's name in '%s'", kernel->signature);
  name += strlen("kernel = ");
  name += *name == '&';
  snprintf(kernel->name, sizeof kernel->name, "%s: %.*s", kernel->file, (int)strlen(name) - 1, name);
  kernel->next = kernels;
  kernels = kernel;
}

static void log_first_run(stand_in_kernel *kernel)
{
  kernel->has_run = true;
  const char *path = getenv("RHAM_STAND_IN_KERNEL_LOG");
  if (!path || !*path) return;
  FILE *log = fopen(path, "a");
  if (!log || fprintf(log, "%s\n", kernel->name) < 0 || fclose(log) != 0) fault("cannot append to %s", path);
}

typedef struct {
  stand_in_kernel *kernel;
  stand_in_shape shape;
  size_t args_bytes;
  _Alignas(16) uintptr_t args[MAX_ARGS_BYTES / sizeof(uintptr_t)];
} launch;

static void run_launch(void *payload)
{
  const launch *queued = payload;
  run_grid(queued->kernel, queued->shape, queued->args, queued->args_bytes);
  if (!queued->kernel->has_run) log_first_run(queued->kernel);
}

static bool is_possible(uint3 grid, uint3 threads)
{
  const double count = (double)threads.x * threads.y * threads.z;
  return grid.x >= 1 && grid.y >= 1 && grid.z >= 1 && grid.x <= INT32_MAX && grid.y <= 65535 && grid.z <= 65535 &&
         count >= 1 && count <= MAX_THREADS && threads.z <= 64;
}

static bool points_to_pinned_memory(const launch *call)
{
  for (size_t i = 0; i < call->args_bytes / sizeof *call->args; i++) {
    const arena *memory = arena_of((const void *)call->args[i]); /* NOLINT(performance-no-int-to-ptr) */
    if (memory && memory->pinned) return true;
  }
  return false;
}

cudaError_t stand_in_launch(stand_in_kernel *kernel, const void *address, stand_in_shape shape, const void *args,
                            size_t args_bytes, cudaStream_t stream)
{
  if (!is_possible(shape.grid, shape.block)) return note(cudaErrorInvalidConfiguration);
  if (shape.shared_bytes > (granted.address == address ? granted.bytes : DEFAULT_SHARED_BYTES) ||
      args_bytes > MAX_ARGS_BYTES)
    return note(cudaErrorInvalidValue);
  launch call; /* only the part in use is filled and queued */
  call.kernel = kernel;
  call.shape = shape;
  call.args_bytes = args_bytes;
  memcpy(call.args, args, args_bytes);
  counters.launches++;
  const work_kind kind = {.name = kernel->name, .run = run_launch, .uses_pinned = points_to_pinned_memory(&call)};
  return queue(stream, kind, &call, offsetof(launch, args) + args_bytes);
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value)
{
  if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize)
    fault("cudaFuncSetAttribute: attribute %d is not played", attr);
  if (value < 0 || value > MAX_SHARED_BYTES) return note(cudaErrorInvalidValue);
  granted.address = func;
  granted.bytes = value > DEFAULT_SHARED_BYTES ? (size_t)value : DEFAULT_SHARED_BYTES;
  return cudaSuccess;
}
