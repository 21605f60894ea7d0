/* Reference counting. Every handle's struct begins with `rham_object object`. */
#ifndef RHAM_CORE_OBJECT_H
#define RHAM_CORE_OBJECT_H

#include "core/error.h"

RHAM_BEGIN_DECLS

typedef struct {
  rham_ctx *ctx;
  int references;
  void (*destroy)(void *self); /* frees the members, of a half-built object too; may be NULL */
} rham_object;

/* A zeroed object with one reference, which holds one on the context; NULL, with a message, if memory runs out. */
void *rham_object_new(rham_ctx *ctx, size_t bytes, void (*destroy)(void *self));
#define RHAM_NEW(ctx, handle, destroy)                                                                                 \
  (((handle) = rham_object_new(ctx, sizeof *(handle), destroy)) ? RHAM_OK : RHAM_ERR_MEMORY)

/* Add a reference and return the object; NULL stays NULL. */
void *rham_retain(const void *object);
/* Drop the reference at this address of a handle, and set the handle to NULL. */
void rham_drop(void *handle_address);

static inline rham_ctx *rham_ctx_of(const void *object) { return object ? ((const rham_object *)object)->ctx : NULL; }

/* The first line of a public constructor. ctx may be NULL, as from rham_ctx_of(NULL). */
#define RHAM_START(ctx, out)                                                                                           \
  do {                                                                                                                 \
    if (out) *(out) = NULL;                                                                                            \
    if (!(ctx)) return RHAM_ERR_ARGUMENT;                                                                              \
    if ((ctx)->broken != RHAM_OK) return (ctx)->broken;                                                                \
    RHAM_REQUIRE(ctx, (out) != NULL, "out is NULL");                                                                   \
  } while (0)

/* The last line of a constructor that is not collective: after a failure *out is released and NULL. */
static inline rham_status rham_finish_local(rham_status status, void *out)
{
  if (status != RHAM_OK) rham_drop(out);
  return status;
}

/* The last line of a collective constructor. */
static inline rham_status rham_finish(rham_ctx *ctx, rham_status status, void *out)
{
  return rham_finish_local(rham_agree(ctx, status), out);
}

RHAM_END_DECLS
#endif
