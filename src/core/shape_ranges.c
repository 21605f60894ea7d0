/* In a file of its own, which the tuning command compiles too. */
#include "core/shapes.h"

static const rham_shape_range ranges[RHAM_SHAPE_COUNT] = {
    [RHAM_SHAPE_STORED_ROWS] = {"stored.rows", 32, 256, RHAM_MOST_STORED_ROWS},
    [RHAM_SHAPE_STORED_RUN] = {"stored.run", 8, 64, 256},
    [RHAM_SHAPE_KRONECKER_THREADS] = {"kronecker.threads", 32, 256, RHAM_MOST_KRONECKER_THREADS},
    [RHAM_SHAPE_KRONECKER_SIDE] = {"kronecker.side", 2, 8, 16},
    [RHAM_SHAPE_KRONECKER_RUN] = {"kronecker.run", 4, 16, 32},
    [RHAM_SHAPE_FREE_THREADS] = {"free.threads", 64, 256, RHAM_MOST_FREE_THREADS},
    [RHAM_SHAPE_FREE_RUN] = {"free.run", 8, 16, 64},
    [RHAM_SHAPE_FREE_CELLS] = {"free.cells", 1, 8, 64}};

rham_shape_range rham_shape_range_of(rham_shape shape) { return ranges[shape]; }
