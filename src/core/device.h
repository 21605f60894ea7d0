/* The GPU runtime. Work is queued on ctx->stream, and functions that return nothing defer their failures. */
#ifndef RHAM_CORE_DEVICE_H
#define RHAM_CORE_DEVICE_H

#include "core/error.h"

RHAM_BEGIN_DECLS

typedef enum { RHAM_HOST_TO_DEVICE, RHAM_DEVICE_TO_HOST, RHAM_DEVICE_TO_DEVICE } rham_copy_kind;

/* Choose the device and set ctx->device, or say why there is none. */
rham_status rham_device_open(rham_ctx *ctx, const rham_ctx_desc *desc);
void rham_device_close(rham_ctx *ctx);

/* NULL if memory runs out. A free waits for the work that may still use the block. */
void *rham_device_alloc(rham_ctx *ctx, size_t bytes);
void rham_device_free(rham_ctx *ctx, void *memory);
void *rham_device_alloc_pinned(rham_ctx *ctx, size_t bytes);
void rham_device_free_pinned(rham_ctx *ctx, void *memory);

/* Queued, and counted in ctx->counters; a host array is in use until the next wait. */
void rham_device_copy(rham_ctx *ctx, void *to, const void *from, size_t bytes, rham_copy_kind kind);
void rham_device_zero(rham_ctx *ctx, void *memory, size_t bytes);
void rham_device_wait(rham_ctx *ctx);

/* Whether kernels on the context's device can use this address. */
bool rham_device_can_reach(rham_ctx *ctx, const void *address);

/* For files that call CUDA themselves. The first makes the context's device current; the second defers the
 * cudaError_t of a call. Both return whether all is well. */
bool rham_device_enter(rham_ctx *ctx);
bool rham_device_check(rham_ctx *ctx, unsigned error, const char *call);

/* The context's cublasHandle_t and cusparseHandle_t, made on first use and set to its device and stream;
 * NULL after deferring a failure. */
void *rham_device_blas(rham_ctx *ctx);
void *rham_device_sparse(rham_ctx *ctx);

RHAM_END_DECLS
#endif
