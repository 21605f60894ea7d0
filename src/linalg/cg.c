/* Conjugate gradients. The residual is kept in units of |b|, so the size of the data does not matter. A cycle iterates
 * until the recurrence claims the tolerance; the true residual then decides, and starts another cycle if need be. */
#include "rham/cg.h"

#include "core/memory.h"
#include "linalg/operator.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { DEFAULT_MAX_ITERATIONS = 10000, IDLE_CYCLES_OF_A_STALL = 3 };
static const double default_rtol = 1e-10;

typedef struct {
  rham_op op; /* the inverse */
  rham_op *a;
  rham_cg_desc desc;
  rham_solve_info info;
  double *r, *p, *q; /* q is A p, and in between the preconditioned residual */
  double unit;       /* a power of two near |b| */
  double b_norm;     /* in that unit */
} solver;

static void destroy_solver(rham_op *op)
{
  solver *cg = (solver *)op;
  rham_drop(&cg->a);
  rham_drop(&cg->desc.preconditioner);
  rham_backend_free(op->object.ctx, cg->r);
}

/* For a cause that every rank has seen in the same sum. */
static rham_status stop(const solver *cg, rham_status status, const char *cause)
{
  rham_ctx *ctx = cg->op.object.ctx;
  rham_set_message(ctx, "conjugate gradients on '%s' stopped at iteration %d with residual %.3g (rtol %.3g): %s",
                   cg->a->name, cg->info.iterations, cg->info.residual, cg->desc.rtol, cause);
  ctx->failure_agreed = true;
  return status;
}

static rham_status require_positive(const solver *cg, double product, const char *whose)
{
  if (product > 0 && isfinite(product)) return RHAM_OK;
  char cause[128];
  snprintf(cause, sizeof cause, "the %s %s", whose,
           isfinite(product) ? "is not positive definite" : "gave a NaN or an overflow");
  return stop(cg, RHAM_ERR_NUMERICAL, cause);
}

static rham_status dot(const solver *cg, const double *x, const double *y, double *result)
{
  *result = rham_array_dot(cg->op.object.ctx, cg->op.domain->local_size, x, y);
  return rham_sum_over_ranks(cg->op.object.ctx, RHAM_OK, result);
}

static rham_status note_residual(solver *cg, double square)
{
  cg->info.residual = sqrt(square) / cg->b_norm;
  return isfinite(square) ? RHAM_OK : stop(cg, RHAM_ERR_NUMERICAL, "the residual is NaN or overflows");
}

static rham_status true_residual(solver *cg, const double *b, const double *x, double *square)
{
  cg->a->methods->apply(cg->a, x, cg->q);
  rham_array_combine(cg->op.object.ctx, cg->op.domain->local_size, 1 / cg->unit, b, -1 / cg->unit, cg->q, cg->r);
  RHAM_TRY(dot(cg, cg->r, cg->r, square));
  return note_residual(cg, *square);
}

static void report_progress(const solver *cg)
{
  if (cg->desc.monitor) cg->desc.monitor(cg->info.iterations, cg->info.residual, cg->desc.user);
}

/* From the residual r, whose square is given, until the recurrence reaches the target or the iterations run out. */
static rham_status run_cycle(solver *cg, double *x, double square, double target)
{
  rham_ctx *ctx = cg->op.object.ctx;
  const int64_t size = cg->op.domain->local_size;
  rham_op *preconditioner = cg->desc.preconditioner;
  for (double previous_rz = 0;;) {
    const double *z = preconditioner ? cg->q : cg->r;
    double rz = square, pq = 0;
    if (preconditioner) {
      preconditioner->methods->apply(preconditioner, cg->r, cg->q);
      RHAM_TRY(dot(cg, cg->r, z, &rz));
      RHAM_TRY(require_positive(cg, rz, "preconditioner"));
    }
    if (previous_rz == 0) rham_copy(ctx, cg->p, z, size);
    else rham_array_combine(ctx, size, 1, z, rz / previous_rz, cg->p, cg->p);
    previous_rz = rz;

    cg->a->methods->apply(cg->a, cg->p, cg->q);
    RHAM_TRY(dot(cg, cg->p, cg->q, &pq));
    RHAM_TRY(require_positive(cg, pq, "operator"));
    rham_array_axpy(ctx, size, rz / pq * cg->unit, cg->p, x);
    square = rham_array_axpy_square(ctx, size, -rz / pq, cg->q, cg->r);
    RHAM_TRY(rham_sum_over_ranks(ctx, RHAM_OK, &square));
    cg->info.iterations++;
    RHAM_TRY(note_residual(cg, square));
    if (cg->info.residual <= target || cg->info.iterations >= cg->desc.max_iterations) return RHAM_OK;
    report_progress(cg);
  }
}

