/* An operand of a field at the points of a grid, and the transpose, chunk by chunk of a tour. Direction 1 is swept for
 * all planes at once, the others within a chunk, so nothing as large as the grid is ever held. */
#ifndef RHAM_FEEC_EVALUATOR_H
#define RHAM_FEEC_EVALUATOR_H

#include "feec/tour.h"

RHAM_BEGIN_DECLS

typedef struct {
  rham_operand_plan plan;
  rham_tour tour;
  rham_view *view;
  rham_band band[RHAM_MAX_QUANTITIES][2][3]; /* [piece][transposed][direction] */
  int64_t planes_offset[RHAM_MAX_QUANTITIES];
  double *patch, *planes, *lines; /* coefficients; swept in direction 1; and in direction 3 */
  double *logical, *matrix;
} rham_evaluator;

/* `needs` is what the caller wants of the tour. Collective; free it after a failure too. */
rham_status rham_evaluator_init(const rham_derham *derham, const rham_operand *operand, rham_points *points,
                                bool with_walls, int needs, rham_evaluator *evaluator);
void rham_evaluator_free(rham_evaluator *evaluator);

/* Begin with the coefficients (all ranks), then take values[size] for each chunk. Failures are deferred. */
void rham_evaluator_begin(rham_evaluator *evaluator, const double *x);
void rham_evaluator_get(rham_evaluator *evaluator, double *values, int64_t stride);

/* The transpose: give every chunk its values, times `factor` if that is not NULL, then end (all ranks). */
void rham_evaluator_put(rham_evaluator *evaluator, const double *values, int64_t stride, const double *factor);
void rham_evaluator_end(rham_evaluator *evaluator, double *y);

RHAM_END_DECLS
#endif
