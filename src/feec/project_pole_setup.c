/* The matrices of a pole's correction; project_pole.h has the notation. */
#include "feec/project_pole.h"

#include "core/kernel.h"
#include "core/lapack.h"
#include "stencil/triplets.h"

#include <float.h>
#include <limits.h>
#include <math.h>

enum { MAX_DROPPED = 2 };

typedef struct {
  int component, dropped, gained;
  const rham_segment *kept;
  rham_csr_data angular;
  rham_line_solver solvers[2]; /* of directions 1 and 2 */
  double *inverse;             /* [rings][dropped + 1]: the first columns of J */
  double s[MAX_DROPPED][MAX_DROPPED], s_jdr[MAX_DROPPED];
  int first_ring, first_y; /* among the group's dropped entries, and among its unknowns */
  int first_t;             /* -1 if Pk is empty */
  int64_t t_row;           /* in the state */
} member;

typedef struct {
  rham_ctx *ctx;
  const rham_polar *polar;
  int count, around;
  member members[3];
  int rings, unknowns;
  double *system, *solution; /* column-major: unknowns x unknowns, and unknowns x rings */
  double *work;
  int *pivots;
} setup;

static rham_csr_data block_of(const setup *s, rham_extraction which, const member *row, const member *column)
{
  return rham_csr_get(s->polar->block[which][row->component][column->component]);
}

static rham_status invert_radially(setup *s, member *m)
{
  const int r = m->dropped, width = r + 1;
  const int64_t n = m->solvers[0].size;
  RHAM_TRY(RHAM_ALLOC(s->ctx, m->inverse, 2 * n * width));
  double *units = m->inverse + n * width;
  for (int a = 0; a < width; a++) units[a * width + a] = 1;
  rham_line_solve_host(s->ctx, &m->solvers[0], 1, width, units, m->inverse);

  const double *j = m->inverse;
  if (r == 1) m->s[0][0] = 1 / j[0];
  if (r == 2) {
    const double det = j[0] * j[width + 1] - j[1] * j[width];
    m->s[0][0] = j[width + 1] / det, m->s[0][1] = -j[1] / det;
    m->s[1][0] = -j[width] / det, m->s[1][1] = j[0] / det;
  }
  for (int a = 0; a < r; a++)
    for (int b = 0; b < r; b++) m->s_jdr[a] += m->s[a][b] * j[b * width + r];
  return RHAM_OK;
}

static bool has_kept_rows(const setup *s, const member *m)
{
  for (int c = 0; c < s->count; c++) {
    const rham_csr_data p = block_of(s, RHAM_EXTRACT_DOFS, m, &s->members[c]);
    if (p.rows > m->gained && p.offsets[p.rows] > p.offsets[m->gained]) return true;
  }
  return false;
}

static void number_unknowns(setup *s, rham_pole_group *group)
{
  for (int c = 0; c < s->count; c++) {
    member *m = &s->members[c];
    m->first_ring = s->rings, s->rings += m->dropped * s->around;
    m->first_y = s->unknowns, s->unknowns += m->gained;
  }
  group->rings = s->rings;
  group->unknowns = s->unknowns;
  for (int c = 0; c < s->count; c++) {
    member *m = &s->members[c];
    group->ring_row[c] = m->first_ring;
    group->polar_row[c] = s->rings + m->first_y;
    m->first_t = -1;
    if (!has_kept_rows(s, m)) continue;
    m->first_t = s->unknowns, s->unknowns += s->around;
    m->t_row = s->rings + group->unknowns, group->unknowns += m->kept->count[1];
  }
}

/* One entry of P, in the equation `row`, on entry (ring, j) of rho. */
static void add_dof_entry(setup *s, int row, const member *m, int ring, int j, double value)
{
  const int64_t n = s->unknowns;
  if (m->first_t >= 0) s->system[(m->first_t + j) * n + row] -= value * m->s_jdr[ring];
  for (int b = 0; b < m->dropped; b++)
    for (int64_t e = m->angular.offsets[j]; e < m->angular.offsets[j + 1]; e++)
      s->solution[(m->first_ring + b * s->around + m->angular.indices[e]) * n + row] +=
          value * m->s[ring][b] * m->angular.values[e];
}

