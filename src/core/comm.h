/* Communication among the context's ranks; with one rank, or without MPI, nothing is sent.
 * Functions that return nothing defer their failures, and must be reached by every rank. */
#ifndef RHAM_CORE_COMM_H
#define RHAM_CORE_COMM_H

#include "core/memory.h"

typedef enum { RHAM_REDUCE_SUM, RHAM_REDUCE_MIN, RHAM_REDUCE_MAX } rham_reduction;

rham_status rham_comm_open(rham_ctx *ctx, const rham_ctx_desc *desc);
void rham_comm_close(rham_ctx *ctx);

/* In place, on host arrays, with the result on every rank. */
void rham_comm_reduce(rham_ctx *ctx, double *values, int64_t count, rham_reduction how);
void rham_comm_reduce_int64(rham_ctx *ctx, int64_t *values, int64_t count, rham_reduction how);
void rham_comm_broadcast(rham_ctx *ctx, void *data, size_t bytes, int root);

/* Send counts[r] items, which lie rank after rank in `items`, to each rank r. *received is a new host array in the
 * same form, with received_counts[size]. Agrees first. */
rham_status rham_comm_route(rham_ctx *ctx, const void *items, const int64_t *counts, size_t item_bytes, void **received,
                            int64_t *received_counts);

static inline rham_status rham_comm_route_to_self(rham_ctx *ctx, const void *items, const int64_t *counts,
                                                  size_t item_bytes, void **received, int64_t *received_counts)
{
  *received = rham_alloc(ctx, counts[0], item_bytes);
  if (!*received) return RHAM_ERR_MEMORY;
  if (counts[0] > 0) memcpy(*received, items, (size_t)counts[0] * item_bytes);
  received_counts[0] = counts[0];
  return RHAM_OK;
}

/* Room for an MPI_Request of any MPI. */
typedef union {
  void *pointer;
  int64_t integer;
} rham_message;

/* Messages between two ranks match in the order of posting. count is at most INT_MAX. */
void rham_comm_send(rham_ctx *ctx, const double *data, int64_t count, int to, rham_message *message);
void rham_comm_receive(rham_ctx *ctx, double *data, int64_t count, int from, rham_message *message);
void rham_comm_wait(rham_ctx *ctx, rham_message *messages, int count);

#endif
