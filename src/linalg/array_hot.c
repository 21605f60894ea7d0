#include "core/simd.h"
#include "linalg/array.h"

#include <math.h>

enum { CHAINS = 4, STEP = CHAINS * RHAM_LANES }; /* independent sums hide the latency of an addition */

RHAM_POINT double total(const rham_lanes sums[CHAINS])
{
  const rham_lanes all = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  double sum = 0;
  for (int lane = 0; lane < RHAM_LANES; lane++) sum += all[lane];
  return sum;
}

static double dot(const double *x, const double *y, int64_t i, int64_t end)
{
  rham_lanes sums[CHAINS] = {{0}};
  for (; i + STEP <= end; i += STEP)
    for (int c = 0; c < CHAINS; c++) sums[c] += rham_load(x + i + c * RHAM_LANES) * rham_load(y + i + c * RHAM_LANES);
  double sum = total(sums);
  for (; i < end; i++) sum += x[i] * y[i];
  return sum;
}

/* The range is short enough for the residual to be still in the cache. */
RHAM_POINT double descend(bool first, rham_entrywise_args args, int64_t begin, int64_t end)
{
  RHAM_SIMD
  for (int64_t i = begin; i < end; i++) rham_descend_point(&args, first, i);
  return dot(args.residual, args.residual, begin, end);
}

/* Without its sign, a double's bits are in the order of its size, with NaN above infinity. */
static double max_abs(const double *x, int64_t begin, int64_t end)
{
  union {
    double number;
    int64_t bits;
  } largest = {0}, entry;
  int64_t most = 0;
  for (int64_t i = begin; i < end; i++) {
    entry.number = fabs(x[i]);
    most = RHAM_MAX(most, entry.bits);
  }
  largest.bits = most;
  return largest.number;
}

RHAM_POINT void each(rham_array_task task, rham_entrywise_args args, int64_t begin, int64_t end)
{
  args.task = task;
  for (int64_t i = begin; i < end; i++) rham_entrywise_point(&args, i);
}

double RHAM_HOT(rham_array_range)(const rham_entrywise_args *args, int64_t begin, int64_t end)
{
  switch ((rham_array_task)args->task) {
  case RHAM_ARRAY_FILL: each(RHAM_ARRAY_FILL, *args, begin, end); break;
  case RHAM_ARRAY_SCALE: each(RHAM_ARRAY_SCALE, *args, begin, end); break;
  case RHAM_ARRAY_COMBINE: each(RHAM_ARRAY_COMBINE, *args, begin, end); break;
  case RHAM_ARRAY_MULTIPLY: each(RHAM_ARRAY_MULTIPLY, *args, begin, end); break;
  case RHAM_ARRAY_INVERT: each(RHAM_ARRAY_INVERT, *args, begin, end); break;
  case RHAM_ARRAY_DOT: return dot(args->x, args->y, begin, end);
  case RHAM_ARRAY_DESCEND:
    return args->beta == 0 ? descend(true, *args, begin, end) : descend(false, *args, begin, end);
  case RHAM_ARRAY_MAX_ABS: return max_abs(args->x, begin, end);
  }
  return 0;
}
