/* Between a patch of coefficients and the values at one point, by its record (see probe.h). */
#ifndef RHAM_FEEC_PROBE_KERNEL_H
#define RHAM_FEEC_PROBE_KERNEL_H

#include "feec/operand_point.h"

typedef struct {
  int64_t origin, stride[2];  /* coefficient (i, j, k) is patch[origin + i * stride[0] + j * stride[1] + k] */
  int32_t place[3], count[3]; /* of its factors in a record */
  int32_t quantity, sign;
} rham_probe_piece;

typedef struct {
  const double *records;
  double *patch, *values;
  int32_t record_length, matrix_place; /* the two are equal if there is no matrix */
  int32_t size, quantities;
  int64_t piece_count;
  rham_probe_piece pieces[RHAM_MAX_QUANTITIES];
} rham_probe_args;
RHAM_STATIC_ASSERT(sizeof(rham_probe_args) == 48 + 56 * RHAM_MAX_QUANTITIES, "one layout for C and CUDA");

/* What a piece is multiplied by in number k of the result. */
RHAM_POINT double rham_probe_share(const rham_probe_args *a, const double *record, const rham_probe_piece *piece, int k)
{
  if (a->matrix_place == a->record_length) return k == piece->quantity ? piece->sign : 0;
  return piece->sign * record[a->matrix_place + k * a->quantities + piece->quantity];
}

/* Row (i, j) of the coefficients alive at the point. */
RHAM_POINT double *rham_probe_row(const rham_probe_args *a, const double *record, const rham_probe_piece *piece, int i,
                                  int j)
{
  return a->patch + (piece->origin + ((int64_t)record[0] + i) * piece->stride[0] +
                     ((int64_t)record[1] + j) * piece->stride[1] + (int64_t)record[2]);
}

RHAM_POINT void rham_probe_point(const rham_probe_args *a, int64_t n)
{
  const double *record = a->records + n * a->record_length;
  double *values = a->values + n * a->size;
  for (int k = 0; k < a->size; k++) values[k] = 0;
  for (const rham_probe_piece *piece = a->pieces; piece < a->pieces + a->piece_count; piece++) {
    double sum = 0;
    for (int i = 0; i < piece->count[0]; i++) {
      double plane = 0;
      for (int j = 0; j < piece->count[1]; j++) {
        const double *row = rham_probe_row(a, record, piece, i, j);
        double line = 0;
        for (int k = 0; k < piece->count[2]; k++) line += record[piece->place[2] + k] * row[k];
        plane += record[piece->place[1] + j] * line;
      }
      sum += record[piece->place[0] + i] * plane;
    }
    for (int k = 0; k < a->size; k++) values[k] += rham_probe_share(a, record, piece, k) * sum;
  }
}
RHAM_DECLARE_KERNEL(rham_probe);

/* Where points are spread at the same time, a coefficient needs an atomic sum. */
#if defined(__CUDA_ARCH__) || (defined(RHAM_HAVE_STAND_IN) && defined(__cplusplus))
#define RHAM_PROBE_ADD(address, value) atomicAdd(address, value)
#else
#define RHAM_PROBE_ADD(address, value) (*(address) += (value))
#endif

typedef rham_probe_args rham_probe_spread_args;

/* The transpose, added to the patch. On the CPU, one thread must run all points. */
RHAM_POINT void rham_probe_spread_point(const rham_probe_args *a, int64_t n)
{
  const double *record = a->records + n * a->record_length;
  for (const rham_probe_piece *piece = a->pieces; piece < a->pieces + a->piece_count; piece++) {
    double weight = 0;
    for (int k = 0; k < a->size; k++) weight += rham_probe_share(a, record, piece, k) * a->values[n * a->size + k];
    for (int i = 0; i < piece->count[0]; i++)
      for (int j = 0; j < piece->count[1]; j++) {
        double *row = rham_probe_row(a, record, piece, i, j);
        const double line = weight * record[piece->place[0] + i] * record[piece->place[1] + j];
        for (int k = 0; k < piece->count[2]; k++) RHAM_PROBE_ADD(row + k, line * record[piece->place[2] + k]);
      }
  }
}
RHAM_DECLARE_KERNEL(rham_probe_spread);

#endif
