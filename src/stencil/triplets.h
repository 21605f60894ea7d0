/* A small sparse matrix, collected entry by entry in any order. */
#ifndef RHAM_STENCIL_TRIPLETS_H
#define RHAM_STENCIL_TRIPLETS_H

#include "linalg/csr.h"

RHAM_BEGIN_DECLS

typedef struct {
  int64_t row, column;
  double value;
} rham_triplet;

/* Starts as {.ctx = ctx}. */
typedef struct {
  rham_ctx *ctx;
  rham_triplet *items;
  int64_t count, capacity;
  rham_status status; /* the first failure of an add, which rham_triplets_finish() returns */
} rham_triplets;

/* Zeros are left out, and repeats are summed. */
void rham_triplets_add(rham_triplets *triplets, int64_t row, int64_t column, double value);
/* Make the matrix, and free the triplets, after a failure too. */
rham_status rham_triplets_finish(rham_triplets *triplets, int64_t rows, int64_t columns, rham_csr **out);

RHAM_END_DECLS
#endif
