/* Between the dropped rings of this rank's modes and the pole's unknowns of each mode of direction 3. */
#ifndef RHAM_SOLVE_POLE_SCHUR_KERNEL_H
#define RHAM_SOLVE_POLE_SCHUR_KERNEL_H

#include "core/kernel.h"

typedef struct {
  const double *basis;            /* [gained][dropped][count2]: the block of E in this rank's modes of direction 2 */
  const double *inverse;          /* [size3][gained][gained]: of the Schur complement */
  double *rings;                  /* [dropped][count2][count3] */
  double *load, *sums, *unknowns; /* [gained][size3] */
  int64_t gained, dropped;
  int64_t count2, start3, count3, size3;
} rham_schur_args;
RHAM_STATIC_ASSERT(sizeof(rham_schur_args) == 96, "one layout for C and CUDA");
typedef rham_schur_args rham_schur_reduce_args, rham_schur_solve_args, rham_schur_spread_args;

/* sums = this rank's share of E rings. */
RHAM_POINT void rham_schur_reduce_point(const rham_schur_args *a, int64_t entry)
{
  const int64_t k = entry % a->size3 - a->start3, length = a->dropped * a->count2;
  const double *basis = a->basis + entry / a->size3 * length;
  double sum = 0;
  if (k >= 0 && k < a->count3)
    for (int64_t j = 0; j < length; j++) sum += basis[j] * a->rings[j * a->count3 + k];
  a->sums[entry] = sum;
}

/* unknowns = inverse (load + sums). */
RHAM_POINT void rham_schur_solve_point(const rham_schur_args *a, int64_t entry)
{
  const int64_t k = entry % a->size3;
  const double *row = a->inverse + (k * a->gained + entry / a->size3) * a->gained;
  double sum = 0;
  for (int64_t l = 0; l < a->gained; l++) sum += row[l] * (a->load[l * a->size3 + k] + a->sums[l * a->size3 + k]);
  a->unknowns[entry] = sum;
}

/* rings = E^T unknowns. */
RHAM_POINT void rham_schur_spread_point(const rham_schur_args *a, int64_t entry)
{
  const int64_t j = entry / a->count3, k = a->start3 + entry % a->count3, length = a->dropped * a->count2;
  double sum = 0;
  for (int64_t l = 0; l < a->gained; l++) sum += a->basis[l * length + j] * a->unknowns[l * a->size3 + k];
  a->rings[entry] = sum;
}

RHAM_DECLARE_KERNEL(rham_schur_reduce);
RHAM_DECLARE_KERNEL(rham_schur_solve);
RHAM_DECLARE_KERNEL(rham_schur_spread);

#endif