static rham_status iterate(solver *cg, const double *b, double *x, double square)
{
  double best = cg->info.residual, aim = cg->desc.rtol;
  for (int idle_cycles = 0;;) {
    report_progress(cg);
    cg->info.converged = cg->info.residual <= cg->desc.rtol;
    if (cg->info.converged) return RHAM_OK;
    if (cg->info.iterations >= cg->desc.max_iterations)
      return stop(cg, RHAM_ERR_NO_CONVERGENCE, "max_iterations is reached");
    if (idle_cycles == IDLE_CYCLES_OF_A_STALL)
      return stop(cg, RHAM_ERR_NO_CONVERGENCE, "it has stalled, as rounding allows no smaller residual");
    /* The recurrence means nothing once it is below the rounding of its first term. */
    RHAM_TRY(run_cycle(cg, x, square, fmax(aim, DBL_EPSILON * cg->info.residual)));
    RHAM_TRY(true_residual(cg, b, x, &square));
    idle_cycles = cg->info.residual < 0.5 * best ? 0 : idle_cycles + 1;
    best = fmin(best, cg->info.residual);
    aim = 0.25 * cg->desc.rtol; /* to leave room for what the recurrence has proved to miss */
  }
}

static rham_status solve(solver *cg, bool use_guess, const double *b, double *x)
{
  rham_ctx *ctx = cg->op.object.ctx;
  const int64_t size = cg->op.domain->local_size;
  cg->info = (rham_solve_info){.residual = NAN};
  if (!use_guess) rham_array_fill(ctx, size, 0, x);
  double norm = rham_array_norm(ctx, size, b);
  RHAM_TRY(rham_norm_over_ranks(ctx, RHAM_OK, &norm));
  if (!isfinite(norm)) return stop(cg, RHAM_ERR_NUMERICAL, "the right side has a NaN or overflows");
  if (norm == 0) {
    rham_array_fill(ctx, size, 0, x);
    cg->info = (rham_solve_info){.converged = true};
    report_progress(cg);
    return RHAM_OK;
  }
  cg->unit = fmax(ldexp(1, ilogb(norm)), DBL_MIN);
  cg->b_norm = norm / cg->unit;
  double square = cg->b_norm * cg->b_norm;
  if (use_guess) {
    RHAM_TRY(true_residual(cg, b, x, &square));
  } else {
    rham_array_combine(ctx, size, 1 / cg->unit, b, 0, b, cg->r);
    cg->info.residual = 1;
  }
  return iterate(cg, b, x, square);
}

static void apply_inverse(rham_op *op, const double *b, double *x)
{
  rham_defer(op->object.ctx, solve((solver *)op, false, b, x));
}

static const rham_op_methods inverse_methods = {apply_inverse, apply_inverse, NULL, destroy_solver};

