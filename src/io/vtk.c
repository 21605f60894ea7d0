/* Fields for ParaView: sampled on a grid that includes eta = 0 and 1, so that it closes across periodic seams. */
#include "core/kernel.h"
#include "core/object.h"
#include "io/plane_stream.h"
#include "io/vts_text.h"
#include "linalg/vector.h"

#include <math.h>

enum { MOST_SUBDIVISIONS = 1024, MOST_STEPS = 1 << 24, MOST_FIELDS = 4096, STEPS_ON_A_CURVE = 32 };

#define MOST_POINTS 1e12
#define POLE_GAP 0.01         /* of the first step */
#define STRAIGHT_RADIANS 0.02 /* a line that bends less looks straight */

typedef struct {
  rham_ctx *ctx;
  rham_derham *derham;
  double *eta[3];
  rham_points *points;
  rham_plane_stream stream;
  rham_whole_file file;
} writer;

/* One array of the file. */
typedef struct {
  rham_op *evaluation;
  rham_space *space;
  rham_vec *values;
  double *host_copy;
} samples;

static rham_status check_field(rham_derham *derham, const rham_output_field *fields, int index)
{
  rham_ctx *ctx = rham_ctx_of(derham);
  const rham_output_field *field = &fields[index];
  RHAM_REQUIRE_RESERVED(ctx, field);
  RHAM_REQUIRE(ctx, field->name && rham_vts_name_is_valid(field->name),
               "name must be 1 to %d bytes of UTF-8, with no control character", RHAM_VTS_NAME_BYTES);
  for (int i = 0; i < index; i++)
    RHAM_REQUIRE(ctx, strcmp(fields[i].name, field->name) != 0, "the name \"%s\" is that of fields[%d] too",
                 field->name, i);
  RHAM_REQUIRE(ctx, (int)field->space >= 0 && field->space <= RHAM_VV, "space is %d, which is no rham_space_id",
               (int)field->space);
  RHAM_REQUIRE(ctx, rham_output_field_size(field) > 0, "a field of this space has no derivative %d",
               (int)field->derivative);
  return rham_vec_require(rham_derham_space(derham, field->space), field->coefficients, "coefficients");
}

static rham_status check_fields(rham_derham *derham, const rham_output_field *fields, int field_count)
{
  rham_ctx *ctx = rham_ctx_of(derham);
  RHAM_REQUIRE(ctx, field_count >= 0 && field_count <= MOST_FIELDS, "field_count is %d, but must be 0 to %d",
               field_count, MOST_FIELDS);
  if (field_count > 0) RHAM_REQUIRE_POINTER(ctx, fields);
  for (int i = 0; i < field_count; i++) {
    const rham_status status = check_field(derham, fields, i);
    if (status != RHAM_OK) return rham_prefix_message(ctx, "fields[%d]: ", i), status;
  }
  return RHAM_OK;
}

/* Judged on one line in general position: a wrong guess only makes the picture coarser. */
static rham_status is_curved(const rham_mapping *mapping, int direction, bool *curved)
{
  double eta[3][3], x[3][3], part = 0.0, whole = 0.0, dot = 0.0; /* of two chords from the line's start */
  for (int k = 0; k < 3; k++) eta[k][0] = 0.71, eta[k][1] = 0.19, eta[k][2] = 0.37;
  eta[0][direction] = 0.0, eta[1][direction] = 0.3, eta[2][direction] = 1.0;
  RHAM_TRY(rham_mapping_evaluate(mapping, RHAM_POSITION, 3, &eta[0][0], &x[0][0], NULL));
  for (int i = 0; i < 3; i++) {
    const double a = x[1][i] - x[0][i], b = x[2][i] - x[0][i];
    part += a * a, whole += b * b, dot += a * b;
  }
  *curved = part > whole || dot < cos(STRAIGHT_RADIANS) * sqrt(part * whole);
  return RHAM_OK;
}

