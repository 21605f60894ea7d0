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

/* From the planes to lines[point of the cell][middle index], for one vector of the inner direction. */
RHAM_POINT void gather_with(int order, int points, const rham_free_args *a, const rham_free_piece *p, int64_t at,
                            rham_lanes *lines)
{
  const int64_t count = p->middle->columns, stride = a->line_stride;
  const double *basis = rham_band_row(p->outer, a->first_point);
  for (int64_t j = 0; j < count; j++, at += stride) {
    rham_lanes value[MOST_ORDER];
    RHAM_UNROLL for (int k = 0; k < order; k++) value[k] = rham_load(p->plane[k] + at);
    for (int q = 0; q < points; q++) {
      rham_lanes sum = basis[q * order] * value[0];
      RHAM_UNROLL for (int k = 1; k < order; k++) sum += basis[q * order + k] * value[k];
      lines[q * count + j] = sum;
    }
  }
}

RHAM_POINT void scatter_with(int order, int points, const rham_free_args *a, const rham_free_piece *p, int64_t at,
                             const rham_lanes *lines)
{
  const int64_t count = p->middle->columns, stride = a->line_stride;
  const double *basis = rham_band_row(p->outer, a->first_point);
  for (int64_t j = 0; j < count; j++, at += stride) {
    rham_lanes value[MOST_ORDER];
    RHAM_UNROLL for (int k = 0; k < order; k++) value[k] = rham_load(p->plane[k] + at);
    for (int q = 0; q < points; q++) {
      RHAM_UNROLL for (int k = 0; k < order; k++) value[k] += basis[q * order + k] * lines[q * count + j];
    }
    RHAM_UNROLL for (int k = 0; k < order; k++) rham_store(p->plane[k] + at, value[k]);
  }
}

/* The default rule has as many points in a cell as there are N functions, and one more than D functions. */
#define FULLY_SPECIALISED(points) (RHAM_LANES > 2 && (points) >= 3 && (points) <= 6)
#define BY_POINTS(order, points, CALL)                                                                                 \
  (FULLY_SPECIALISED(order) && (points) == (order)             ? CALL(order, order)                                    \
   : FULLY_SPECIALISED((order) + 1) && (points) == (order) + 1 ? CALL(order, (order) + 1)                              \
                                                               : CALL(order, points))

static void gather(const rham_free_args *a, rham_free_piece p, int64_t at, rham_lanes *lines)
{
#define GATHER_BY(order, points) gather_with(order, points, a, &p, at, lines)
#define GATHER(order) BY_POINTS(order, a->points, GATHER_BY)
  BY_ORDER(p.outer->width, GATHER)
}

static void scatter(const rham_free_args *a, rham_free_piece p, int64_t at, const rham_lanes *lines)
{
#define SCATTER_BY(order, points) scatter_with(order, points, a, &p, at, lines)
#define SCATTER(order) BY_POINTS(order, a->points, SCATTER_BY)
  BY_ORDER(p.outer->width, SCATTER)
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
    RHAM_OPAQUE(basis);
    RHAM_OPAQUE(values);
    rham_lanes window[MOST_ORDER];
    RHAM_UNROLL for (int k = 0; k < order; k++) window[k] = line[run->first + k];
    for (int q = 0; q < per_cell; q++, basis += order, values++, ahead += step) {
      RHAM_OPAQUE(ahead);
      __builtin_prefetch(ahead);
      rham_lanes sum = basis[0] * window[0];
      RHAM_UNROLL for (int k = 1; k < order; k++) sum += basis[k] * window[k];
      if (add) sum += *values;
      *values = sum;
    }
  }
  b->ahead = ahead;
}

static void expand(const rham_band *band, bool add, block *b, const rham_lanes *line, rham_lanes *values)
{
#define EXPAND_BY(order, per_cell) expand_with(order, per_cell, add, band, b, line, values)
#define EXPAND(order) BY_POINTS(order, b->per_cell, EXPAND_BY)
  BY_ORDER(band->width, EXPAND)
}

