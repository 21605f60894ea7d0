#include "rham/probe.h"

#include "core/comm.h"
#include "feec/probe.h"
#include "feec/probe_kernel.h"

#include <inttypes.h>
#include <limits.h>

/* Scratch holds the patch, and then the values at the points that this rank serves. */
typedef struct {
  rham_op op;
  int64_t served;
  rham_buffer records;
  rham_view *view;
  rham_exchange *delivery; /* from the served values to the lists that asked for them */
  rham_probe_args args;
} probe_op;

static void destroy(rham_op *op)
{
  probe_op *self = (probe_op *)op;
  rham_buffer_free(op->object.ctx, &self->records);
  rham_drop(&self->view);
  rham_drop(&self->delivery);
}

/* Returns whether there are points to work on. */
static bool place_arrays(probe_op *self)
{
  rham_ctx *ctx = self->op.object.ctx;
  self->args.patch = ctx->scratch;
  self->args.values = ctx->scratch + rham_aligned(rham_view_patch(self->view)->size);
  if (self->served == 0) return false;
  self->args.records = rham_table_read(ctx, &self->records);
  if (!self->args.records) rham_array_fill(ctx, self->served * self->args.size, NAN, self->args.values);
  return self->args.records != NULL;
}

static void apply(rham_op *op, const double *x, double *y)
{
  probe_op *self = (probe_op *)op;
  rham_ctx *ctx = op->object.ctx;
  const int64_t count = place_arrays(self) ? self->served : 0;
  rham_view_fill(self->view, x, self->args.patch);
  if (rham_on_device(ctx)) RHAM_CUDA_ONLY(rham_probe_cuda(ctx, &self->args, count));
  else RHAM_HOT_CALL(ctx, rham_probe)(&self->args, count, ctx->threads);
  rham_gather(self->delivery, self->args.values, y);
}

static void apply_transposed(rham_op *op, const double *x, double *y)
{
  probe_op *self = (probe_op *)op;
  rham_ctx *ctx = op->object.ctx;
  const int64_t count = place_arrays(self) ? self->served : 0;
  rham_scatter_to(self->delivery, x, self->args.values, RHAM_SCATTER_SET);
  rham_zero(ctx, self->args.patch, rham_view_patch(self->view)->size);
  if (rham_on_device(ctx)) RHAM_CUDA_ONLY(rham_probe_spread_cuda(ctx, &self->args, count));
  else
    for (int64_t n = 0; n < count; n++) rham_probe_spread_point(&self->args, n);
  rham_view_reduce(self->view, self->args.patch, y);
}

/* What lives only while the operator is made. */
typedef struct {
  rham_probe_layout layout;
  int64_t count;
  double *records, *sorted; /* in the caller's order; by owner */
  int *owners;              /* minus the flag for a flagged point */
  int64_t *sent, *received; /* records, by rank */
  int64_t *next;            /* by rank */
  void *starts;
  rham_space *served_values, *values;
  rham_requests requests;
} workshop;

static void clear_workshop(workshop *w)
{
  free(w->records);
  free(w->sorted);
  free(w->owners);
  free(w->sent);
  free(w->starts);
  free(w->requests.items);
  rham_drop(&w->served_values);
  rham_drop(&w->values);
}

static rham_status make_records(rham_ctx *ctx, workshop *w, const double *eta, int32_t *flags)
{
  RHAM_TRY(RHAM_ALLOC(ctx, w->records, w->count * w->layout.length));
  RHAM_TRY(RHAM_ALLOC(ctx, w->owners, w->count));
  RHAM_PARALLEL_FOR(ctx->threads, 100 * w->count)
  for (int64_t n = 0; n < w->count; n++) {
    const rham_point_flag flag =
        rham_probe_record(&w->layout, eta + 3 * n, w->records + n * w->layout.length, &w->owners[n]);
    if (flag != RHAM_POINT_OK) w->owners[n] = -(int)flag;
    if (flags) flags[n] = (int32_t)flag;
  }
  for (int64_t n = 0; !flags && n < w->count; n++)
    RHAM_REQUIRE(ctx, w->owners[n] >= 0, "point %" PRId64 ", eta = (%g, %g, %g), %s", n, eta[3 * n], eta[3 * n + 1],
                 eta[3 * n + 2],
                 w->owners[n] == -RHAM_POINT_OUTSIDE ? "is outside the unit cube"
                                                     : "is singular: the operand does not exist there");
  return RHAM_OK;
}

static rham_status send_records(rham_ctx *ctx, workshop *w, probe_op *self)
{
  const int64_t length = w->layout.length;
  const size_t bytes = (size_t)length * sizeof(double);
  RHAM_TRY(RHAM_ALLOC(ctx, w->sent, 3 * (int64_t)ctx->size));
  w->received = w->sent + ctx->size;
  w->next = w->received + ctx->size;
  RHAM_TRY(RHAM_ALLOC(ctx, w->sorted, w->count * length));
  for (int64_t n = 0; n < w->count; n++)
    if (w->owners[n] >= 0) w->sent[w->owners[n]]++;
  for (int r = 1; r < ctx->size; r++) w->next[r] = w->next[r - 1] + w->sent[r - 1];
  for (int64_t n = 0; n < w->count; n++)
    if (w->owners[n] >= 0) memcpy(w->sorted + length * w->next[w->owners[n]]++, w->records + length * n, bytes);
  free(w->records);
  w->records = NULL;
  RHAM_TRY(rham_comm_route(ctx, w->sorted, w->sent, bytes, &self->records.host, w->received));
  for (int r = 0; r < ctx->size; r++) self->served += w->received[r];
  self->records.count = self->served;
  self->records.item_bytes = bytes;
  self->records.host_valid = true;
  return RHAM_OK;
}

