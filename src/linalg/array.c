#include "linalg/array.h"

#include "core/comm.h"
#include "linalg/vector.h"

#include <math.h>

enum { MAX_CHUNKS = 256, SHORTEST_CHUNK = 4096, THREADED_FROM = 32768 };

/* The chunks depend on the count alone, so a sum has the same bits with any number of threads. */
static double run_on_host(rham_ctx *ctx, int64_t count, const rham_entrywise_args *args)
{
  double (*const range)(const rham_entrywise_args *, int64_t, int64_t) = RHAM_HOT_CALL(ctx, rham_array_range);
  const int64_t length = RHAM_MAX((int64_t)SHORTEST_CHUNK, rham_aligned(count / MAX_CHUNKS + 1));
  const int64_t chunks = (count + length - 1) / length;
  double results[MAX_CHUNKS], result = 0;
  if (ctx->threads > 1 && count >= THREADED_FROM) {
    RHAM_PARALLEL_FOR(ctx->threads, 2 * count)
    for (int64_t c = 0; c < chunks; c++) results[c] = range(args, c * length, RHAM_MIN(count, (c + 1) * length));
  } else {
    for (int64_t c = 0; c < chunks; c++) results[c] = range(args, c * length, RHAM_MIN(count, (c + 1) * length));
  }
  for (int64_t c = 0; c < chunks; c++)
    if (args->task != RHAM_ARRAY_MAX_ABS) result += results[c];
    else if (results[c] > result || isnan(results[c])) result = results[c];
  return result;
}

static void run(rham_ctx *ctx, int64_t count, const rham_entrywise_args *args)
{
  if (count <= 0) return;
  if (rham_on_device(ctx)) RHAM_CUDA_ONLY(rham_entrywise_cuda(ctx, args, count));
  else run_on_host(ctx, count, args);
}

void rham_array_fill(rham_ctx *ctx, int64_t count, double value, double *x)
{
  run(ctx, count, &(rham_entrywise_args){RHAM_ARRAY_FILL, .alpha = value, .z = x});
}

void rham_array_scale(rham_ctx *ctx, int64_t count, double alpha, double *x)
{
  if (alpha == 1) return;
  if (rham_on_device(ctx)) RHAM_CUDA_ONLY(rham_cublas_scale(ctx, count, alpha, x));
  else run(ctx, count, &(rham_entrywise_args){RHAM_ARRAY_SCALE, .alpha = alpha, .z = x});
}

void rham_array_combine(rham_ctx *ctx, int64_t count, double alpha, const double *x, double beta, const double *y,
                        double *z)
{
  run(ctx, count, &(rham_entrywise_args){RHAM_ARRAY_COMBINE, .alpha = alpha, .beta = beta, .x = x, .y = y, .z = z});
}

void rham_array_axpy(rham_ctx *ctx, int64_t count, double alpha, const double *x, double *y)
{
  if (alpha == 0) return; /* as in BLAS */
  if (rham_on_device(ctx) && x != y) RHAM_CUDA_ONLY(rham_cublas_axpy(ctx, count, alpha, x, y));
  else rham_array_combine(ctx, count, alpha, x, 1, y, y);
}

void rham_array_multiply(rham_ctx *ctx, int64_t count, const double *x, const double *y, double *z)
{
  run(ctx, count, &(rham_entrywise_args){RHAM_ARRAY_MULTIPLY, .x = x, .y = y, .z = z});
}

void rham_array_invert(rham_ctx *ctx, int64_t count, double *x)
{
  run(ctx, count, &(rham_entrywise_args){RHAM_ARRAY_INVERT, .z = x});
}

double rham_array_dot(rham_ctx *ctx, int64_t count, const double *x, const double *y)
{
  double result = 0;
  if (rham_on_device(ctx)) RHAM_CUDA_ONLY(result = rham_cublas_dot(ctx, count, x, y));
  else result = run_on_host(ctx, count, &(rham_entrywise_args){RHAM_ARRAY_DOT, .x = x, .y = y});
  return result;
}

double rham_array_descend(rham_ctx *ctx, int64_t count, const rham_descent *step)
{
  const rham_entrywise_args args = {RHAM_ARRAY_DESCEND, step->alpha, step->beta, step->z, step->w, step->x,
                                    step->unit,         step->p,     step->q,    step->r};
  if (!rham_on_device(ctx)) return run_on_host(ctx, count, &args);
  run(ctx, count, &args);
  return rham_array_dot(ctx, count, step->r, step->r);
}

double rham_array_max_abs(rham_ctx *ctx, int64_t count, const double *x)
{
  double result = 0;
  if (rham_on_device(ctx)) RHAM_CUDA_ONLY(result = rham_cublas_max_abs(ctx, count, x));
  else result = run_on_host(ctx, count, &(rham_entrywise_args){RHAM_ARRAY_MAX_ABS, .x = x});
  return result;
}

static double norm_on_host(rham_ctx *ctx, int64_t count, const double *x)
{
  const double square = rham_array_dot(ctx, count, x, x);
  if (square > 0x1p-900 && isfinite(square)) return sqrt(square);
  const double largest = rham_array_max_abs(ctx, count, x);
  if (largest == 0 || !isfinite(largest)) return largest;
  double scaled = 0;
  for (int64_t i = 0; i < count; i++) scaled += (x[i] / largest) * (x[i] / largest);
  return largest * sqrt(scaled);
}

double rham_array_norm(rham_ctx *ctx, int64_t count, const double *x)
{
  double result = 0;
  if (rham_on_device(ctx)) RHAM_CUDA_ONLY(result = rham_cublas_norm(ctx, count, x));
  else result = norm_on_host(ctx, count, x);
  return result;
}

rham_status rham_sums_over_ranks(rham_ctx *ctx, rham_status local, double *values, int count)
{
  values[count] = local != RHAM_OK || ctx->deferred.status != RHAM_OK || ctx->unshared.status != RHAM_OK;
  rham_comm_reduce(ctx, values, count + 1, RHAM_REDUCE_SUM);
  return values[count] == 0 && ctx->deferred.status == RHAM_OK ? local : rham_agree(ctx, local);
}

rham_status rham_sum_over_ranks(rham_ctx *ctx, rham_status local, double *value)
{
  double sums[2] = {*value};
  RHAM_TRY(rham_sums_over_ranks(ctx, local, sums, 1));
  *value = sums[0];
  return RHAM_OK;
}

/* Small, middling and large norms are squared at scales of their own, where none can overflow or underflow. */
rham_status rham_norm_over_ranks(rham_ctx *ctx, rham_status local, double *norm)
{
  static const double scales[3] = {0x1p700, 1, 0x1p-700};
  const int own = *norm < 0x1p-400 ? 0 : *norm > 0x1p400 ? 2 : 1;
  double squares[4] = {0};
  squares[own] = (*norm * scales[own]) * (*norm * scales[own]);
  RHAM_TRY(rham_sums_over_ranks(ctx, local, squares, 3));
  *norm = hypot(hypot(sqrt(squares[0]) / scales[0], sqrt(squares[1])), sqrt(squares[2]) / scales[2]);
  return RHAM_OK;
}