/* An output quantity at the points of a block: the sum over t of weight[t][point * pairs] value[t][point]. */
typedef struct {
  int terms, pairs;
  const rham_lanes *weight[RHAM_MAX_QUANTITIES], *value[RHAM_MAX_QUANTITIES];
} mixture;

/* Takes the first sum out of the window, and starts a new last one. */
RHAM_POINT rham_lanes slide(int order, rham_lanes *window)
{
  const rham_lanes done = window[0];
  RHAM_UNROLL for (int k = 1; k < order; k++) window[k - 1] = window[k];
  window[order - 1] = (rham_lanes){0};
  return done;
}

/* The sums of the functions alive stay in registers; the line is written, not added to, but where the block before
 * left off. */
RHAM_POINT void contract_with(int order, int per_cell, const rham_band *band, block *b, const mixture *m,
                              rham_lanes *line)
{
  const rham_run *run = rham_band_run(band, b->first);
  const double *basis = rham_band_row(band, b->first);
  const char *ahead = b->ahead;
  const int64_t step = b->step, pairs = m->pairs, count = b->count;
  const int terms = m->terms;
  const rham_lanes *w = m->weight[0], *u = m->value[0];
  const int64_t w1 = m->weight[terms > 1] - w, u1 = m->value[terms > 1] - u;
  int first = b->first > 0 ? run[-1].first : run->first;
  rham_lanes window[MOST_ORDER] = {0};
  RHAM_UNROLL for (int k = 0; k < order; k++) if (b->first > 0) window[k] = line[first + k];
  for (const rham_lanes *end = u + count; u < end; run += per_cell) {
    RHAM_OPAQUE(basis);
    RHAM_OPAQUE(u);
    for (; first < run->first; first++) line[first] = slide(order, window);
    for (int q = 0; q < per_cell; q++, u++, w += pairs, basis += order, ahead += step) {
      RHAM_OPAQUE(w);
      RHAM_OPAQUE(ahead);
      __builtin_prefetch(ahead);
      rham_lanes value = *w * *u;
      if (terms > 1) value += w[w1] * u[u1];
      for (int t = 2; t < terms; t++) value += w[m->weight[t] - m->weight[0]] * u[m->value[t] - m->value[0]];
      RHAM_UNROLL for (int k = 0; k < order; k++) window[k] += basis[k] * value;
    }
  }
  RHAM_UNROLL for (int k = 0; k < order; k++) line[first + k] = window[k];
  b->ahead = ahead;
}

static void contract(const rham_band *band, block *b, const mixture *m, rham_lanes *line){
#define CONTRACT_BY(order, per_cell) contract_with(order, per_cell, band, b, m, line)
#define CONTRACT(order) BY_POINTS(order, b->per_cell, CONTRACT_BY)
    BY_ORDER(band->width, CONTRACT)}

/* Both steps at once along a whole line, for a piece that is coupled with itself alone. */
RHAM_POINT void pass_with(int order, int per_cell, const rham_band *band, int64_t pairs, const rham_lanes *w,
                          const rham_lanes *in, rham_lanes *out)
{
  const double *basis = rham_band_row(band, 0);
  rham_lanes sums[MOST_ORDER] = {0};
  int first = 0;
  for (const rham_run *run = rham_band_run(band, 0), *end = run + band->rows; run < end; run += per_cell) {
    RHAM_OPAQUE(basis);
    for (; first < run->first; first++) out[first] = slide(order, sums);
    rham_lanes window[MOST_ORDER];
    RHAM_UNROLL for (int k = 0; k < order; k++) window[k] = in[first + k];
    for (int q = 0; q < per_cell; q++, w += pairs, basis += order) {
      RHAM_OPAQUE(w);
      if (pairs == 1) __builtin_prefetch(w + 512 / RHAM_LANES);
      rham_lanes value = basis[0] * window[0];
      RHAM_UNROLL for (int k = 1; k < order; k++) value += basis[k] * window[k];
      value *= *w;
      RHAM_UNROLL for (int k = 0; k < order; k++) sums[k] += basis[k] * value;
    }
  }
  RHAM_UNROLL for (int k = 0; k < order; k++) out[first + k] = sums[k];
}

