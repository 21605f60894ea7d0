/* A bilinear form stored as a stencil matrix A between the tensor-product spaces, and applied as B E A E^T B. */
#include "feec/assembler.h"
#include "feec/term.h"

#include <limits.h>
#include <stdio.h>

enum { MOST_TERMS = 64, REGIONS = RHAM_FACE_3_HIGH + 1, MOST_DROPPED_RINGS = 2 };

typedef struct {
  rham_op op;
  rham_derham *derham;
  rham_space_id test, trial;
  int term_count;
  rham_form_term *terms;
  rham_points *points[REGIONS];
  rham_assembler *assembler[REGIONS];
  rham_stencil matrix;
  rham_view *rows, *columns;
} form_op;

static double *rows_room(const form_op *self)
{
  return self->op.object.ctx->scratch + rham_aligned(self->matrix.reach.size);
}

static void apply(rham_op *op, const double *x, double *y)
{
  form_op *self = (form_op *)op;
  rham_view_fill(self->columns, x, op->object.ctx->scratch);
  rham_stencil_multiply(&self->matrix, op->object.ctx->scratch, rows_room(self));
  rham_view_reduce(self->rows, rows_room(self), y);
}

static void apply_transposed(rham_op *op, const double *x, double *y)
{
  form_op *self = (form_op *)op;
  rham_view_fill(self->rows, x, rows_room(self));
  rham_stencil_multiply_transposed(&self->matrix, rows_room(self), op->object.ctx->scratch);
  rham_view_reduce(self->columns, op->object.ctx->scratch, y);
}

typedef struct {
  const form_op *form;
  rham_entries *entries;
} listing;

static rham_status list_entry(int r, const int row[3], int c, const int column[3], double value, void *user)
{
  const listing *to = user;
  return rham_view_add_entry(to->form->rows, r, row, to->form->columns, c, column, value, to->entries);
}

static rham_status list_entries(rham_op *op, rham_entries *entries)
{
  form_op *self = (form_op *)op;
  rham_polar *const *polar = self->derham->polar;
  if (polar[self->test]) RHAM_TRY(rham_polar_refresh(polar[self->test]));
  if (polar[self->trial]) RHAM_TRY(rham_polar_refresh(polar[self->trial]));
  const bool diagonal = rham_entries_diagonal_only(entries) && self->test == self->trial;
  return rham_stencil_visit(&self->matrix,
                            !diagonal           ? INT_MAX
                            : polar[self->test] ? MOST_DROPPED_RINGS
                                                : 0,
                            list_entry, &(listing){self, entries});
}

static void destroy(rham_op *op)
{
  form_op *self = (form_op *)op;
  for (int t = 0; t < self->term_count; t++) rham_term_free(&self->terms[t]);
  free(self->terms);
  for (int region = 0; region < REGIONS; region++) {
    if (self->assembler[region]) rham_assembler_free(self->assembler[region]);
    free(self->assembler[region]);
    rham_points_release(&self->points[region]);
  }
  rham_stencil_free(op->object.ctx, &self->matrix);
  rham_drop(&self->rows);
  rham_drop(&self->columns);
  rham_derham_release(&self->derham);
}

static const rham_op_methods methods = {apply, apply_transposed, list_entries, destroy};

static rham_status require_form(const rham_op *op)
{
  RHAM_REQUIRE(op->object.ctx, op->methods == &methods,
               "'%s' is not a bilinear form: it was not made by rham_form_create(), "
               "rham_derham_mass() or rham_derham_stiffness()",
               op->name);
  return RHAM_OK;
}

static rham_status in_term(const form_op *self, int t, rham_status status)
{
  if (status != RHAM_OK && self->term_count > 1) rham_prefix_message(self->op.object.ctx, "term %d: ", t);
  return status;
}

