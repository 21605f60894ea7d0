/* The inside of a CSR matrix. */
#ifndef RHAM_LINALG_CSR_STORAGE_H
#define RHAM_LINALG_CSR_STORAGE_H

#include "core/kernel.h"
#include "core/memory.h"
#include "linalg/csr.h"

typedef struct {
  int64_t rows, columns;
  int64_t *offsets, *indices;
  double *values;
} rham_sparse;

typedef struct rham_mirror rham_mirror;

struct rham_csr {
  rham_object object;
  rham_sparse host[2];     /* the matrix, and its transpose once that is needed */
  rham_mirror *mirrors[2]; /* of each, once it is needed */
  int64_t stamp, mirror_count;
};

/* One product, as in rham_csr_multiply(). */
typedef struct {
  int64_t width;
  const double *x;
  double *y;
  bool add;
} rham_sparse_product;

/* Zeroed arrays. Free them after a failure too. */
rham_status rham_sparse_init(rham_ctx *ctx, int64_t rows, int64_t columns, int64_t entries, rham_sparse *matrix);
void rham_sparse_free(rham_sparse *matrix);

/* Sort each row and sum its repeats; then move the arrays into *csr, which is made if it is NULL. */
rham_status rham_csr_adopt(rham_ctx *ctx, rham_sparse *matrix, rham_csr **csr);

RHAM_DECLARE_HOT(void, rham_sparse_rows,
                 (const rham_sparse *matrix, const rham_sparse_product *product, int64_t begin, int64_t end));

/* Free the mirror after a failure too. The matrix has entries. */
rham_status rham_mirror_create(rham_ctx *ctx, const rham_sparse *matrix, rham_mirror **out);
void rham_mirror_free(rham_ctx *ctx, rham_mirror *mirror);
rham_status rham_mirror_multiply(rham_ctx *ctx, rham_mirror *mirror, const rham_sparse_product *product);

#endif
