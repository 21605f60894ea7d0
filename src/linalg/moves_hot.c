#include "core/simd.h"
#include "linalg/moves.h"

typedef enum { COPY, ADD, ZERO } row_task;

enum { LIBRARY_COPY_FROM = 512 };

RHAM_POINT void move_short_row(row_task task, int64_t length, const double *restrict from, double *restrict to)
{
  for (int64_t k = 0; k < length; k++) to[k] = task == ZERO ? 0 : task == ADD ? to[k] + from[k] : from[k];
}

RHAM_POINT rham_lanes moved(row_task task, const double *from, const double *to)
{
  if (task == ADD) return rham_load(to) + rham_load(from);
  return rham_load(from);
}

/* At least RHAM_LANES long. The last vector overlaps the one before, and is worked out first so that a sum is right. */
RHAM_POINT void move_long_row(row_task task, int64_t length, const double *restrict from, double *restrict to)
{
  if (task == ZERO) {
    memset(to, 0, (size_t)length * sizeof *to);
  } else if (task == COPY && length >= LIBRARY_COPY_FROM) {
    memcpy(to, from, (size_t)length * sizeof *to);
  } else {
    const int64_t last = length - RHAM_LANES;
    const rham_lanes tail = moved(task, from + last, to + last);
    for (int64_t k = 0; k < last; k += RHAM_LANES) {
      rham_store(to + k, moved(task, from + k, to + k));
      __asm__(""); /* or the compiler makes the loop a call of memcpy, which costs more than a short row */
    }
    rham_store(to + last, tail);
  }
}

/* `length` is a literal for short rows, and 0 for long ones. */
RHAM_POINT void move_rows(row_task task, int length, const rham_move_boxes_args *args, const rham_move *move)
{
  const rham_move_side in = move->side[args->from_side], out = move->side[1 - args->from_side];
  const int64_t planes = move->count[0], rows = move->count[1], long_length = move->count[2];
  const double *const source = args->from;
  double *const target = args->to;
  for (int64_t i = 0; i < planes; i++)
    for (int64_t j = 0; j < rows; j++) {
      const double *from = task == ZERO ? NULL : source + in.offset + i * in.stride[0] + j * in.stride[1];
      double *to = target + out.offset + i * out.stride[0] + j * out.stride[1];
      if (length > 0) move_short_row(task, length, from, to);
      else move_long_row(task, long_length, from, to);
    }
}

RHAM_POINT void move_box(row_task task, const rham_move_boxes_args *args, const rham_move *move)
{
  switch (move->count[2]) {
  case 0: break;
  case 1: move_rows(task, 1, args, move); break;
  case 2: move_rows(task, 2, args, move); break;
  case 3: move_rows(task, 3, args, move); break;
  case 4: move_rows(task, 4, args, move); break;
  case 5: move_rows(task, 5, args, move); break;
  case 6: move_rows(task, 6, args, move); break;
  case 7: move_rows(task, 7, args, move); break;
  case 8: move_rows(task, 8, args, move); break;
  default: move_rows(task, 0, args, move);
  }
}

void RHAM_HOT(rham_move_boxes)(const rham_move_boxes_args *args)
{
  for (const rham_move *move = args->moves; move < args->moves + args->count; move++)
    if (move->side[0].offset < 0) move_box(ZERO, args, move);
    else if (args->action == RHAM_MOVE_SET) move_box(COPY, args, move);
    else move_box(ADD, args, move);
}
