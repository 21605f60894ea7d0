/* grad, curl and div. With a pole each is L D E^T, D being the tensor-product one: D maps the range of one E^T into
 * that of the next, where L undoes E^T, so the complex commutes with whatever blocks E has. */
#ifndef RHAM_POLAR_DERIVATIVE_H
#define RHAM_POLAR_DERIVATIVE_H

#include "polar/view.h"

RHAM_BEGIN_DECLS

/* The derivative by `direction` of a component of the domain, which enters a component of the codomain. */
typedef struct {
  int to, from, direction, sign;
} rham_partial;

/* The terms of the derivative of V0, V1 or V2; returns their number, at most 6. */
int rham_derivative_terms(rham_space_id domain, const rham_partial **terms);

/* ends[0] describes the domain and ends[1] the codomain, but for `which` and `patch`. Collective; the caller releases
 * *out after a failure too. */
rham_status rham_derivative_operator(rham_space_id domain, const rham_view_desc ends[2], rham_op **out);

RHAM_END_DECLS
#endif
