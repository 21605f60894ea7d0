/* The pole's part of an averaged solve. Its few unknowns couple all modes of direction 2, but not those of direction 3,
 * so eliminating the kept rings leaves one small dense system for each of these. */
#ifndef RHAM_SOLVE_POLE_SCHUR_H
#define RHAM_SOLVE_POLE_SCHUR_H

#include "polar/polar.h"
#include "solve/pole_schur_kernel.h"
#include "solve/radial.h"

typedef struct {
  rham_schur_args shape; /* without its pointers */
  const rham_segment *block;
  const rham_modes *modes3;
  rham_exchange *whole_block; /* every rank asks for all of the polar block */
  rham_buffer basis, inverse;
  bool holds_constants; /* the vector of ones is the constant 1 */
} rham_pole_schur;

/* Collective. It borrows the polar space and the modes. Free it after a failure too. */
rham_status rham_pole_schur_init(rham_polar *polar, const rham_average *average, const rham_modes modes[2],
                                 const rham_lines *lines, const rham_radial *radial, rham_pole_schur *schur);
void rham_pole_schur_free(rham_ctx *ctx, rham_pole_schur *schur);

static inline int64_t rham_pole_schur_work(const rham_pole_schur *schur)
{
  return 3 * rham_aligned(schur->shape.gained * schur->shape.size3);
}

/* x and y are this rank's part of the polar block; rings goes from what rham_radial_down() left to what
 * rham_radial_up() needs. All ranks take part, and failures are deferred. */
void rham_pole_schur_solve(rham_ctx *ctx, const rham_pole_schur *schur, const double *x, double *rings, double *y,
                           double *work);

#endif