/* The right sides P (S x I2), and the terms in t. */
static void add_dof_block(setup *s, const member *to, const member *from)
{
  const rham_csr_data p = block_of(s, RHAM_EXTRACT_DOFS, to, from);
  for (int i = 0; i < p.rows; i++)
    for (int64_t e = p.offsets[i]; e < p.offsets[i + 1]; e++)
      add_dof_entry(s, i < to->gained ? to->first_y + i : to->first_t + i - to->gained, from,
                    (int)(p.indices[e] / s->around), (int)(p.indices[e] % s->around), p.values[e]);
}

/* The terms in y: the right sides times B^T. */
static void add_basis_block(setup *s, const member *polar, const member *rings)
{
  const rham_csr_data b = block_of(s, RHAM_EXTRACT_BASIS, polar, rings);
  const int64_t n = s->unknowns;
  for (int64_t l = 0; l < b.rows; l++)
    for (int64_t e = b.offsets[l]; e < b.offsets[l + 1]; e++)
      for (int64_t row = 0; row < n; row++)
        s->system[(polar->first_y + l) * n + row] +=
            b.values[e] * s->solution[(rings->first_ring + b.indices[e]) * n + row];
}

static double one_norm(int n, const double *matrix)
{
  double norm = 0;
  for (int64_t j = 0; j < n; j++) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += fabs(matrix[j * n + i]);
    norm = fmax(norm, sum);
  }
  return norm;
}

static rham_status solve_system(setup *s)
{
  const int n = s->unknowns;
  if (n == 0) return RHAM_OK;
  RHAM_REQUIRE(s->ctx, (int64_t)n * s->rings <= INT_MAX, "%d functions round the pole are too many for a projector",
               s->around);
  RHAM_TRY(RHAM_ALLOC(s->ctx, s->system, (int64_t)n * n));
  RHAM_TRY(RHAM_ALLOC(s->ctx, s->solution, (int64_t)n * s->rings));
  RHAM_TRY(RHAM_ALLOC(s->ctx, s->work, 4 * n));
  RHAM_TRY(RHAM_ALLOC(s->ctx, s->pivots, n));
  const int pairs = s->count * s->count;
  for (int k = 0; k < pairs; k++) add_dof_block(s, &s->members[k / s->count], &s->members[k % s->count]);
  for (int k = 0; k < pairs; k++) add_basis_block(s, &s->members[k / s->count], &s->members[k % s->count]);
  const member *last = &s->members[s->count - 1];
  for (int64_t t = last->first_y + last->gained; t < n; t++) s->system[t * n + t] += 1;

  const double norm = one_norm(n, s->system);
  double reciprocal_condition = 0;
  int info = 1;
  if (isfinite(norm)) dgesv_(&n, &s->rings, s->system, &n, s->pivots, s->solution, &n, &info);
  if (info == 0) dgecon_("1", &n, s->system, &n, &norm, &reciprocal_condition, s->work, s->pivots, &info, 1);
  if (!(reciprocal_condition > 64 * DBL_EPSILON))
    return RHAM_FAIL(s->ctx, RHAM_ERR_NUMERICAL, "the pole's degrees of freedom do not determine its coefficients");
  return RHAM_OK;
}

static rham_status make_solve(const setup *s, rham_pole_group *group)
{
  rham_triplets entries = {.ctx = s->ctx};
  for (int64_t column = 0; s->unknowns > 0 && column < s->rings; column++) {
    const double *unknowns = s->solution + column * s->unknowns;
    for (const member *m = s->members; m < s->members + s->count; m++) {
      for (int l = m->first_y; l < m->first_y + m->gained; l++) rham_triplets_add(&entries, l, column, unknowns[l]);
      if (m->first_t < 0) continue;
      rham_line_solve_host(s->ctx, &m->solvers[1], 1, 1, unknowns + m->first_t, s->work);
      for (int64_t j = 0; j < m->kept->count[1]; j++)
        rham_triplets_add(&entries, m->t_row - s->rings + j, column, s->work[m->kept->start[1] + j]);
    }
  }
  return rham_triplets_finish(&entries, group->unknowns, group->rings, &group->solve);
}

