/* The modes of one direction: the basis V in which its mass matrix is the identity and its stiffness matrix diagonal.
 * On a uniform periodic grid they are Fourier's. */
#ifndef RHAM_SOLVE_MODES_H
#define RHAM_SOLVE_MODES_H

#include "core/memory.h"
#include "rham/csr.h"
#include "spline/spline.h"

/* The basis is dense, and finding it takes size^3 steps. */
#define RHAM_MAX_MODES 2048

typedef struct {
  int size;
  /* V[size][size] and then its transpose. V is zero in the row of each wall, and has a column of zeros for it. */
  rham_buffer vectors;
  double *eigenvalues; /* exactly 0 for the constant mode, if there is one: it is then the first */
  rham_csr *mass;
} rham_modes;

/* The modes of the N splines. robin[end] is added to the stiffness of the value at that end. Collective, so that all
 * ranks choose alike among the modes of one eigenvalue. Free it after a failure too. */
rham_status rham_modes_init(rham_ctx *ctx, const rham_spline *spline, const bool wall[2], const double robin[2],
                            rham_modes *modes);
void rham_modes_free(rham_ctx *ctx, rham_modes *modes);

typedef enum { RHAM_LOAD_TO_MODES, RHAM_MODES_TO_COEFFICIENTS } rham_modes_way; /* V^T and V */

/* Backend arrays [outer][size][inner] that do not overlap. Failures are deferred. */
void rham_modes_transform(rham_ctx *ctx, const rham_modes *modes, rham_modes_way way, int64_t outer, int64_t inner,
                          const double *in, double *out);

/* amplitudes[size] += V^-1 times the coefficient vector that is `value` at `index` and 0 elsewhere; on the host. */
void rham_modes_add_coefficient(const rham_modes *modes, int64_t index, double value, double *amplitudes);

#endif
