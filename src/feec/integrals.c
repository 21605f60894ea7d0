/* Load vectors, norms and integrals of fields. */
#include "core/comm.h"
#include "feec/evaluator.h"

typedef struct {
  rham_points *points;
  rham_frame frame;
  rham_evaluator evaluator;
  rham_sampler sampler;
  double *field, *given, *measure; /* of a chunk: the operand, the function, and the points' shares */
} integrator;

/* Ends by agreeing, as the evaluator's messages follow. vec and f may be NULL. */
static rham_status begin(const rham_derham *derham, const rham_operand *operand, const rham_vec *vec, const char *what,
                         const rham_function *f, bool with_walls, integrator *it)
{
  rham_operand_plan plan;
  RHAM_TRY(rham_operand_plan_of(derham->object.ctx, operand, &plan));
  if (what) RHAM_TRY(rham_vec_require(rham_derham_space(derham, rham_operand_space(operand)), vec, what));
  it->frame = operand ? operand->frame : RHAM_CARTESIAN;
  RHAM_TRY(rham_points_build_quadrature(derham, operand ? operand->region : RHAM_VOLUME, &it->points));
  const int needs = rham_tour_needs_of_function(f) | (it->frame == RHAM_CARTESIAN ? RHAM_TOUR_DF : 0);
  RHAM_TRY(rham_evaluator_init(derham, operand, it->points, with_walls, needs, &it->evaluator));
  const rham_tour *tour = &it->evaluator.tour;
  if (f) RHAM_TRY(rham_sampler_init(tour, f, plan.size, "f", &it->sampler));
  RHAM_TRY(rham_tour_array(tour, 2 * plan.size + 1, &it->field));
  it->given = it->field + plan.size * tour->stride;
  it->measure = it->given + plan.size * tour->stride;
  rham_tour_start(&it->evaluator.tour);
  return rham_agree(derham->object.ctx, RHAM_OK);
}

static rham_status end(rham_ctx *ctx, rham_status status, integrator *it)
{
  rham_backend_free(ctx, it->field);
  rham_sampler_free(&it->sampler);
  rham_evaluator_free(&it->evaluator);
  rham_points_release(&it->points);
  return rham_agree(ctx, status);
}

static rham_status load_with(integrator *it, const rham_derham *derham, const rham_operand *operand,
                             const rham_function *f, rham_vec *load)
{
  RHAM_REQUIRE_POINTER(derham->object.ctx, f);
  RHAM_TRY(begin(derham, operand, load, "load", f, true, it));
  for (rham_tour *tour = &it->evaluator.tour; rham_tour_next(tour);) {
    RHAM_TRY(rham_sampler_fill(&it->sampler, tour, it->given, tour->stride));
    rham_tour_measure(tour, it->frame, it->measure);
    rham_evaluator_put(&it->evaluator, it->given, tour->stride, it->measure);
  }
  RHAM_TRY(rham_agree(derham->object.ctx, RHAM_OK));
  rham_evaluator_end(&it->evaluator, load->array);
  return RHAM_OK;
}

rham_status rham_derham_load(rham_derham *derham, const rham_operand *operand, const rham_function *f, rham_vec *load)
{
  if (!derham) return RHAM_ERR_ARGUMENT;
  integrator it = {0};
  return end(derham->object.ctx, load_with(&it, derham, operand, f, load), &it);
}

static rham_status sum_over_ranks(rham_ctx *ctx, double *sums, int count)
{
  RHAM_TRY(rham_agree(ctx, RHAM_OK));
  rham_comm_reduce(ctx, sums, count, RHAM_REDUCE_SUM);
  for (int k = 0; k < count; k++)
    if (!isfinite(sums[k]))
      return RHAM_FAIL(ctx, RHAM_ERR_NUMERICAL, "the integral is not finite: the field holds a NaN, or is too large");
  return RHAM_OK;
}

