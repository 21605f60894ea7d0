/* Products with a host CSR matrix, on either backend. */
#ifndef RHAM_LINALG_CSR_H
#define RHAM_LINALG_CSR_H

#include "core/object.h"
#include "rham/csr.h"

RHAM_BEGIN_DECLS

/* Rises with each change of the matrix. */
int64_t rham_csr_stamp(const rham_csr *csr);

/* Y = A X, or Y += A X; with A's transpose if asked. X and Y are row-major backend arrays with `width` columns and no
 * gaps, aligned to 8 bytes. Only the first product of a shape after a change allocates. Failures are deferred. */
void rham_csr_multiply(rham_csr *csr, bool transposed, int64_t width, const double *x, double *y, bool add);

RHAM_END_DECLS
#endif
