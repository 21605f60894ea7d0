/* Fields at scattered points. The rank that has a point works out its record: where its splines start, their values,
 * and the matrix that pushes forward. The rank whose cell holds the point keeps the record, and evaluates there. */
#ifndef RHAM_FEEC_PROBE_H
#define RHAM_FEEC_PROBE_H

#include "feec/operand.h"

/* The values of one direction's splines, as one or more of the operand's pieces use them. */
typedef struct {
  int direction, derivative;
  rham_basis basis;
  bool vanishing; /* the pieces add up to zero on the pole */
  int place;      /* in a record */
} rham_probe_factor;

/* A record is doubles: the first function alive in each direction, the factors, and the matrix if there is one. */
typedef struct {
  const rham_derham *derham;
  rham_operand_plan operand;
  bool has_pole_limit;
  int factor_count;
  rham_probe_factor factors[3 * RHAM_MAX_QUANTITIES];
  int factor_place[RHAM_MAX_QUANTITIES][3]; /* [piece][direction] */
  int matrix_place, length;
} rham_probe_layout;

rham_status rham_probe_lay_out(const rham_derham *derham, const rham_operand *operand, rham_probe_layout *layout);

/* Unless the point is flagged, fill its record and name the rank that evaluates it. */
rham_point_flag rham_probe_record(const rham_probe_layout *layout, const double given[3], double *record, int *owner);

#endif
