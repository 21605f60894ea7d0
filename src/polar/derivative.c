#include "polar/derivative.h"

#include "polar/difference.h"

int rham_derivative_terms(rham_space_id domain, const rham_partial **terms)
{
  static const rham_partial table[3][6] = {
      {{0, 0, 0, 1}, {1, 0, 1, 1}, {2, 0, 2, 1}},
      {{0, 2, 1, 1}, {0, 1, 2, -1}, {1, 0, 2, 1}, {1, 2, 0, -1}, {2, 1, 0, 1}, {2, 0, 1, -1}},
      {{0, 0, 0, 1}, {0, 1, 1, 1}, {0, 2, 2, 1}}};
  *terms = table[domain];
  return domain == RHAM_V1 ? 6 : 3;
}

typedef struct {
  rham_op op;
  rham_differences forward, backward;
  rham_polar *polar[2]; /* lent by the views */
} derivative_op;

static void apply(rham_op *op, const double *x, double *y)
{
  rham_differences_apply(op->object.ctx, &((derivative_op *)op)->forward, x, y);
}
static void apply_transposed(rham_op *op, const double *x, double *y)
{
  rham_differences_apply(op->object.ctx, &((derivative_op *)op)->backward, x, y);
}

static rham_status list_term(const rham_differences *p, const rham_partial *term, const rham_grid *grid,
                             rham_entries *entries)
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
  rham_differences_free(op->object.ctx, &self->forward);
  rham_differences_free(op->object.ctx, &self->backward);
}

static const rham_op_methods methods = {apply, apply_transposed, list_entries, destroy};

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
  RHAM_TRY(rham_differences_init(&self->forward, from, to));
  return rham_differences_init(&self->backward, to, from);
}
