/* Any equilibrium at a point, on the host and on the device. */
#ifndef RHAM_EQUILIBRIUM_POINT_H
#define RHAM_EQUILIBRIUM_POINT_H

#include "equilibrium/models/adhoc_torus.h"
#include "equilibrium/models/circular_tokamak.h"
#include "equilibrium/models/flux_grid.h"
#include "equilibrium/models/homogen_slab.h"
#include "equilibrium/models/screw_pinch.h"
#include "equilibrium/models/sheared_slab.h"
#include "equilibrium/models/solovev.h"

typedef enum {
  RHAM_HOMOGEN_SLAB,
  RHAM_SHEARED_SLAB,
  RHAM_SCREW_PINCH,
  RHAM_ADHOC_TORUS, /* the axisymmetric ones start here */
  RHAM_CIRCULAR_TOKAMAK,
  RHAM_SOLOVEV,
  RHAM_FLUX_GRID
} rham_equilibrium_kind;

typedef struct {
  int64_t kind;
  rham_plasma_region region;
  union {
    rham_homogen_slab homogen_slab;
    rham_sheared_slab sheared_slab;
    rham_screw_pinch screw_pinch;
    rham_adhoc_torus adhoc_torus;
    rham_circular_tokamak circular_tokamak;
    rham_solovev solovev;
    rham_flux_grid grid;
  } model;
} rham_equilibrium_view;

RHAM_POINT bool rham_is_axisymmetric(const rham_equilibrium_view *view) { return view->kind >= RHAM_ADHOC_TORUS; }

/* False outside the equilibrium's domain. Without with_psi, psi itself may be left 0. */
RHAM_POINT bool rham_torus_point_at(const rham_equilibrium_view *view, double r, double z, bool with_psi,
                                    rham_torus_point *out)
{
  out->df = out->dpressure = out->density = 0.0;
  if (!(r > 0.0)) return false;
  switch (view->kind) {
  case RHAM_ADHOC_TORUS: return rham_adhoc_torus_at(&view->model.adhoc_torus, r, z, with_psi, out);
  case RHAM_CIRCULAR_TOKAMAK: rham_circular_tokamak_at(&view->model.circular_tokamak, r, z, out); return true;
  case RHAM_SOLOVEV: rham_solovev_at(&view->model.solovev, r, z, out); return true;
  case RHAM_FLUX_GRID: return rham_flux_grid_at(&view->model.grid, &view->region, r, z, out);
  default: return false;
  }
}

RHAM_POINT bool rham_plasma_at(const rham_equilibrium_view *view, const double *x, bool with_psi, rham_plasma *out)
{
  const rham_plasma zero = {{0.0, 0.0, 0.0}, {0.0, 0.0, 0.0}, {0.0, 0.0, 0.0}, 0.0, 0.0, 0.0};
  *out = zero;
  if (!(isfinite(x[0]) && isfinite(x[1]) && isfinite(x[2]))) return false;
  switch (view->kind) {
  case RHAM_HOMOGEN_SLAB: rham_homogen_slab_at(&view->model.homogen_slab, out); return true;
  case RHAM_SHEARED_SLAB: rham_sheared_slab_at(&view->model.sheared_slab, x, out); return true;
  case RHAM_SCREW_PINCH: rham_screw_pinch_at(&view->model.screw_pinch, x, out); return true;
  default: break;
  }
  const double r = sqrt(x[0] * x[0] + x[1] * x[1]);
  rham_torus_point point;
  if (!rham_torus_point_at(view, r, x[2], with_psi, &point)) return false;
  rham_revolve(&point, r, x, out);
  return true;
}

#endif
