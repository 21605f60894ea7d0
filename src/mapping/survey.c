/* Sampling a whole mapping on the host, and the check for folds. */
#include "mapping/mapping.h"

enum { BLOCK_POINTS = 2048 };

/* Samples keep this share of a cell away from its ends: so both sides of a kink are seen, and det DF may vanish on
 * the boundary, as it does on a pole. */
#define MARGIN 1e-5

typedef struct {
  int count[3];
  double *eta[3], *spacing[3];
  double *block;
  rham_geometry *geometry;
} survey;

static int intervals_of_cell(const rham_mapping *mapping, int degree, double width)
{
  return RHAM_MAX(degree + 1, (int)ceil(width * (rham_mapping_is_swept(mapping) ? 128 : 24)));
}

static rham_status place_samples(const rham_mapping *mapping, int d, survey *s)
{
  const rham_spline *spline = mapping->splines[d];
  const double whole[] = {0.0, 1.0}, *breaks = spline ? spline->breaks : whole;
  const int degree = spline ? spline->degree : 0;
  const int cells = spline ? spline->cells : d < rham_mapping_dimension(mapping);
  s->count[d] = cells == 0;
  for (int c = 0; c < cells; c++) s->count[d] += intervals_of_cell(mapping, degree, breaks[c + 1] - breaks[c]) + 1;
  RHAM_TRY(RHAM_ALLOC(mapping->object.ctx, s->eta[d], 2 * (int64_t)s->count[d]));
  s->spacing[d] = s->eta[d] + s->count[d];
  int n = 0;
  for (int c = 0; c < cells; c++) {
    const double width = breaks[c + 1] - breaks[c];
    const int intervals = intervals_of_cell(mapping, degree, width);
    /* Where DF is continuous, the next cell's first sample serves for this one's last. */
    const bool shared = c + 1 < cells && spline->first[c + 1] - spline->first[c] < degree;
    for (int q = 0; q <= intervals - shared; q++, n++) {
      s->eta[d][n] = breaks[c] + width * fmin(fmax((double)q / intervals, MARGIN), 1 - MARGIN);
      s->spacing[d][n] = width / intervals;
    }
  }
  if (cells > 0) s->count[d] = n;
  return RHAM_OK;
}

static rham_status run(const rham_mapping *mapping, survey *s, void (*visit)(const rham_survey_line *, void *),
                       void *state)
{
  for (int d = 0; d < 3; d++) RHAM_TRY(place_samples(mapping, d, s));
  RHAM_TRY(rham_geometry_create_on(mapping, false, s->count, (const double *const *)s->eta, &s->geometry));
  const int64_t lines = (int64_t)s->count[0] * s->count[1], per_block = 1 + BLOCK_POINTS / RHAM_MAX(1, s->count[2]);
  const int64_t stride = per_block * s->count[2] + 8;
  RHAM_TRY(RHAM_ALLOC(mapping->object.ctx, s->block, 12 * stride));
  for (int64_t first = 0; first < lines; first += per_block) {
    const int64_t count = RHAM_MIN(per_block, lines - first);
    rham_survey_line line = {.count = s->count[2], .eta3 = s->eta[2], .spacing3 = s->spacing[2]};
    line.fields = (rham_geometry_fields){.x = s->block, .df = s->block + 3 * stride, .stride = stride};
    rham_geometry_evaluate(s->geometry, first, count, &line.fields);
    for (int64_t l = first; l < first + count; l++) {
      const int64_t index[2] = {l / s->count[1], l % s->count[1]};
      for (int d = 0; d < 2; d++) {
        line.eta[d] = s->eta[d][index[d]];
        line.spacing[d] = s->spacing[d][index[d]];
      }
      visit(&line, state);
      line.fields.x += line.count;
      line.fields.df += line.count;
    }
  }
  return RHAM_OK;
}

rham_status rham_mapping_survey(const rham_mapping *mapping, void (*visit)(const rham_survey_line *line, void *state),
                                void *state)
{
  survey s = {0};
  const rham_status status = run(mapping, &s, visit, state);
  for (int d = 0; d < 3; d++) free(s.eta[d]);
  free(s.block);
  rham_drop(&s.geometry);
  return status;
}

typedef struct {
  bool found;
  double value, eta[3];
} witness;

typedef struct {
  const rham_mapping *mapping;
  double volume; /* signed */
  witness highest, lowest, vanishing, overflow, beyond_axis;
} fold_search;

static void note(witness *w, const rham_survey_line *line, int q, double value)
{
  *w = (witness){true, value, {line->eta[0], line->eta[1], line->eta3[q]}};
}

static void look_for_folds(const rham_survey_line *line, void *state)
{
  fold_search *search = state;
  if (line->eta[0] < search->mapping->traits.folded_below) return;
  const int64_t s = line->fields.stride;
  if (search->mapping->view.sweep == RHAM_SWEEP_TORUS && line->fields.x[0] <= 0)
    note(&search->beyond_axis, line, 0, line->fields.x[0]);
  for (int q = 0; q < line->count; q++) {
    const double *df = line->fields.df + q;
    double det = 0.0, terms = 0.0;
    RHAM_UNROLL for (int j = 0; j < 3; j++)
    {
      const int k = (j + 1) % 3, l = (j + 2) % 3;
      const double plus = df[j * s] * df[(3 + k) * s] * df[(6 + l) * s];
      const double minus = df[j * s] * df[(3 + l) * s] * df[(6 + k) * s];
      det += plus - minus;
      terms += fabs(plus) + fabs(minus);
    }
    search->volume += det;
    if (!isfinite(terms)) note(&search->overflow, line, q, det);
    else if (fabs(det) <= 1e-14 * terms) note(&search->vanishing, line, q, det);
    else if (det > search->highest.value) note(&search->highest, line, q, det);
    else if (det < search->lowest.value) note(&search->lowest, line, q, det);
  }
}

static rham_status refuse(rham_ctx *ctx, const witness *w, const char *why)
{
  RHAM_REQUIRE(ctx, !w->found, "%s %g at eta = (%.4g, %.4g, %.4g)", why, w->value, w->eta[0], w->eta[1], w->eta[2]);
  return RHAM_OK;
}

rham_status rham_mapping_check_folds(rham_mapping *mapping)
{
  rham_ctx *ctx = mapping->object.ctx;
  fold_search search = {.mapping = mapping};
  RHAM_TRY(rham_mapping_survey(mapping, look_for_folds, &search));
  mapping->view.orientation = search.volume < 0 ? -1.0 : 1.0;
  RHAM_TRY(refuse(ctx, &search.overflow, "the mapping is too large for double precision: det DF is"));
  RHAM_TRY(refuse(ctx, &search.beyond_axis, "the mapping folds over the axis of the torus: the major radius is"));
  RHAM_TRY(refuse(ctx, search.volume < 0 ? &search.highest : &search.lowest,
                  "the mapping folds over: det DF changes sign, and is"));
  return refuse(ctx, &search.vanishing, "the mapping folds or collapses: det DF vanishes, being");
}
