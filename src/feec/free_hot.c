/* Each vector of points along the inner direction is a 2D problem, whose basis values are broadcast. The weights are
 * one stream, which every stage prefetches a share of, so that reading them overlaps all of the arithmetic. */
#include "core/simd.h"
#include "feec/free_kernel.h"

enum { MOST_ORDER = RHAM_MAX_DEGREE + 1 };

/* Runs CALL(n) with the order as a literal. */
#define BY_ORDER(order, CALL)                                                                                          \
  switch (order) {                                                                                                     \
  case 1: CALL(1); break;                                                                                              \
  case 2: CALL(2); break;                                                                                              \
  case 3: CALL(3); break;                                                                                              \
  case 4: CALL(4); break;                                                                                              \
  case 5: CALL(5); break;                                                                                              \
  case 6: CALL(6); break;                                                                                              \
  case 7: CALL(7); break;                                                                                              \
  case 8: CALL(8); break;                                                                                              \
  default: CALL(MOST_ORDER);                                                                                           \
  }

RHAM_POINT void gather_with(int order, const rham_free_piece *p, int point, int64_t at, int64_t stride,
                            rham_lanes *line)
{
  const int count = p->middle->columns;
  double basis[MOST_ORDER];
  const double *plane[MOST_ORDER];
  RHAM_UNROLL for (int a = 0; a < order; a++) basis[a] = rham_band_row(p->outer, point)[a], plane[a] = p->plane[a];
  for (int j = 0; j < count; j++, at += stride) {
    rham_lanes sum = {0};
    RHAM_UNROLL for (int a = 0; a < order; a++) sum += basis[a] * rham_load(plane[a] + at);
    line[j] = sum;
  }
}

/* Leaves the line zero, for the next point. */
RHAM_POINT void scatter_with(int order, const rham_free_piece *p, int point, int64_t at, int64_t stride,
                             rham_lanes *line)
{
  const int count = p->middle->columns;
  double basis[MOST_ORDER], *plane[MOST_ORDER];
  RHAM_UNROLL for (int a = 0; a < order; a++) basis[a] = rham_band_row(p->outer, point)[a], plane[a] = p->plane[a];
  for (int j = 0; j < count; j++, at += stride) {
    const rham_lanes value = line[j];
    line[j] = (rham_lanes){0};
    RHAM_UNROLL for (int a = 0; a < order; a++) rham_store(plane[a] + at, rham_load(plane[a] + at) + basis[a] * value);
  }
}

/* Some cells of the middle direction. */
typedef struct {
  int first, count, per_cell;
  const char *ahead; /* the weights to prefetch */
  int64_t step;      /* bytes of them at each point of each stage */
} block;

RHAM_POINT void expand_with(int order, int per_cell, bool add, const rham_band *band, block *b, const rham_lanes *line,
                            rham_lanes *values)
{
  const rham_run *run = rham_band_run(band, b->first);
  const double *basis = rham_band_row(band, b->first);
  const char *ahead = b->ahead;
  const int64_t step = b->step;
  for (const rham_lanes *end = values + b->count; values < end; run += per_cell) {
    rham_lanes window[MOST_ORDER];
    RHAM_UNROLL for (int a = 0; a < order; a++) window[a] = line[run->first + a];
    for (int q = 0; q < per_cell; q++, basis += order, values++, ahead += step) {
      __builtin_prefetch(ahead);
      rham_lanes sum = basis[0] * window[0];
      RHAM_UNROLL for (int a = 1; a < order; a++) sum += basis[a] * window[a];
      if (add) sum += *values;
      *values = sum;
    }
  }
  b->ahead = ahead;
}

RHAM_POINT void contract_with(int order, int per_cell, const rham_band *band, block *b, const rham_lanes *values,
                              rham_lanes *line)
{
  const rham_run *run = rham_band_run(band, b->first);
  const double *basis = rham_band_row(band, b->first);
  const char *ahead = b->ahead;
  const int64_t step = b->step;
  for (const rham_lanes *end = values + b->count; values < end; run += per_cell) {
    rham_lanes window[MOST_ORDER], *to = line + run->first;
    RHAM_UNROLL for (int a = 0; a < order; a++) window[a] = to[a];
    for (int q = 0; q < per_cell; q++, basis += order, values++, ahead += step) {
      __builtin_prefetch(ahead);
      RHAM_UNROLL for (int a = 0; a < order; a++) window[a] += basis[a] * *values;
    }
    RHAM_UNROLL for (int a = 0; a < order; a++) to[a] = window[a];
  }
  b->ahead = ahead;
}

/* The default rule has as many points in a cell as there are N functions, and one more than D functions. */
#define BY_POINTS(order, per_cell, CALL)                                                                               \
  ((order) <= 6 && (per_cell) == (order)      ? CALL(order, order)                                                     \
   : (order) < 6 && (per_cell) == (order) + 1 ? CALL(order, (order) + 1)                                               \
                                              : CALL(order, per_cell))

