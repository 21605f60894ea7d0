#include "core/memory.h"

#include "core/device.h"
#include "core/kernel.h"
#include "core/machine.h"

#include <sys/mman.h>

enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20, CHECKED_FROM_BYTES = 64 << 20, CLAIMED_FROM_BYTES = 384 << 20 };

static void *refuse(rham_ctx *ctx, const char *kind, int64_t count, size_t item_bytes)
{
  rham_set_message(ctx, "out of %s memory: %.4g MB more were needed", kind, 1e-6 * (double)count * (double)item_bytes);
  return NULL;
}

/* The size of a counted allocation, never 0; or 0 if it must fail. */
static size_t admit(rham_ctx *ctx, int64_t count, size_t item_bytes)
{
  if (++ctx->counters.allocations == ctx->failing_allocation) return 0;
  if (count < 0 || (double)count * (double)item_bytes > 0x1p60) return 0;
  return count > 0 ? (size_t)count * item_bytes : 1;
}

/* Linux grants memory that it does not have and kills the process later, so large requests are checked here. */
static size_t admit_on_host(rham_ctx *ctx, int64_t count, size_t item_bytes)
{
  const size_t bytes = admit(ctx, count, item_bytes);
  if (bytes < CHECKED_FROM_BYTES) return bytes;
  const rham_machine_memory memory = rham_machine_memory_now();
  return (double)bytes <= memory.available && (double)bytes * ctx->node_size <= memory.total ? bytes : 0;
}

/* Memory counts as used only once it is touched. So a large block is touched at once, step by step, in case other
 * blocks or other ranks are about to take the same room; if that runs out, the block is freed and NULL returned. */
static void *claim(const rham_ctx *ctx, void *memory, size_t bytes)
{
  if (!memory || bytes < CLAIMED_FROM_BYTES) return memory;
  for (size_t done = 0; done < bytes; done += CHECKED_FROM_BYTES) {
    if (rham_machine_memory_now().available < (double)(bytes - done) + (double)CHECKED_FROM_BYTES * ctx->node_size) {
      free(memory);
      return NULL;
    }
    volatile char *step = (char *)memory + done;
    const size_t length = RHAM_MIN(bytes - done, (size_t)CHECKED_FROM_BYTES);
    RHAM_PARALLEL_FOR(ctx->threads, length)
    for (size_t at = 0; at < length; at += PAGE_BYTES) step[at] = 0;
  }
  return memory;
}

void *rham_alloc(rham_ctx *ctx, int64_t count, size_t item_bytes)
{
  const size_t bytes = admit_on_host(ctx, count, item_bytes);
  void *memory = bytes ? claim(ctx, calloc(1, bytes), bytes) : NULL;
  return memory ? memory : refuse(ctx, "host", count, item_bytes);
}

rham_status rham_grow(rham_ctx *ctx, void *array_address, int64_t *capacity, int64_t needed, size_t item_bytes)
{
  if (needed <= *capacity) return RHAM_OK;
  const int64_t count = needed > 2 * *capacity + 16 ? needed : 2 * *capacity + 16;
  const size_t bytes = admit_on_host(ctx, count, item_bytes);
  void *array = NULL;
  memcpy(&array, array_address, sizeof array);
  array = bytes ? realloc(array, bytes) : NULL;
  if (!array) return refuse(ctx, "host", count, item_bytes), RHAM_ERR_MEMORY;
  memcpy(array_address, &array, sizeof array);
  *capacity = count;
  return RHAM_OK;
}

static void *aligned_host_alloc(rham_ctx *ctx, int64_t count, size_t item_bytes)
{
  const size_t bytes = admit_on_host(ctx, count, item_bytes);
  const bool huge = bytes >= 2 * (size_t)HUGE_PAGE_BYTES;
  void *memory = NULL;
  if (!bytes || posix_memalign(&memory, huge ? HUGE_PAGE_BYTES : 64, bytes) != 0)
    return refuse(ctx, "host", count, item_bytes);
#ifdef MADV_HUGEPAGE
  /* Small pages cost a stored matrix much of its assembly time in faults. Only a hint, so its result is not used. */
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  memory = claim(ctx, memory, bytes);
  return memory ? memory : refuse(ctx, "host", count, item_bytes);
}

void *rham_backend_alloc(rham_ctx *ctx, int64_t count, size_t item_bytes)
{
  if (!rham_on_device(ctx)) return aligned_host_alloc(ctx, count, item_bytes);
  const size_t bytes = admit(ctx, count, item_bytes);
  void *memory = bytes ? rham_device_alloc(ctx, bytes) : NULL;
  return memory ? memory : refuse(ctx, "device", count, item_bytes);
}

void rham_backend_free(rham_ctx *ctx, void *memory)
{
  if (!rham_on_device(ctx)) free(memory);
  else if (memory) rham_device_free(ctx, memory);
}

