/* Nested complexes, and the exact transfer of fields between them. Both calls are collective. */
#ifndef RHAM_REFINE_H
#define RHAM_REFINE_H

#include "rham/derham.h"

RHAM_BEGIN_DECLS

/** The complex with each cell cut into factors[d] equal ones, on the same domain and ranks. Under a C1 pole the
 *  mapping's control points are refined too, which leaves the mapping itself as it is. */
RHAM_API rham_status rham_derham_refine(rham_derham *coarse, const int factors[3], rham_derham **out);

/** The operator that gives the fine coefficients of a coarse field; its transpose restricts loads. Walls play no part.
 *  Complexes whose spaces are not nested are refused. */
RHAM_API rham_status rham_derham_prolongation(rham_derham *coarse, rham_derham *fine, rham_space_id id, rham_op **out);

RHAM_END_DECLS
#endif
