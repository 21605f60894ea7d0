#include "core/simd.h"
#include "linalg/csr_storage.h"

/* One entry of the product; two sums hide the latency of an addition. */
RHAM_POINT void one_column(const rham_sparse *a, const rham_sparse_product *p, int64_t row, int64_t column)
{
  const double *x = p->x + column;
  double even = 0, odd = 0, *y = p->y + row * p->width + column;
  int64_t e = a->offsets[row];
  for (; e + 1 < a->offsets[row + 1]; e += 2) {
    even += a->values[e] * x[a->indices[e] * p->width];
    odd += a->values[e + 1] * x[a->indices[e + 1] * p->width];
  }
  if (e < a->offsets[row + 1]) even += a->values[e] * x[a->indices[e] * p->width];
  *y = p->add ? *y + (even + odd) : even + odd;
}

RHAM_POINT void vector_columns(int vectors, const rham_sparse *a, const rham_sparse_product *p, int64_t row,
                               int64_t column)
{
  rham_lanes sums[4] = {{0}}, odd[4] = {{0}};
  const double *x = p->x + column;
  const int64_t end = a->offsets[row + 1];
  int64_t e = a->offsets[row];
  for (; e + 1 < end; e += 2)
    for (int v = 0; v < vectors; v++) {
      sums[v] += a->values[e] * rham_load(x + a->indices[e] * p->width + v * RHAM_LANES);
      odd[v] += a->values[e + 1] * rham_load(x + a->indices[e + 1] * p->width + v * RHAM_LANES);
    }
  for (int v = 0; v < vectors; v++) {
    if (e < end) sums[v] += a->values[e] * rham_load(x + a->indices[e] * p->width + v * RHAM_LANES);
    sums[v] += odd[v];
  }
  double *y = p->y + row * p->width + column;
  for (int v = 0; v < vectors; v++, y += RHAM_LANES) {
    if (p->add) sums[v] += rham_load(y);
    rham_store(y, sums[v]);
  }
}

void RHAM_HOT(rham_sparse_rows)(const rham_sparse *matrix, const rham_sparse_product *product, int64_t begin,
                                int64_t end)
{
  const rham_sparse a = *matrix;
  const rham_sparse_product p = *product, single = {1, p.x, p.y, p.add};
  if (p.width == 1) {
    for (int64_t row = begin; row < end; row++) one_column(&a, &single, row, 0);
    return;
  }
  for (int64_t row = begin; row < end; row++) {
    if (p.add && a.offsets[row] == a.offsets[row + 1]) continue;
    int64_t column = 0;
    for (; column + 4 * RHAM_LANES <= p.width; column += 4 * RHAM_LANES) vector_columns(4, &a, &p, row, column);
    if (column + 2 * RHAM_LANES <= p.width) vector_columns(2, &a, &p, row, column), column += 2 * RHAM_LANES;
    if (column + RHAM_LANES <= p.width) vector_columns(1, &a, &p, row, column), column += RHAM_LANES;
    for (; column < p.width; column++) one_column(&a, &p, row, column);
  }
}
