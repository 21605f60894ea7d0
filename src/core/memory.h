/* Memory on the host and on the context's backend. Every allocation is counted, and can be made to fail in tests. */
#ifndef RHAM_CORE_MEMORY_H
#define RHAM_CORE_MEMORY_H

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

RHAM_BEGIN_DECLS

/* Zeroed host memory, released with free(). NULL only on failure, which leaves a message. */
void *rham_alloc(rham_ctx *ctx, int64_t count, size_t item_bytes);
#define RHAM_ALLOC(ctx, pointer, count)                                                                                \
  (((pointer) = rham_alloc(ctx, count, sizeof *(pointer))) ? RHAM_OK : RHAM_ERR_MEMORY)

/* Make room for `needed` items in a host array, by doubling; new items are not set. A failure leaves it as it was. */
rham_status rham_grow(rham_ctx *ctx, void *array_address, int64_t *capacity, int64_t needed, size_t item_bytes);
#define RHAM_GROW(ctx, array, capacity, needed) rham_grow(ctx, &(array), &(capacity), needed, sizeof *(array))

/* Memory of the backend, aligned to 64 bytes and not set. */
void *rham_backend_alloc(rham_ctx *ctx, int64_t count, size_t item_bytes);
#define RHAM_BACKEND_ALLOC(ctx, pointer, count)                                                                        \
  (((pointer) = rham_backend_alloc(ctx, count, sizeof *(pointer))) ? RHAM_OK : RHAM_ERR_MEMORY)
void rham_backend_free(rham_ctx *ctx, void *memory);

/* Host memory that device copies can use asynchronously; not set. */
void *rham_pinned_alloc(rham_ctx *ctx, int64_t count, size_t item_bytes);
void rham_pinned_free(rham_ctx *ctx, void *memory);

/* These four are ordered with the stream and defer failures. The host array is free for other use on return. */
void rham_upload(rham_ctx *ctx, void *backend, const void *host, int64_t count, size_t item_bytes);
void rham_download(rham_ctx *ctx, void *host, const void *backend, int64_t count, size_t item_bytes);
void rham_copy(rham_ctx *ctx, double *to, const double *from, int64_t count);
void rham_zero(rham_ctx *ctx, double *backend, int64_t count);

/* ctx->scratch is backend memory that all objects share. An object reserves its need when it is made, reads the
 * pointer anew in each apply, and calls no other operator or callback while it has data there. */
rham_status rham_scratch_reserve(rham_ctx *ctx, int64_t count);

/* Round a count of doubles up, so that what follows it in one allocation stays aligned to 64 bytes. */
static inline int64_t rham_aligned(int64_t count) { return (count + 7) / 8 * 8; }

/* The same for arrays that are read side by side: an odd number of cache lines keeps them in different cache sets. */
static inline int64_t rham_staggered(int64_t count) { return rham_aligned(count) | 8; }

/* An array with a copy on the host, on the device or on both; each is allocated, and brought up to date, on first
 * use. On the CPU backend the two are one. A new buffer reads as zeros. */
typedef struct {
  int64_t count;
  size_t item_bytes;
  void *host, *device;
  bool host_valid, device_valid;
} rham_buffer;

typedef enum { RHAM_READ, RHAM_UPDATE, RHAM_OVERWRITE } rham_access;

/* Both return NULL, with a message, if memory runs out. Any access but RHAM_READ makes the other copy stale. */
void *rham_buffer_host(rham_ctx *ctx, rham_buffer *buffer, rham_access access);
void *rham_buffer_backend(rham_ctx *ctx, rham_buffer *buffer, rham_access access);
void rham_buffer_free(rham_ctx *ctx, rham_buffer *buffer);

/* Start a table of set-up data: `pointer` becomes its zeroed host copy. */
#define RHAM_TABLE(ctx, buffer, pointer, items)                                                                        \
  (*(buffer) = (rham_buffer){.count = (items), .item_bytes = sizeof *(pointer)},                                       \
   ((pointer) = rham_buffer_host(ctx, buffer, RHAM_UPDATE)) ? RHAM_OK : RHAM_ERR_MEMORY)

/* The backend's copy, for apply code: NULL after deferring a failure. */
const void *rham_table_read(rham_ctx *ctx, const rham_buffer *buffer);

RHAM_END_DECLS
#endif
