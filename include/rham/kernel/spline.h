/* B-splines at one point, for CPU and CUDA kernels. Nothing is checked.
 *
 * In the recurrences, t points into the knots so that the cell is [t[0], t[1]], and b holds the functions alive on
 * it, left to right. A literal degree unrolls them. */
#ifndef RHAM_KERNEL_SPLINE_H
#define RHAM_KERNEL_SPLINE_H

#include "rham/kernel/point.h"

typedef struct {
  const double *breaks; /* cells + 1 */
  const double *knots;
  const int32_t *first; /* per cell, the index of the first function alive; periodic ones go on modulo dim */
  int32_t cells, degree;
  int32_t dim; /* of the N splines */
  int32_t periodic;
} rham_spline_view;
RHAM_STATIC_ASSERT(sizeof(rham_spline_view) == 40, "the layout is shared with device code");

/** The cell of x. A break belongs to the cell on its right, and all beyond an end to the cell at that end. */
RHAM_POINT int rham_spline_view_cell(const rham_spline_view *spline, double x)
{
  int low = 0, high = spline->cells - 1;
  if (!(x > 0.0)) return low;
  if (x >= 1.0) return high;
  const int guess = (int)(x * spline->cells);
  if (guess <= high && spline->breaks[guess] <= x && x < spline->breaks[guess + 1]) return guess;
  while (low < high) {
    const int middle = (low + high + 1) / 2;
    if (spline->breaks[middle] <= x) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The argument t of the recurrences. */
RHAM_POINT const double *rham_spline_view_knots(const rham_spline_view *spline, int cell)
{
  return spline->knots + spline->first[cell] + spline->degree;
}

/** From the k values of degree k - 1 to the k + 1 of degree k (Cox-de Boor). */
RHAM_POINT void rham_bspline_raise(int k, const double *t, double x, double *b)
{
  double carry = 0.0;
  RHAM_UNROLL for (int j = 0; j < k; j++)
  {
    const double w = b[j] / (t[j + 1] - t[j + 1 - k]);
    b[j] = carry + (t[j + 1] - x) * w;
    carry = (x - t[j + 1 - k]) * w;
  }
  b[k] = carry;
}

/** From a derivative of the splines of degree k - 1 to the next higher derivative of those of degree k. */
RHAM_POINT void rham_bspline_differentiate(int k, const double *t, double *b)
{
  double carry = 0.0;
  RHAM_UNROLL for (int j = 0; j < k; j++)
  {
    const double w = k * b[j] / (t[j + 1] - t[j + 1 - k]);
    b[j] = carry - w;
    carry = w;
  }
  b[k] = carry;
}

/** b[degree + 1]: the N splines, or their derivatives of any order. */
RHAM_POINT void rham_bspline_n(int degree, int derivative, const double *t, double x, double *b)
{
  b[0] = derivative > degree ? 0.0 : 1.0;
  RHAM_UNROLL for (int k = 1; k <= degree; k++)
  {
    if (k <= degree - derivative) rham_bspline_raise(k, t, x, b);
    else rham_bspline_differentiate(k, t, b);
  }
}

/** b[degree]: the D splines that go with N splines of this degree, or their derivatives. */
RHAM_POINT void rham_bspline_d(int degree, int derivative, const double *t, double x, double *b)
{
  rham_bspline_n(degree - 1, derivative, t, x, b);
  RHAM_UNROLL for (int j = 0; j < degree; j++) b[j] *= degree / (t[j + 1] - t[j + 1 - degree]);
}

#endif
