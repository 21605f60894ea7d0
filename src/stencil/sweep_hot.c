#include "core/simd.h"
#include "stencil/sweep_kernel.h"

enum {
  PIECE_VECTORS = 8,  /* sums held in registers */
  TILE_VECTORS = 2,   /* lines go through the transposed tile 2 * RHAM_LANES at a time */
  TILE_COLUMNS = 256, /* so that the tile stays in the first cache */
  TILE_LINES = TILE_VECTORS * RHAM_LANES
};

RHAM_POINT void sweep_piece(int vectors, const rham_sweep_args *a, const double *in, double *out, int64_t length)
{
  const int64_t inner = a->inner;
  for (int row = 0; row < a->rows; row++, out += inner) {
    const rham_run run = a->runs[row];
    const double *values = a->values + (int64_t)row * a->width, *from = in + run.first * inner;
    rham_lanes sum[PIECE_VECTORS];
    RHAM_UNROLL for (int v = 0; v < vectors; v++) sum[v] =
        a->add ? rham_load(out + rham_lane_start(v, vectors, length)) : (rham_lanes){0};
    for (int k = 0; k < run.count; k++, from += inner) {
      RHAM_UNROLL for (int v = 0; v < vectors; v++) sum[v] +=
          values[k] * rham_load(from + rham_lane_start(v, vectors, length));
    }
    RHAM_UNROLL for (int v = 0; v < vectors; v++) rham_store(out + rham_lane_start(v, vectors, length), sum[v]);
  }
}

static void sweep_run(const rham_sweep_args *args, int64_t outer, int64_t begin, int64_t end)
{
  const rham_sweep_args a = *args; /* stores of lanes may alias anything but a local */
  for (int64_t length = 0; begin < end; begin += length) {
    length = rham_lane_piece(end - begin, PIECE_VECTORS);
    const double *in = a.in + outer * a.columns * a.inner + begin;
    double *out = a.out + outer * a.rows * a.inner + begin;
    switch ((length + RHAM_LANES - 1) / RHAM_LANES) {
    case 1: sweep_piece(1, &a, in, out, length); break;
    case 2: sweep_piece(2, &a, in, out, length); break;
    case 3: sweep_piece(3, &a, in, out, length); break;
    case 4: sweep_piece(4, &a, in, out, length); break;
    case 5: sweep_piece(5, &a, in, out, length); break;
    case 6: sweep_piece(6, &a, in, out, length); break;
    case 7: sweep_piece(7, &a, in, out, length); break;
    default: sweep_piece(PIECE_VECTORS, &a, in, out, length);
    }
  }
}

void RHAM_HOT(rham_sweep_across)(const rham_sweep_args *a, int threads)
{
  const int64_t share = 4 * PIECE_VECTORS * RHAM_LANES, shares = RHAM_MAX(a->inner / share, 1);
  RHAM_PARALLEL_FOR(threads, a->outer * a->rows * a->inner * a->width / RHAM_LANES)
  for (int64_t task = 0; task < a->outer * shares; task++) {
    const int64_t part = task % shares;
    sweep_run(a, task / shares, part * share, part == shares - 1 ? a->inner : (part + 1) * share);
  }
}

/* Columns first to end - 1 of a few lines, with the lines side by side. */
typedef struct {
  rham_lanes column[TILE_COLUMNS][TILE_VECTORS];
  int first, end;
} tile;

/* Lines past the last one repeat it. */
static void load_tile(tile *t, const double *in, int lines, int columns, int first)
{
  t->first = RHAM_MAX(RHAM_MIN(first, columns - TILE_COLUMNS), 0);
  t->end = RHAM_MIN(t->first + TILE_COLUMNS, columns);
  for (int v = 0; v < TILE_VECTORS; v++) {
    const double *line[RHAM_LANES];
    RHAM_UNROLL for (int l = 0; l < RHAM_LANES; l++) line[l] =
        in + (int64_t)RHAM_MIN(v * RHAM_LANES + l, lines - 1) * columns;
    int c = t->first;
    for (; c + RHAM_LANES <= t->end; c += RHAM_LANES) {
      rham_lanes square[RHAM_LANES];
      RHAM_UNROLL for (int l = 0; l < RHAM_LANES; l++) square[l] = rham_load(line[l] + c);
      rham_transpose_lanes(square);
      RHAM_UNROLL for (int l = 0; l < RHAM_LANES; l++) t->column[c - t->first + l][v] = square[l];
    }
    for (; c < t->end; c++) {
      RHAM_UNROLL for (int l = 0; l < RHAM_LANES; l++) t->column[c - t->first][v][l] = line[l][c];
    }
  }
}

