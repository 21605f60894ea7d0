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

/* rham_vec_wrap() with no checks: the array may be set later. */
rham_status rham_vec_new(rham_space *space, double *array, rham_vec **out);

/* Refuses NULL, and a vector of another space. */
rham_status rham_vec_require(const rham_space *needed, const rham_vec *vec, const char *what);

void rham_array_fill(rham_ctx *ctx, int64_t count, double value, double *x);
void rham_array_scale(rham_ctx *ctx, int64_t count, double alpha, double *x);
void rham_array_axpy(rham_ctx *ctx, int64_t count, double alpha, const double *x, double *y);
void rham_array_multiply(rham_ctx *ctx, int64_t count, const double *x, const double *y, double *z);
/* z = alpha x + beta y; z may be x or y. */
void rham_array_combine(rham_ctx *ctx, int64_t count, double alpha, const double *x, double beta, const double *y,
                        double *z);
/* x = 1 / x, with 0 for 0. */
void rham_array_invert(rham_ctx *ctx, int64_t count, double *x);
/* y += alpha x, and then y . y over this rank's entries. */
double rham_array_axpy_square(rham_ctx *ctx, int64_t count, double alpha, const double *x, double *y);
/* Over this rank's entries alone. Each is NaN if an entry is. */
double rham_array_dot(rham_ctx *ctx, int64_t count, const double *x, const double *y);
double rham_array_max_abs(rham_ctx *ctx, int64_t count, const double *x);
double rham_array_norm(rham_ctx *ctx, int64_t count, const double *x);

/* Each is one reduction, which also carries the news of a failure on any rank (`local`, or a deferred one), and only
 * then agrees. All ranks must reach it: it does not pair with a rank that has unwound to rham_agree(). */
rham_status rham_sum_over_ranks(rham_ctx *ctx, rham_status local, double *value);
/* From the norms of the ranks' entries to the norm of all. */
rham_status rham_norm_over_ranks(rham_ctx *ctx, rham_status local, double *norm);

/* Whether two vectors share memory. */
bool rham_vec_overlap(const rham_vec *a, const rham_vec *b);

RHAM_END_DECLS
#endif
