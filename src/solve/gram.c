#include "solve/gram.h"

#include "stencil/triplets.h"

enum { MAX_ORDER = RHAM_MAX_DEGREE + 1 };

rham_status rham_gram_matrix(rham_ctx *ctx, const rham_spline *spline, rham_basis basis, int derivative, int first,
                             rham_csr **out)
{
  const int order = rham_spline_order(spline, basis), n = spline->dim[basis];
  double points[MAX_ORDER], weights[MAX_ORDER];
  rham_gauss_rule(order, points, weights);
  rham_triplets entries = {.ctx = ctx};
  for (int cell = 0; cell < spline->cells; cell++) {
    const double left = spline->breaks[cell], width = spline->breaks[cell + 1] - left;
    double values[MAX_ORDER][MAX_ORDER];
    for (int q = 0; q < order; q++)
      rham_spline_values(spline, basis, derivative, cell, left + width * points[q], values[q]);
    for (int a = 0; a < order; a++)
      for (int b = 0; b < order; b++) {
        const int i = (spline->first[cell] + a) % n - first, j = (spline->first[cell] + b) % n - first;
        double sum = 0;
        for (int q = 0; q < order; q++) sum += weights[q] * (values[q][a] * values[q][b]);
        if (i >= 0 && j >= 0) rham_triplets_add(&entries, i, j, width * sum);
      }
  }
  return rham_triplets_finish(&entries, n - first, n - first, out);
}
