#include "rham/refine.h"

#include "feec/derham.h"
#include "mapping/mapping.h"

#include <float.h>

/* Fine function i as a sum of coarse ones, from *first on: the blossom of a coarse piece at the function's inner
 * knots (the Oslo algorithm). `cell` is a fine cell on which the function is alive. */
static void insertion_row(const rham_spline *coarse, const rham_spline *fine, rham_basis basis, int i, int cell,
                          int *first, double *row)
{
  const int p = fine->degree, is_d = basis == RHAM_D;
  *first = coarse->first[rham_spline_cell(coarse, (fine->breaks[cell] + fine->breaks[cell + 1]) / 2)];
  const double *t = coarse->knots + *first + p, *own = fine->knots + i;
  row[0] = 1;
  for (int k = 1; k <= p - is_d; k++) rham_bspline_raise(k, t, own[is_d + k], row);
  for (int j = 0; is_d && j < p; j++) row[j] *= (own[p + 1] - own[1]) / (t[j + 1] - t[j + 1 - p]);
}

static rham_status insertion_matrix(const rham_spline *coarse, const rham_spline *fine, rham_basis basis,
                                    rham_csr **out)
{
  rham_ctx *ctx = fine->object.ctx;
  const int64_t rows = fine->dim[basis], order = rham_spline_order(fine, basis);
  int64_t *offsets = NULL;
  double *values = NULL;
  rham_status status = RHAM_ALLOC(ctx, offsets, rows + 1 + rows * order);
  if (status == RHAM_OK) status = RHAM_ALLOC(ctx, values, rows * order);
  for (int i = 0, cell = 0, first = 0; status == RHAM_OK && i < rows; i++) {
    while (cell + 1 < fine->cells && fine->first[cell + 1] <= i) cell++;
    insertion_row(coarse, fine, basis, i, cell, &first, values + i * order);
    for (int j = 0; j < order; j++) offsets[rows + 1 + i * order + j] = (first + j) % coarse->dim[basis];
    offsets[i + 1] = (i + 1) * order;
  }
  if (status == RHAM_OK)
    status = rham_csr_create(ctx, &(rham_csr_data){rows, coarse->dim[basis], offsets, offsets + rows + 1, values}, out);
  free(offsets);
  free(values);
  return status;
}

static int multiplicity_at(const rham_spline *spline, int b)
{
  return spline->first[b > 0 ? b : spline->cells] - spline->first[b > 0 ? b - 1 : spline->cells - 1];
}

static rham_status require_nested(const rham_spline *coarse, const rham_spline *fine, int d)
{
  rham_ctx *ctx = fine->object.ctx;
  RHAM_REQUIRE(ctx, coarse->degree == fine->degree && coarse->periodic == fine->periodic,
               "the spaces are not nested: they differ in the degree or the ends of direction %d", d + 1);
  for (int b = 0, f = 0; b < coarse->cells; b++) {
    while (f < fine->cells && fine->breaks[f] < coarse->breaks[b] - 4 * DBL_EPSILON) f++;
    RHAM_REQUIRE(ctx,
                 fine->breaks[f] <= coarse->breaks[b] + 4 * DBL_EPSILON &&
                     multiplicity_at(fine, f) >= multiplicity_at(coarse, b),
                 "the spaces are not nested: in direction %d the fine one lacks a knot at %g", d + 1,
                 coarse->breaks[b]);
  }
  return RHAM_OK;
}

typedef struct {
  rham_csr *factors[9];
  rham_op *kronecker, *coarse_e, *coarse_et, *fine_e, *fine_l;
  rham_vec *coarse, *fine, *tensor, *by_pole, *by_rings;
} parts;

