/* kind = spline1d: the bases of one direction. */
#include "check.h"

static bool check_values(check *c, const rham_spline *spline, const char *key, rham_basis basis, int derivative)
{
  if (!has(c, key)) return true;
  int64_t count = 0;
  const double *points = read_points(c, "points", 1, &count);
  NEED(points);
  const int64_t total = count * rham_spline_dim(spline, basis);
  NEED(read_numbers(c, key, total));
  double *values = doubles(c, total);
  CALL(c, rham_spline_evaluate(spline, basis, derivative, count, points, values));
  compare(c, key, total, values, 1e-13);
  return true;
}

static bool check_collocation(check *c, const rham_spline *spline, const char *key, rham_basis basis)
{
  if (!has(c, key)) return true;
  const int64_t n = rham_spline_dim(spline, basis);
  NEED(read_numbers(c, key, n * n));
  double *matrix = doubles(c, n * n);
  CALL(c, rham_spline_collocation(spline, basis, matrix));
  compare(c, key, n * n, matrix, 1e-13);
  return true;
}

bool check_spline1d(check *c)
{
  rham_spline_desc desc = {0};
  NEED(read_ints(c, "Nel", 1, &desc.cells) && read_ints(c, "p", 1, &desc.degree) &&
       read_flags(c, "periodic", 1, &desc.periodic));
  rham_spline *spline = NULL;
  MAKE(c, spline, spline, rham_spline_create, c->ctx, &desc);
  int64_t points = 0;
  NEED(!has(c, "points") || read_points(c, "points", 1, &points));
  int count = 0;
  const double *knots = rham_spline_knots(spline, &count);
  compare(c, "knots", count, knots, 1e-14);
  compare(c, "interp_points", rham_spline_dim(spline, RHAM_N), rham_spline_nodes(spline, RHAM_N), 1e-14);
  compare(c, "histo_edges", rham_spline_dim(spline, RHAM_D) + 1, rham_spline_nodes(spline, RHAM_D), 1e-14);
  return check_values(c, spline, "N", RHAM_N, 0) && check_values(c, spline, "dN", RHAM_N, 1) &&
         check_values(c, spline, "D", RHAM_D, 0) && check_collocation(c, spline, "interp_matrix", RHAM_N) &&
         check_collocation(c, spline, "histo_matrix", RHAM_D);
}
