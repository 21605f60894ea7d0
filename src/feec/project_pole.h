/* The pole's part of a projector: from the tensor-product projection c0 = I^-1 sigma to the polar one.
 *
 * The polar projection's tensor coefficients c have the degrees of freedom sigma + nu, where P nu = 0. Such a nu is
 * -rho on the dropped rings, t = Pk rho on the first kept one, and 0 beyond; Pp and Pk are the polar and the kept rows
 * of P's block. Let J be the inverse of the radial factor of I, with d for the dropped rings, k for the kept ones and r
 * for the first of those; S = Jdd^-1; I2 the angular factor; and B the block of E. Then cd = B^T y gives
 *
 *   rho = (S x I2) (c0d - B^T y) + (S Jdr) t,     with    Pp rho = 0,    Pk rho = t,
 *
 * a small system for y and t that is the same for every index of direction 3; and
 *
 *   ck = c0k + (Jkd S) (B^T y - c0d) + (Jkr - Jkd S Jdr) I2^-1 t. */
#ifndef RHAM_FEEC_PROJECT_POLE_H
#define RHAM_FEEC_PROJECT_POLE_H

#include "linalg/operator.h"
#include "polar/polar.h"
#include "stencil/line_solver.h"

/* The components that share their basis in direction 3, and so may be coupled. Each matrix acts on rows that hold this
 * rank's indices of that direction. The `state` is c0d of each member, then y of each, then I2^-1 t of each that has a
 * t, at this rank's indices of direction 2. */
typedef struct {
  int count, members[3];
  int64_t rings, unknowns; /* the rows of the state: c0d, and the rest */
  int64_t ring_row[3], polar_row[3];
  rham_csr *solve;     /* from c0d to the rest of the state */
  rham_csr *spread[3]; /* from the state to B^T y - c0d and I2^-1 t, as dropped + 1 rings of this rank's width */
  rham_csr *radial[3]; /* from those to this rank's kept rings */
} rham_pole_group;

/* Fill in a group whose members are set; factors[3 * component + direction] are those of I. Local. */
rham_status rham_pole_group_init(const rham_polar *polar, const rham_line_matrix *factors, rham_pole_group *group);
void rham_pole_group_free(rham_pole_group *group);

/* The operator from c0 to the polar coefficients. Collective; the caller releases *out after a failure too. */
rham_status rham_pole_correction_create(rham_polar *polar, const rham_line_matrix *factors, rham_op **out);

#endif
