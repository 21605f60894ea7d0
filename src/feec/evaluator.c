#include "feec/evaluator.h"

static rham_status build_bands(rham_evaluator *e, const rham_tensor *tensor, bool polar, int p)
{
  const rham_points *points = e->tour.points;
  const rham_piece *piece = &e->plan.piece[p];
  const rham_basis *basis = tensor->basis[piece->atom.component];
  rham_band *band = e->band[p][0];
  for (int d = 0; d < 3; d++) RHAM_TRY(rham_points_basis(points, d, basis[d], piece->atom.order[d], &band[d]));
  if (e->tour.pole_limits && band[0].rows > 0 && rham_vanishes_on_pole(e->plan.push, piece->quantity))
    rham_spline_values(points->grid->spline[0], basis[0], piece->atom.order[0] + 1, 0, 0, rham_band_row(&band[0], 0));
  /* Ring 0 adds nothing to such a quantity but rounding errors, which the push would divide by eta1. */
  const bool skips_ring_0 =
      polar && rham_vanishes_on_pole(e->plan.push, piece->quantity) && basis[0] == RHAM_N && piece->atom.order[0] == 0;
  for (int i = 0; skips_ring_0 && i < band[0].rows &&
                  points->axis[0].eta[points->axis[0].start + i] < 1e-4 * points->grid->spline[0]->breaks[1];
       i++)
    *rham_band_row(&band[0], i) = 0;
  for (int64_t n = 0; n < band[0].values.count; n++) rham_band_row(&band[0], 0)[n] *= piece->sign;
  for (int d = 0; d < 3; d++) RHAM_TRY(rham_band_transpose(points->object.ctx, &band[d], &e->band[p][1][d]));
  return RHAM_OK;
}

static rham_status check_pole(const rham_derham *derham, const rham_points *points, int push)
{
  if (!rham_points_touch_pole(points) || push == RHAM_PUSH_NONE || push == RHAM_PUSH_V) return RHAM_OK;
  RHAM_REQUIRE(derham->object.ctx, rham_push_has_pole_limit(push),
               "the grid has points on the pole, where this Cartesian derivative does not exist");
  RHAM_REQUIRE(
      derham->object.ctx, derham->pole != RHAM_POLE_C0 || push == RHAM_PUSH_1,
      "the grid has points on the pole, where the 2- and 3-forms of a C0 complex have no finite Cartesian value");
  RHAM_REQUIRE(derham->object.ctx, derham->pole != RHAM_POLE_NONE,
               "the grid has points on the mapping's pole, where a field of a complex with RHAM_POLE_NONE cannot be "
               "pushed forward");
  return RHAM_OK;
}

/* A mapping may have no finite DF on its pole. */
static rham_status check_pole_matrix(rham_evaluator *e)
{
  rham_ctx *ctx = e->tour.points->object.ctx;
  rham_tour_start(&e->tour);
  if (!e->matrix || !rham_points_touch_pole(e->tour.points) || !rham_tour_next(&e->tour)) return RHAM_OK;
  rham_tour_push_matrix(&e->tour, &e->plan, e->matrix);
  for (int k = 0; k < e->plan.size * e->plan.quantities; k++)
    RHAM_REQUIRE(ctx, isfinite(rham_array_max_abs(ctx, e->tour.count, e->matrix + k * e->tour.stride)),
                 "the grid has points on the pole, where this mapping has no finite Jacobian to push a field forward");
  return RHAM_OK;
}

rham_status rham_evaluator_init(const rham_derham *derham, const rham_operand *operand, rham_points *points,
                                bool with_walls, int needs, rham_evaluator *e)
{
  rham_ctx *ctx = derham->object.ctx;
  *e = (rham_evaluator){0};
  RHAM_TRY(rham_operand_plan_of(ctx, operand, &e->plan));
  RHAM_REQUIRE(ctx, points->mapping == derham->mapping && rham_grid_same(points->grid, derham->grid),
               "the points were made for a complex with another grid or mapping");
  RHAM_TRY(check_pole(derham, points, e->plan.push));
  needs |= rham_tour_needs_of(&e->plan) | (rham_push_has_pole_limit(e->plan.push) ? RHAM_TOUR_POLE_LIMITS : 0);
  RHAM_TRY(rham_tour_init(points, needs, &e->tour));
  const rham_space *tensor = derham->tensor[rham_operand_space(operand)];
  const rham_patch patch = rham_points_patch(points, tensor);
  int64_t planes = 0, lines = 0;
  for (int p = 0; p < e->plan.pieces; p++) {
    RHAM_TRY(build_bands(e, rham_tensor_of(tensor), derham->pole != RHAM_POLE_NONE, p));
    const rham_band *band = e->band[p][0];
    e->planes_offset[p] = planes;
    planes += rham_aligned((int64_t)band[0].rows * band[1].columns * band[2].columns);
    lines = RHAM_MAX(lines, (int64_t)e->tour.most_planes * band[1].columns * band[2].rows);
  }
  RHAM_TRY(RHAM_BACKEND_ALLOC(ctx, e->patch, patch.size));
  RHAM_TRY(RHAM_BACKEND_ALLOC(ctx, e->planes, planes));
  RHAM_TRY(RHAM_BACKEND_ALLOC(ctx, e->lines, lines));
  RHAM_TRY(rham_tour_array(&e->tour, e->plan.quantities, &e->logical));
  if (e->plan.push != RHAM_PUSH_NONE)
    RHAM_TRY(rham_tour_array(&e->tour, e->plan.size * e->plan.quantities, &e->matrix));
  RHAM_TRY(check_pole_matrix(e));
  return rham_derham_view(derham, rham_operand_space(operand), RHAM_EXTRACT_BASIS, with_walls, &patch, &e->view);
}

