#include "core/shapes.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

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
