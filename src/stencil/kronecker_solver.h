/* The inverse of a Kronecker product on each segment of any space. */
#ifndef RHAM_STENCIL_KRONECKER_SOLVER_H
#define RHAM_STENCIL_KRONECKER_SOLVER_H

#include "linalg/operator.h"
#include "stencil/line_solver.h"

RHAM_BEGIN_DECLS

/* factors[3 * segment + direction] have the segments' sizes, and are not kept. Collective; the caller releases *out
 * after a failure too. */
rham_status rham_kronecker_solver_build(rham_space *space, const rham_line_matrix *factors, rham_op **out);

RHAM_END_DECLS
#endif
