/* B-splines on [0, 1]. Nothing here is collective. */
#ifndef RHAM_SPLINE_H
#define RHAM_SPLINE_H

#include "rham/context.h"

RHAM_BEGIN_DECLS

typedef struct rham_spline rham_spline;

/** N: the B-splines of the degree, which sum to 1. D: those of one degree less, each scaled to integral 1, so that
 *  the derivative of N_i is D_{i-1} - D_i. */
typedef enum { RHAM_N, RHAM_D } rham_basis;

typedef struct {
  int cells;               /* 1 to RHAM_MAX_CELLS */
  int degree;              /* 1 to RHAM_MAX_DEGREE */
  bool periodic;           /* false: clamped ends */
  const double *breaks;    /* cells + 1 rising values from 0 to 1, copied; NULL: uniform */
  const int *multiplicity; /* of each of the cells + 1 breaks, 1 to degree; NULL: all 1. The last entry is not used,
                              nor the first if the ends are clamped */
  int64_t reserved[4];
} rham_spline_desc;

RHAM_API rham_status rham_spline_create(rham_ctx *ctx, const rham_spline_desc *desc, rham_spline **out);
RHAM_API void rham_spline_release(rham_spline **spline);

RHAM_API int rham_spline_cells(const rham_spline *spline);
RHAM_API int rham_spline_degree(const rham_spline *spline);
RHAM_API bool rham_spline_periodic(const rham_spline *spline);
/** The number of basis functions. */
RHAM_API int rham_spline_dim(const rham_spline *spline, rham_basis basis);
/** cells + 1 values. */
RHAM_API const double *rham_spline_breaks(const rham_spline *spline);
/** The knots, and their number in *count; periodic ones go on for `degree` knots beyond each end. */
RHAM_API const double *rham_spline_knots(const rham_spline *spline, int *count);

/** values[count][dim]: every basis function, or its derivative of that order, at points in [0, 1]. */
RHAM_API rham_status rham_spline_evaluate(const rham_spline *spline, rham_basis basis, int derivative, int64_t count,
                                          const double *points, double *values);

/** Where the degrees of freedom lie: for N the dim rising interpolation points, for D the dim + 1 edges of the
 *  histopolation intervals. The first edge of a periodic spline may be below 0. */
RHAM_API const double *rham_spline_nodes(const rham_spline *spline, rham_basis basis);
/** matrix[dim][dim]: for N, function j at point i; for D, the exact integral of function j over interval i. */
RHAM_API rham_status rham_spline_collocation(const rham_spline *spline, rham_basis basis, double *matrix);

RHAM_END_DECLS
#endif