/* Every weight is sampled, and the ranks agree, before the first visit. */
static rham_status visit_terms(const form_op *self, rham_status (*start)(void *user), rham_weight_visitor *visit,
                               void *user)
{
  rham_ctx *ctx = self->op.object.ctx;
  rham_term_work *work = NULL;
  RHAM_TRY(RHAM_ALLOC(ctx, work, self->term_count));
  rham_status status = RHAM_OK;
  for (int t = 0; t < self->term_count && status == RHAM_OK; t++)
    status = in_term(self, t, rham_term_prepare(&self->terms[t], &work[t]));
  if (status == RHAM_OK && start) status = start(user);
  status = rham_agree(ctx, status);
  for (int t = 0; t < self->term_count; t++) {
    if (status == RHAM_OK) status = rham_term_visit(&work[t], visit, user);
    rham_term_work_free(&work[t]);
  }
  free(work);
  return status;
}

rham_status rham_form_describe(const rham_op *op, rham_derham **derham, rham_space_id *test, rham_space_id *trial)
{
  RHAM_TRY(require_form(op));
  const form_op *self = (const form_op *)op;
  *derham = self->derham, *test = self->test, *trial = self->trial;
  return RHAM_OK;
}

rham_status rham_form_visit(rham_op *form, rham_weight_visitor *visit, void *user)
{
  RHAM_TRY(require_form(form));
  return visit_terms((form_op *)form, NULL, visit, user);
}

typedef struct {
  form_op *form;
  double *values, *work;
  bool started[3][3];
} assembly;

static rham_status start_assembly(void *user)
{
  assembly *job = user;
  rham_ctx *ctx = job->form->op.object.ctx;
  int64_t work = 0;
  for (int region = 0; region < REGIONS; region++)
    if (job->form->assembler[region]) work = RHAM_MAX(work, job->form->assembler[region]->work);
  return RHAM_BACKEND_ALLOC(ctx, job->work, work);
}

static rham_status assemble_pair(rham_points *points, rham_atom test, rham_atom trial, const double *weight, void *user)
{
  assembly *job = user;
  rham_stencil *matrix = &job->form->matrix;
  rham_ctx *ctx = points->object.ctx;
  if (!job->values) job->values = rham_buffer_backend(ctx, &matrix->values, RHAM_OVERWRITE); /* it exists already */
  bool *started = &job->started[test.component][trial.component];
  rham_assemble(job->form->assembler[points->region], matrix, test, trial, weight, *started, job->values, job->work);
  const rham_stencil_block *block = &matrix->block[test.component][trial.component];
  if (!*started) rham_zero(ctx, job->values + block->offset + block->size, rham_aligned(block->size) - block->size);
  *started = true;
  return RHAM_OK;
}

static rham_status assemble(form_op *self)
{
  assembly job = {.form = self};
  const rham_status status = visit_terms(self, start_assembly, assemble_pair, &job);
  rham_backend_free(self->op.object.ctx, job.work);
  return status;
}

rham_status rham_form_update(rham_op *form)
{
  if (!form) return RHAM_ERR_ARGUMENT;
  const rham_status status = require_form(form);
  return rham_agree(form->object.ctx, status == RHAM_OK ? assemble((form_op *)form) : status);
}

static rham_status mark_block(rham_points *points, rham_atom test, rham_atom trial, const double *weight, void *user)
{
  (void)points, (void)weight;
  ((rham_stencil_desc *)user)->zero_block[test.component][trial.component] = false;
  return RHAM_OK;
}

static rham_status prepare_pair(rham_points *points, rham_atom test, rham_atom trial, const double *weight, void *user)
{
  (void)weight;
  form_op *self = user;
  return rham_assembler_prepare(self->assembler[points->region], &self->matrix, test, trial);
}

static rham_status take_term(form_op *self, const rham_form_desc *desc, int t)
{
  const rham_region region = desc->terms[t].region;
  RHAM_REQUIRE(self->op.object.ctx, (unsigned)region < REGIONS, "region %d is not a rham_region", (int)region);
  if (!self->points[region]) RHAM_TRY(rham_points_build_quadrature(self->derham, region, &self->points[region]));
  return rham_term_init(desc, &desc->terms[t], self->points[region], &self->terms[t]);
}

