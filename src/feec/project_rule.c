#include "feec/project_rule.h"

#include "core/kernel.h"
#include "core/memory.h"
#include "stencil/triplets.h"

#include <float.h>
#include <math.h>

/* An edge is a mean of knots, so one that lies on a break may miss it by a few roundings of the domain's length. */
#define SAME_POINT (8 * DBL_EPSILON)

/* Break number i, which runs on into the neighbouring periods. */
static double break_at(const rham_spline *spline, int i)
{
  const int inside = rham_wrap(i, spline->cells), periods = (i - inside) / spline->cells;
  return spline->breaks[inside] + periods;
}

typedef struct {
  int count;
  double points[RHAM_MAX_GAUSS_POINTS], weights[RHAM_MAX_GAUSS_POINTS];
} gauss_rule;

static void add_piece(const gauss_rule *gauss, double left, double right, rham_dof_rule *rule)
{
  for (int q = 0; q < gauss->count; q++, rule->count++) {
    rule->eta[rule->count] = left + (right - left) * gauss->points[q];
    rule->weights[rule->count] = (right - left) * gauss->weights[q];
  }
}

static void add_intervals(const rham_spline *spline, const gauss_rule *gauss, bool cut, rham_dof_rule *rule)
{
  const double *edges = spline->nodes[RHAM_D];
  int next = spline->periodic ? -spline->cells : 0;
  for (int i = 0; i < spline->dim[RHAM_D]; i++) {
    double left = edges[i];
    for (; cut && break_at(spline, next) < edges[i + 1] - SAME_POINT; next++) {
      if (break_at(spline, next) <= left + SAME_POINT) continue;
      add_piece(gauss, left, break_at(spline, next), rule);
      left = break_at(spline, next);
    }
    add_piece(gauss, left, edges[i + 1], rule);
    rule->offsets[i + 1] = rule->count;
  }
}

rham_status rham_dof_rule_init(rham_ctx *ctx, const rham_spline *spline, rham_basis basis, int gauss, bool cut,
                               rham_dof_rule *rule)
{
  const int n = spline->dim[basis];
  const int64_t most = basis == RHAM_N ? n : (int64_t)gauss * (n + spline->cells + 1);
  *rule = (rham_dof_rule){0};
  RHAM_TRY(RHAM_ALLOC(ctx, rule->eta, most));
  RHAM_TRY(RHAM_ALLOC(ctx, rule->weights, most));
  RHAM_TRY(RHAM_ALLOC(ctx, rule->offsets, n + 1));
  if (basis == RHAM_D) {
    gauss_rule piece = {.count = gauss};
    rham_gauss_rule(gauss, piece.points, piece.weights);
    add_intervals(spline, &piece, cut, rule);
    return RHAM_OK;
  }
  for (int i = 0; i < n; i++) {
    rule->eta[i] = spline->nodes[RHAM_N][i];
    rule->weights[i] = 1;
    rule->offsets[i + 1] = ++rule->count;
  }
  return RHAM_OK;
}

void rham_dof_rule_free(rham_dof_rule *rule)
{
  free(rule->eta);
  free(rule->weights);
  free(rule->offsets);
}

static void add_row(const rham_spline *spline, rham_basis basis, const rham_dof_rule *rule, int row,
                    rham_triplets *entries)
{
  for (int k = rule->offsets[row]; k < rule->offsets[row + 1]; k++) {
    const double eta = spline->periodic ? rule->eta[k] - floor(rule->eta[k]) : rule->eta[k];
    const int cell = rham_spline_cell(spline, eta);
    double values[RHAM_MAX_DEGREE + 1];
    rham_spline_values(spline, basis, 0, cell, eta, values);
    for (int a = 0; a < rham_spline_order(spline, basis); a++)
      rham_triplets_add(entries, row, (spline->first[cell] + a) % spline->dim[basis], rule->weights[k] * values[a]);
  }
}

rham_status rham_dof_matrix(rham_ctx *ctx, const rham_spline *spline, rham_basis basis, rham_csr **out)
{
  const int n = spline->dim[basis], exact = (spline->degree + 1) / 2;
  rham_dof_rule rule;
  rham_triplets entries = {.ctx = ctx, .status = rham_dof_rule_init(ctx, spline, basis, exact, true, &rule)};
  for (int i = 0; i < n && entries.status == RHAM_OK; i++) add_row(spline, basis, &rule, i, &entries);
  rham_dof_rule_free(&rule);
  return rham_triplets_finish(&entries, n, n, out);
}
