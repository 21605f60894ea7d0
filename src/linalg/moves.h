/* Lists of strided box copies between two backend arrays: all that an exchange does within a rank. */
#ifndef RHAM_LINALG_MOVES_H
#define RHAM_LINALG_MOVES_H

#include "core/kernel.h"
#include "core/memory.h"

RHAM_BEGIN_DECLS

/* Entry (i, j, k) is at offset + i * stride[0] + j * stride[1] + k. */
typedef struct {
  int64_t offset, stride[2];
} rham_move_side;

/* Side 0 is the one nearer the vector, where boxes may overlap. An offset of -1 there stands for zeros. */
typedef struct {
  rham_move_side side[2];
  int64_t count[3];
  int64_t first; /* the number of entries in the list's earlier moves */
} rham_move;

typedef struct {
  rham_move *items;
  int64_t count, capacity, entries;
  int64_t copies, copied_entries; /* before the moves of zeros, which come last */
  bool overlapping;               /* on side 0; known on the device only */
  rham_buffer table;              /* the items, for the device */
} rham_moves;

RHAM_POINT int64_t rham_move_size(const rham_move *move) { return move->count[0] * move->count[1] * move->count[2]; }

/* The move must not be empty. */
rham_status rham_moves_append(rham_ctx *ctx, rham_moves *moves, rham_move move);
/* After the last append. vector_size is the length of the array on side 0, or 0 if no boxes overlap there. */
rham_status rham_moves_finish(rham_ctx *ctx, rham_moves *moves, int64_t vector_size);
void rham_moves_free(rham_ctx *ctx, rham_moves *moves);

/* From side 0 to side 1, and back. Failures are deferred. */
void rham_moves_forward(rham_ctx *ctx, const rham_moves *moves, const double *from, double *to);
void rham_moves_backward(rham_ctx *ctx, const rham_moves *moves, const double *from, double *to, bool add);

typedef enum { RHAM_MOVE_SET, RHAM_MOVE_ADD, RHAM_MOVE_ADD_ATOMIC } rham_move_action;

typedef struct {
  const rham_move *moves;
  int64_t count;
  const double *from;
  double *to;
  int32_t from_side, action;
} rham_move_boxes_args;

RHAM_DECLARE_HOT(void, rham_move_boxes, (const rham_move_boxes_args *args));

RHAM_END_DECLS

RHAM_DECLARE_KERNEL(rham_move_boxes);

#endif