static rham_status make_spread(const setup *s, const member *m, int64_t state_rows, rham_csr **out)
{
  const int64_t start = m->kept->start[1], count = m->kept->count[1];
  rham_triplets entries = {.ctx = s->ctx};
  for (const member *polar = s->members; polar < s->members + s->count; polar++) {
    const rham_csr_data b = block_of(s, RHAM_EXTRACT_BASIS, polar, m);
    for (int64_t l = 0; l < b.rows; l++)
      for (int64_t e = b.offsets[l]; e < b.offsets[l + 1]; e++) {
        const int64_t ring = b.indices[e] / s->around, j = b.indices[e] % s->around - start;
        if (j >= 0 && j < count)
          rham_triplets_add(&entries, ring * count + j, s->rings + polar->first_y + l, b.values[e]);
      }
  }
  for (int64_t j = 0; j < count; j++) {
    for (int64_t ring = 0; ring < m->dropped; ring++)
      rham_triplets_add(&entries, ring * count + j, m->first_ring + ring * s->around + start + j, -1);
    if (m->first_t >= 0) rham_triplets_add(&entries, m->dropped * count + j, m->t_row + j, 1);
  }
  return rham_triplets_finish(&entries, (m->dropped + 1) * count, state_rows, out);
}

static rham_status make_radial(const setup *s, const member *m, rham_csr **out)
{
  const int r = m->dropped;
  rham_triplets entries = {.ctx = s->ctx};
  for (int64_t i = 0; i < m->kept->count[0]; i++) {
    const double *j = m->inverse + (r + m->kept->start[0] + i) * (r + 1);
    double row[MAX_DROPPED + 1] = {0};
    row[r] = j[r];
    for (int a = 0; a < r; a++) {
      for (int b = 0; b < r; b++) row[b] += j[a] * m->s[a][b];
      row[r] -= j[a] * m->s_jdr[a];
    }
    /* The entries are of size 1 at the pole and decay fast, so that most rings are not touched. */
    for (int a = 0; a < r + (m->first_t >= 0); a++)
      if (fabs(row[a]) > DBL_EPSILON * DBL_EPSILON) rham_triplets_add(&entries, i, a, row[a]);
  }
  return rham_triplets_finish(&entries, m->kept->count[0], r + 1, out);
}

static rham_status build(setup *s, const rham_line_matrix *factors, rham_pole_group *group)
{
  for (int k = 0; k < s->count; k++) {
    const int c = group->members[k];
    member *m = &s->members[k];
    *m = (member){.component = c,
                  .dropped = s->polar->dropped[c],
                  .gained = s->polar->gained[c],
                  .kept = &s->polar->space->segments[2 * c + 1],
                  .angular = rham_csr_get(factors[3 * c + 1].matrix)};
    for (int d = 0; d < 2; d++) RHAM_TRY(rham_line_solver_init(s->ctx, &factors[3 * c + d], false, &m->solvers[d]));
    RHAM_TRY(invert_radially(s, m));
  }
  number_unknowns(s, group);
  RHAM_TRY(solve_system(s));
  RHAM_TRY(make_solve(s, group));
  for (int k = 0; k < s->count; k++) {
    RHAM_TRY(make_spread(s, &s->members[k], group->rings + group->unknowns, &group->spread[k]));
    RHAM_TRY(make_radial(s, &s->members[k], &group->radial[k]));
  }
  return RHAM_OK;
}

rham_status rham_pole_group_init(const rham_polar *polar, const rham_line_matrix *factors, rham_pole_group *group)
{
  setup s = {.ctx = rham_ctx_of(polar), .polar = polar, .count = group->count, .around = polar->around};
  const rham_status status = build(&s, factors, group);
  for (int k = 0; k < 3; k++) {
    for (int d = 0; d < 2; d++) rham_line_solver_free(s.ctx, &s.members[k].solvers[d]);
    free(s.members[k].inverse);
  }
  free(s.system);
  free(s.solution);
  free(s.work);
  free(s.pivots);
  return status;
}

void rham_pole_group_free(rham_pole_group *group)
{
  rham_csr_release(&group->solve);
  for (int k = 0; k < 3; k++) {
    rham_csr_release(&group->spread[k]);
    rham_csr_release(&group->radial[k]);
  }
}
