/* What follows from DF at one point, for CPU and CUDA kernels: the metric, pull-back and push-forward. Matrices are 9
 * numbers, row-major. Nothing is checked: where a result does not exist, as on a pole, it is not finite. */
#ifndef RHAM_KERNEL_METRIC_H
#define RHAM_KERNEL_METRIC_H

#include "rham/kernel/point.h"
#include "rham/mapping.h"

#include <math.h>

/** adjugate = det(a) times the inverse of a. Returns det(a). */
RHAM_POINT double rham_matrix_adjugate(const double *a, double *adjugate)
{
  RHAM_UNROLL for (int i = 0; i < 3; i++)
  {
    RHAM_UNROLL for (int j = 0; j < 3; j++)
    {
      const int r = 3 * ((j + 1) % 3), s = 3 * ((j + 2) % 3), c = (i + 1) % 3, d = (i + 2) % 3;
      adjugate[3 * i + j] = a[r + c] * a[s + d] - a[r + d] * a[s + c];
    }
  }
  return adjugate[0] * a[0] + adjugate[1] * a[3] + adjugate[2] * a[6];
}

/** Returns det(a). */
RHAM_POINT double rham_matrix_inverse(const double *a, double *inverse)
{
  const double det = rham_matrix_adjugate(a, inverse), scale = 1 / det;
  RHAM_UNROLL for (int m = 0; m < 9; m++) inverse[m] *= scale;
  return det;
}

/** v = scale a v, or with the transpose of a. */
RHAM_POINT void rham_matrix_apply(double scale, const double *a, bool transposed, double *v)
{
  const int row = transposed ? 1 : 3, column = transposed ? 3 : 1;
  const double v0 = v[0], v1 = v[1], v2 = v[2];
  RHAM_UNROLL for (int i = 0; i < 3; i++) v[i] =
      scale * (a[i * row] * v0 + a[i * row + column] * v1 + a[i * row + 2 * column] * v2);
}

/** G = DF^T DF. */
RHAM_POINT void rham_metric_of(const double *df, double *g)
{
  RHAM_UNROLL for (int m = 0; m < 9; m++) g[m] =
      df[m / 3] * df[m % 3] + df[3 + m / 3] * df[3 + m % 3] + df[6 + m / 3] * df[6 + m % 3];
}

/** The inverse of G, from the inverse of DF. */
RHAM_POINT void rham_metric_inverse_of(const double *inverse, double *g)
{
  RHAM_UNROLL for (int m = 0; m < 9; m++)
  {
    const double *a = inverse + 3 * (m / 3), *b = inverse + 3 * (m % 3);
    g[m] = a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  }
}

RHAM_POINT double rham_column_length(const double *df, int j)
{
  return sqrt(df[j] * df[j] + df[3 + j] * df[3 + j] + df[6 + j] * df[6 + j]);
}

/** Rewrite the Cartesian scalar or vector v in place. orientation is the view's: it stands for the sign of det DF where
 *  that is 0, which keeps V2 finite and continuous on a pole. */
RHAM_POINT void rham_pull_back(rham_representation to, const double *df, double orientation, double *v)
{
  double adjugate[9];
  const double det = rham_matrix_adjugate(df, adjugate);
  if (to == RHAM_AS_V1) rham_matrix_apply(1.0, df, true, v);
  if (to == RHAM_AS_V2) rham_matrix_apply(det == 0 ? orientation : copysign(1.0, det), adjugate, false, v);
  if (to == RHAM_AS_V3) v[0] *= fabs(det);
  if (to == RHAM_AS_VV || to == RHAM_AS_NORMALISED) rham_matrix_apply(1 / det, adjugate, false, v);
  RHAM_UNROLL for (int j = 0; j < 3; j++) if (to == RHAM_AS_NORMALISED) v[j] *= rham_column_length(df, j);
}

/** Rewrite v in place as a Cartesian scalar or vector. */
RHAM_POINT void rham_push_forward(rham_representation from, const double *df, double *v)
{
  double adjugate[9];
  const double det = rham_matrix_adjugate(df, adjugate);
  RHAM_UNROLL for (int j = 0; j < 3; j++) if (from == RHAM_AS_NORMALISED) v[j] /= rham_column_length(df, j);
  if (from == RHAM_AS_V1) rham_matrix_apply(1 / det, adjugate, true, v);
  if (from == RHAM_AS_V2) rham_matrix_apply(1 / fabs(det), df, false, v);
  if (from == RHAM_AS_V3) v[0] /= fabs(det);
  if (from == RHAM_AS_VV || from == RHAM_AS_NORMALISED) rham_matrix_apply(1.0, df, false, v);
}

/** Rewrite v in place from any representation to another of the same size. */
RHAM_POINT void rham_transform(rham_representation from, rham_representation to, const double *df, double orientation,
                               double *v)
{
  if (from == to) return;
  /* Among contravariant components only the scale changes, and a detour would lose digits next to a pole. */
  const bool scaled = (from == RHAM_AS_V2 || from == RHAM_AS_VV || from == RHAM_AS_NORMALISED) &&
                      (to == RHAM_AS_V2 || to == RHAM_AS_VV || to == RHAM_AS_NORMALISED);
  if (!scaled) {
    rham_push_forward(from, df, v);
    rham_pull_back(to, df, orientation, v);
    return;
  }
  double adjugate[9];
  const double volume = fabs(rham_matrix_adjugate(df, adjugate));
  RHAM_UNROLL for (int j = 0; j < 3; j++)
  {
    if (from != RHAM_AS_VV) v[j] /= from == RHAM_AS_V2 ? volume : rham_column_length(df, j);
    if (to != RHAM_AS_VV) v[j] *= to == RHAM_AS_V2 ? volume : rham_column_length(df, j);
  }
}

#endif