/* The fine pole holds the coarse fields only if the two mappings agree next to it. */
static rham_status require_nested_poles(parts *p, rham_op *prolongation)
{
  RHAM_TRY(rham_vec_create(prolongation->domain, &p->coarse));
  RHAM_TRY(rham_vec_create(prolongation->codomain, &p->fine));
  RHAM_TRY(rham_vec_create(p->kronecker->domain, &p->tensor));
  RHAM_TRY(rham_vec_create(p->kronecker->codomain, &p->by_pole));
  RHAM_TRY(rham_vec_create(p->kronecker->codomain, &p->by_rings));
  rham_ctx *ctx = prolongation->object.ctx;
  rham_defer(ctx, rham_vec_fill_random(p->coarse, 1));
  prolongation->methods->apply(prolongation, p->coarse->array, p->fine->array);
  p->fine_e->methods->apply_transposed(p->fine_e, p->fine->array, p->by_pole->array);
  p->coarse_et->methods->apply(p->coarse_et, p->coarse->array, p->tensor->array);
  p->kronecker->methods->apply(p->kronecker, p->tensor->array, p->by_rings->array);
  rham_array_axpy(ctx, p->by_pole->space->local_size, -1, p->by_rings->array, p->by_pole->array);
  RHAM_TRY(rham_agree(ctx, RHAM_OK));
  double size = 0, misfit = 0;
  RHAM_TRY(rham_vec_max_abs(p->by_rings, &size));
  RHAM_TRY(rham_vec_max_abs(p->by_pole, &misfit));
  RHAM_REQUIRE(ctx, misfit <= 1e-10 * size,
               "the spaces are not nested: the mappings differ next to the pole; make the fine complex with "
               "rham_derham_refine()");
  return RHAM_OK;
}

static rham_status build_prolongation(rham_derham *coarse, rham_derham *fine, rham_space_id id, parts *p, rham_op **out)
{
  rham_ctx *ctx = coarse->object.ctx;
  RHAM_REQUIRE_POINTER(ctx, fine);
  RHAM_REQUIRE(ctx, fine->object.ctx == ctx, "the two complexes belong to different contexts");
  RHAM_TRY(rham_require_space_id(ctx, id));
  RHAM_REQUIRE(ctx, fine->pole <= coarse->pole,
               "the spaces are not nested: the fine one asks more smoothness at the pole");
  for (int d = 0; d < 3; d++) RHAM_TRY(require_nested(coarse->grid->spline[d], fine->grid->spline[d], d));
  for (int n = 0; n < 3 * rham_space_components(id); n++)
    RHAM_TRY(insertion_matrix(coarse->grid->spline[n % 3], fine->grid->spline[n % 3],
                              rham_tensor_of(fine->tensor[id])->basis[n / 3][n % 3], &p->factors[n]));
  if (!coarse->polar[id]) return rham_kronecker_create(coarse->tensor[id], fine->tensor[id], p->factors, out);
  RHAM_TRY(rham_kronecker_create(coarse->tensor[id], fine->tensor[id], p->factors, &p->kronecker));
  RHAM_TRY(rham_derham_extraction(coarse, RHAM_EXTRACT_BASIS, id, &p->coarse_e));
  RHAM_TRY(rham_op_transpose(p->coarse_e, &p->coarse_et));
  RHAM_TRY(rham_derham_extraction(fine, RHAM_EXTRACT_BASIS, id, &p->fine_e));
  RHAM_TRY(rham_derham_extraction(fine, RHAM_EXTRACT_LEFT_INVERSE, id, &p->fine_l));
  RHAM_TRY(rham_op_product(3, (rham_op *[]){p->fine_l, p->kronecker, p->coarse_et}, out));
  return require_nested_poles(p, *out);
}

rham_status rham_derham_prolongation(rham_derham *coarse, rham_derham *fine, rham_space_id id, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(coarse);
  RHAM_START(ctx, out);
  parts p = {0};
  const rham_status status = build_prolongation(coarse, fine, id, &p, out);
  for (int n = 0; n < 9; n++) rham_csr_release(&p.factors[n]);
  void *const handles[] = {&p.kronecker, &p.coarse_e, &p.coarse_et, &p.fine_e,  &p.fine_l,
                           &p.coarse,    &p.fine,     &p.tensor,    &p.by_pole, &p.by_rings};
  for (size_t n = 0; n < sizeof handles / sizeof *handles; n++) rham_drop(handles[n]);
  return rham_finish(ctx, status, out);
}

typedef struct {
  double *breaks[3], *control_points;
  int *integers[3];
  rham_spline *angle;
  rham_csr *insertion;
  rham_mapping *mapping;
} refinement;