void rham_evaluator_free(rham_evaluator *e)
{
  if (!e->tour.points) return;
  rham_ctx *ctx = e->tour.points->object.ctx;
  for (int n = 0; n < 6 * e->plan.pieces; n++) rham_band_free(ctx, &e->band[n / 6][n / 3 % 2][n % 3]);
  double *const arrays[] = {e->patch, e->planes, e->lines, e->logical, e->matrix};
  for (size_t n = 0; n < sizeof arrays / sizeof *arrays; n++) rham_backend_free(ctx, arrays[n]);
  rham_drop(&e->view);
  rham_tour_free(&e->tour);
}

static int64_t plane_size(const rham_evaluator *e, int p)
{
  return (int64_t)e->band[p][0][1].columns * e->band[p][0][2].columns;
}
static double *patch_of(const rham_evaluator *e, int p)
{
  return e->patch + rham_view_patch(e->view)->offset[e->plan.piece[p].atom.component];
}
static double *chunk_planes(const rham_evaluator *e, int p)
{
  return e->planes + e->planes_offset[p] + e->tour.first_plane * plane_size(e, p);
}

void rham_evaluator_begin(rham_evaluator *e, const double *x)
{
  rham_view_fill(e->view, x, e->patch);
  for (int p = 0; p < e->plan.pieces; p++)
    rham_sweep(e->tour.points->object.ctx, &e->band[p][0][0], 1, plane_size(e, p), patch_of(e, p),
               e->planes + e->planes_offset[p], false);
}

void rham_evaluator_get(rham_evaluator *e, double *values, int64_t stride)
{
  const rham_tour *tour = &e->tour;
  rham_ctx *ctx = tour->points->object.ctx;
  double *logical = e->matrix ? e->logical : values;
  const int64_t logical_stride = e->matrix ? tour->stride : stride;
  for (int p = 0; p < e->plan.pieces; p++) {
    const rham_band *band = e->band[p][0];
    const int quantity = e->plan.piece[p].quantity;
    rham_sweep(ctx, &band[2], (int64_t)tour->planes * band[1].columns, 1, chunk_planes(e, p), e->lines, false);
    rham_sweep(ctx, &band[1], tour->planes, band[2].rows, e->lines, logical + quantity * logical_stride,
               p > 0 && e->plan.piece[p - 1].quantity == quantity);
  }
  if (!e->matrix) return;
  rham_tour_push_matrix(tour, &e->plan, e->matrix);
  rham_tour_contract(tour, &(rham_contract_args){.a = {e->matrix, e->plan.quantities * tour->stride, tour->stride},
                                                 .b = {logical, tour->stride, 0},
                                                 .out = {values, stride, 0},
                                                 .rows = e->plan.size,
                                                 .columns = 1,
                                                 .depth = e->plan.quantities});
}

void rham_evaluator_put(rham_evaluator *e, const double *values, int64_t stride, const double *factor)
{
  const rham_tour *tour = &e->tour;
  rham_ctx *ctx = tour->points->object.ctx;
  if (e->matrix) {
    rham_tour_push_matrix(tour, &e->plan, e->matrix);
    rham_tour_contract(tour, &(rham_contract_args){.a = {e->matrix, tour->stride, e->plan.quantities * tour->stride},
                                                   .b = {(double *)values, stride, 0},
                                                   .out = {e->logical, tour->stride, 0},
                                                   .factor = factor,
                                                   .rows = e->plan.quantities,
                                                   .columns = 1,
                                                   .depth = e->plan.size});
  } else if (factor) {
    for (int k = 0; k < e->plan.size; k++)
      rham_array_multiply(ctx, tour->count, values + k * stride, factor, e->logical + k * tour->stride);
  }
  if (e->matrix || factor) values = e->logical, stride = tour->stride;
  for (int p = 0; p < e->plan.pieces; p++) {
    const rham_band *band = e->band[p][1];
    rham_sweep(ctx, &band[1], tour->planes, band[2].columns, values + e->plan.piece[p].quantity * stride, e->lines,
               false);
    rham_sweep(ctx, &band[2], (int64_t)tour->planes * band[1].rows, 1, e->lines, chunk_planes(e, p), false);
  }
}

void rham_evaluator_end(rham_evaluator *e, double *y)
{
  rham_ctx *ctx = e->tour.points->object.ctx;
  rham_zero(ctx, e->patch, rham_view_patch(e->view)->size);
  for (int p = 0; p < e->plan.pieces; p++)
    rham_sweep(ctx, &e->band[p][1][0], 1, plane_size(e, p), e->planes + e->planes_offset[p], patch_of(e, p), true);
  rham_view_reduce(e->view, e->patch, y);
}
