#include "stencil/halo.h"

#include "core/kernel.h"
#include "core/memory.h"

rham_patch rham_patch_of_boxes(int components, const rham_box *boxes)
{
  rham_patch patch = {.components = components};
  for (int c = 0; c < components; c++) {
    patch.box[c] = boxes[c];
    patch.offset[c] = patch.size;
    patch.size += rham_box_size(&boxes[c]);
  }
  return patch;
}

rham_patch rham_patch_owned(const rham_space *space)
{
  rham_box boxes[3];
  for (int c = 0; c < space->segment_count; c++) rham_space_box(space, c, NULL, boxes[c].start, boxes[c].count);
  return rham_patch_of_boxes(space->segment_count, boxes);
}

rham_source rham_source_of(const rham_space *space, int component, const rham_walls *walls)
{
  rham_source source = {.segment = component};
  for (int d = 0; d < 3; d++) {
    source.low[d] = walls && walls->at[component][d][0];
    source.high[d] = (int)space->segments[component].size[d] - (walls && walls->at[component][d][1]);
  }
  return source;
}

rham_target rham_target_of(const rham_space *space, const rham_patch *patch, int component)
{
  rham_target target = {.box = patch->box[component], .offset = patch->offset[component]};
  for (int d = 0; d < 3; d++)
    if (rham_tensor_of(space)->grid->spline[d]->periodic) target.period[d] = (int)space->segments[component].size[d];
  return target;
}

/* A stretch of the target in one direction that lies wholly inside, or wholly outside, the source. */
typedef struct {
  int at, count, from;
  bool inside;
} stretch;

static stretch stretch_at(const rham_target *target, const rham_source *source, int d, int at)
{
  const int index = target->box.start[d] + at, period = target->period[d];
  stretch s = {.at = at, .count = target->box.count[d] - at, .from = period ? rham_wrap(index, period) : index};
  s.inside = s.from >= source->low[d] && s.from < source->high[d];
  if (s.from < source->low[d]) s.count = RHAM_MIN(s.count, source->low[d] - s.from);
  else if (s.inside) s.count = RHAM_MIN(s.count, source->high[d] - s.from);
  if (period) s.count = RHAM_MIN(s.count, period - s.from);
  return s;
}

static rham_status append(rham_ctx *ctx, const rham_target *target, const rham_source *source, bool copies,
                          rham_requests *requests)
{
  const int *count = target->box.count;
  const int64_t line = count[2], plane = line * count[1];
  for (stretch a = stretch_at(target, source, 0, 0); a.count > 0; a = stretch_at(target, source, 0, a.at + a.count))
    for (stretch b = stretch_at(target, source, 1, 0); b.count > 0; b = stretch_at(target, source, 1, b.at + b.count))
      for (stretch c = stretch_at(target, source, 2, 0); c.count > 0;
           c = stretch_at(target, source, 2, c.at + c.count)) {
        if ((a.inside && b.inside && c.inside) != copies) continue;
        RHAM_TRY(RHAM_GROW(ctx, requests->items, requests->capacity, requests->count + 1));
        rham_request *request = &requests->items[requests->count++];
        *request = (rham_request){.segment = RHAM_ZEROS,
                                  .count = {a.count, b.count, c.count},
                                  .offset = target->offset + a.at * plane + b.at * line + c.at,
                                  .stride = {plane, line}};
        if (!copies) continue;
        request->segment = source->segment;
        request->start[0] = a.from - source->first_ring;
        request->start[1] = b.from;
        request->start[2] = c.from;
      }
  return RHAM_OK;
}

rham_status rham_halo_copies(rham_ctx *ctx, const rham_target *target, const rham_source *source,
                             rham_requests *requests)
{
  return append(ctx, target, source, true, requests);
}

rham_status rham_halo_zeros(rham_ctx *ctx, const rham_target *target, const rham_source *source,
                            rham_requests *requests)
{
  return append(ctx, target, source, false, requests);
}

rham_status rham_requests_finish(rham_status status, rham_space *space, rham_requests *requests, rham_exchange **out)
{
  if (status == RHAM_OK) status = rham_exchange_create(space, requests->count, requests->items, out);
  free(requests->items);
  *requests = (rham_requests){0};
  return status;
}

static rham_status request_patch(const rham_space *space, const rham_patch *patch, const rham_walls *walls,
                                 rham_requests *requests)
{
  for (int c = 0; c < patch->components; c++) {
    const rham_target target = rham_target_of(space, patch, c);
    const rham_source source = rham_source_of(space, c, walls);
    RHAM_TRY(rham_halo_copies(space->object.ctx, &target, &source, requests));
    RHAM_TRY(rham_halo_zeros(space->object.ctx, &target, &source, requests));
  }
  return RHAM_OK;
}

rham_status rham_halo_create(rham_space *space, const rham_patch *patch, const rham_walls *walls, rham_exchange **out)
{
  rham_requests requests = {0};
  return rham_requests_finish(request_patch(space, patch, walls, &requests), space, &requests, out);
}