static rham_status split_direction(const rham_grid *grid, int d, int factor, refinement *r, rham_grid_desc *desc)
{
  rham_ctx *ctx = grid->object.ctx;
  const rham_spline *spline = grid->spline[d];
  RHAM_REQUIRE(ctx, factor >= 1 && factor <= RHAM_MAX_CELLS / spline->cells, "factors[%d] is %d; it must be 1 to %d", d,
               factor, RHAM_MAX_CELLS / spline->cells);
  const int cells = desc->cells[d] = spline->cells * factor, ranks = desc->ranks[d] = grid->ranks[d];
  desc->degree[d] = spline->degree;
  desc->periodic[d] = spline->periodic;
  RHAM_TRY(RHAM_ALLOC(ctx, r->breaks[d], cells + 1));
  RHAM_TRY(RHAM_ALLOC(ctx, r->integers[d], cells + 1 + ranks + 1));
  for (int b = 0; b <= cells; b++) {
    const double *ends = spline->breaks + b / factor;
    r->breaks[d][b] = b % factor ? ends[0] + (ends[1] - ends[0]) * (b % factor) / factor : ends[0];
    r->integers[d][b] = b % factor ? 1 : multiplicity_at(spline, b / factor);
  }
  for (int k = 0; k <= ranks; k++) r->integers[d][cells + 1 + k] = grid->cell_cuts[d][k] * factor;
  desc->cuts[d] = r->integers[d] + cells + 1;
  if (!spline->uniform) desc->breaks[d] = r->breaks[d], desc->multiplicity[d] = r->integers[d];
  return RHAM_OK;
}

/* The same mapping in the fine splines round the pole. */
static rham_status refine_mapping(const rham_mapping *coarse, const rham_grid_desc *grid, refinement *r)
{
  rham_ctx *ctx = coarse->object.ctx;
  const rham_spline_desc angle = {.cells = grid->cells[1],
                                  .degree = grid->degree[1],
                                  .periodic = true,
                                  .breaks = grid->breaks[1],
                                  .multiplicity = grid->multiplicity[1]};
  RHAM_TRY(rham_spline_create(ctx, &angle, &r->angle));
  RHAM_TRY(insertion_matrix(coarse->splines[1], r->angle, RHAM_N, &r->insertion));
  const rham_csr_data matrix = rham_csr_get(r->insertion);
  const int64_t rings = coarse->splines[0]->dim[RHAM_N],
                line = coarse->splines[2] ? 3 * coarse->splines[2]->dim[RHAM_N] : 2;
  RHAM_TRY(RHAM_ALLOC(ctx, r->control_points, rings * matrix.rows * line));
  for (int64_t n = 0; n < rings * matrix.rows * line; n++) {
    const int64_t ring = n / line / matrix.rows, j = n / line % matrix.rows;
    const double *from = coarse->control_points + ring * matrix.columns * line + n % line;
    double offset = 0; /* from the ring's first point, so that the pole stays one point */
    for (int64_t e = matrix.offsets[j]; e < matrix.offsets[j + 1]; e++)
      offset += matrix.values[e] * (from[matrix.indices[e] * line] - from[0]);
    r->control_points[n] = from[0] + offset;
  }
  return rham_mapping_with_net(coarse, (rham_spline *[]){coarse->splines[0], r->angle, coarse->splines[2]},
                               r->control_points, &r->mapping);
}

static rham_status build_refined(const rham_derham *coarse, const int factors[3], refinement *r, rham_derham **out)
{
  RHAM_REQUIRE_POINTER(coarse->object.ctx, factors);
  rham_derham_desc desc = {.pole = coarse->pole, .storage = coarse->storage};
  memcpy(desc.dirichlet, coarse->walls[RHAM_V0].at[0], sizeof desc.dirichlet);
  memcpy(desc.quadrature, coarse->quadrature, sizeof desc.quadrature);
  for (int d = 0; d < 3; d++) RHAM_TRY(split_direction(coarse->grid, d, factors[d], r, &desc.grid));
  if (coarse->pole == RHAM_POLE_C1) RHAM_TRY(refine_mapping(coarse->mapping, &desc.grid, r));
  return rham_derham_build(r->mapping ? r->mapping : coarse->mapping, &desc, out);
}

rham_status rham_derham_refine(rham_derham *coarse, const int factors[3], rham_derham **out)
{
  rham_ctx *ctx = rham_ctx_of(coarse);
  RHAM_START(ctx, out);
  refinement r = {0};
  const rham_status status = build_refined(coarse, factors, &r, out);
  for (int d = 0; d < 3; d++) {
    free(r.breaks[d]);
    free(r.integers[d]);
  }
  free(r.control_points);
  rham_spline_release(&r.angle);
  rham_csr_release(&r.insertion);
  rham_mapping_release(&r.mapping);
  return rham_finish(ctx, status, out);
}
