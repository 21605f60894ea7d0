/* Interpolation at a spline's own points, by a banded LU factorisation. */
#include "spline/spline.h"

#include "core/kernel.h"
#include "core/lapack.h"
#include "core/memory.h"

enum { LINES_PER_SOLVE = 32 };

typedef struct {
  int n, half_width, height;
  double *band, *lines;
  int *pivots;
} factors;

/* Numbering a ring 0, n - 1, 1, n - 2, ... turns its cyclic band into a plain one of twice the width. */
static int place(const rham_spline *spline, int i)
{
  const int n = spline->dim[RHAM_N];
  if (!spline->periodic) return i;
  i %= n;
  return 2 * i < n ? 2 * i : 2 * (n - 1 - i) + 1;
}

static int half_width(const rham_spline *spline)
{
  int width = 0;
  for (int i = 0; i < spline->dim[RHAM_N]; i++) {
    const int first = spline->first[rham_spline_cell(spline, spline->nodes[RHAM_N][i])];
    for (int j = 0; j <= spline->degree; j++) width = RHAM_MAX(width, abs(place(spline, i) - place(spline, first + j)));
  }
  return width;
}

static rham_status factorise(const rham_spline *spline, factors *f)
{
  rham_ctx *ctx = spline->object.ctx;
  f->n = spline->dim[RHAM_N];
  f->half_width = half_width(spline);
  f->height = 3 * f->half_width + 1;
  RHAM_TRY(RHAM_ALLOC(ctx, f->band, (int64_t)f->height * f->n));
  RHAM_TRY(RHAM_ALLOC(ctx, f->pivots, f->n));
  for (int i = 0; i < f->n; i++) {
    const double x = spline->nodes[RHAM_N][i];
    const int cell = rham_spline_cell(spline, x);
    double values[RHAM_MAX_DEGREE + 1];
    rham_spline_values(spline, RHAM_N, 0, cell, x, values);
    for (int j = 0; j <= spline->degree; j++) {
      const int column = place(spline, spline->first[cell] + j);
      f->band[(int64_t)column * f->height + 2 * f->half_width + place(spline, i) - column] += values[j];
    }
  }
  int info = 0;
  dgbtrf_(&f->n, &f->n, &f->half_width, &f->half_width, f->band, &f->height, f->pivots, &info);
  if (info != 0) return RHAM_FAIL(ctx, RHAM_ERR_NUMERICAL, "the interpolation matrix of these knots is singular");
  return RHAM_OK;
}

static double *line_start(double *values, int n, int64_t inner, int64_t line)
{
  return values + line / inner * n * inner + line % inner;
}

static rham_status solve(const rham_spline *spline, factors *f, int64_t lines, int64_t inner, double *values)
{
  RHAM_TRY(factorise(spline, f));
  RHAM_TRY(RHAM_ALLOC(spline->object.ctx, f->lines, RHAM_MIN(lines, LINES_PER_SOLVE) * f->n));
  for (int64_t done = 0; done < lines; done += LINES_PER_SOLVE) {
    const int count = (int)RHAM_MIN(lines - done, LINES_PER_SOLVE);
    int info = 0;
    for (int64_t l = 0; l < count; l++) {
      const double *from = line_start(values, f->n, inner, done + l);
      for (int i = 0; i < f->n; i++) f->lines[l * f->n + place(spline, i)] = from[i * inner];
    }
    dgbtrs_("N", &f->n, &f->half_width, &f->half_width, &count, f->band, &f->height, f->pivots, f->lines, &f->n, &info,
            1);
    for (int64_t l = 0; l < count; l++) {
      double *to = line_start(values, f->n, inner, done + l);
      for (int i = 0; i < f->n; i++) to[i * inner] = f->lines[l * f->n + place(spline, i)];
    }
  }
  return RHAM_OK;
}

rham_status rham_spline_interpolate(const rham_spline *spline, int64_t outer, int64_t inner, double *values)
{
  factors f = {0};
  const rham_status status = solve(spline, &f, outer * inner, inner, values);
  free(f.band);
  free(f.lines);
  free(f.pivots);
  return status;
}
