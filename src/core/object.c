#include "core/object.h"

#include "core/memory.h"

void *rham_object_new(rham_ctx *ctx, size_t bytes, void (*destroy)(void *self))
{
  rham_object *object = rham_alloc(ctx, 1, bytes);
  if (!object) return NULL;
  *object = (rham_object){.ctx = ctx, .references = 1, .destroy = destroy};
  ctx->references++;
  return object;
}

void *rham_retain(const void *object)
{
  rham_object *counted = (rham_object *)object;
  if (counted) counted->references++;
  return counted;
}

void rham_drop(void *handle_address)
{
  if (!handle_address) return;
  rham_object *object = NULL, *const none = NULL;
  /* memcpy, because the handle has another pointer type */
  memcpy(&object, handle_address, sizeof object);
  memcpy(handle_address, &none, sizeof none);
  if (!object || --object->references > 0) return;
  rham_ctx *ctx = object->ctx;
  if (object->destroy) object->destroy(object);
  free(object);
  rham_ctx_release(&ctx);
}
