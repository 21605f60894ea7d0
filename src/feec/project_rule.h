/* The degrees of freedom of one direction, each a weighted sum of point values. */
#ifndef RHAM_FEEC_PROJECT_RULE_H
#define RHAM_FEEC_PROJECT_RULE_H

#include "rham/csr.h"
#include "spline/spline.h"

typedef struct {
  int count;
  double *eta, *weights; /* rising; periodic points may lie outside [0, 1] */
  int *offsets;          /* degree of freedom i has the points offsets[i] to offsets[i + 1] - 1 */
} rham_dof_rule;

/* N: the interpolation points. D: `gauss` points on each histopolation interval or, if cut, on each of its pieces
 * between breaks. Free it after a failure too. */
rham_status rham_dof_rule_init(rham_ctx *ctx, const rham_spline *spline, rham_basis basis, int gauss, bool cut,
                               rham_dof_rule *rule);
void rham_dof_rule_free(rham_dof_rule *rule);

/* Entry (i, j) is the exact degree of freedom i of basis function j. */
rham_status rham_dof_matrix(rham_ctx *ctx, const rham_spline *spline, rham_basis basis, rham_csr **out);

#endif
