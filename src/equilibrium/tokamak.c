/* The Tokamak mapping: splines through points of the flux surfaces, found on rays from the magnetic axis. */
#include "equilibrium/angle.h"
#include "mapping/mapping.h"

/* A separatrix, where q diverges, is the usual boundary of a file. */
#define FILE_EDGE 0.9

typedef struct {
  const rham_equilibrium *equilibrium;
  rham_tokamak_desc desc; /* with the defaults filled in */
  rham_spline *splines[2];
  double *targets;            /* [radial][poloidal][2] */
  double *angles, *distances; /* of the points of the last ring */
} fit;

static rham_status settle_options(const rham_equilibrium *equilibrium, rham_tokamak_desc *desc)
{
  rham_ctx *ctx = equilibrium->object.ctx;
  const double *shifts = desc->psi_shifts;
  RHAM_REQUIRE_RESERVED(ctx, desc);
  RHAM_REQUIRE(ctx, (unsigned)desc->angle <= RHAM_EQUAL_VOLUME, "angle is %d, which is no rham_poloidal_angle",
               (int)desc->angle);
  RHAM_REQUIRE(ctx, desc->tor_period >= 0, "tor_period is %d, but must be at least 1", desc->tor_period);
  RHAM_REQUIRE(ctx, desc->psi_power == 0.0 || (desc->psi_power >= 0.1 && desc->psi_power <= 10.0),
               "psi_power is %g, but must be 0.1 to 10", desc->psi_power);
  RHAM_REQUIRE(ctx, shifts[0] >= 0.0 && shifts[1] >= 0.0 && shifts[0] + shifts[1] < 100.0,
               "psi_shifts are %g and %g percent, but must be 0 or more, and below 100 together", shifts[0], shifts[1]);
  RHAM_REQUIRE(ctx, desc->edge == 0.0 || shifts[1] == 0.0,
               "edge and psi_shifts[1] both set the edge: give one of them");
  if (shifts[1] != 0.0) desc->edge = 1.0 - shifts[1] / 100.0;
  if (desc->edge == 0.0) desc->edge = equilibrium->view.kind == RHAM_FLUX_GRID ? FILE_EDGE : 1.0;
  RHAM_TRY(rham_require_closed(equilibrium, desc->edge, "edge"));
  RHAM_REQUIRE(ctx, desc->edge - shifts[0] / 100.0 >= 1e-6,
               "edge is %g, but must be 1e-6 or more beyond the normalised flux %g at eta1 = 0", desc->edge,
               shifts[0] / 100.0);
  for (int d = 0; d < 2; d++) {
    if (desc->cells[d] == 0) desc->cells[d] = d == 0 ? 16 : 32;
    if (desc->degree[d] == 0) desc->degree[d] = 3;
  }
  if (desc->tor_period == 0) desc->tor_period = 1;
  if (desc->psi_power == 0.0) desc->psi_power = 0.5;
  return RHAM_OK;
}

static rham_status make_splines(rham_ctx *ctx, fit *f)
{
  const int *cells = f->desc.cells, *degree = f->desc.degree;
  for (int d = 0; d < 2; d++) {
    const int least = d == 0 ? 1 : 3; /* fewer points round the axis enclose nothing */
    RHAM_REQUIRE(ctx, cells[d] >= least && cells[d] <= RHAM_MAX_CELLS,
                 "cells[%d] is %d, but the %s cells must be %d to %d", d, cells[d],
                 d == 0 ? "radial" : "poloidal (round the pole)", least, RHAM_MAX_CELLS);
    RHAM_REQUIRE(ctx, degree[d] >= 1 && degree[d] <= RHAM_MAX_DEGREE, "degree[%d] is %d, but must be 1 to %d", d,
                 degree[d], RHAM_MAX_DEGREE);
  }
  RHAM_REQUIRE(ctx, (int64_t)(cells[0] + degree[0]) * cells[1] <= RHAM_MAX_CONTROL_POINTS,
               "%d by %d cells need more than %d control points", cells[0], cells[1], RHAM_MAX_CONTROL_POINTS);
  for (int d = 0; d < 2; d++)
    RHAM_TRY(rham_spline_create(ctx, &(rham_spline_desc){.cells = cells[d], .degree = degree[d], .periodic = d == 1},
                                &f->splines[d]));
  return RHAM_OK;
}

/* Each point's search starts from the ring before. */
static rham_status find_ring(fit *f, double normalised_flux, double (*ring)[2])
{
  const rham_plasma_region *region = &f->equilibrium->view.region;
  const int count = f->desc.cells[1];
  const double *eta2 = f->splines[1]->nodes[RHAM_N];
  for (int j = 0; j < count; j++) f->angles[j] = 2.0 * RHAM_PI * eta2[j];
  if (normalised_flux > 0.0 && f->desc.angle != RHAM_EQUAL_ANGLE)
    RHAM_TRY(rham_geometric_angles(f->equilibrium, f->desc.angle, normalised_flux, count, eta2, f->angles));
  for (int j = 0; j < count; j++) {
    rham_crossing at = {.distance = f->distances[j], .r = region->axis_r, .z = region->axis_z};
    if (normalised_flux > 0.0) RHAM_TRY(rham_cross_surface(f->equilibrium, f->angles[j], normalised_flux, &at));
    f->distances[j] = at.distance;
    ring[j][0] = at.r, ring[j][1] = at.z;
  }
  return RHAM_OK;
}

static rham_status build(rham_ctx *ctx, fit *f, rham_mapping **out)
{
  const rham_tokamak_desc *desc = &f->desc;
  RHAM_TRY(rham_require_axisymmetric(f->equilibrium, "the Tokamak mapping"));
  RHAM_TRY(settle_options(f->equilibrium, &f->desc));
  RHAM_TRY(make_splines(ctx, f));
  const int64_t rings = f->splines[0]->dim[RHAM_N], count = desc->cells[1];
  RHAM_TRY(RHAM_ALLOC(ctx, f->targets, 2 * (rings + 1) * count));
  f->angles = f->targets + 2 * rings * count;
  f->distances = f->angles + count;
  const double hole = desc->psi_shifts[0] / 100.0;
  for (int64_t i = 0; i < rings; i++) {
    const double s = hole + (desc->edge - hole) * pow(f->splines[0]->nodes[RHAM_N][i], 1.0 / desc->psi_power);
    RHAM_TRY(find_ring(f, s, (double(*)[2])f->targets + i * count));
  }
  const rham_spline_mapping_desc torus = {
      .kind = RHAM_SPLINE_TORUS, .splines = {f->splines[0], f->splines[1]}, .tor_period = desc->tor_period};
  const rham_status status = rham_mapping_interpolate(ctx, "Tokamak", &torus, f->targets, out);
  if (status == RHAM_ERR_ARGUMENT)
    rham_prefix_message(ctx,
                        "%d by %d cells of degree %d and %d cannot follow the flux surfaces up to %g; take more cells "
                        "or a lower edge: ",
                        desc->cells[0], desc->cells[1], desc->degree[0], desc->degree[1], desc->edge);
  return status;
}

rham_status rham_equilibrium_mapping(const rham_equilibrium *equilibrium, const rham_tokamak_desc *desc,
                                     rham_mapping **out)
{
  rham_ctx *ctx = rham_ctx_of(equilibrium);
  RHAM_START(ctx, out);
  fit f = {.equilibrium = equilibrium};
  if (desc) f.desc = *desc;
  const rham_status status = build(ctx, &f, out);
  for (int d = 0; d < 2; d++) rham_spline_release(&f.splines[d]);
  free(f.targets);
  return rham_finish(ctx, status, out);
}
