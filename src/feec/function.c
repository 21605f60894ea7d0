/* The caller's functions, at the points of a grid. */
#include "feec/tour.h"

enum { BATCH = 512, GEOMETRY_NUMBERS = 3 + 3 + 9 + 3 };

int rham_function_components(const rham_function *f, int fallback)
{
  return f->values ? f->values->space->segment_count : f->components ? f->components : fallback;
}

int rham_tour_needs_of_function(const rham_function *f) { return f && f->evaluate ? RHAM_TOUR_X | RHAM_TOUR_DF : 0; }

static rham_status check_array(const rham_points *points, const rham_vec *values, int components, const char *what)
{
  rham_space *space = NULL;
  rham_status status = rham_points_build_space(points, components, &space);
  if (status == RHAM_OK) status = rham_vec_require(space, values, what);
  rham_space_release(&space);
  return status;
}

rham_status rham_function_check(const rham_points *points, const rham_function *f, int components, const char *what)
{
  rham_ctx *ctx = points->object.ctx;
  RHAM_REQUIRE(ctx, f, "%s is NULL", what);
  RHAM_REQUIRE_RESERVED(ctx, f);
  RHAM_REQUIRE(ctx, (f->evaluate != NULL) + (f->values != NULL) + (f->constant != NULL) <= 1,
               "%s is given in more than one way: choose a callback, an array or a constant", what);
  RHAM_REQUIRE(ctx, f->components == 0 || f->components == components, "%s has %d components, but %d are needed", what,
               f->components, components);
  for (int c = 0; f->constant && c < components; c++)
    RHAM_REQUIRE(ctx, isfinite(f->constant[c]), "component %d of %s is not finite", c, what);
  return f->values ? check_array(points, f->values, components, what) : RHAM_OK;
}

rham_status rham_sampler_init(const rham_tour *tour, const rham_function *f, int components, const char *what,
                              rham_sampler *sampler)
{
  rham_ctx *ctx = tour->points->object.ctx;
  *sampler = (rham_sampler){.components = components, .what = what};
  RHAM_TRY(rham_function_check(tour->points, f, components, what));
  sampler->f = *f;
  if (f->values && !isfinite(rham_array_max_abs(ctx, f->values->space->local_size, f->values->array)))
    return RHAM_FAIL(ctx, RHAM_ERR_NUMERICAL, "the array of %s holds a NaN or an infinity", what);
  if (!f->evaluate) return RHAM_OK;
  RHAM_TRY(RHAM_ALLOC(ctx, sampler->batch, BATCH * (GEOMETRY_NUMBERS + components)));
  return rham_on_device(ctx) ? RHAM_ALLOC(ctx, sampler->staged, (12 + components) * tour->stride) : RHAM_OK;
}

void rham_sampler_free(rham_sampler *sampler)
{
  free(sampler->batch);
  free(sampler->staged);
  *sampler = (rham_sampler){0};
}

static void outward_normal(rham_region face, const double df[9], double normal[3])
{
  double cofactor[9];
  const double side = (face - RHAM_FACE_1_LOW) % 2 ? 1 : -1, orientation = copysign(1, rham_cofactors(df, cofactor));
  const double *column = cofactor + rham_region_normal(face);
  const double length = hypot(hypot(column[0], column[3]), column[6]);
  for (int i = 0; i < 3; i++) normal[i] = side * orientation * column[3 * i] / length;
}

/* A chunk in host memory. */
typedef struct {
  const double *x, *df;
  double *values;
  int64_t value_stride;
} host_chunk;

static rham_batch fill_batch(const rham_tour *tour, const host_chunk *chunk, int64_t first, double *room)
{
  const rham_points *points = tour->points;
  const rham_axis *axis = points->axis;
  const int64_t count = RHAM_MIN(tour->count - first, BATCH), line = (tour->first + first) / axis[2].count;
  double *eta = room, *x = eta + 3 * BATCH, *df = x + 3 * BATCH,
         *normal = points->region == RHAM_VOLUME ? NULL : df + 9 * BATCH;
  int index[3] = {(int)(line / axis[1].count), (int)(line % axis[1].count),
                  (int)((tour->first + first) % axis[2].count)};
  for (int64_t n = 0; n < count; n++) {
    for (int d = 0; d < 3; d++) eta[3 * n + d] = axis[d].eta[axis[d].start + index[d]];
    for (int k = 0; k < 3; k++) x[3 * n + k] = chunk->x[k * tour->stride + first + n];
    for (int k = 0; k < 9; k++) df[9 * n + k] = chunk->df[k * tour->stride + first + n];
    if (normal) outward_normal(points->region, df + 9 * n, normal + 3 * n);
    for (int d = 2; ++index[d] == axis[d].count && d > 0; d--) index[d] = 0;
  }
  return (rham_batch){count, (const double(*)[3])eta, (const double(*)[3])x, (const double(*)[3][3])df,
                      (const double(*)[3])normal};
}