/* Each rank tells the others where the values of their points start among the served ones. */
static rham_status share_starts(rham_ctx *ctx, workshop *w, const probe_op *self)
{
  const int64_t size = w->layout.operand.size;
  RHAM_TRY(rham_space_create(ctx, "served values", self->served * size, &w->served_values));
  for (int64_t r = 0, start = w->served_values->local_offset; r < ctx->size; start += size * w->received[r++]) {
    w->next[r] = start;
    w->sent[r] = 1;
  }
  return rham_comm_route(ctx, w->next, w->sent, sizeof *w->next, &w->starts, w->received);
}

static rham_status plan_delivery(rham_ctx *ctx, workshop *w, probe_op *self)
{
  RHAM_TRY(share_starts(ctx, w, self));
  const int64_t size = w->layout.operand.size;
  int64_t *starts = w->starts;
  rham_requests *runs = &w->requests;
  for (int64_t n = 0; n < w->count; n++) {
    const int owner = w->owners[n];
    if (n == 0 || owner != w->owners[n - 1]) {
      RHAM_TRY(RHAM_GROW(ctx, runs->items, runs->capacity, runs->count + 1));
      runs->items[runs->count++] = (rham_request){
          owner < 0 ? RHAM_ZEROS : 0, {0, 0, owner < 0 ? 0 : starts[owner]}, {1, 1, 0}, .offset = n * size};
    }
    runs->items[runs->count - 1].count[2] += size;
    if (owner >= 0) starts[owner] += size;
  }
  return rham_exchange_create(w->served_values, runs->count, runs->items, &self->delivery);
}

/* The smallest patch that holds the functions alive at the served points. */
static rham_patch patch_of_records(const probe_op *self, const rham_tensor *tensor, int64_t length)
{
  rham_box boxes[3] = {{{0}, {0}}};
  const double *records = self->records.host;
  for (int d = 0; d < 3 && self->served > 0; d++) {
    int low = INT_MAX, high = 0;
    for (int64_t n = 0; n < self->served; n++) {
      low = RHAM_MIN(low, (int)records[n * length + d]);
      high = RHAM_MAX(high, (int)records[n * length + d]);
    }
    for (int c = 0; c < tensor->components; c++) {
      boxes[c].start[d] = low;
      boxes[c].count[d] = high - low + rham_spline_order(tensor->grid->spline[d], tensor->basis[c][d]);
    }
  }
  return rham_patch_of_boxes(tensor->components, boxes);
}

static rham_probe_args kernel_arguments(const rham_probe_layout *layout, const rham_tensor *tensor,
                                        const rham_patch *patch)
{
  const rham_operand_plan *plan = &layout->operand;
  rham_probe_args args = {.record_length = layout->length,
                          .matrix_place = layout->matrix_place,
                          .size = plan->size,
                          .quantities = plan->quantities,
                          .piece_count = plan->pieces};
  for (int p = 0; p < plan->pieces; p++) {
    const int c = plan->piece[p].atom.component;
    const rham_box *box = &patch->box[c];
    rham_probe_piece *piece = &args.pieces[p];
    *piece = (rham_probe_piece){.stride = {(int64_t)box->count[1] * box->count[2], box->count[2]},
                                .quantity = plan->piece[p].quantity,
                                .sign = plan->piece[p].sign};
    piece->origin =
        patch->offset[c] - box->start[0] * piece->stride[0] - box->start[1] * piece->stride[1] - box->start[2];
    for (int d = 0; d < 3; d++) {
      piece->place[d] = layout->factor_place[p][d];
      piece->count[d] = rham_spline_order(tensor->grid->spline[d], tensor->basis[c][d]);
    }
  }
  return args;
}

static rham_status build(const rham_derham *derham, const rham_operand *operand, const double *eta, int32_t *flags,
                         workshop *w, rham_op **out)
{
  static const rham_op_methods methods = {apply, apply_transposed, NULL, destroy};
  rham_ctx *ctx = derham->object.ctx;
  RHAM_TRY(rham_probe_lay_out(derham, operand, &w->layout));
  RHAM_REQUIRE(ctx, w->count >= 0 && w->count <= INT_MAX, "count is %" PRId64 "; it must be 0 to %d", w->count,
               INT_MAX);
  RHAM_REQUIRE(ctx, eta || w->count == 0, "eta is NULL");
  RHAM_TRY(make_records(ctx, w, eta, flags));

  const rham_space_id id = rham_operand_space(operand);
  const int size = w->layout.operand.size;
  RHAM_TRY(rham_space_create(ctx, "values at scattered points", w->count * size, &w->values));
  RHAM_TRY(rham_op_new(sizeof(probe_op), &methods, "probe", rham_derham_space(derham, id), w->values, out));
  probe_op *self = (probe_op *)*out;
  RHAM_TRY(send_records(ctx, w, self));
  RHAM_TRY(plan_delivery(ctx, w, self));
  const rham_tensor *tensor = rham_tensor_of(derham->tensor[id]);
  const rham_patch patch = patch_of_records(self, tensor, w->layout.length);
  self->args = kernel_arguments(&w->layout, tensor, &patch);
  RHAM_TRY(rham_derham_view(derham, id, RHAM_EXTRACT_BASIS, false, &patch, &self->view));
  return rham_scratch_reserve(ctx, rham_aligned(patch.size) + self->served * size);
}

rham_status rham_derham_probe(rham_derham *derham, const rham_operand *operand, int64_t count, const double *eta,
                              int32_t *flags, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(derham);
  RHAM_START(ctx, out);
  workshop w = {.count = count};
  const rham_status status = build(derham, operand, eta, flags, &w, out);
  clear_workshop(&w);
  return rham_finish(ctx, status, out);
}
