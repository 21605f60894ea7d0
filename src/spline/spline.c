/* A spline space: its knots, and where its degrees of freedom lie. */
#include "spline/spline.h"

#include "core/kernel.h"
#include "core/memory.h"

#include <float.h>
#include <math.h>

/* Points of [0, 1] that are closer than this differ by rounding alone. */
#define SAME_POINT (4 * DBL_EPSILON)
/* Narrower cells could not keep their interpolation and quadrature points apart. */
#define NARROWEST_CELL 1e-12

static void destroy(void *self)
{
  rham_spline *spline = self;
  free(spline->breaks);
  free(spline->first);
  free(spline->knots);
  free(spline->nodes[RHAM_N]);
  free(spline->nodes[RHAM_D]);
}

static rham_status check_breaks(rham_ctx *ctx, int cells, const double *breaks)
{
  RHAM_REQUIRE(ctx, breaks[0] == 0.0 && fabs(breaks[cells] - 1.0) <= SAME_POINT,
               "breaks must run from 0 to 1, not from %.17g to %.17g", breaks[0], breaks[cells]);
  for (int c = 0; c < cells; c++)
    RHAM_REQUIRE(ctx, breaks[c + 1] - breaks[c] >= NARROWEST_CELL,
                 "breaks must rise, by %g at least, but breaks[%d] is %.17g and breaks[%d] is %.17g", NARROWEST_CELL, c,
                 breaks[c], c + 1, breaks[c + 1]);
  return RHAM_OK;
}

static rham_status check_desc(rham_ctx *ctx, const rham_spline_desc *desc)
{
  RHAM_REQUIRE_POINTER(ctx, desc);
  RHAM_REQUIRE_RESERVED(ctx, desc);
  RHAM_REQUIRE(ctx, desc->cells >= 1 && desc->cells <= RHAM_MAX_CELLS, "cells is %d, but must be 1 to %d", desc->cells,
               RHAM_MAX_CELLS);
  RHAM_REQUIRE(ctx, desc->degree >= 1 && desc->degree <= RHAM_MAX_DEGREE, "degree is %d, but must be 1 to %d",
               desc->degree, RHAM_MAX_DEGREE);
  if (desc->breaks) RHAM_TRY(check_breaks(ctx, desc->cells, desc->breaks));
  for (int c = !desc->periodic; desc->multiplicity && c < desc->cells; c++)
    RHAM_REQUIRE(ctx, desc->multiplicity[c] >= 1 && desc->multiplicity[c] <= desc->degree,
                 "multiplicity[%d] is %d, but must be 1 to the degree, %d", c, desc->multiplicity[c], desc->degree);
  return RHAM_OK;
}

static void set_cells(rham_spline *spline, const rham_spline_desc *desc)
{
  const int cells = spline->cells;
  spline->uniform = true;
  for (int c = 0; c <= cells; c++) {
    const double even = (double)c / cells;
    spline->breaks[c] = desc->breaks && c < cells ? desc->breaks[c] : even;
    if (fabs(spline->breaks[c] - even) > SAME_POINT) spline->uniform = false;
    if (c == 0) continue;
    const int repeats = desc->multiplicity && (c < cells || spline->periodic) ? desc->multiplicity[c % cells] : 1;
    spline->first[c] = spline->first[c - 1] + repeats;
    if (repeats > 1) spline->uniform = false;
  }
  spline->dim[RHAM_N] = spline->first[cells] + (spline->periodic ? 0 : spline->degree);
  spline->dim[RHAM_D] = spline->dim[RHAM_N] - !spline->periodic;
  spline->knot_count = spline->first[cells - 1] + 2 * spline->degree + 2;
}

static void set_knots(rham_spline *spline)
{
  const int p = spline->degree, n = spline->dim[RHAM_N];
  double *t = spline->knots;
  for (int c = 1; c <= spline->cells; c++)
    for (int i = spline->first[c - 1] + 1; i <= spline->first[c]; i++) t[p + i] = spline->breaks[c];
  for (int i = p + spline->first[spline->cells] + 1; i < spline->knot_count; i++)
    t[i] = spline->periodic ? t[i - n] + 1.0 : 1.0;
  for (int i = p - 1; i >= 0 && spline->periodic; i--) t[i] = t[i + n] - 1.0;
}

