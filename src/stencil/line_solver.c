/* The matrix is reordered to a narrow band, scaled, and factored by LAPACK; the factors then become sparse tables. */
#include "stencil/line_solver.h"

#include "core/lapack.h"
#include "stencil/line_solver_kernel.h"
#include "stencil/triplets.h"

#include <float.h>
#include <limits.h>
#include <math.h>

/* The fill between the two halves of a folded band decays to subnormal numbers, which are slow. In the scaled matrix,
 * whose rows and columns have size 1, entries below this cannot reach the result. */
#define NEGLIGIBLE (DBL_EPSILON * DBL_EPSILON)

typedef struct {
  rham_ctx *ctx;
  int n;
  rham_triplets entries;
  bool folded;
  int shift;                        /* of a folded band: row i is paired with column i + shift */
  int lower, upper, height;         /* LAPACK's kl, ku and ldab */
  double *row_scale, *column_scale; /* by the matrix's own indices */
  double *band;
  int *pivots;
  int *row_at, *column_at; /* the matrix's own index at each place of the band */
  int *integers;           /* work: n */
  double *reals;           /* work: 2 n */
  rham_csr *factors;       /* L and U without their diagonals, with the rows in their order after pivoting */
} factoring;

static bool on_wall(const rham_line_matrix *line, int64_t i, int64_t n)
{
  return (i == 0 && line->wall[0]) || (i == n - 1 && line->wall[1]);
}

static rham_status collect_entries(factoring *f, const rham_line_matrix *line, bool transposed)
{
  const rham_csr_data a = rham_csr_get(line->matrix);
  for (int64_t i = 0; i < f->n; i++) {
    if (on_wall(line, i, f->n)) {
      rham_triplets_add(&f->entries, i, i, 1);
      continue;
    }
    for (int64_t e = a.offsets[i]; e < a.offsets[i + 1]; e++) {
      const int64_t j = a.indices[e];
      if (!on_wall(line, j, f->n)) rham_triplets_add(&f->entries, transposed ? j : i, transposed ? i : j, a.values[e]);
    }
  }
  return f->entries.status;
}

static int row_place(const factoring *f, int64_t i)
{
  return f->folded ? rham_folded((int)((i + f->shift) % f->n), f->n) : (int)i;
}

static int column_place(const factoring *f, int64_t j) { return f->folded ? rham_folded((int)j, f->n) : (int)j; }

static double *band_entry(const factoring *f, int row, int column)
{
  return f->band + (int64_t)column * f->height + f->lower + f->upper + row - column;
}

/* The middle of the cyclic band, which lies opposite the longest run of empty diagonals. */
static int middle_diagonal(const factoring *f)
{
  const int64_t n = f->n;
  int *used = f->integers;
  for (int64_t e = 0; e < f->entries.count; e++)
    used[(f->entries.items[e].column - f->entries.items[e].row + n) % n] = 1;
  int64_t run = 0, longest = 0, after = 0;
  for (int64_t d = 0; d < 2 * n; d++) {
    run = used[d % n] ? 0 : run + 1;
    if (run > longest && run < n) longest = run, after = d + 1;
  }
  return (int)((after + (n - longest - 1) / 2) % n);
}

static int64_t measure_band(factoring *f)
{
  f->lower = f->upper = 0;
  for (int64_t e = 0; e < f->entries.count; e++) {
    const int offset = column_place(f, f->entries.items[e].column) - row_place(f, f->entries.items[e].row);
    f->upper = RHAM_MAX(f->upper, offset);
    f->lower = RHAM_MAX(f->lower, -offset);
  }
  return 2 * (int64_t)f->lower + f->upper + 1;
}

static rham_status choose_order(factoring *f)
{
  const int64_t plain = measure_band(f);
  f->shift = middle_diagonal(f);
  f->folded = true;
  f->folded = measure_band(f) < plain;
  const int64_t height = measure_band(f);
  RHAM_REQUIRE(f->ctx, height * f->n <= INT_MAX, "its band of %d by %lld entries is too large to factor", f->n,
               (long long)height);
  f->height = (int)height;
  for (int i = 0; i < f->n; i++) {
    f->row_at[row_place(f, i)] = i;
    f->column_at[column_place(f, i)] = i;
  }
  return RHAM_OK;
}