void *rham_pinned_alloc(rham_ctx *ctx, int64_t count, size_t item_bytes)
{
  if (!rham_on_device(ctx)) return aligned_host_alloc(ctx, count, item_bytes);
  const size_t bytes = admit_on_host(ctx, count, item_bytes);
  void *memory = bytes ? rham_device_alloc_pinned(ctx, bytes) : NULL;
  return memory ? memory : refuse(ctx, "pinned host", count, item_bytes);
}

void rham_pinned_free(rham_ctx *ctx, void *memory)
{
  if (!rham_on_device(ctx)) free(memory);
  else if (memory) rham_device_free_pinned(ctx, memory);
}

static void transfer(rham_ctx *ctx, void *to, const void *from, int64_t count, size_t item_bytes, rham_copy_kind kind)
{
  if (count <= 0 || to == from) return;
  const size_t bytes = (size_t)count * item_bytes;
  if (!rham_on_device(ctx)) {
    memcpy(to, from, bytes);
    return;
  }
  rham_device_copy(ctx, to, from, bytes, kind);
  if (kind != RHAM_DEVICE_TO_DEVICE) rham_device_wait(ctx);
}

void rham_upload(rham_ctx *ctx, void *backend, const void *host, int64_t count, size_t item_bytes)
{
  transfer(ctx, backend, host, count, item_bytes, RHAM_HOST_TO_DEVICE);
}

void rham_download(rham_ctx *ctx, void *host, const void *backend, int64_t count, size_t item_bytes)
{
  transfer(ctx, host, backend, count, item_bytes, RHAM_DEVICE_TO_HOST);
}

void rham_copy(rham_ctx *ctx, double *to, const double *from, int64_t count)
{
  transfer(ctx, to, from, count, sizeof *to, RHAM_DEVICE_TO_DEVICE);
}

void rham_zero(rham_ctx *ctx, double *backend, int64_t count)
{
  if (count <= 0) return;
  if (rham_on_device(ctx)) rham_device_zero(ctx, backend, (size_t)count * sizeof *backend);
  else memset(backend, 0, (size_t)count * sizeof *backend);
}

rham_status rham_scratch_reserve(rham_ctx *ctx, int64_t count)
{
  if (ctx->scratch && count <= ctx->scratch_count) return RHAM_OK;
  double *larger = NULL;
  RHAM_TRY(RHAM_BACKEND_ALLOC(ctx, larger, count));
  rham_backend_free(ctx, ctx->scratch);
  ctx->scratch = larger;
  ctx->scratch_count = count;
  return RHAM_OK;
}

void *rham_buffer_host(rham_ctx *ctx, rham_buffer *buffer, rham_access access)
{
  if (!buffer->host) buffer->host = aligned_host_alloc(ctx, buffer->count, buffer->item_bytes);
  if (!buffer->host) return NULL;
  if (!buffer->host_valid && access != RHAM_OVERWRITE) {
    if (buffer->device_valid) rham_download(ctx, buffer->host, buffer->device, buffer->count, buffer->item_bytes);
    else memset(buffer->host, 0, (size_t)buffer->count * buffer->item_bytes);
  }
  buffer->host_valid = true;
  if (access != RHAM_READ) buffer->device_valid = false;
  return buffer->host;
}

void *rham_buffer_backend(rham_ctx *ctx, rham_buffer *buffer, rham_access access)
{
  if (!rham_on_device(ctx)) return rham_buffer_host(ctx, buffer, access);
  if (!buffer->device) buffer->device = rham_backend_alloc(ctx, buffer->count, buffer->item_bytes);
  if (!buffer->device) return NULL;
  if (!buffer->device_valid && access != RHAM_OVERWRITE && buffer->count > 0) {
    if (buffer->host_valid) rham_upload(ctx, buffer->device, buffer->host, buffer->count, buffer->item_bytes);
    else rham_device_zero(ctx, buffer->device, (size_t)buffer->count * buffer->item_bytes);
  }
  buffer->device_valid = true;
  if (access != RHAM_READ) buffer->host_valid = false;
  return buffer->device;
}

const void *rham_table_read(rham_ctx *ctx, const rham_buffer *buffer)
{
  if (buffer->host_valid && !rham_on_device(ctx)) return buffer->host; /* writes nothing, so threads may call it */
  /* Mirroring does not change what the table says, so its owner may be const. */
  const void *data = rham_buffer_backend(ctx, (rham_buffer *)buffer, RHAM_READ);
  if (!data) rham_defer(ctx, RHAM_ERR_MEMORY);
  return data;
}

void rham_buffer_free(rham_ctx *ctx, rham_buffer *buffer)
{
  free(buffer->host);
  rham_backend_free(ctx, buffer->device);
  *buffer = (rham_buffer){0};
}
