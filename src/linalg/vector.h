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
/* A step of conjugate gradients in one pass: p = z + beta p, q = w + beta q, x += alpha unit p, r -= alpha q. With
 * beta = 0 the old p and q are not read. z may be p or r, and w may be q. Returns r . r over this rank's entries. */
typedef struct {
  double alpha, beta, unit;
  const double *z, *w;
  double *p, *q, *x, *r;
} rham_descent;
double rham_array_descend(rham_ctx *ctx, int64_t count, const rham_descent *step);
/* Over this rank's entries alone. Each is NaN if an entry is. */
double rham_array_dot(rham_ctx *ctx, int64_t count, const double *x, const double *y);
double rham_array_max_abs(rham_ctx *ctx, int64_t count, const double *x);
double rham_array_norm(rham_ctx *ctx, int64_t count, const double *x);

/* Each is one reduction, which also carries the news of a failure on any rank (`local`, or a deferred one), and only
 * then agrees. All ranks must reach it: it does not pair with a rank that has unwound to rham_agree(). */
rham_status rham_sum_over_ranks(rham_ctx *ctx, rham_status local, double *value);
/* values[count] is room for the number of ranks that have failed. */
rham_status rham_sums_over_ranks(rham_ctx *ctx, rham_status local, double *values, int count);
/* From the norms of the ranks' entries to the norm of all. */
rham_status rham_norm_over_ranks(rham_ctx *ctx, rham_status local, double *norm);

/* Whether two vectors share memory. */
bool rham_vec_overlap(const rham_vec *a, const rham_vec *b);

RHAM_END_DECLS
#endif