/* Summed from the first knot, so that equal knots give exactly their value. */
static double greville_point(const rham_spline *spline, int i)
{
  const double *t = spline->knots + i + 1;
  double sum = 0.0;
  for (int k = 1; k < spline->degree; k++) sum += t[k] - t[0];
  return t[0] + sum / spline->degree;
}

/* The Greville points, wrapped into [0, 1) and sorted. */
static void set_periodic_points(rham_spline *spline)
{
  const int n = spline->dim[RHAM_N], p = spline->degree;
  double *x = spline->nodes[RHAM_N];
  if (spline->uniform) {
    for (int i = 0; i < n; i++) x[i] = p % 2 ? spline->breaks[i] : (i + 0.5) / n;
    return;
  }
  const double rounding = p * SAME_POINT;
  int start = 0;
  while (greville_point(spline, start) < -rounding) start++;
  for (int i = 0; i < n; i++) {
    const int turns = (start + i) / n;
    x[i] = greville_point(spline, (start + i) % n) + turns;
  }
  if (x[0] <= rounding) x[0] = 0.0;
}

static void set_nodes(rham_spline *spline)
{
  const int n = spline->dim[RHAM_N];
  double *x = spline->nodes[RHAM_N], *edges = spline->nodes[RHAM_D];
  if (spline->periodic) set_periodic_points(spline);
  else
    for (int i = 0; i < n; i++) x[i] = greville_point(spline, i);
  spline->interval_shift = x[0] > 0.0;
  memcpy(edges + spline->interval_shift, x, (size_t)n * sizeof *x);
  if (spline->interval_shift) edges[0] = x[n - 1] - 1.0;
  else if (spline->periodic) edges[n] = 1.0;
}

static rham_status build(rham_ctx *ctx, const rham_spline_desc *desc, rham_spline **out)
{
  RHAM_TRY(check_desc(ctx, desc));
  RHAM_TRY(RHAM_NEW(ctx, *out, destroy));
  rham_spline *spline = *out;
  spline->cells = desc->cells;
  spline->degree = desc->degree;
  spline->periodic = desc->periodic;
  RHAM_TRY(RHAM_ALLOC(ctx, spline->breaks, desc->cells + 1));
  RHAM_TRY(RHAM_ALLOC(ctx, spline->first, desc->cells + 1));
  set_cells(spline, desc);
  RHAM_TRY(RHAM_ALLOC(ctx, spline->knots, spline->knot_count + desc->degree)); /* the last break may repeat */
  RHAM_TRY(RHAM_ALLOC(ctx, spline->nodes[RHAM_N], spline->dim[RHAM_N]));
  RHAM_TRY(RHAM_ALLOC(ctx, spline->nodes[RHAM_D], spline->dim[RHAM_D] + 1));
  set_knots(spline);
  set_nodes(spline);
  return RHAM_OK;
}

rham_status rham_spline_create(rham_ctx *ctx, const rham_spline_desc *desc, rham_spline **out)
{
  RHAM_START(ctx, out);
  return rham_finish_local(build(ctx, desc, out), out);
}

void rham_spline_release(rham_spline **spline) { rham_drop(spline); }

static bool is_basis(rham_basis basis) { return basis == RHAM_N || basis == RHAM_D; }

int rham_spline_cells(const rham_spline *spline) { return spline ? spline->cells : 0; }
int rham_spline_degree(const rham_spline *spline) { return spline ? spline->degree : 0; }
bool rham_spline_periodic(const rham_spline *spline) { return spline && spline->periodic; }
const double *rham_spline_breaks(const rham_spline *spline) { return spline ? spline->breaks : NULL; }

int rham_spline_dim(const rham_spline *spline, rham_basis basis)
{
  return spline && is_basis(basis) ? spline->dim[basis] : 0;
}

const double *rham_spline_knots(const rham_spline *spline, int *count)
{
  if (count) *count = spline ? spline->knot_count : 0;
  return spline ? spline->knots : NULL;
}

const double *rham_spline_nodes(const rham_spline *spline, rham_basis basis)
{
  return spline && is_basis(basis) ? spline->nodes[basis] : NULL;
}

bool rham_spline_same(const rham_spline *a, const rham_spline *b)
{
  if (a->cells != b->cells || a->degree != b->degree || a->periodic != b->periodic) return false;
  for (int c = 0; c <= a->cells; c++)
    if (a->first[c] != b->first[c] || fabs(a->breaks[c] - b->breaks[c]) > SAME_POINT) return false;
  return true;
}
