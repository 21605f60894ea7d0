#include "polar/derivative.h"

#include "core/memory.h"
#include "polar/difference_kernel.h"
#include "stencil/band.h"

int rham_derivative_terms(rham_space_id domain, const rham_partial **terms)
{
  static const rham_partial table[3][6] = {
      {{0, 0, 0, 1}, {1, 0, 1, 1}, {2, 0, 2, 1}},
      {{0, 2, 1, 1}, {0, 1, 2, -1}, {1, 0, 2, 1}, {1, 2, 0, -1}, {2, 1, 0, 1}, {2, 0, 1, -1}},
      {{0, 0, 0, 1}, {0, 1, 1, 1}, {0, 2, 2, 1}}};
  *terms = table[domain];
  return domain == RHAM_V1 ? 6 : 3;
}

/* The operator one way: sign * (in[i + step] - in[i]) for each term, with step 1, or -1 for the transpose. */
typedef struct {
  rham_partial terms[6];
  int count, step;
  rham_view *in, *out;
} pass;

typedef struct {
  rham_op op;
  pass forward, backward;
  rham_polar *polar[2]; /* lent by the views */
} derivative_op;

static void difference(rham_ctx *ctx, const pass *p, int c, const double *in, double *out)
{
  const rham_patch *from = rham_view_patch(p->in), *to = rham_view_patch(p->out);
  const rham_box *rows = &to->box[c];
  rham_difference_args args = {.out = out + to->offset[c], .count = {rows->count[0], rows->count[1], rows->count[2]}};
  for (const rham_partial *term = p->terms; term < p->terms + p->count; term++) {
    if (term->to != c) continue;
    const rham_box *box = &from->box[term->from];
    const int64_t stride[3] = {(int64_t)box->count[1] * box->count[2], box->count[2], 1};
    const double *here = in + from->offset[term->from] + rham_box_place(box, rows->start);
    const double *there = here + p->step * stride[term->direction];
    args.term[args.terms++] =
        (rham_difference_term){term->sign > 0 ? there : here, term->sign > 0 ? here : there, {stride[0], stride[1]}};
  }
  if (rham_on_device(ctx)) RHAM_CUDA_ONLY(rham_difference_cuda(ctx, &args, rham_box_size(rows)));
  else RHAM_HOT_CALL_FOR(ctx, rham_difference, rows->count[2])(&args, ctx->threads);
}

static void run(rham_ctx *ctx, const pass *p, const double *x, double *y)
{
  double *in = ctx->scratch, *out = in + rham_aligned(rham_view_patch(p->in)->size);
  rham_view_fill(p->in, x, in);
  for (int c = 0; c < rham_view_patch(p->out)->components; c++) difference(ctx, p, c, in, out);
  rham_view_reduce(p->out, out, y);
}

static void apply(rham_op *op, const double *x, double *y)
{
  run(op->object.ctx, &((derivative_op *)op)->forward, x, y);
}
static void apply_transposed(rham_op *op, const double *x, double *y)
{
  run(op->object.ctx, &((derivative_op *)op)->backward, x, y);
}

static rham_status list_term(const pass *p, const rham_partial *term, const rham_grid *grid, rham_entries *entries)
{
  const rham_box *rows = &rham_view_patch(p->out)->box[term->to];
  const int d = term->direction;
  for (int64_t n = 0; n < rham_box_size(rows); n++) {
    int row[3], next[3];
    rham_box_index(rows, n, row);
    memcpy(next, row, sizeof next);
    next[d] = (row[d] + 1) % grid->spline[d]->dim[RHAM_N];
    RHAM_TRY(rham_view_add_entry(p->out, term->to, row, p->in, term->from, row, -term->sign, entries));
    RHAM_TRY(rham_view_add_entry(p->out, term->to, row, p->in, term->from, next, term->sign, entries));
  }
  return RHAM_OK;
}

static rham_status list_entries(rham_op *op, rham_entries *entries)
{
  derivative_op *self = (derivative_op *)op;
  for (int end = 0; end < 2 && self->polar[end]; end++) RHAM_TRY(rham_polar_refresh(self->polar[end]));
  const rham_grid *grid = rham_tensor_of(self->polar[0] ? self->polar[0]->tensor : op->domain)->grid;
  for (int t = 0; t < self->forward.count; t++)
    RHAM_TRY(list_term(&self->forward, &self->forward.terms[t], grid, entries));
  return RHAM_OK;
}

static void destroy(rham_op *op)
{
  derivative_op *self = (derivative_op *)op;
  rham_drop(&self->forward.in);
  rham_drop(&self->forward.out);
  rham_drop(&self->backward.in);
  rham_drop(&self->backward.out);
}

static const rham_op_methods methods = {apply, apply_transposed, list_entries, destroy};

static rham_status set_up(pass *p, rham_view_desc in, rham_view_desc out)
{
  rham_box boxes[3] = {0};
  out.patch = rham_patch_owned(out.tensor);
  for (const rham_partial *term = p->terms; term < p->terms + p->count; term++)
    for (int d = 0; d < 3; d++) {
      const rham_box *rows = &out.patch.box[term->to];
      const bool moves = d == term->direction;
      rham_box *box = &boxes[term->from];
      rham_run span = {box->start[d], box->count[d]};
      rham_run_include(&span, rows->start[d] - (moves && p->step < 0));
      rham_run_include(&span, rows->start[d] + rows->count[d] - 1 + (moves && p->step > 0));
      box->start[d] = span.first, box->count[d] = span.count;
    }
  in.patch = rham_patch_of_boxes(in.tensor->segment_count, boxes);
  RHAM_TRY(rham_scratch_reserve(in.tensor->object.ctx, rham_aligned(in.patch.size) + out.patch.size));
  RHAM_TRY(rham_view_create(&in, &p->in));
  return rham_view_create(&out, &p->out);
}

rham_status rham_derivative_operator(rham_space_id domain, const rham_view_desc ends[2], rham_op **out)
{
  static const char *const names[] = {"grad", "curl", "div"};
  rham_view_desc from = ends[0], to = ends[1];
  from.which = RHAM_EXTRACT_BASIS;
  to.which = RHAM_EXTRACT_LEFT_INVERSE;
  RHAM_TRY(rham_op_new(sizeof(derivative_op), &methods, names[domain], from.polar ? from.polar->space : from.tensor,
                       to.polar ? to.polar->space : to.tensor, out));
  derivative_op *self = (derivative_op *)*out;
  self->polar[0] = from.polar, self->polar[1] = to.polar;
  self->forward.step = 1, self->backward.step = -1;
  const rham_partial *terms = NULL;
  for (int t = 0, count = rham_derivative_terms(domain, &terms); t < count; t++) {
    if (rham_grid_idle(rham_tensor_of(from.tensor)->grid, terms[t].direction)) continue;
    self->forward.terms[self->forward.count++] = terms[t];
    self->backward.terms[self->backward.count++] =
        (rham_partial){terms[t].from, terms[t].to, terms[t].direction, terms[t].sign};
  }
  RHAM_TRY(set_up(&self->forward, from, to));
  return set_up(&self->backward, to, from);
}
