/* The exact inverse of an averaged form (see average.h): to modes in directions 3 and 2, radial band solves that meet
 * in the pole's small systems, and back. */
#include "solve/methods.h"

#include "core/comm.h"
#include "solve/pole_schur.h"

typedef struct {
  rham_op op;
  bool polar;
  const rham_segment *kept; /* all of the space, but for a pole's block */
  rham_lines lines[3];
  rham_modes modes[2]; /* of directions 2 and 3 */
  rham_radial radial;
  rham_pole_schur pole;
  double *ones; /* the null vector of a singular form; else NULL */
} averaged;

static void destroy(rham_op *op)
{
  averaged *self = (averaged *)op;
  rham_ctx *ctx = rham_ctx_of(op);
  for (int d = 0; d < 3; d++) rham_lines_free(&self->lines[d]);
  for (int d = 0; d < 2; d++) rham_modes_free(ctx, &self->modes[d]);
  rham_radial_free(ctx, &self->radial);
  rham_pole_schur_free(ctx, &self->pole);
  rham_backend_free(ctx, self->ones);
}

static int64_t ring_work(const averaged *self) { return rham_aligned(self->radial.dropped * self->radial.shape.modes); }

static void transform(const averaged *self, int direction, rham_modes_way way, const double *in, double *out,
                      double *work)
{
  const rham_lines *lines = &self->lines[direction];
  const double *from = rham_lines_gather(lines, in, work);
  double *to = rham_lines_target(lines, out, work + lines->work);
  rham_modes_transform(rham_ctx_of(self), &self->modes[direction - 1], way, rham_lines_outer(lines, direction),
                       rham_lines_inner(lines, direction), from, to);
  rham_lines_scatter(lines, to, out);
}

/* In place on the kept rings' modes; x and y lead to the polar block. */
static void solve_radially(const averaged *self, const double *x, double *y, double *kept, double *work)
{
  rham_ctx *ctx = rham_ctx_of(self);
  const rham_lines *lines = &self->lines[0];
  double *rings = work + lines->work;
  const double *from = rham_lines_gather(lines, kept, work);
  double *to = rham_lines_target(lines, kept, work);
  rham_radial_down(ctx, &self->radial, from, to, rings);
  if (self->polar) rham_pole_schur_solve(ctx, &self->pole, x, rings, y, rings + ring_work(self));
  rham_radial_up(ctx, &self->radial, rings, to);
  rham_lines_scatter(lines, to, kept);
}

static void solve(const averaged *self, const double *x, double *y, double *work)
{
  const double *in = x + self->kept->local_offset;
  double *out = y + self->kept->local_offset, *between = work;
  work += rham_aligned(rham_segment_local_size(self->kept));
  transform(self, 2, RHAM_LOAD_TO_MODES, in, between, work);
  transform(self, 1, RHAM_LOAD_TO_MODES, between, out, work);
  solve_radially(self, x, y, out, work);
  transform(self, 1, RHAM_MODES_TO_COEFFICIENTS, out, between, work);
  transform(self, 2, RHAM_MODES_TO_COEFFICIENTS, between, out, work);
}

static void remove_mean(const averaged *self, double *x)
{
  rham_ctx *ctx = rham_ctx_of(self);
  const rham_space *space = self->op.domain;
  double sum = rham_array_dot(ctx, space->local_size, self->ones, x);
  rham_comm_reduce(ctx, &sum, 1, RHAM_REDUCE_SUM);
  rham_array_axpy(ctx, space->local_size, -sum / (double)space->size, self->ones, x);
}

static void apply(rham_op *op, const double *x, double *y)
{
  const averaged *self = (averaged *)op;
  rham_ctx *ctx = rham_ctx_of(op);
  if (!self->ones) {
    solve(self, x, y, ctx->scratch);
    return;
  }
  /* The solve pins one unknown; between two projections it is the pseudo-inverse. */
  double *load = ctx->scratch;
  rham_copy(ctx, load, x, op->domain->local_size);
  remove_mean(self, load);
  solve(self, load, y, load + rham_aligned(op->domain->local_size));
  remove_mean(self, y);
}

static const rham_op_methods methods = {.apply = apply, .apply_transposed = apply, .destroy = destroy};

static rham_status find_null_vector(averaged *self)
{
  rham_ctx *ctx = rham_ctx_of(self);
  if (!self->radial.floating || self->modes[0].eigenvalues[0] != 0 || self->modes[1].eigenvalues[0] != 0)
    return RHAM_OK;
  if (self->polar && !self->pole.holds_constants) return RHAM_OK;
  RHAM_TRY(RHAM_BACKEND_ALLOC(ctx, self->ones, self->op.domain->local_size));
  rham_array_fill(ctx, self->op.domain->local_size, 1, self->ones);
  return RHAM_OK;
}

static rham_status reserve_work(const averaged *self)
{
  const int64_t radial = self->lines[0].work + ring_work(self) + rham_pole_schur_work(&self->pole);
  const int64_t stage = RHAM_MAX(radial, 2 * RHAM_MAX(self->lines[1].work, self->lines[2].work));
  const int64_t load = self->ones ? rham_aligned(self->op.domain->local_size) : 0;
  return rham_scratch_reserve(rham_ctx_of(self), load + rham_aligned(rham_segment_local_size(self->kept)) + stage);
}

static rham_status build(rham_op *form, rham_derham *derham, const rham_average *average, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(derham);
  if (average->obstacle) return RHAM_FAIL(ctx, RHAM_ERR_UNSUPPORTED, "%s", average->obstacle);
  RHAM_TRY(rham_op_new(sizeof(averaged), &methods, "averaged preconditioner", form->domain, form->domain, out));
  averaged *self = (averaged *)*out;
  rham_polar *polar = derham->polar[RHAM_V0];
  const rham_walls *walls = &derham->walls[RHAM_V0];
  self->polar = polar != NULL;
  self->kept = &form->domain->segments[self->polar];
  for (int d = 0; d < 3; d++) RHAM_TRY(rham_lines_init_along(ctx, self->kept, d, &self->lines[d]));
  for (int d = 1; d < 3; d++)
    RHAM_TRY(rham_modes_init(ctx, derham->grid->spline[d], walls->at[0][d], average->robin[d], &self->modes[d - 1]));
  RHAM_TRY(rham_radial_init(ctx, average, self->modes, &self->lines[0], polar ? polar->dropped[0] : 0, walls->at[0][0],
                            &self->radial));
  if (polar) RHAM_TRY(rham_pole_schur_init(polar, average, self->modes, &self->lines[0], &self->radial, &self->pole));
  RHAM_TRY(find_null_vector(self));
  return reserve_work(self);
}

rham_status rham_averaged_build(rham_op *form, rham_derham *derham, rham_space_id id, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(derham);
  if (id != RHAM_V0) return RHAM_FAIL(ctx, RHAM_ERR_UNSUPPORTED, "the form is not on V0");
  for (int d = 1; d < 3; d++)
    if (derham->grid->spline[d]->dim[RHAM_N] > RHAM_MAX_MODES)
      return RHAM_FAIL(ctx, RHAM_ERR_UNSUPPORTED, "direction %d has %d basis functions, and the limit is %d", d + 1,
                       derham->grid->spline[d]->dim[RHAM_N], RHAM_MAX_MODES);
  rham_average average;
  rham_status status = rham_average_init(form, derham, &average);
  if (status == RHAM_OK) status = build(form, derham, &average, out);
  rham_average_free(&average);
  return status;
}