static void expand(const rham_band *band, bool add, block *b, const rham_lanes *line, rham_lanes *values)
{
#define EXPAND_BY(order, per_cell) expand_with(order, per_cell, add, band, b, line, values)
#define EXPAND(order) BY_POINTS(order, b->per_cell, EXPAND_BY)
  BY_ORDER(band->width, EXPAND)
}

static void contract(const rham_band *band, block *b, const rham_lanes *values, rham_lanes *line)
{
#define CONTRACT_BY(order, per_cell) contract_with(order, per_cell, band, b, values, line)
#define CONTRACT(order) BY_POINTS(order, b->per_cell, CONTRACT_BY)
  BY_ORDER(band->width, CONTRACT)
}

enum { BLOCK_STRIDE = RHAM_FREE_BLOCK + 1 };

RHAM_POINT void weigh_with(int terms, const rham_lanes *const *weight, const rham_lanes *const *in, int pairs,
                           int count, bool add, rham_lanes *out)
{
  const rham_lanes *w[3], *u[3];
  RHAM_UNROLL for (int t = 0; t < terms; t++) w[t] = weight[t], u[t] = in[t];
  for (int64_t q = 0, at = 0; q < count; q++, at += pairs) {
    rham_lanes sum = {0};
    if (add) sum = out[q];
    RHAM_UNROLL for (int t = 0; t < terms; t++) sum += w[t][at] * u[t][q];
    out[q] = sum;
  }
}

static void weigh(const rham_free_args *a, int k, const rham_lanes *weights, const rham_lanes *in, int count,
                  rham_lanes *out)
{
  const rham_lanes *w[RHAM_MAX_QUANTITIES], *u[RHAM_MAX_QUANTITIES];
  int terms = 0;
  for (int l = 0; l < a->coupling->inputs; l++)
    if (a->coupling->pair[k][l] >= 0) w[terms] = weights + a->coupling->pair[k][l], u[terms++] = in + l * BLOCK_STRIDE;
  for (int t = 0; t < terms; t += 3) {
    if (terms - t == 1) weigh_with(1, w + t, u + t, a->pairs, count, t > 0, out);
    else if (terms - t == 2) weigh_with(2, w + t, u + t, a->pairs, count, t > 0, out);
    else weigh_with(3, w + t, u + t, a->pairs, count, t > 0, out);
  }
}

static bool continues(const rham_free_piece *pieces, int p)
{
  return p > 0 && pieces[p - 1].quantity == pieces[p].quantity;
}

static void multiply_line(const rham_free_args *a, const rham_lanes *weights, rham_lanes *const *in_lines,
                          rham_lanes *const *out_lines)
{
  rham_lanes *in = (rham_lanes *)a->work, *out = in + a->coupling->inputs * BLOCK_STRIDE;
  const int most = RHAM_MAX(RHAM_FREE_BLOCK / (a->pairs > 1 ? 2 : 1) / a->points_per_cell, 1) * a->points_per_cell;
  const int64_t point_bytes = a->pairs * (int64_t)sizeof *weights, stages = a->in_count + a->out_count;
  for (int first = 0; first < a->middle_points; first += most) {
    block b = {first, RHAM_MIN(most, a->middle_points - first), a->points_per_cell,
               (const char *)weights + (first + most + most / 2) * point_bytes, (point_bytes + stages - 1) / stages};
    for (int p = 0; p < a->in_count; p++)
      expand(a->in[p].middle, continues(a->in, p), &b, in_lines[p], in + a->in[p].quantity * BLOCK_STRIDE);
    for (int p = 0; p < a->out_count; p++) {
      if (!continues(a->out, p)) weigh(a, a->out[p].quantity, weights + (int64_t)first * a->pairs, in, b.count, out);
      contract(a->out[p].middle, &b, out, out_lines[p]);
    }
  }
}

void RHAM_HOT(rham_free_cell)(const rham_free_args *a)
{
  rham_lanes *in_lines[RHAM_MAX_QUANTITIES], *out_lines[RHAM_MAX_QUANTITIES];
  rham_lanes *room = (rham_lanes *)a->work + (a->coupling->inputs + 1) * BLOCK_STRIDE;
  for (int p = 0; p < a->in_count; room += a->in[p++].middle->columns) in_lines[p] = room;
  for (int p = 0; p < a->out_count; room += a->out[p++].middle->columns)
    out_lines[p] = memset(room, 0, (size_t)a->out[p].middle->columns * sizeof *room);
  const rham_lanes *weights = (const rham_lanes *)a->weights;
  for (int64_t at = 0; at < (int64_t)a->vectors * RHAM_LANES; at += RHAM_LANES)
    for (int point = a->first_point; point < a->first_point + a->points; point++) {
#define GATHER(order) gather_with(order, &a->in[p], point, at, a->line_stride, in_lines[p])
#define SCATTER(order) scatter_with(order, &a->out[p], point, at, a->line_stride, out_lines[p])
      for (int p = 0; p < a->in_count; p++) BY_ORDER(a->in[p].outer->width, GATHER)
      multiply_line(a, weights, in_lines, out_lines);
      for (int p = 0; p < a->out_count; p++) BY_ORDER(a->out[p].outer->width, SCATTER)
      weights += (int64_t)a->middle_points * a->pairs;
    }
}