static rham_status set_up_matrix(form_op *self)
{
  rham_ctx *ctx = self->op.object.ctx;
  const rham_derham *derham = self->derham;
  rham_stencil_desc blocks = {.zero_block = {{true, true, true}, {true, true, true}, {true, true, true}}};
  for (int t = 0; t < self->term_count; t++) RHAM_TRY(rham_term_visit_pairs(&self->terms[t], mark_block, &blocks));
  rham_stencil_init(&self->matrix, derham->tensor[self->test], derham->tensor[self->trial], &blocks);
  self->op.stored_bytes = 8 * self->matrix.values.count;
  if (!rham_buffer_backend(ctx, &self->matrix.values, RHAM_OVERWRITE)) return RHAM_ERR_MEMORY;
  for (int region = 0; region < REGIONS; region++) {
    if (!self->points[region]) continue;
    RHAM_TRY(RHAM_ALLOC(ctx, self->assembler[region], 1));
    RHAM_TRY(rham_assembler_init(self->points[region], self->assembler[region]));
  }
  for (int t = 0; t < self->term_count; t++) RHAM_TRY(rham_term_visit_pairs(&self->terms[t], prepare_pair, self));
  RHAM_TRY(rham_scratch_reserve(ctx, rham_aligned(self->matrix.reach.size) + self->matrix.owned.size));
  RHAM_TRY(rham_derham_view(derham, self->test, RHAM_EXTRACT_BASIS, true, &self->matrix.owned, &self->rows));
  return rham_derham_view(derham, self->trial, RHAM_EXTRACT_BASIS, true, &self->matrix.reach, &self->columns);
}

static rham_status build(rham_derham *derham, const rham_form_desc *desc, const char *kind, rham_op **out)
{
  rham_ctx *ctx = derham->object.ctx;
  RHAM_REQUIRE_POINTER(ctx, desc);
  RHAM_REQUIRE_RESERVED(ctx, desc);
  RHAM_TRY(rham_require_space_id(ctx, desc->test));
  RHAM_TRY(rham_require_space_id(ctx, desc->trial));
  RHAM_REQUIRE(ctx, desc->term_count >= 1 && desc->term_count <= MOST_TERMS, "term_count is %d; it must be 1 to %d",
               desc->term_count, MOST_TERMS);
  RHAM_REQUIRE_POINTER(ctx, desc->terms);
  char name[RHAM_NAME_BYTES];
  snprintf(name, sizeof name, "%s on %s x %s", kind, rham_space_label(desc->test), rham_space_label(desc->trial));
  RHAM_TRY(rham_op_new(sizeof(form_op), &methods, name, rham_derham_space(derham, desc->trial),
                       rham_derham_space(derham, desc->test), out));
  form_op *self = (form_op *)*out;
  self->derham = rham_retain(derham);
  self->test = desc->test, self->trial = desc->trial;
  RHAM_TRY(RHAM_ALLOC(ctx, self->terms, desc->term_count));
  self->term_count = desc->term_count;
  for (int t = 0; t < self->term_count; t++) RHAM_TRY(in_term(self, t, take_term(self, desc, t)));
  RHAM_TRY(set_up_matrix(self));
  return assemble(self);
}

rham_status rham_form_create(rham_derham *derham, const rham_form_desc *desc, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(derham);
  RHAM_START(ctx, out);
  return rham_finish(ctx, build(derham, desc, "bilinear form", out), out);
}

static rham_status build_square(rham_derham *derham, rham_space_id id, rham_derivative derivative,
                                const rham_function *weight, const char *kind, rham_op **out)
{
  rham_term term = {.test = derivative, .trial = derivative};
  if (weight) term.weight = *weight;
  return build(derham, &(rham_form_desc){.test = id, .trial = id, .terms = &term, .term_count = 1}, kind, out);
}

rham_status rham_derham_mass(rham_derham *derham, rham_space_id id, const rham_function *weight, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(derham);
  RHAM_START(ctx, out);
  return rham_finish(ctx, build_square(derham, id, RHAM_VALUE, weight, "mass matrix", out), out);
}

rham_status rham_derham_stiffness(rham_derham *derham, rham_space_id id, const rham_function *weight, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(derham);
  RHAM_START(ctx, out);
  if (id == RHAM_V3 || id == RHAM_VV)
    return rham_agree(ctx, RHAM_FAIL(ctx, RHAM_ERR_ARGUMENT, "only V0, V1 and V2 have a stiffness matrix, not %s",
                                     rham_space_label(id)));
  return rham_finish(ctx, build_square(derham, id, rham_space_derivative(id), weight, "stiffness matrix", out), out);
}
