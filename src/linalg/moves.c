#include "linalg/moves.h"

enum { THREADED_FROM = 32768 };

static bool is_zeros(const rham_move *move) { return move->side[0].offset < 0; }

static bool has_stride(const rham_move *move, int direction, int64_t length)
{
  return move->side[1].stride[direction] == length && (is_zeros(move) || move->side[0].stride[direction] == length);
}

/* Join rows that follow one another on both sides, and leave any idle direction in front. */
static void lengthen_rows(rham_move *move)
{
  for (int pass = 0; pass < 2; pass++) {
    if (move->count[1] > 1 && !has_stride(move, 1, move->count[2])) return;
    move->count[2] *= move->count[1];
    move->count[1] = move->count[0];
    move->count[0] = 1;
    for (int s = 0; s < 2; s++) move->side[s].stride[1] = move->side[s].stride[0];
  }
}

static bool continues(const rham_move *last, const rham_move *move)
{
  const int64_t length = last->count[2];
  if (rham_move_size(last) != length || rham_move_size(move) != move->count[2]) return false;
  if (is_zeros(last) != is_zeros(move) || move->side[1].offset != last->side[1].offset + length) return false;
  return is_zeros(move) || move->side[0].offset == last->side[0].offset + length;
}

rham_status rham_moves_append(rham_ctx *ctx, rham_moves *moves, rham_move move)
{
  lengthen_rows(&move);
  move.first = moves->entries;
  if (moves->count > 0 && continues(&moves->items[moves->count - 1], &move)) {
    moves->items[moves->count - 1].count[2] += move.count[2];
  } else {
    RHAM_TRY(RHAM_GROW(ctx, moves->items, moves->capacity, moves->count + 1));
    moves->items[moves->count++] = move;
  }
  moves->entries += rham_move_size(&move);
  if (is_zeros(&move)) return RHAM_OK;
  moves->copies = moves->count;
  moves->copied_entries = moves->entries;
  return RHAM_OK;
}

/* Mark the move's entries on side 0, unless one is marked already. */
static bool claim(const rham_move *move, char *taken)
{
  const rham_move_side *side = &move->side[0];
  for (int64_t i = 0; i < move->count[0]; i++)
    for (int64_t j = 0; j < move->count[1]; j++) {
      char *row = taken + side->offset + i * side->stride[0] + j * side->stride[1];
      if (memchr(row, 1, (size_t)move->count[2])) return false;
      memset(row, 1, (size_t)move->count[2]);
    }
  return true;
}

rham_status rham_moves_finish(rham_ctx *ctx, rham_moves *moves, int64_t vector_size)
{
  if (!rham_on_device(ctx) || moves->count == 0) return RHAM_OK;
  rham_move *table = NULL;
  RHAM_TRY(RHAM_TABLE(ctx, &moves->table, table, moves->count));
  memcpy(table, moves->items, (size_t)moves->count * sizeof *table);
  if (moves->copies < 2 || vector_size == 0) return RHAM_OK;
  char *taken = NULL;
  RHAM_TRY(RHAM_ALLOC(ctx, taken, vector_size));
  for (int64_t m = 0; m < moves->copies && !moves->overlapping; m++) moves->overlapping = !claim(&table[m], taken);
  free(taken);
  return RHAM_OK;
}

void rham_moves_free(rham_ctx *ctx, rham_moves *moves)
{
  free(moves->items);
  rham_buffer_free(ctx, &moves->table);
}

/* One of several shares of a move, cut across its outermost direction that is long enough. */
static rham_move share_of(rham_move move, int share, int shares)
{
  int d = 0;
  while (d < 2 && move.count[d] < shares) d++;
  const int64_t begin = move.count[d] * share / shares, end = move.count[d] * (share + 1) / shares;
  for (int s = is_zeros(&move); s < 2; s++) move.side[s].offset += begin * (d < 2 ? move.side[s].stride[d] : 1);
  move.count[d] = end - begin;
  return move;
}

/* Threads share one box at a time, so sums need no atomics and have one order. */
static void run_on_host(rham_ctx *ctx, rham_move_boxes_args args)
{
  void (*const run)(const rham_move_boxes_args *) = RHAM_HOT_CALL(ctx, rham_move_boxes);
  const int threads = ctx->threads;
  if (threads == 1) {
    run(&args);
    return;
  }
  const rham_move *const end = args.moves + args.count;
  for (args.count = 1; args.moves < end; args.moves++) {
    if (rham_move_size(args.moves) < THREADED_FROM) {
      run(&args);
      continue;
    }
    RHAM_PARALLEL_FOR(threads, 2 * rham_move_size(args.moves))
    for (int t = 0; t < threads; t++) {
      const rham_move share = share_of(*args.moves, t, threads);
      rham_move_boxes_args own = args;
      own.moves = &share;
      run(&own);
    }
  }
}

static void run_on_device(rham_ctx *ctx, const rham_moves *moves, rham_move_boxes_args args, int64_t entries)
{
  args.moves = rham_table_read(ctx, &moves->table);
  if (!args.moves) return;
  const bool colliding = args.from_side == 1 && moves->overlapping;
  if (colliding && args.action == RHAM_MOVE_ADD) args.action = RHAM_MOVE_ADD_ATOMIC;
  if (!colliding || args.action != RHAM_MOVE_SET) {
    RHAM_CUDA_ONLY(rham_move_boxes_cuda(ctx, &args, entries));
    return;
  }
  args.count = 1; /* stores to one entry from one kernel would race */
  for (int64_t m = 0; m < moves->copies; m++, args.moves++)
    RHAM_CUDA_ONLY(rham_move_boxes_cuda(ctx, &args, rham_move_size(&moves->items[m])));
}

void rham_moves_forward(rham_ctx *ctx, const rham_moves *moves, const double *from, double *to)
{
  if (moves->count == 0 || !to || (!from && moves->copies > 0)) return;
  const rham_move_boxes_args args = {moves->items, moves->count, from, to, 0, RHAM_MOVE_SET};
  if (rham_on_device(ctx)) run_on_device(ctx, moves, args, moves->entries);
  else run_on_host(ctx, args);
}

void rham_moves_backward(rham_ctx *ctx, const rham_moves *moves, const double *from, double *to, bool add)
{
  if (moves->copies == 0 || !to || !from) return;
  const rham_move_boxes_args args = {moves->items, moves->copies, from, to, 1, add ? RHAM_MOVE_ADD : RHAM_MOVE_SET};
  if (rham_on_device(ctx)) run_on_device(ctx, moves, args, moves->copied_entries);
  else run_on_host(ctx, args);
}