static rham_status lay_axis(writer *w, int direction, int subdivisions, int *count)
{
  const rham_spline *spline = rham_grid_spline(rham_derham_grid(w->derham), direction);
  const int cells = rham_spline_cells(spline);
  const double *breaks = rham_spline_breaks(spline);
  RHAM_REQUIRE(w->ctx, subdivisions >= 0 && subdivisions <= MOST_SUBDIVISIONS,
               "desc->subdivisions[%d] is %d, but must be 0 to %d", direction, subdivisions, MOST_SUBDIVISIONS);
  if (subdivisions == 0) {
    bool curved = false;
    RHAM_TRY(is_curved(rham_derham_mapping(w->derham), direction, &curved));
    subdivisions = RHAM_MAX(rham_spline_degree(spline), curved ? (STEPS_ON_A_CURVE + cells - 1) / cells : 1);
  }
  RHAM_REQUIRE(w->ctx, cells * subdivisions <= MOST_STEPS,
               "%d cells of %d subdivisions are more than %d steps in one direction", cells, subdivisions, MOST_STEPS);
  *count = cells * subdivisions + 1;
  RHAM_TRY(RHAM_ALLOC(w->ctx, w->eta[direction], *count));
  double *eta = w->eta[direction];
  for (int c = 0; c < cells; c++)
    for (int k = 0; k < subdivisions; k++) *eta++ = breaks[c] + (breaks[c + 1] - breaks[c]) * k / subdivisions;
  *eta = 1.0;
  return RHAM_OK;
}

static rham_status build_evaluation(rham_derham *derham, const rham_output_field *field, rham_points *points,
                                    rham_op **out)
{
  const rham_operand operand = {.space = field->space, .derivative = field->derivative, .frame = RHAM_CARTESIAN};
  return rham_derham_evaluation(derham, &operand, points, out);
}

/* Start the grid just off a pole on which one of the fields has no value, which its evaluation there shows. */
static rham_status avoid_pole(writer *w, const int count[3], const rham_output_field *fields, int field_count)
{
  rham_points *pole = NULL;
  RHAM_TRY(rham_points_create(w->derham, (const int[]){1, count[1], count[2]}, (const double *const *)w->eta, &pole));
  rham_status status = RHAM_OK;
  for (int i = 0; i < field_count && status == RHAM_OK; i++) {
    rham_op *evaluation = NULL;
    status = build_evaluation(w->derham, &fields[i], pole, &evaluation);
    rham_op_release(&evaluation);
  }
  rham_points_release(&pole);
  if (status != RHAM_ERR_ARGUMENT) return status;
  w->eta[0][0] = POLE_GAP * w->eta[0][1];
  return RHAM_OK;
}

static rham_status lay_points(writer *w, const rham_output_field *fields, int field_count, const rham_output_desc *desc)
{
  int count[3];
  RHAM_REQUIRE_RESERVED(w->ctx, desc);
  for (int d = 0; d < 3; d++) RHAM_TRY(lay_axis(w, d, desc->subdivisions[d], &count[d]));
  RHAM_REQUIRE(w->ctx, (double)count[0] * count[1] * count[2] <= MOST_POINTS,
               "%d by %d by %d points are more than %g: lower desc->subdivisions", count[0], count[1], count[2],
               MOST_POINTS);
  RHAM_TRY(rham_agree(w->ctx, RHAM_OK)); /* so that one rank's bad argument is not taken for the pole's refusal */
  if (rham_mapping_has_pole(rham_derham_mapping(w->derham))) RHAM_TRY(avoid_pole(w, count, fields, field_count));
  RHAM_TRY(rham_points_create(w->derham, count, (const double *const *)w->eta, &w->points));
  return rham_plane_stream_create(w->ctx, w->points, &w->stream);
}

/* A NULL field stands for the positions. */
static rham_status sample(writer *w, const rham_output_field *field, int components, samples *s)
{
  RHAM_TRY(rham_points_space(w->points, components, &s->space));
  RHAM_TRY(rham_vec_create(s->space, &s->values));
  if (!field) return rham_points_geometry(w->points, RHAM_POSITION, s->values);
  RHAM_TRY(build_evaluation(w->derham, field, w->points, &s->evaluation));
  return rham_op_apply(s->evaluation, field->coefficients, s->values);
}

