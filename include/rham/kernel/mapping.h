/* A mapping at one point, for CPU and CUDA kernels. Nothing is checked: beyond the unit cube formulas go on, and
 * splines continue their end polynomials, so the caller wraps periodic coordinates.
 *
 * Every mapping but a 3D spline sweeps a cross-section (X, Y)(eta1, eta2) along a line, to (X, Y, z(eta3)), or round
 * the z axis, to (X cos phi, -X sin phi, Y). */
#ifndef RHAM_KERNEL_MAPPING_H
#define RHAM_KERNEL_MAPPING_H

#include "rham/kernel/mappings/table.h"
#include "rham/kernel/spline.h"
#include "rham/mapping.h"

#define RHAM_MAPPING_VIEW_LAYOUT 1
#define RHAM_MAX_MAPPING_PARAMETERS 12

enum { RHAM_SWEEP_NONE, RHAM_SWEEP_STRAIGHT, RHAM_SWEEP_TORUS };

enum {
  RHAM_FORMULA_NONE, /* a spline mapping */
#define RHAM_FORMULA(id, ...) RHAM_FORMULA_##id,
#include "rham/kernel/mappings/table.h"
#undef RHAM_FORMULA
};

typedef struct {
  int32_t formula, sweep;
  double orientation;  /* the sign of det DF inside the domain */
  double offset, rate; /* z = offset + rate eta3, or phi = 2 pi rate eta3 */
  double parameters[RHAM_MAX_MAPPING_PARAMETERS];
  rham_spline_view splines[3];
  const double *control; /* [i1][i2][2] or [i1][i2][i3][3]; periodic directions repeat their first points at the end */
  int64_t stride[2];     /* of i1 and i2 */
} rham_mapping_view;
RHAM_STATIC_ASSERT(sizeof(rham_mapping_view) == 272, "the layout is shared with device code");

RHAM_BEGIN_DECLS
/** Fill a view for kernels on the host (RHAM_CPU) or on the context's device; layout is RHAM_MAPPING_VIEW_LAYOUT.
 *  It is valid while the mapping lives. Not collective. */
RHAM_API rham_status rham_mapping_get_view(const rham_mapping *mapping, rham_backend where, int layout,
                                           rham_mapping_view *view);
RHAM_END_DECLS

/** F, DF and the second derivatives. Functions with an `order` of 0, 1 or 2 give derivatives up to that order. */
typedef struct {
  double x[3];
  double df[9];   /* [i][j]: x_i by eta_j */
  double d2f[27]; /* [i][j][k]: x_i by eta_j and eta_k */
} rham_mapped;

/** The N splines alive at a point: values[derivative][function - first]. */
typedef struct {
  int64_t first;
  double values[3][RHAM_MAX_DEGREE + 1];
} rham_local_basis;

RHAM_POINT void rham_local_basis_at(const rham_spline_view *spline, int order, double eta, rham_local_basis *basis)
{
  const int cell = rham_spline_view_cell(spline, eta);
  basis->first = spline->first[cell];
  for (int m = 0; m <= order; m++)
    rham_bspline_n(spline->degree, m, rham_spline_view_knots(spline, cell), eta, basis->values[m]);
}

/** Sum a spline mapping over directions 1 and 2, for entry m of control[i1][i2][]. Each row is taken relative to its
 *  first point, so that derivatives by eta2 vanish exactly on a pole and keep their digits next to it. */
RHAM_POINT rham_jet rham_control_jet(const rham_mapping_view *map, int order, const rham_local_basis *b1,
                                     const rham_local_basis *b2, int64_t m)
{
  const double *corner = map->control + b1->first * map->stride[0] + b2->first * map->stride[1] + m;
  rham_jet jet = {0.0, 0.0, 0.0, 0.0, 0.0, 0.0};
  for (int i = 0; i <= map->splines[0].degree; i++) {
    const double *row = corner + i * map->stride[0];
    double value = row[0] - corner[0], slope = 0.0, curvature = 0.0;
    for (int j = 1; j <= map->splines[1].degree; j++) {
      const double step = row[j * map->stride[1]] - row[0];
      value += b2->values[0][j] * step;
      if (order > 0) slope += b2->values[1][j] * step;
      if (order > 1) curvature += b2->values[2][j] * step;
    }
    jet.value += b1->values[0][i] * value;
    if (order < 1) continue;
    jet.d1 += b1->values[1][i] * value;
    jet.d2 += b1->values[0][i] * slope;
    if (order < 2) continue;
    jet.d11 += b1->values[2][i] * value;
    jet.d12 += b1->values[1][i] * slope;
    jet.d22 += b1->values[0][i] * curvature;
  }
  jet.value += corner[0];
  return jet;
}

/** The cross-section of an analytic mapping. */
RHAM_POINT rham_section rham_formula_section(const rham_mapping_view *map, double eta1, double eta2)
{
  switch (map->formula) {
  default:
#define RHAM_FORMULA(id, ...)                                                                                          \
  case RHAM_FORMULA_##id:                                                                                              \
    return rham_section_##id(map->parameters, eta1, eta2);
#include "rham/kernel/mappings/table.h"
#undef RHAM_FORMULA
  }
}

