#include "stencil/lines.h"

#include "core/memory.h"

rham_status rham_space_of_segment(rham_ctx *ctx, const rham_segment *segment, rham_space **out)
{
  rham_segment_desc desc;
  for (int d = 0; d < 3; d++) {
    desc.parts[d] = segment->parts[d];
    desc.cuts[d] = segment->cuts[d];
  }
  return rham_space_from_segments(ctx, "one segment", 1, &desc, out);
}

/* Returns the number of ranks that own parts of this rank's lines, with its place among them in *member. */
static int group_of(const rham_ctx *ctx, const rham_segment *segment, const bool whole[3], int *member)
{
  int members = 1, rest = ctx->rank;
  *member = 0;
  for (int d = 2; d >= 0; d--) {
    if (whole[d]) {
      *member += members * (rest % segment->parts[d]);
      members *= segment->parts[d];
    }
    rest /= segment->parts[d];
  }
  return members;
}

/* The direction whose shares are most even; the first of equals, which keeps the runs in memory long. */
static int direction_to_share(const rham_lines *lines, const bool whole[3], int members)
{
  int best = -1;
  double best_share = 2;
  for (int d = 0; d < 3; d++) {
    if (whole[d]) continue;
    const int64_t count = lines->count[d], largest = (count + members - 1) / members;
    const double share = count > 0 ? (double)largest / (double)count : 0;
    if (share < 0.9 * best_share) best = d, best_share = share;
  }
  return best;
}

static rham_status plan(rham_ctx *ctx, const rham_segment *segment, rham_lines *lines)
{
  rham_request request = {.stride = {lines->count[1] * lines->count[2], lines->count[2]}};
  memcpy(request.start, lines->start, sizeof request.start);
  memcpy(request.count, lines->count, sizeof request.count);
  lines->work = rham_aligned(lines->count[0] * request.stride[0]);

  rham_space *space = NULL;
  rham_status status = rham_space_of_segment(ctx, segment, &space);
  if (status == RHAM_OK) status = rham_exchange_create(space, 1, &request, &lines->exchange);
  rham_drop(&space);
  return status;
}

rham_status rham_lines_init(rham_ctx *ctx, const rham_segment *segment, const bool whole[3], rham_lines *lines)
{
  *lines = (rham_lines){0};
  for (int d = 0; d < 3; d++) {
    lines->start[d] = whole[d] ? 0 : segment->start[d];
    lines->count[d] = whole[d] ? segment->size[d] : segment->count[d];
  }
  int member;
  const int members = group_of(ctx, segment, whole, &member);
  if (members == 1) return RHAM_OK;

  const int shared = direction_to_share(lines, whole, members);
  RHAM_REQUIRE(ctx, shared >= 0, "all three directions cannot be whole: that would gather a vector on one rank");
  const int64_t first = lines->count[shared] * member / members, end = lines->count[shared] * (member + 1) / members;
  lines->start[shared] += first;
  lines->count[shared] = end - first;
  return plan(ctx, segment, lines);
}

rham_status rham_lines_init_along(rham_ctx *ctx, const rham_segment *segment, int direction, rham_lines *lines)
{
  const bool whole[3] = {direction == 0, direction == 1, direction == 2};
  return rham_lines_init(ctx, segment, whole, lines);
}

void rham_lines_free(rham_lines *lines) { rham_drop(&lines->exchange); }

int64_t rham_lines_outer(const rham_lines *lines, int direction)
{
  return (direction > 0 ? lines->count[0] : 1) * (direction > 1 ? lines->count[1] : 1);
}

int64_t rham_lines_inner(const rham_lines *lines, int direction)
{
  return (direction < 1 ? lines->count[1] : 1) * (direction < 2 ? lines->count[2] : 1);
}

const double *rham_lines_gather(const rham_lines *lines, const double *owned, double *work)
{
  if (!lines->exchange) return owned;
  rham_gather(lines->exchange, owned, work);
  return work;
}

void rham_lines_scatter(const rham_lines *lines, const double *target, double *owned)
{
  if (lines->exchange) rham_scatter_to(lines->exchange, target, owned, RHAM_SCATTER_SET);
}
