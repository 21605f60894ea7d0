/* The radial problems that an averaged form falls into, one for each mode of directions 2 and 3. */
#ifndef RHAM_SOLVE_RADIAL_H
#define RHAM_SOLVE_RADIAL_H

#include "solve/average.h"
#include "solve/modes.h"
#include "solve/radial_kernel.h"
#include "stencil/lines.h"

typedef struct {
  rham_radial_shape shape;
  int dropped;    /* rings at a pole; ring r is row rows - 1 - r */
  bool wall[2];   /* these rings are not among the rows */
  bool floating;  /* neither a wall nor a term of values holds a radial constant */
  int64_t kept;   /* rings in the arrays, walls included */
  double *bands;  /* see rham_radial_factor_args */
  double *lambda; /* [2][modes, rounded up to whole tiles]; 0 where the form lacks that derivative */
  rham_buffer ring, factors;
} rham_radial;

/* Factor the problems of the modes in the box of `lines`; modes[0] and [1] are those of directions 2 and 3. Local. Free
 * it after a failure too. */
rham_status rham_radial_init(rham_ctx *ctx, const rham_average *average, const rham_modes modes[2],
                             const rham_lines *lines, int dropped, const bool wall[2], rham_radial *radial);
void rham_radial_free(rham_ctx *ctx, rham_radial *radial);

/* Backend arrays: in and out are [kept][modes], and pole is [dropped][modes] with ring 0 last. Failures are deferred.
 */
void rham_radial_down(rham_ctx *ctx, const rham_radial *radial, const double *in, double *out, double *pole);
void rham_radial_up(rham_ctx *ctx, const rham_radial *radial, double *pole, double *out);

/* A mode's entry between two dropped rings: once the kept rings are eliminated, and before. */
double rham_radial_schur(const rham_radial *radial, int64_t mode, int ring_a, int ring_b);
double rham_radial_diagonal(const rham_radial *radial, int64_t mode, int ring);

#endif
