/* Copies and fills. A pageable source is read during the call, a pinned one when the copy runs; a host target holds
 * NaN until then. */
#include "runtime.h"

typedef struct {
  void *to;
  const void *from;
  size_t bytes;
  void *staged; /* replaces a pageable source */
  int value;
} transfer;

static void run_copy(void *payload)
{
  const transfer *copy = payload;
  if (arena_of(copy->from)) touch(copy->from, copy->bytes, READ);
  if (arena_of(copy->to)) touch(copy->to, copy->bytes, WRITE);
  memcpy(copy->to, copy->staged ? copy->staged : copy->from, copy->bytes);
  free(copy->staged);
}

static void run_fill(void *payload)
{
  const transfer *fill = payload;
  touch(fill->to, fill->bytes, WRITE);
  memset(fill->to, fill->value, fill->bytes);
}

static void check_direction(bool to_device, bool from_device, enum cudaMemcpyKind kind)
{
  static const char *const sides[] = {"host", "device"};
  const bool says_to = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool says_from = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  if (says_to != to_device || says_from != from_device)
    fault("a copy from %s to %s memory is declared as %s to %s", sides[from_device], sides[to_device], sides[says_from],
          sides[says_to]);
}

/* A wrapped array in pinned memory is one that the device can reach, and so may stand for device memory. */
static bool counts_as_device(const void *address, bool declared)
{
  return is_device_memory(address) || (declared && arena_of(address));
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind, cudaStream_t stream)
{
  if (count == 0) return cudaSuccess;
  if (!dst || !src) return note(cudaErrorInvalidValue);
  const bool both = kind == cudaMemcpyDeviceToDevice;
  const bool to_device = counts_as_device(dst, both || kind == cudaMemcpyHostToDevice);
  const bool from_device = counts_as_device(src, both || kind == cudaMemcpyDeviceToHost);
  if (kind != cudaMemcpyDefault) check_direction(to_device, from_device, kind);
  if ((uintptr_t)dst < (uintptr_t)src + count && (uintptr_t)src < (uintptr_t)dst + count)
    fault("a copy's source and target overlap");

  transfer copy = {.to = dst, .from = src, .bytes = count};
  work_kind work = {.name = "cudaMemcpyAsync", .run = run_copy, .any_device = true};
  if (!arena_of(src)) copy.staged = memcpy(zeroed(count), src, count);
  else if (!is_device_memory(src)) work.host = (span){(uintptr_t)src, count};
  if (!is_device_memory(dst)) {
    work.uses_pinned = work.host.bytes > 0;
    work.host = (span){(uintptr_t)dst, count};
    work.writes_host = true;
    /* Unless earlier work has yet to read what is there. */
    if (!copy_is_pending(dst, count, true) && !(arena_of(dst) && pinned_use_is_pending())) memset(dst, 0xff, count);
  }
  counters.uploads += to_device && !from_device;
  counters.downloads += from_device && !to_device;
  counters.device_copies += from_device && to_device;
  const cudaError_t error = queue(stream, work, &copy, sizeof copy);
  if (error != cudaSuccess) free(copy.staged);
  return error; /* NOLINT(clang-analyzer-unix.Malloc): the queued copy owns what is staged */
}

/* It may return early if the target is on the device and the source is not pinned. */
cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
  const cudaError_t error = cudaMemcpyAsync(dst, src, count, kind, NULL);
  const bool from_pinned = arena_of(src) && !is_device_memory(src);
  return error == cudaSuccess && (from_pinned || !is_device_memory(dst)) ? cudaStreamSynchronize(NULL) : error;
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
  const transfer fill = {.to = devPtr, .bytes = count, .value = value};
  return queue(stream, (work_kind){.name = "cudaMemsetAsync", .run = run_fill}, &fill, sizeof fill);
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count) { return cudaMemsetAsync(devPtr, value, count, NULL); }
