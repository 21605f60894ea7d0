/* The inside of a spline space, and Gauss rules. */
#ifndef RHAM_SPLINE_SPLINE_H
#define RHAM_SPLINE_SPLINE_H

#include "core/object.h"
#include "rham/kernel/spline.h"
#include "rham/spline.h"

RHAM_BEGIN_DECLS

#define RHAM_MAX_GAUSS_POINTS 32

struct rham_spline {
  rham_object object;
  int cells, degree;
  bool periodic;
  bool uniform; /* equal cells and simple knots */
  int dim[2];   /* by rham_basis */
  double *breaks;
  /* On cell c live N and D functions first[c], first[c] + 1, ...; periodic indices are taken modulo dim.
   * first[cells] is dim[RHAM_N] if periodic, else first[cells - 1] + 1. */
  int *first;
  double *knots; /* N_i rests on knots[i] to knots[i + degree + 1] */
  int knot_count;
  double *nodes[2];   /* by rham_basis: see rham_spline_nodes() */
  int interval_shift; /* s: histopolation interval i runs from interpolation point i - s to i - s + 1 */
};

/* The number of functions alive on a cell. */
static inline int rham_spline_order(const rham_spline *spline, rham_basis basis)
{
  return spline->degree + (basis == RHAM_N);
}

/* A view of the host's tables. */
static inline rham_spline_view rham_spline_host_view(const rham_spline *spline)
{
  const rham_spline_view view = {spline->breaks, spline->knots,       spline->first,   spline->cells,
                                 spline->degree, spline->dim[RHAM_N], spline->periodic};
  return view;
}

/* The cell of x in [0, 1]: a break belongs to the cell on its right, and 1 to the last one. */
int rham_spline_cell(const rham_spline *spline, double x);

/* values[order]: the functions alive on the cell, or their derivatives of any order, at x. */
void rham_spline_values(const rham_spline *spline, rham_basis basis, int derivative, int cell, double x,
                        double *values);

/* Whether both have the same degree, ends and knots. */
bool rham_spline_same(const rham_spline *a, const rham_spline *b);

/* Turn values[outer][dim][inner] at the interpolation points into coefficients of the N splines, in place. On the
 * host, and local. */
rham_status rham_spline_interpolate(const rham_spline *spline, int64_t outer, int64_t inner, double *values);

/* The Gauss-Legendre rule on [0, 1], with rising points; count is 1 to RHAM_MAX_GAUSS_POINTS. */
void rham_gauss_rule(int count, double *points, double *weights);

RHAM_END_DECLS
#endif