static void pass(const rham_free_args *a, const rham_band *band, const rham_lanes *weights, const rham_lanes *in,
                 rham_lanes *out)
{
#define PASS_BY(order, per_cell) pass_with(order, per_cell, band, a->pairs, weights, in, out)
#define PASS(order) BY_POINTS(order, a->points_per_cell, PASS_BY)
  BY_ORDER(band->width, PASS)
}

enum { BLOCK_STRIDE = RHAM_FREE_BLOCK + 1 };

static void mix(const rham_free_args *a, int k, const rham_lanes *weights, mixture *m)
{
  m->terms = 0, m->pairs = a->pairs;
  for (int l = 0; l < a->coupling->inputs; l++)
    if (a->coupling->pair[k][l] >= 0)
      m->weight[m->terms] = weights + a->coupling->pair[k][l],
      m->value[m->terms++] = (rham_lanes *)a->work + l * BLOCK_STRIDE;
}

static void multiply_line(const rham_free_args *a, int point, const rham_lanes *weights, rham_lanes *const *in_lines,
                          rham_lanes *const *out_lines)
{
  const int most = RHAM_MAX(RHAM_FREE_BLOCK / (a->pairs > 1 ? 2 : 1) / a->points_per_cell, 1) * a->points_per_cell;
  const int64_t point_bytes = a->pairs * (int64_t)sizeof *weights,
                stages = a->in_count + a->out_count - 2 * a->alone_count;
  const int64_t step = stages > 0 ? (point_bytes + stages - 1) / stages : 0;
  for (int first = 0; stages > 0 && first < a->middle_points; first += most) {
    block b = {first, RHAM_MIN(most, a->middle_points - first), a->points_per_cell,
               (const char *)weights + (first + most) * point_bytes, step};
    for (const rham_free_piece *p = a->in; p < a->in + a->in_count; p++)
      if (!a->alone[p - a->in])
        expand(p->middle, p > a->in && p[-1].quantity == p->quantity, &b,
               in_lines[p - a->in] + point * p->middle->columns, (rham_lanes *)a->work + p->quantity * BLOCK_STRIDE);
    for (const rham_free_piece *p = a->out; p < a->out + a->out_count; p++) {
      mixture m;
      mix(a, p->quantity, weights + (int64_t)first * a->pairs, &m);
      if (m.terms > 0 && !a->alone[p - a->out])
        contract(p->middle, &b, &m, out_lines[p - a->out] + point * p->middle->columns);
    }
  }
  for (int p = 0; p < a->in_count; p++) {
    const int k = a->in[p].quantity, at = point * a->in[p].middle->columns;
    if (a->alone[p]) pass(a, a->in[p].middle, weights + a->coupling->pair[k][k], in_lines[p] + at, out_lines[p] + at);
  }
}

void RHAM_HOT(rham_free_cell)(const rham_free_args *a)
{
  rham_lanes *in_lines[RHAM_MAX_QUANTITIES], *out_lines[RHAM_MAX_QUANTITIES];
  for (int p = 0; p < RHAM_MAX_QUANTITIES; p++) in_lines[p] = out_lines[p] = (rham_lanes *)a->work;
  rham_lanes *room = (rham_lanes *)a->work + a->coupling->inputs * BLOCK_STRIDE;
  for (int p = 0; p < a->in_count; room += a->points * a->in[p++].middle->columns) in_lines[p] = room;
  for (int p = 0; p < a->out_count; room += a->points * a->out[p++].middle->columns) out_lines[p] = room;
  const rham_lanes *weights = (const rham_lanes *)a->weights;
  for (int64_t at = 0; at < (int64_t)a->vectors * RHAM_LANES; at += RHAM_LANES) {
    for (int p = 0; p < a->in_count; p++) gather(a, a->in[p], at, in_lines[p]);
    for (int point = 0; point < a->points; point++, weights += (int64_t)a->middle_points * a->pairs)
      multiply_line(a, point, weights, in_lines, out_lines);
    for (int p = 0; p < a->out_count; p++) scatter(a, a->out[p], at, out_lines[p]);
  }
}
