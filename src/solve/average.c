#include "solve/average.h"

#include "core/comm.h"
#include "solve/average_kernel.h"

enum { VALUES = -1 }; /* in place of the direction of a derivative */

static int derivative_count(rham_atom atom) { return atom.order[0] + atom.order[1] + atom.order[2]; }

/* Add weight times the products of the radial functions, or of their derivatives, at one point. */
static void add_point(rham_average *average, const rham_axis *axis, int point, int direction, double weight)
{
  const rham_spline *spline = average->spline;
  const int cell = rham_wrap(axis->cell[point], spline->cells);
  double values[RHAM_MAX_DEGREE + 1];
  rham_spline_values(spline, RHAM_N, direction == 0, cell, axis->eta[point], values);
  for (int a = 0; a <= spline->degree; a++) {
    double *row = rham_average_row(average, RHAM_MAX(direction, 0), (spline->first[cell] + a) % spline->dim[RHAM_N]);
    for (int b = a; b <= spline->degree; b++) row[b - a] += weight * values[a] * values[b];
  }
}

static void add_planes(rham_average *average, const rham_points *points, int direction, const double *line_sums)
{
  const rham_axis *radial = &points->axis[0], *angular = &points->axis[1];
  const int face = (int)points->region - RHAM_FACE_1_LOW;
  const bool robin = direction == VALUES && points->region >= RHAM_FACE_2_LOW;
  double *total = robin                 ? &average->robin[face / 2][face % 2]
                  : direction == VALUES ? &average->values
                                        : &average->gradient[direction];
  for (int64_t i = 0; i < radial->count; i++) {
    double sum = 0;
    for (int j = 0; j < angular->count; j++)
      sum += angular->weights[angular->start + j] * line_sums[i * angular->count + j];
    const int point = radial->start + (int)i;
    *total += radial->weights[point] * sum;
    if (!robin) add_point(average, radial, point, direction, radial->weights[point] * sum);
  }
}

static rham_status visit(rham_points *points, rham_atom test, rham_atom trial, const double *weight, void *user)
{
  rham_average *average = user;
  rham_ctx *ctx = rham_ctx_of(points);
  if (derivative_count(test) > 1 || derivative_count(trial) > 1) average->obstacle = "the form has second derivatives";
  if (average->obstacle || memcmp(test.order, trial.order, sizeof test.order) != 0 || points->count == 0)
    return RHAM_OK;
  const int direction = test.order[0] ? 0 : test.order[1] ? 1 : test.order[2] ? 2 : VALUES;

  const double *axis = rham_buffer_backend(ctx, &points->local_axes[2], RHAM_READ);
  if (!axis) return RHAM_ERR_MEMORY;
  const int64_t length = points->axis[2].count;
  rham_buffer sums = {.count = points->count / length, .item_bytes = sizeof(double)};
  const rham_line_integral_args args = {weight, axis + length, rham_buffer_backend(ctx, &sums, RHAM_OVERWRITE), length};
  const double *line_sums = NULL;
  if (args.sums) {
    RHAM_FOR_EACH(ctx, rham_line_integral, &args, sums.count);
    line_sums = rham_buffer_host(ctx, &sums, RHAM_READ);
  }
  if (line_sums) add_planes(average, points, direction, line_sums);
  const rham_status status = line_sums ? RHAM_OK : RHAM_ERR_MEMORY;
  rham_buffer_free(ctx, &sums);
  return status;
}

/* A face term stays separable by borrowing the radial profile of the derivative across that face. */
static void scale_face_terms(rham_average *average)
{
  for (int d = 1; d < 3; d++)
    for (int end = 0; end < 2; end++) {
      if (average->robin[d][end] == 0) continue;
      if (average->gradient[d] > 0) average->robin[d][end] /= average->gradient[d];
      else average->obstacle = "the form has a term on a face, but no derivative across that face";
    }
}

rham_status rham_average_init(rham_op *form, const rham_derham *derham, rham_average *average)
{
  rham_ctx *ctx = rham_ctx_of(derham);
  const rham_spline *spline = derham->grid->spline[0];
  const int64_t entries = 3 * (int64_t)spline->dim[RHAM_N] * (spline->degree + 1);
  *average = (rham_average){.spline = spline};
  RHAM_TRY(RHAM_ALLOC(ctx, average->radial, entries));
  RHAM_TRY(rham_agree(ctx, rham_form_visit(form, visit, average)));

  rham_comm_reduce(ctx, average->radial, entries, RHAM_REDUCE_SUM);
  for (int d = 1; d < 3; d++) rham_comm_reduce(ctx, average->robin[d], 2, RHAM_REDUCE_SUM);
  rham_comm_reduce(ctx, average->gradient, 3, RHAM_REDUCE_SUM);
  rham_comm_reduce(ctx, &average->values, 1, RHAM_REDUCE_SUM);
  for (int64_t e = 0; e < entries; e++)
    if (!isfinite(average->radial[e]))
      return RHAM_FAIL(ctx, RHAM_ERR_NUMERICAL, "form: the average of its weights is not finite");
  if (!average->obstacle && average->values + average->gradient[0] + average->gradient[1] + average->gradient[2] == 0)
    average->obstacle = "no term of the form pairs a value or a derivative with itself";
  scale_face_terms(average);
  return RHAM_OK;
}

void rham_average_free(rham_average *average) { free(average->radial); }