RHAM_POINT void add_columns(const double *values, rham_lanes (*column)[TILE_VECTORS], int count, rham_lanes *sum)
{
  for (int k = 0; k < count; k++) {
    RHAM_UNROLL for (int v = 0; v < TILE_VECTORS; v++) sum[v] += values[k] * column[k][v];
  }
}

/* A row that may reach beyond the tile. */
static void multiply_far_row(const rham_sweep_args *a, tile *t, const double *in, int lines, int row,
                             rham_lanes *result)
{
  const rham_run run = a->runs[row];
  rham_lanes sum[TILE_VECTORS] = {0};
  for (int done = 0, count = 0; done < run.count; done += count) {
    const int first = run.first + done;
    if (first < t->first || first >= t->end) load_tile(t, in, lines, a->columns, first);
    count = RHAM_MIN(run.count - done, t->end - first);
    add_columns(a->values + (int64_t)row * a->width + done, t->column + first - t->first, count, sum);
  }
  RHAM_UNROLL for (int v = 0; v < TILE_VECTORS; v++) result[v] = sum[v];
}

static void sweep_tile(const rham_sweep_args *args, int64_t first_line, int lines)
{
  const rham_sweep_args a = *args;
  const double *in = a.in + first_line * a.columns;
  double *out = a.out + first_line * a.rows;
  tile t;
  load_tile(&t, in, lines, a.columns, 0);
  for (int row = 0; row < a.rows; row += RHAM_LANES) {
    const int rows = RHAM_MIN(a.rows - row, RHAM_LANES);
    rham_lanes sums[RHAM_LANES][TILE_VECTORS];
    for (int r = 0; a.columns > TILE_COLUMNS && r < rows; r++) multiply_far_row(args, &t, in, lines, row + r, sums[r]);
    for (int r = 0; a.columns <= TILE_COLUMNS && r < rows; r++) {
      rham_lanes sum[TILE_VECTORS] = {0};
      add_columns(a.values + (int64_t)(row + r) * a.width, t.column + a.runs[row + r].first, a.runs[row + r].count,
                  sum);
      RHAM_UNROLL for (int v = 0; v < TILE_VECTORS; v++) sums[r][v] = sum[v];
    }
    for (int r = 0; rows < RHAM_LANES && r < rows; r++)
      for (int l = 0; l < lines; l++) {
        double *to = out + (int64_t)l * a.rows + row + r;
        *to = (a.add ? *to : 0) + sums[r][l / RHAM_LANES][l % RHAM_LANES];
      }
    for (int v = 0; rows == RHAM_LANES && v < TILE_VECTORS; v++) {
      rham_lanes square[RHAM_LANES];
      RHAM_UNROLL for (int r = 0; r < RHAM_LANES; r++) square[r] = sums[r][v];
      rham_transpose_lanes(square);
      RHAM_UNROLL for (int l = 0; l < RHAM_LANES; l++)
      {
        if (v * RHAM_LANES + l >= lines) continue;
        double *to = out + (int64_t)(v * RHAM_LANES + l) * a.rows + row;
        if (a.add) square[l] += rham_load(to);
        rham_store(to, square[l]);
      }
    }
  }
}

void RHAM_HOT(rham_sweep_lines)(const rham_sweep_args *a, int threads)
{
  if (a->outer == 1) {
    for (int row = 0; row < a->rows; row++) rham_sweep_entry(a, 0, row, 0);
    return;
  }
  RHAM_PARALLEL_FOR(threads, a->outer * a->rows * a->width / RHAM_LANES)
  for (int64_t line = 0; line < a->outer; line += TILE_LINES)
    sweep_tile(a, line, (int)RHAM_MIN(a->outer - line, TILE_LINES));
}
