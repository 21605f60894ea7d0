/* The device's matrix-free product of a term that the kernel of fused_kernel.h can take. */
#ifndef RHAM_FEEC_FUSED_H
#define RHAM_FEEC_FUSED_H

#include "feec/free_term.h"

/* The scratch that it needs; 0 if the term does not suit it. */
int64_t rham_fused_work(const rham_free_term *term);
/* Sets the components of the patch `out` that the term reaches. False, with nothing done, if the term does not suit. */
bool rham_fused_product(const rham_free_term *term, bool transposed, const double *in, double *out, double *work);

#endif
