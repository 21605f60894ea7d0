/* A build without CUDA: no device can be opened, so nothing below rham_device_open() is ever reached. */
#include "core/device.h"

int rham_device_count(void) { return 0; }

bool rham_device_name(int device, char *name, size_t capacity)
{
  (void)device;
  if (name && capacity) name[0] = '\0';
  return false;
}

rham_status rham_device_open(rham_ctx *ctx, const rham_ctx_desc *desc)
{
  (void)desc;
  return RHAM_FAIL(ctx, RHAM_ERR_UNSUPPORTED, "backend cuda: this rham was built without CUDA (option RHAM_CUDA)");
}

void rham_device_close(rham_ctx *ctx) { (void)ctx; }
void *rham_device_alloc(rham_ctx *ctx, size_t bytes) { return (void)ctx, (void)bytes, NULL; }
void rham_device_free(rham_ctx *ctx, void *memory) { (void)ctx, (void)memory; }
void *rham_device_alloc_pinned(rham_ctx *ctx, size_t bytes) { return (void)ctx, (void)bytes, NULL; }
void rham_device_free_pinned(rham_ctx *ctx, void *memory) { (void)ctx, (void)memory; }
void rham_device_zero(rham_ctx *ctx, void *memory, size_t bytes) { (void)ctx, (void)memory, (void)bytes; }
void rham_device_wait(rham_ctx *ctx) { (void)ctx; }
bool rham_device_can_reach(rham_ctx *ctx, const void *address) { return (void)ctx, (void)address, false; }

void rham_device_copy(rham_ctx *ctx, void *to, const void *from, size_t bytes, rham_copy_kind kind)
{
  (void)ctx, (void)to, (void)from, (void)bytes, (void)kind;
}