/* Replace each largest entry by the power of two that brings it near 1. */
static void to_scales(int n, double *largest)
{
  for (int i = 0; i < n; i++) largest[i] = largest[i] >= DBL_MIN ? ldexp(1, -ilogb(largest[i])) : 1;
}

/* Rows first and then columns, of the caller's matrix: its transpose gets the same scales, and so the same verdict. */
static void equilibrate(factoring *f, bool transposed)
{
  double *leading = transposed ? f->column_scale : f->row_scale,
         *following = transposed ? f->row_scale : f->column_scale;
  for (int64_t e = 0; e < f->entries.count; e++) {
    const rham_triplet entry = f->entries.items[e];
    const int64_t i = transposed ? entry.column : entry.row;
    leading[i] = fmax(leading[i], fabs(entry.value));
  }
  to_scales(f->n, leading);
  for (int64_t e = 0; e < f->entries.count; e++) {
    const rham_triplet entry = f->entries.items[e];
    const int64_t i = transposed ? entry.column : entry.row, j = transposed ? entry.row : entry.column;
    following[j] = fmax(following[j], fabs(entry.value) * leading[i]);
  }
  to_scales(f->n, following);
}

/* Returns the 1-norm of the scaled matrix. */
static double fill_band(factoring *f)
{
  const rham_triplet *entries = f->entries.items;
  double norm = 0, *sums = f->reals;
  for (int64_t e = 0; e < f->entries.count; e++) {
    const double value = entries[e].value * f->row_scale[entries[e].row] * f->column_scale[entries[e].column];
    *band_entry(f, row_place(f, entries[e].row), column_place(f, entries[e].column)) = value;
    sums[entries[e].column] += fabs(value);
    norm = fmax(norm, sums[entries[e].column]);
  }
  return norm;
}

/* As LAPACK's dgbcon, whose guarded solves take n^2 steps on a long line. */
static double estimate_inverse_norm(const factoring *f)
{
  const int one = 1;
  double estimate = 0, *x = f->reals + f->n;
  int request = 0, state[3], info;
  for (;;) {
    dlacn2_(&f->n, f->reals, x, f->integers, &estimate, &request, state);
    if (request == 0) return estimate;
    dgbtrs_(request == 1 ? "N" : "T", &f->n, &f->lower, &f->upper, &one, f->band, &f->height, f->pivots, x, &f->n,
            &info, 1);
  }
}

static rham_status factor(factoring *f)
{
  RHAM_TRY(RHAM_ALLOC(f->ctx, f->band, (int64_t)f->height * f->n));
  const double norm = fill_band(f);
  int info;
  dgbtrf_(&f->n, &f->n, &f->lower, &f->upper, f->band, &f->height, f->pivots, &info);
  if (info != 0 || !(norm * estimate_inverse_norm(f) < 0.25 / DBL_EPSILON))
    return RHAM_FAIL(f->ctx, RHAM_ERR_NUMERICAL, "the matrix is singular to working precision");
  return RHAM_OK;
}

static void swap(int *items, int a, int b)
{
  const int first = items[a];
  items[a] = items[b];
  items[b] = first;
}

/* LAPACK leaves each column of L in the order that the rows had at its step, so the later swaps are applied here. */
static rham_status gather_factors(factoring *f)
{
  rham_triplets terms = {.ctx = f->ctx};
  int *final_place = f->integers;
  for (int k = 0; k < f->n; k++) final_place[k] = k;
  for (int k = f->n - 1; k >= 0; k--) {
    for (int i = RHAM_MAX(0, k - f->lower - f->upper); i <= RHAM_MIN(f->n - 1, k + f->lower); i++) {
      const double value = *band_entry(f, i, k);
      if (i == k || fabs(value) < NEGLIGIBLE) continue;
      if (i > k) rham_triplets_add(&terms, final_place[i], k, value);
      else rham_triplets_add(&terms, i, k, value / f->column_scale[f->column_at[k]]);
    }
    swap(final_place, k, f->pivots[k] - 1);
  }
  for (int k = 0; k < f->n; k++) swap(f->row_at, k, f->pivots[k] - 1);
  return rham_triplets_finish(&terms, f->n, f->n, &f->factors);
}

