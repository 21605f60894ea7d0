/* A bilinear form as its solvers see it: a sum of products of logical derivatives, each with a weight. */
#ifndef RHAM_FEEC_FORM_H
#define RHAM_FEEC_FORM_H

#include "feec/operand_point.h"
#include "feec/points.h"
#include "rham/form.h"

RHAM_BEGIN_DECLS

/* Gets the weight of (test atom) x (trial atom) at this rank's points, on the backend, with the mapping's part in it
 * but not the quadrature weights. It may communicate, after agreeing. A pair may come again, from another term. */
typedef rham_status rham_weight_visitor(rham_points *points, rham_atom test, rham_atom trial, const double *weight,
                                        void *user);

/* The complex and the spaces of an operator made by rham_form_create(); any other is refused by name. */
rham_status rham_form_describe(const rham_op *op, rham_derham **derham, rham_space_id *test, rham_space_id *trial);
/* Visit each pair whose weight does not vanish by construction, in the same order on all ranks. Where the weights do
 * not depend on eta3, the points may be one plane of them. Collective. */
rham_status rham_form_visit(rham_op *form, rham_weight_visitor *visit, void *user);

RHAM_END_DECLS
#endif