static rham_status norm_with(integrator *it, const rham_derham *derham, const rham_operand *operand, const rham_vec *u,
                             const rham_function *f, double *norm)
{
  rham_ctx *ctx = derham->object.ctx;
  RHAM_REQUIRE_POINTER(ctx, norm);
  RHAM_TRY(begin(derham, operand, u, u ? "u" : NULL, f, false, it));
  if (u) rham_evaluator_begin(&it->evaluator, u->array);
  double square = 0;
  for (rham_tour *tour = &it->evaluator.tour; (u || f) && rham_tour_next(tour);) {
    if (u) rham_evaluator_get(&it->evaluator, it->field, tour->stride);
    if (f) RHAM_TRY(rham_sampler_fill(&it->sampler, tour, u ? it->given : it->field, tour->stride));
    rham_tour_measure(tour, it->frame, it->measure);
    for (int k = 0; k < it->evaluator.plan.size; k++) {
      double *difference = it->field + k * tour->stride, *other = it->given + k * tour->stride;
      if (u && f) rham_array_axpy(ctx, tour->count, -1, other, difference);
      rham_array_multiply(ctx, tour->count, difference, it->measure, other);
      square += rham_array_dot(ctx, tour->count, difference, other);
    }
  }
  RHAM_TRY(sum_over_ranks(ctx, &square, 1));
  *norm = sqrt(square);
  return RHAM_OK;
}

rham_status rham_derham_norm(rham_derham *derham, const rham_operand *operand, const rham_vec *u,
                             const rham_function *f, double *norm)
{
  if (!derham) return RHAM_ERR_ARGUMENT;
  integrator it = {0};
  return end(derham->object.ctx, norm_with(&it, derham, operand, u, f, norm), &it);
}

rham_status rham_derham_sobolev_norm(rham_derham *derham, rham_space_id id, const rham_vec *u, double *norm)
{
  if (!derham) return RHAM_ERR_ARGUMENT;
  rham_ctx *ctx = derham->object.ctx;
  if (!u || !norm) return rham_agree(ctx, RHAM_FAIL(ctx, RHAM_ERR_ARGUMENT, "%s is NULL", u ? "norm" : "u"));
  double value = 0, derivative = 0;
  RHAM_TRY(rham_derham_norm(derham, &(rham_operand){.space = id}, u, NULL, &value));
  if (id != RHAM_V3)
    RHAM_TRY(rham_derham_norm(derham, &(rham_operand){.space = id, .derivative = rham_space_derivative(id)}, u, NULL,
                              &derivative));
  *norm = hypot(value, derivative);
  return RHAM_OK;
}

static rham_status integrate_with(integrator *it, const rham_derham *derham, const rham_operand *operand,
                                  const rham_vec *u, double *integrals)
{
  rham_ctx *ctx = derham->object.ctx;
  RHAM_REQUIRE_POINTER(ctx, integrals);
  RHAM_TRY(begin(derham, operand, u, "u", NULL, false, it));
  rham_evaluator_begin(&it->evaluator, u->array);
  const int size = it->evaluator.plan.size;
  double sums[RHAM_MAX_OPERAND_SIZE] = {0};
  for (rham_tour *tour = &it->evaluator.tour; rham_tour_next(tour);) {
    rham_evaluator_get(&it->evaluator, it->field, tour->stride);
    rham_tour_measure(tour, it->frame, it->measure);
    for (int k = 0; k < size; k++)
      sums[k] += rham_array_dot(ctx, tour->count, it->field + k * tour->stride, it->measure);
  }
  RHAM_TRY(sum_over_ranks(ctx, sums, size));
  memcpy(integrals, sums, (size_t)size * sizeof *sums);
  return RHAM_OK;
}

rham_status rham_derham_integrate(rham_derham *derham, const rham_operand *operand, const rham_vec *u,
                                  double *integrals)
{
  if (!derham) return RHAM_ERR_ARGUMENT;
  integrator it = {0};
  return end(derham->object.ctx, integrate_with(&it, derham, operand, u, integrals), &it);
}