/** Set coordinate i to a function of eta1 and eta2 alone. */
RHAM_POINT void rham_mapped_set(rham_mapped *at, int i, rham_jet u)
{
  double *slope = at->df + 3 * i, *hessian = at->d2f + 9 * i;
  at->x[i] = u.value;
  slope[0] = u.d1, slope[1] = u.d2, slope[2] = 0.0;
  hessian[0] = u.d11, hessian[1] = u.d12, hessian[2] = 0.0;
  hessian[3] = u.d12, hessian[4] = u.d22, hessian[5] = 0.0;
  hessian[6] = hessian[7] = hessian[8] = 0.0;
}

/** Add u(eta1, eta2) times function k of direction 3 to coordinate i. */
RHAM_POINT void rham_mapped_add(rham_mapped *at, int order, int i, rham_jet u, const rham_local_basis *b3, int k)
{
  double *slope = at->df + 3 * i, *hessian = at->d2f + 9 * i;
  const double n = b3->values[0][k];
  at->x[i] += u.value * n;
  if (order < 1) return;
  const double dn = b3->values[1][k];
  slope[0] += u.d1 * n, slope[1] += u.d2 * n, slope[2] += u.value * dn;
  if (order < 2) return;
  hessian[0] += u.d11 * n, hessian[1] += u.d12 * n, hessian[2] += u.d1 * dn;
  hessian[3] += u.d12 * n, hessian[4] += u.d22 * n, hessian[5] += u.d2 * dn;
  hessian[6] += u.d1 * dn, hessian[7] += u.d2 * dn, hessian[8] += u.value * b3->values[2][k];
}

RHAM_POINT void rham_mapped_clear(rham_mapped *at)
{
  const rham_jet zero = {0.0, 0.0, 0.0, 0.0, 0.0, 0.0};
  RHAM_UNROLL for (int i = 0; i < 3; i++) rham_mapped_set(at, i, zero);
}

/** A swept mapping at eta3 = 0. */
RHAM_POINT void rham_sweep_start(const rham_mapping_view *map, rham_section section, rham_mapped *at)
{
  rham_mapped_clear(at);
  rham_mapped_set(at, 0, section.x);
  if (map->sweep == RHAM_SWEEP_STRAIGHT) {
    rham_mapped_set(at, 1, section.y);
    at->x[2] = map->offset;
    at->df[8] = map->rate;
    return;
  }
  const double k = 2 * RHAM_PI * map->rate;
  rham_mapped_set(at, 2, section.y);
  double *slope_y = at->df + 3, *hessian_x = at->d2f, *hessian_y = at->d2f + 9;
  slope_y[2] = -k * section.x.value;
  hessian_y[2] = hessian_y[6] = -k * section.x.d1;
  hessian_y[5] = hessian_y[7] = -k * section.x.d2;
  hessian_x[8] = -k * k * section.x.value;
}

RHAM_POINT void rham_sweep_turn(double sine, double cosine, double *x, double *y)
{
  const double turned = cosine * *x + sine * *y;
  *y = cosine * *y - sine * *x;
  *x = turned;
}

/** From eta3 = 0 on to eta3. The sine and cosine are those of phi, and serve a torus only. */
RHAM_POINT void rham_sweep_to(const rham_mapping_view *map, int order, double eta3, double sine, double cosine,
                              rham_mapped *at)
{
  if (map->sweep == RHAM_SWEEP_STRAIGHT) {
    at->x[2] += map->rate * eta3;
    return;
  }
  rham_sweep_turn(sine, cosine, &at->x[0], &at->x[1]);
  if (order < 1) return;
  RHAM_UNROLL for (int m = 0; m < 3; m++) rham_sweep_turn(sine, cosine, &at->df[m], &at->df[3 + m]);
  if (order < 2) return;
  RHAM_UNROLL for (int m = 0; m < 9; m++) rham_sweep_turn(sine, cosine, &at->d2f[m], &at->d2f[9 + m]);
}

/** The mapping at eta[3]. With a literal order the rest is not computed. */
RHAM_POINT void rham_mapping_at(const rham_mapping_view *map, int order, const double *eta, rham_mapped *at)
{
  rham_section section;
  if (map->formula != RHAM_FORMULA_NONE) section = rham_formula_section(map, eta[0], eta[1]);
  else {
    rham_local_basis basis[3];
    int d = 0;
    do rham_local_basis_at(&map->splines[d], order, eta[d], &basis[d]);
    while (++d < (map->sweep == RHAM_SWEEP_NONE ? 3 : 2));
    if (map->sweep == RHAM_SWEEP_NONE) {
      rham_mapped_clear(at);
      for (int k = 0; k <= map->splines[2].degree; k++) {
        RHAM_UNROLL for (int i = 0; i < 3; i++)
        {
          const rham_jet u = rham_control_jet(map, order, &basis[0], &basis[1], 3 * (basis[2].first + k) + i);
          rham_mapped_add(at, order, i, u, &basis[2], k);
        }
      }
      return;
    }
    section = rham_section_of(rham_control_jet(map, order, &basis[0], &basis[1], 0),
                              rham_control_jet(map, order, &basis[0], &basis[1], 1));
  }
  double sine = 0.0, cosine = 1.0;
  if (map->sweep == RHAM_SWEEP_TORUS) rham_sincos_turns(map->rate * eta[2], &sine, &cosine);
  rham_sweep_start(map, section, at);
  rham_sweep_to(map, order, eta[2], sine, cosine, at);
}

#endif
