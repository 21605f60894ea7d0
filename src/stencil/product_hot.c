/* The matrix is read as one rising stream, with a pencil's sums in registers: that is what reaches the bandwidth. */
#include "core/simd.h"
#include "stencil/product_kernel.h"

enum { PIECE_VECTORS = 12, MOST_DIAGONALS = 2 * RHAM_MAX_DEGREE + 1, TRANSPOSED_PIECE = 128, PREFETCH_AHEAD = 512 };

/* `length` rows of a pencil, with the diagonals of width1 x width2 lines of the patch. */
typedef struct {
  const double *values, *x;
  double *y;
  int64_t length;
  int width1, width2;
  bool add;
} piece;

RHAM_POINT void multiply_piece(int vectors, const rham_product_args *a, const piece *p)
{
  const int64_t n = a->count[2], length = p->length;
  const double *values = p->values;
  rham_lanes sum[PIECE_VECTORS];
  RHAM_UNROLL for (int v = 0; v < vectors; v++) sum[v] =
      p->add ? rham_load(p->y + rham_lane_start(v, vectors, length)) : (rham_lanes){0};
  for (int k1 = 0; k1 < p->width1; k1++)
    for (int k2 = 0; k2 < p->width2; k2++) {
      const double *x = p->x + k1 * a->patch_stride[0] + k2 * a->patch_stride[1];
      for (int k3 = 0; k3 < a->width[2]; k3++, values += n, x++) {
        RHAM_UNROLL for (int v = 0; v < vectors; v++)
        {
          const int64_t at = rham_lane_start(v, vectors, length);
          if (v * RHAM_LANES % 8 == 0) __builtin_prefetch(values + at + PREFETCH_AHEAD);
          sum[v] += rham_load(values + at) * rham_load(x + at);
        }
      }
    }
  double *y = p->y;
  RHAM_UNROLL for (int v = 0; v < vectors; v++) rham_store(y + rham_lane_start(v, vectors, length), sum[v]);
}

static void multiply(const rham_product_args *a, const piece *p)
{
  switch ((p->length + RHAM_LANES - 1) / RHAM_LANES) {
  case 1: multiply_piece(1, a, p); break;
  case 2: multiply_piece(2, a, p); break;
  case 3: multiply_piece(3, a, p); break;
  case 4: multiply_piece(4, a, p); break;
  case 5: multiply_piece(5, a, p); break;
  case 6: multiply_piece(6, a, p); break;
  case 7: multiply_piece(7, a, p); break;
  case 8: multiply_piece(8, a, p); break;
  case 9: multiply_piece(9, a, p); break;
  case 10: multiply_piece(10, a, p); break;
  case 11: multiply_piece(11, a, p); break;
  default: multiply_piece(PIECE_VECTORS, a, p);
  }
}

/* Too long for the registers: go line by line of the patch, so that the matrix is still read nearly in order. */
static void multiply_long(const rham_product_args *a, const piece *whole)
{
  const int64_t n = whole->length;
  for (int k = 0; k < whole->width1 * whole->width2; k++)
    for (int64_t at = 0; at < n;) {
      const piece p = {.values = whole->values + k * a->width[2] * n + at,
                       .x = whole->x + k / whole->width2 * a->patch_stride[0] + k % whole->width2 * a->patch_stride[1] +
                            at,
                       .y = whole->y + at,
                       .length = rham_lane_piece(n - at, PIECE_VECTORS),
                       .width1 = 1,
                       .width2 = 1,
                       .add = whole->add || k > 0};
      multiply(a, &p);
      at += p.length;
    }
}

void RHAM_HOT(rham_product)(const rham_product_args *a, int threads)
{
  const int64_t n = a->count[2], pencils = (int64_t)a->count[0] * a->count[1];
  RHAM_PARALLEL_FOR(threads, rham_pencil_values(a, pencils) - a->values)
  for (int64_t pencil = 0; pencil < pencils; pencil++) {
    const piece p = {.values = rham_pencil_values(a, pencil),
                     .x = a->patch + pencil / a->count[1] * a->patch_stride[0] +
                          pencil % a->count[1] * a->patch_stride[1],
                     .y = a->owned + pencil * n,
                     .length = n,
                     .width1 = a->width[0],
                     .width2 = a->width[1],
                     .add = a->add};
    if (n < RHAM_LANES)
      for (int64_t i = 0; i < n; i++) rham_product_point(a, pencil * n + i);
    else if (n <= PIECE_VECTORS * RHAM_LANES) multiply(a, &p);
    else multiply_long(a, &p);
  }
}

/* Each diagonal along the pencil is summed apart and shifted once, since shifted stores would stall the loads. */
static void gather_column_line(const rham_product_args *a, int j1, int j2, int64_t at, int length)
{
  const int64_t n = a->count[2];
  double sum[MOST_DIAGONALS][TRANSPOSED_PIECE];
  for (int k3 = 0; k3 < a->width[2]; k3++)
    for (int i = 0; i < length; i++) sum[k3][i] = 0;
  for (int k1 = rham_first_diagonal(a, 0, j1); k1 <= rham_last_diagonal(a, 0, j1); k1++)
    for (int k2 = rham_first_diagonal(a, 1, j2); k2 <= rham_last_diagonal(a, 1, j2); k2++) {
      const int64_t pencil = (int64_t)(j1 - k1) * a->count[1] + j2 - k2;
      const double *values = rham_pencil_values(a, pencil) + (k1 * a->width[1] + k2) * a->width[2] * n + at;
      const double *x = a->owned + pencil * n + at;
      for (int k3 = 0; k3 < a->width[2]; k3++, values += n) {
        RHAM_SIMD
        for (int i = 0; i < length; i++) sum[k3][i] += values[i] * x[i];
      }
    }
  double *y = a->patch + j1 * a->patch_stride[0] + j2 * a->patch_stride[1] + at;
  for (int k3 = 0; k3 < a->width[2]; k3++)
    for (int i = 0; i < length; i++) y[i + k3] += sum[k3][i];
}

void RHAM_HOT(rham_transposed_product)(const rham_product_args *a, int threads)
{
  const int reach2 = rham_product_reach(a, 1);
  RHAM_PARALLEL_FOR(threads, rham_pencil_values(a, (int64_t)a->count[0] * a->count[1]) - a->values)
  for (int64_t line = 0; line < (int64_t)rham_product_reach(a, 0) * reach2; line++)
    for (int at = 0; at < a->count[2]; at += TRANSPOSED_PIECE)
      gather_column_line(a, (int)(line / reach2), (int)(line % reach2), at,
                         RHAM_MIN(a->count[2] - at, TRANSPOSED_PIECE));
}

void RHAM_HOT(rham_strided_copy)(const rham_strided_copy_args *args)
{
  const rham_strided_copy_args a = *args;
  for (int64_t i = 0; i < a.count[0]; i++)
    for (int64_t j = 0; j < a.count[1]; j++) {
      RHAM_SIMD
      for (int64_t k = 0; k < a.count[2]; k++) rham_strided_copy_entry(&a, i, j, k);
    }
}
