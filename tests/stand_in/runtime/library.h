/* What the stand-ins for cuBLAS and cuSPARSE share. */
#ifndef RHAM_STAND_IN_LIBRARY_H
#define RHAM_STAND_IN_LIBRARY_H

#include "runtime.h"

typedef struct {
  int device;
  cudaStream_t stream;
  bool scalars_on_device;
} library_handle;

/* A scalar of the host is read during the call; one of the device, when the work runs. */
typedef struct {
  double value;
  const double *on_device;
} scalar;

static inline void require_device_array(const char *call, const char *name, const void *array, size_t alignment)
{
  if (!arena_of(array)) fault("%s: %s is host memory, where device memory is needed", call, name);
  if ((uintptr_t)array % alignment) fault("%s: %s is not aligned to %zu bytes", call, name, alignment);
}

static inline scalar take_scalar(const library_handle *handle, const char *call, const void *address)
{
  if (handle->scalars_on_device) require_device_array(call, "a scalar in device pointer mode", address, sizeof(double));
  else if (is_device_memory(address)) fault("%s: a scalar is in device memory, in host pointer mode", call);
  return handle->scalars_on_device ? (scalar){.on_device = address} : (scalar){.value = *(const double *)address};
}

static inline double value_of(scalar number)
{
  if (!number.on_device) return number.value;
  touch(number.on_device, sizeof(double), READ);
  return *number.on_device;
}

/* `lines` runs of `length` doubles, `stride` apart. */
static inline void touch_lines(const double *array, int64_t lines, int64_t length, int64_t stride, access_kind kind)
{
  if (stride == length) touch(array, (size_t)(lines * length) * sizeof *array, kind);
  else
    for (int64_t i = 0; i < lines; i++) touch(array + i * stride, (size_t)length * sizeof *array, kind);
}

static inline bool queue_call(const library_handle *handle, const char *call, void (*run)(void *), const void *payload,
                              size_t bytes)
{
  if (handle->device != current_device())
    fault("%s: the handle is of device %d, but device %d is current", call, handle->device, current_device());
  counters.library_calls++;
  return queue(handle->stream, (work_kind){.name = call, .run = run, .uses_pinned = true}, payload, bytes) ==
         cudaSuccess;
}

#endif
