/* The backends' versions of the arithmetic in vector.h. */
#ifndef RHAM_LINALG_ARRAY_H
#define RHAM_LINALG_ARRAY_H

#include "core/kernel.h"

typedef enum {
  RHAM_ARRAY_FILL,     /* z = alpha */
  RHAM_ARRAY_SCALE,    /* z = alpha z */
  RHAM_ARRAY_COMBINE,  /* z = alpha x + beta y */
  RHAM_ARRAY_MULTIPLY, /* z = x y */
  RHAM_ARRAY_INVERT,   /* z = 1 / z, or 0 */
  RHAM_ARRAY_DESCEND,  /* see rham_array_descend() */
  /* These give a number, and are not run as a point kernel. */
  RHAM_ARRAY_DOT,    /* x . y */
  RHAM_ARRAY_MAX_ABS /* of x */
} rham_array_task;

typedef struct {
  int64_t task;
  double alpha, beta;
  const double *x, *y;
  double *z;
  double unit, *direction, *image, *residual; /* of a descent */
} rham_entrywise_args;

RHAM_POINT void rham_descend_point(const rham_entrywise_args *a, bool first, int64_t i)
{
  const double direction = first ? a->x[i] : a->x[i] + a->beta * a->direction[i];
  const double image = first ? a->y[i] : a->y[i] + a->beta * a->image[i];
  a->direction[i] = direction;
  a->image[i] = image;
  a->z[i] += a->alpha * a->unit * direction;
  a->residual[i] -= a->alpha * image;
}

RHAM_POINT void rham_entrywise_point(const rham_entrywise_args *a, int64_t i)
{
  switch (a->task) {
  case RHAM_ARRAY_FILL: a->z[i] = a->alpha; break;
  case RHAM_ARRAY_SCALE: a->z[i] *= a->alpha; break;
  case RHAM_ARRAY_COMBINE: a->z[i] = a->alpha * a->x[i] + a->beta * a->y[i]; break;
  case RHAM_ARRAY_MULTIPLY: a->z[i] = a->x[i] * a->y[i]; break;
  case RHAM_ARRAY_DESCEND: rham_descend_point(a, a->beta == 0, i); break;
  default: a->z[i] = a->z[i] != 0 ? 1 / a->z[i] : 0;
  }
}

RHAM_DECLARE_KERNEL(rham_entrywise);

RHAM_BEGIN_DECLS

/* The task on the entries from begin up to end. */
RHAM_DECLARE_HOT(double, rham_array_range, (const rham_entrywise_args *args, int64_t begin, int64_t end));

void rham_cublas_scale(rham_ctx *ctx, int64_t count, double alpha, double *x);
void rham_cublas_axpy(rham_ctx *ctx, int64_t count, double alpha, const double *x, double *y);
double rham_cublas_dot(rham_ctx *ctx, int64_t count, const double *x, const double *y);
double rham_cublas_norm(rham_ctx *ctx, int64_t count, const double *x);
double rham_cublas_max_abs(rham_ctx *ctx, int64_t count, const double *x);

RHAM_END_DECLS
#endif
