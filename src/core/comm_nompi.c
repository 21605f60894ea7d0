/* A build without MPI: every context has one rank, which has nobody to send to. */
#include "core/comm.h"

rham_status rham_comm_open(rham_ctx *ctx, const rham_ctx_desc *desc)
{
  if (!desc->use_comm) return RHAM_OK;
  return RHAM_FAIL(ctx, RHAM_ERR_UNSUPPORTED,
                   "a communicator was given, but this rham was built without MPI "
                   "(option RHAM_MPI)");
}

void rham_comm_close(rham_ctx *ctx) { (void)ctx; }

bool rham_ctx_comm(const rham_ctx *ctx, int *comm) { return (void)ctx, (void)comm, false; }

void rham_comm_reduce(rham_ctx *ctx, double *values, int64_t count, rham_reduction how)
{
  (void)values, (void)count, (void)how;
  ctx->counters.reductions++;
}

void rham_comm_reduce_int64(rham_ctx *ctx, int64_t *values, int64_t count, rham_reduction how)
{
  (void)values, (void)count, (void)how;
  ctx->counters.reductions++;
}

void rham_comm_broadcast(rham_ctx *ctx, void *data, size_t bytes, int root)
{
  (void)ctx, (void)data, (void)bytes, (void)root;
}

rham_status rham_comm_route(rham_ctx *ctx, const void *items, const int64_t *counts, size_t item_bytes, void **received,
                            int64_t *received_counts)
{
  return rham_comm_route_to_self(ctx, items, counts, item_bytes, received, received_counts);
}

void rham_comm_send(rham_ctx *ctx, const double *data, int64_t count, int to, rham_message *message)
{
  (void)ctx, (void)data, (void)count, (void)to, (void)message;
}

void rham_comm_receive(rham_ctx *ctx, double *data, int64_t count, int from, rham_message *message)
{
  (void)ctx, (void)data, (void)count, (void)from, (void)message;
}

void rham_comm_wait(rham_ctx *ctx, rham_message *messages, int count) { (void)ctx, (void)messages, (void)count; }
