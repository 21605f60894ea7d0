/* A form on V0 with its diagonal weights averaged over eta2 and eta3, and its other weights dropped:
 *
 *   A = R[0] x M2 x M3  +  R[1] x K2 x M3  +  R[2] x M2 x K3
 *
 * with M and K the plain 1D mass and stiffness matrices. R[0] holds the terms of values and of derivatives by eta1.
 * Weights are averaged by their absolute values, so that A is never indefinite. */
#ifndef RHAM_SOLVE_AVERAGE_H
#define RHAM_SOLVE_AVERAGE_H

#include "feec/form.h"

typedef struct {
  const rham_spline *spline; /* of direction 1 */
  /* R[3][size][degree + 1]: the entries (i, i + d). Periodic indices wrap, and entries that then meet add up. */
  double *radial;
  double robin[3][2];         /* what terms of values on the faces of directions 2 and 3 add to K2 and K3 */
  double values, gradient[3]; /* the integrals of the weights in A: of values, and of each derivative */
  const char *obstacle;       /* why A cannot stand for the form; NULL if it can */
} rham_average;

/* Collective, with the whole result on every rank. Free it after a failure too. */
rham_status rham_average_init(rham_op *form, const rham_derham *derham, rham_average *average);
void rham_average_free(rham_average *average);

static inline double *rham_average_row(const rham_average *average, int term, int i)
{
  const rham_spline *spline = average->spline;
  return average->radial + ((int64_t)term * spline->dim[RHAM_N] + i) * (spline->degree + 1);
}

#endif
