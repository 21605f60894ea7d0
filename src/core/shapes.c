#include "core/shapes.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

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

static rham_status read_setting(rham_ctx *ctx, const char *text, int length)
{
  for (rham_shape s = 0; s < RHAM_SHAPE_COUNT; s++) {
    const rham_shape_range range = rham_shape_range_of(s);
    const size_t name_length = strlen(range.name);
    if (strncmp(text, range.name, name_length) != 0 || text[name_length] != '=') continue;
    char *end = NULL;
    const long value = strtol(text + name_length + 1, &end, 10);
    RHAM_REQUIRE(ctx, end == text + length && value >= range.least && value <= range.most,
                 "RHAM_GPU_SHAPES has '%.*s'; %s must be a whole number from %d to %d", length, text, range.name,
                 range.least, range.most);
    ctx->shape[s] = (int)value;
    return RHAM_OK;
  }
  return RHAM_FAIL(ctx, RHAM_ERR_ARGUMENT,
                   "RHAM_GPU_SHAPES has '%.*s', which is not name=value with a name from docs/gpu.md", length, text);
}

rham_status rham_shapes_read(rham_ctx *ctx, const char *text)
{
  for (rham_shape s = 0; s < RHAM_SHAPE_COUNT; s++) ctx->shape[s] = rham_shape_range_of(s).usual;
  while (text && *text) {
    const size_t length = strcspn(text, ",");
    RHAM_TRY(read_setting(ctx, text, (int)length));
    text += length + (text[length] == ',');
  }
  return RHAM_OK;
}
