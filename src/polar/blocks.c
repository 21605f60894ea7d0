/* The blocks of the basis extraction E and the DOF extraction P, in the conventions of docs/conventions.md. */
#include "core/memory.h"
#include "polar/polar.h"

#include <math.h>

rham_status rham_pole_triangle(rham_ctx *ctx, int around, const double *ring, double *size, double *barycentric)
{
  const double root3 = sqrt(3.0);
  double uu = 0, ww = 0, uw = 0;
  *size = 0;
  for (int j = 0; j < around; j++)
    *size = fmax(*size, fmax(-2 * ring[2 * j], ring[2 * j] + root3 * fabs(ring[2 * j + 1])));
  for (int j = 0; j < around; j++) {
    const double u = ring[2 * j] / *size, w = ring[2 * j + 1] / *size;
    barycentric[j] = (1 + 2 * u) / 3;
    barycentric[around + j] = (1 - u + root3 * w) / 3;
    barycentric[2 * around + j] = (1 - u - root3 * w) / 3;
    uu += u * u, ww += w * w, uw += u * w;
  }
  RHAM_REQUIRE(ctx, uu * ww - uw * uw > 1e-14 * (uu + ww) * (uu + ww),
               "a C1 pole needs the mapping's first ring of control points to surround it, but they lie on a line");
  return RHAM_OK;
}

/* A block under construction, row after row. */
typedef struct {
  const rham_polar *polar;
  const double *barycentric;
  int shift;   /* of the histopolation intervals round the pole */
  double sign; /* with which the radial and the angular component share their polar coefficients */
  int64_t *indices, count;
  double *values;
} recipe;

/* With no arrays yet, this only counts. */
static void put(recipe *r, int ring, int j, double value)
{
  if (r->values) {
    r->indices[r->count] = (int64_t)ring * r->polar->around + j % r->polar->around;
    r->values[r->count] = value;
  }
  r->count++;
}

static double lambda(const recipe *r, int l, int j)
{
  const int m = r->polar->around;
  return r->barycentric[l * m + (j + m) % m];
}

static double alpha(const recipe *r, int l, int j) { return lambda(r, l, j + 1) - lambda(r, l, j); }
static int corner(const recipe *r, int l) { return (int)((int64_t)l * r->polar->around / 3); }

static bool is_n(const recipe *r, int c, int d) { return rham_tensor_of(r->polar->tensor)->basis[c][d] == RHAM_N; }

static void basis_row(recipe *r, int a, int b, int l)
{
  const bool scalar = is_n(r, a, 1);
  for (int j = 0; j < r->polar->around; j++) {
    if (a == b && !r->barycentric) {
      put(r, 0, j, 1);
    } else if (a == b && scalar) {
      put(r, 0, j, 1.0 / 3);
      put(r, 1, j, lambda(r, l, j));
    } else if (a == b) {
      put(r, 1, j, alpha(r, l + 1, j));
    } else if (!scalar && !is_n(r, b, 0) && is_n(r, b, 1)) {
      put(r, 0, j, r->sign * (lambda(r, l + 1, j) - 1.0 / 3));
    }
  }
}

/* Adds weight times the integral over a ring from corner 0 to corner l. */
static void put_arc(recipe *r, int ring, int l, double weight)
{
  for (int k = 0; k < corner(r, l); k++) put(r, ring, r->shift + k, weight);
}

static void dof_row(recipe *r, int a, int row)
{
  const int j = row - r->polar->gained[a];
  if (j < 0) {
    if (!r->barycentric) put(r, 0, 0, 1);
    else if (is_n(r, a, 1)) put(r, 1, corner(r, row), 1);
    else put_arc(r, 1, row + 1, 1);
    return;
  }
  if (!r->barycentric || is_n(r, a, 0)) return;
  put(r, 0, j, 1);
  if (is_n(r, a, 1))
    for (int l = 0; l < 3; l++) put(r, 0, corner(r, l), -lambda(r, l, j));
  else
    for (int l = 1; l < 3; l++) put_arc(r, 0, l, -alpha(r, l, j - r->shift));
}

static void write_rows(recipe *r, rham_extraction which, int a, int b, int rows, int64_t *offsets)
{
  r->count = 0;
  for (int row = 0; row < rows; row++) {
    if (which == RHAM_EXTRACT_BASIS) basis_row(r, a, b, row);
    if (which == RHAM_EXTRACT_DOFS && a == b) dof_row(r, a, row);
    if (offsets) offsets[row + 1] = r->count;
  }
}

static rham_status build_block(recipe r, rham_extraction which, int a, int b, rham_csr **out)
{
  rham_ctx *ctx = r.polar->object.ctx;
  const int rows = rham_polar_block_rows(r.polar, which, a);
  write_rows(&r, which, a, b, rows, NULL);
  int64_t *offsets = NULL;
  rham_status status = RHAM_ALLOC(ctx, offsets, rows + 1 + r.count);
  if (status == RHAM_OK) status = RHAM_ALLOC(ctx, r.values, r.count);
  if (status == RHAM_OK) {
    r.indices = offsets + rows + 1;
    write_rows(&r, which, a, b, rows, offsets);
    status = rham_csr_create(
        ctx, &(rham_csr_data){rows, (int64_t)r.polar->dropped[b] * r.polar->around, offsets, r.indices, r.values}, out);
  }
  free(offsets);
  free(r.values);
  return status;
}

rham_status rham_polar_build_blocks(rham_polar *polar, rham_space_id id, const double *barycentric)
{
  const recipe r = {.polar = polar,
                    .barycentric = barycentric,
                    .sign = id == RHAM_V2 ? -1 : 1,
                    .shift = rham_tensor_of(polar->tensor)->grid->spline[1]->interval_shift};
  for (rham_extraction which = RHAM_EXTRACT_BASIS; which <= RHAM_EXTRACT_LEFT_INVERSE; which++)
    for (int a = 0; a < polar->components; a++)
      for (int b = 0; b < polar->components; b++) RHAM_TRY(build_block(r, which, a, b, &polar->block[which][a][b]));
  polar->inverted_stamp = -1;
  return RHAM_OK;
}
