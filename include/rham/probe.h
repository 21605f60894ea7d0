/* Fields at scattered points. */
#ifndef RHAM_PROBE_H
#define RHAM_PROBE_H

#include "rham/field.h"

RHAM_BEGIN_DECLS

/** The operator from coefficients to an operand's values at this rank's own list of logical points, eta[count][3],
 *  which may lie in any rank's cells. Its codomain's local entries are values[count][operand size]. Walls play no
 *  part. The transpose spreads values at the points over the basis functions, as for point sources. Collective.
 *
 *  flags[count] gets each point's rham_point_flag; a flagged point reads as zeros. If flags is NULL, such a point is an
 *  error. Both arrays are on the host. A point outside the unit cube is flagged, in a periodic direction too.
 *
 *  On a C1 pole, Cartesian values, gradients of V0, curls and divergences are the limits along the ray eta2; the other
 *  Cartesian derivatives are RHAM_POINT_SINGULAR. docs/probes.md has the table, for C0 too. */
RHAM_API rham_status rham_derham_probe(rham_derham *derham, const rham_operand *operand, int64_t count,
                                       const double *eta, int32_t *flags, rham_op **out);

RHAM_END_DECLS
#endif