static rham_status check_options(rham_ctx *ctx, const rham_op *a, const rham_cg_desc *desc)
{
  RHAM_REQUIRE_RESERVED(ctx, desc);
  RHAM_REQUIRE(ctx, desc->rtol >= 0 && desc->rtol < 1, "rtol is %g; it must be at least 0 and below 1", desc->rtol);
  RHAM_REQUIRE(ctx, desc->max_iterations >= 0, "max_iterations is %d; it must not be negative", desc->max_iterations);
  RHAM_REQUIRE(ctx, rham_space_same(a->domain, a->codomain), "'%s' is not square: it maps '%s' to '%s'", a->name,
               a->domain->name, a->codomain->name);
  if (!desc->preconditioner) return RHAM_OK;
  RHAM_TRY(rham_space_require(a->domain, desc->preconditioner->domain, "the preconditioner's input"));
  return rham_space_require(a->domain, desc->preconditioner->codomain, "the preconditioner's output");
}

static rham_status build_solver(rham_ctx *ctx, rham_op *a, const rham_cg_desc *given, rham_op **out)
{
  const rham_cg_desc desc = given ? *given : (rham_cg_desc){0};
  RHAM_TRY(check_options(ctx, a, &desc));
  char name[2 * RHAM_NAME_BYTES];
  snprintf(name, sizeof name, "%s^-1", a->name);
  RHAM_TRY(rham_op_new(sizeof(solver), &inverse_methods, name, a->domain, a->domain, out));
  solver *cg = (solver *)*out;
  cg->a = rham_retain(a);
  cg->desc = desc;
  rham_retain(desc.preconditioner);
  if (desc.rtol == 0) cg->desc.rtol = default_rtol;
  if (desc.max_iterations == 0) cg->desc.max_iterations = DEFAULT_MAX_ITERATIONS;
  cg->info.residual = NAN;
  /* The odd cache lines keep arrays of a round size off the same cache sets. */
  const int64_t stride = rham_aligned(a->domain->local_size) + 40;
  RHAM_TRY(RHAM_BACKEND_ALLOC(ctx, cg->r, 3 * stride));
  cg->p = cg->r + stride;
  cg->q = cg->p + stride;
  return RHAM_OK;
}

rham_status rham_op_inverse(rham_op *a, const rham_cg_desc *desc, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(a);
  RHAM_START(ctx, out);
  return rham_finish(ctx, build_solver(ctx, a, desc, out), out);
}

rham_status rham_op_solve_info(const rham_op *inverse, rham_solve_info *info)
{
  if (!inverse) return RHAM_ERR_ARGUMENT;
  rham_ctx *ctx = inverse->object.ctx;
  RHAM_REQUIRE_POINTER(ctx, info);
  RHAM_REQUIRE(ctx, inverse->methods == &inverse_methods, "'%s' was not made by rham_op_inverse()", inverse->name);
  *info = ((const solver *)inverse)->info;
  return RHAM_OK;
}

static rham_status prepare(rham_ctx *ctx, rham_op *a, const rham_cg_desc *desc, const rham_vec *b, const rham_vec *x,
                           rham_op **inverse)
{
  RHAM_REQUIRE_POINTER(ctx, a);
  RHAM_TRY(build_solver(ctx, a, desc, inverse));
  RHAM_TRY(rham_vec_require(a->codomain, b, "b"));
  RHAM_TRY(rham_vec_require(a->domain, x, "x"));
  RHAM_REQUIRE(ctx, !rham_vec_overlap(b, x), "b and x overlap");
  return RHAM_OK;
}

rham_status rham_cg_solve(rham_op *a, const rham_cg_desc *desc, const rham_vec *b, rham_vec *x, rham_solve_info *info)
{
  if (info) *info = (rham_solve_info){.residual = NAN};
  rham_ctx *ctx = a ? a->object.ctx : rham_ctx_of(b ? b : x);
  if (!ctx) return RHAM_ERR_ARGUMENT;
  rham_op *inverse = NULL;
  RHAM_TRY(rham_finish(ctx, prepare(ctx, a, desc, b, x, &inverse), &inverse));
  solver *cg = (solver *)inverse;
  const rham_status status = solve(cg, cg->desc.use_guess, b->array, x->array);
  if (info) *info = cg->info;
  rham_drop(&inverse);
  return rham_agree(ctx, status);
}