static rham_status write_tables(const factoring *f, const rham_line_matrix *line, rham_line_solver *solver)
{
  const rham_csr_data lu = rham_csr_get(f->factors);
  rham_line_step *steps;
  rham_line_term *terms;
  RHAM_TRY(RHAM_TABLE(f->ctx, &solver->steps, steps, f->n));
  RHAM_TRY(RHAM_TABLE(f->ctx, &solver->terms, terms, 1 + lu.offsets[f->n]));
  for (int k = 0; k < f->n; k++) {
    rham_line_step step = {.source = f->row_at[k], .target = f->column_at[k]};
    step.in_scale = on_wall(line, step.source, f->n) ? 0 : f->row_scale[step.source];
    step.out_scale = f->column_scale[step.target] / *band_entry(f, k, k);
    step.lower = step.upper = lu.offsets[k];
    step.end = lu.offsets[k + 1];
    for (int64_t e = step.lower; e < step.end; e++) {
      terms[e] = (rham_line_term){lu.values[e], f->column_at[lu.indices[e]]};
      if (lu.indices[e] < k) step.upper++;
    }
    if (!isfinite(step.out_scale)) return RHAM_FAIL(f->ctx, RHAM_ERR_NUMERICAL, "the matrix's inverse overflows");
    steps[k] = step;
  }
  return RHAM_OK;
}

static rham_status build(factoring *f, const rham_line_matrix *line, bool transposed, rham_line_solver *solver)
{
  RHAM_TRY(RHAM_ALLOC(f->ctx, f->integers, 4 * (int64_t)f->n));
  RHAM_TRY(RHAM_ALLOC(f->ctx, f->reals, 4 * (int64_t)f->n));
  f->pivots = f->integers + f->n;
  f->row_at = f->pivots + f->n;
  f->column_at = f->row_at + f->n;
  f->row_scale = f->reals + 2 * (int64_t)f->n;
  f->column_scale = f->row_scale + f->n;

  RHAM_TRY(collect_entries(f, line, transposed));
  RHAM_TRY(choose_order(f));
  equilibrate(f, transposed);
  RHAM_TRY(factor(f));
  RHAM_TRY(gather_factors(f));
  return write_tables(f, line, solver);
}

rham_status rham_line_solver_init(rham_ctx *ctx, const rham_line_matrix *line, bool transposed,
                                  rham_line_solver *solver)
{
  *solver = (rham_line_solver){.size = rham_csr_get(line->matrix).rows};
  if (solver->size == 0) return RHAM_OK;
  factoring f = {.ctx = ctx, .n = (int)solver->size, .entries = {.ctx = ctx}};
  const rham_status status = build(&f, line, transposed, solver);
  free(f.entries.items);
  free(f.integers);
  free(f.reals);
  free(f.band);
  rham_csr_release(&f.factors);
  return status;
}

void rham_line_solver_free(rham_ctx *ctx, rham_line_solver *solver)
{
  rham_buffer_free(ctx, &solver->steps);
  rham_buffer_free(ctx, &solver->terms);
}

void rham_line_solve_host(rham_ctx *ctx, const rham_line_solver *solver, int64_t outer, int64_t inner, const double *in,
                          double *out)
{
  const rham_line_solve_args args = {solver->steps.host, solver->terms.host, in, out, solver->size, inner};
  RHAM_HOT_CALL(ctx, rham_line_solve_all)(&args, outer, ctx->threads);
}

void rham_line_solve(rham_ctx *ctx, const rham_line_solver *solver, int64_t outer, int64_t inner, const double *in,
                     double *out)
{
  if (outer * solver->size * inner == 0) return;
  if (!rham_on_device(ctx)) {
    rham_line_solve_host(ctx, solver, outer, inner, in, out);
    return;
  }
  const rham_line_solve_args args = {
      rham_table_read(ctx, &solver->steps), rham_table_read(ctx, &solver->terms), in, out, solver->size, inner};
  if (args.steps && args.terms) RHAM_CUDA_ONLY(rham_line_solve_cuda(ctx, &args, outer * inner));
}