static rham_status call_back(rham_sampler *sampler, const rham_tour *tour, const host_chunk *chunk)
{
  rham_ctx *ctx = tour->points->object.ctx;
  const int components = sampler->components;
  double *values = sampler->batch + GEOMETRY_NUMBERS * BATCH;
  for (int64_t first = 0; first < tour->count; first += BATCH) {
    const rham_batch batch = fill_batch(tour, chunk, first, sampler->batch);
    for (int64_t n = 0; n < batch.count * components; n++) values[n] = NAN; /* so that one left unset is found */
    const int result = sampler->f.evaluate(&batch, values, sampler->f.user);
    if (result != 0) return RHAM_FAIL(ctx, RHAM_ERR_CALLBACK, "the callback of %s returned %d", sampler->what, result);
    for (int c = 0; c < components; c++)
      for (int64_t n = 0; n < batch.count; n++) {
        const double value = chunk->values[c * chunk->value_stride + first + n] = values[n * components + c];
        if (!isfinite(value))
          return RHAM_FAIL(ctx, RHAM_ERR_NUMERICAL, "the callback of %s left %s in component %d at eta = (%g, %g, %g)",
                           sampler->what, isnan(value) ? "NaN" : "an infinity", c, batch.eta[n][0], batch.eta[n][1],
                           batch.eta[n][2]);
      }
  }
  return RHAM_OK;
}

static rham_status call_back_from_device(rham_sampler *sampler, const rham_tour *tour, double *values, int64_t stride)
{
  rham_ctx *ctx = tour->points->object.ctx;
  double *host = sampler->staged;
  for (int k = 0; k < 12; k++)
    rham_download(ctx, host + k * tour->stride, k < 3 ? tour->x + k * tour->stride : tour->df + (k - 3) * tour->stride,
                  tour->count, sizeof *host);
  RHAM_TRY(rham_report_local(ctx, RHAM_OK));
  const host_chunk chunk = {host, host + 3 * tour->stride, host + 12 * tour->stride, tour->stride};
  RHAM_TRY(call_back(sampler, tour, &chunk));
  for (int c = 0; c < sampler->components; c++)
    rham_upload(ctx, values + c * stride, chunk.values + c * tour->stride, tour->count, sizeof *values);
  return RHAM_OK;
}

rham_status rham_sampler_fill(rham_sampler *sampler, const rham_tour *tour, double *values, int64_t stride)
{
  rham_ctx *ctx = tour->points->object.ctx;
  const rham_function *f = &sampler->f;
  if (f->evaluate && rham_on_device(ctx)) return call_back_from_device(sampler, tour, values, stride);
  if (f->evaluate) return call_back(sampler, tour, &(host_chunk){tour->x, tour->df, values, stride});
  for (int c = 0; c < sampler->components; c++)
    if (f->values)
      rham_copy(ctx, values + c * stride, f->values->array + c * tour->points->count + tour->first, tour->count);
    else rham_array_fill(ctx, tour->count, f->constant ? f->constant[c] : 1, values + c * stride);
  return RHAM_OK;
}

rham_status rham_function_sample(rham_points *points, const rham_function *f, int components, const char *what,
                                 double *values)
{
  rham_tour tour;
  rham_sampler sampler = {0};
  rham_status status = rham_tour_init(points, rham_tour_needs_of_function(f), &tour);
  if (status == RHAM_OK) status = rham_sampler_init(&tour, f, components, what, &sampler);
  for (rham_tour_start(&tour); status == RHAM_OK && rham_tour_next(&tour);)
    status = rham_sampler_fill(&sampler, &tour, values + tour.first, points->count);
  rham_sampler_free(&sampler);
  rham_tour_free(&tour);
  return status;
}

rham_status rham_points_sample(rham_points *points, const rham_function *f, rham_vec *values)
{
  if (!points) return RHAM_ERR_ARGUMENT;
  rham_ctx *ctx = points->object.ctx;
  const int components = values ? values->space->segment_count : 1;
  rham_status status = check_array(points, values, components, "values");
  if (status == RHAM_OK && values) status = rham_function_sample(points, f, components, "f", values->array);
  return rham_agree(ctx, status);
}