static rham_status check_finite(const writer *w, const double *values, int64_t length)
{
  const rham_point_box *box = &w->stream.boxes[w->ctx->rank];
  for (int64_t n = 0; n < length; n++) {
    if (isfinite(values[n])) continue;
    const int64_t k = n % box->count[2], j = n / box->count[2] % box->count[1];
    const int64_t i = n / (box->count[2] * box->count[1]) % box->count[0];
    return RHAM_FAIL(w->ctx, RHAM_ERR_NUMERICAL, "the value at eta = (%g, %g, %g) is not finite",
                     w->eta[0][box->start[0] + i], w->eta[1][box->start[1] + j], w->eta[2][box->start[2] + k]);
  }
  return RHAM_OK;
}

static rham_status write_samples(writer *w, int components, samples *s)
{
  const int64_t length = rham_space_local_size(s->space);
  const double *values = rham_vec_array(s->values);
  if (rham_on_device(w->ctx)) {
    RHAM_TRY(RHAM_ALLOC(w->ctx, s->host_copy, length));
    RHAM_TRY(rham_vec_get_local(s->values, s->host_copy));
    values = s->host_copy;
  }
  RHAM_TRY(check_finite(w, values, length));
  const uint64_t bytes = (uint64_t)rham_space_size(s->space) * sizeof(double);
  if (w->ctx->rank == 0) fwrite(&bytes, sizeof bytes, 1, w->file.stream);
  return rham_plane_stream_write(&w->stream, components, values, &w->file);
}

static rham_status write_array(writer *w, const rham_output_field *field)
{
  const int components = field ? rham_output_field_size(field) : 3;
  samples s = {0};
  rham_status status = rham_agree(w->ctx, sample(w, field, components, &s));
  if (status == RHAM_OK) status = rham_agree(w->ctx, write_samples(w, components, &s));
  if (field && status != RHAM_OK && status != RHAM_ERR_FILE) rham_prefix_message(w->ctx, "field \"%s\": ", field->name);
  free(s.host_copy);
  rham_vec_release(&s.values);
  rham_space_release(&s.space);
  rham_op_release(&s.evaluation);
  return status;
}

static rham_status write_file(writer *w, const char *path, const rham_output_field *fields, int field_count,
                              const rham_output_desc *desc)
{
  const bool root = w->ctx->rank == 0;
  RHAM_REQUIRE_POINTER(w->ctx, path);
  RHAM_TRY(check_fields(w->derham, fields, field_count));
  RHAM_TRY(lay_points(w, fields, field_count, desc));
  RHAM_TRY(rham_agree(w->ctx, root ? rham_whole_file_open(w->ctx, path, &w->file) : RHAM_OK));
  if (root) rham_vts_write_head(w->file.stream, w->stream.size, fields, field_count);
  RHAM_TRY(write_array(w, NULL));
  for (int i = 0; i < field_count; i++) RHAM_TRY(write_array(w, &fields[i]));
  if (root) rham_vts_write_tail(w->file.stream);
  return RHAM_OK;
}

rham_status rham_write_vtk(rham_derham *derham, const char *path, const rham_output_field *fields, int field_count,
                           const rham_output_desc *desc)
{
  if (!derham) return RHAM_ERR_ARGUMENT;
  const rham_output_desc defaults = {0};
  writer w = {.ctx = rham_ctx_of(derham), .derham = derham};
  const rham_status status = write_file(&w, path, fields, field_count, desc ? desc : &defaults);
  rham_plane_stream_free(&w.stream);
  rham_points_release(&w.points);
  for (int d = 0; d < 3; d++) free(w.eta[d]);
  return rham_agree(w.ctx, rham_whole_file_close(w.ctx, &w.file, status));
}
