/* The inside of a vector, and arithmetic on plain backend arrays (cuBLAS on the device), which defers failures. */
#ifndef RHAM_LINALG_VECTOR_H
#define RHAM_LINALG_VECTOR_H

#include "linalg/space.h"

RHAM_BEGIN_DECLS

struct rham_vec {
  rham_object object;
  rham_space *space;
  double *array;
  bool owns_array;
  rham_vec *whole; /* keeps the memory of a part alive */
};

/* Refuses NULL, and a vector of another space. */
rham_status rham_vec_require(const rham_space *needed, const rham_vec *vec, const char *what);

void rham_array_fill(rham_ctx *ctx, int64_t count, double value, double *x);
void rham_array_scale(rham_ctx *ctx, int64_t count, double alpha, double *x);
void rham_array_axpy(rham_ctx *ctx, int64_t count, double alpha, const double *x, double *y);
void rham_array_multiply(rham_ctx *ctx, int64_t count, const double *x, const double *y, double *z);
/* Over this rank's entries alone. The second is NaN if an entry is. */
double rham_array_dot(rham_ctx *ctx, int64_t count, const double *x, const double *y);
double rham_array_max_abs(rham_ctx *ctx, int64_t count, const double *x);

RHAM_END_DECLS
#endif
