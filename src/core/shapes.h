/* The launch shapes of the hot device kernels, which $RHAM_GPU_SHAPES can set. See docs/gpu.md. */
#ifndef RHAM_CORE_SHAPES_H
#define RHAM_CORE_SHAPES_H

#include "rham/context.h"

RHAM_BEGIN_DECLS

typedef enum {
  RHAM_SHAPE_STORED_ROWS,
  RHAM_SHAPE_STORED_RUN,
  RHAM_SHAPE_KRONECKER_THREADS,
  RHAM_SHAPE_KRONECKER_SIDE,
  RHAM_SHAPE_KRONECKER_RUN,
  RHAM_SHAPE_FREE_THREADS,
  RHAM_SHAPE_FREE_RUN,
  RHAM_SHAPE_FREE_CELLS,
  RHAM_SHAPE_COUNT
} rham_shape;

/* The largest blocks, which the kernels are compiled for. */
#define RHAM_MOST_STORED_ROWS 512
#define RHAM_MOST_KRONECKER_THREADS 512
#define RHAM_MOST_FREE_THREADS 256

typedef struct {
  const char *name;
  int least, usual, most;
} rham_shape_range;

rham_shape_range rham_shape_range_of(rham_shape shape);

/* Sets ctx->shape from "name=value,name=value", which may be NULL; what it does not name gets the usual value. */
rham_status rham_shapes_read(rham_ctx *ctx, const char *text);

RHAM_END_DECLS
#endif
