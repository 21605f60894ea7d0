#include "feec/term.h"

enum { MOST_PAIRS_AT_ONCE = 6 }; /* bounds the memory, at the price of evaluating the mapping again */

static bool is_vector_push(int push)
{
  return push == RHAM_PUSH_1 || push == RHAM_PUSH_2 || push == RHAM_PUSH_V || push == RHAM_PUSH_CURL;
}

static bool couples(const rham_form_term *term, int k, int l)
{
  const int test = term->test.push, trial = term->trial.push;
  if (term->weight_components > 1)
    return term->frame != RHAM_LOGICAL || !term->weight.constant || term->constant[k * term->trial.size + l] != 0;
  if (k == l) return true;
  if (term->frame == RHAM_LOGICAL) return false;
  if (!is_vector_push(test) || !is_vector_push(trial)) return true;
  /* Covariant against contravariant components needs no metric. */
  return (test == RHAM_PUSH_1) == (trial == RHAM_PUSH_1) && rham_mapping_couples(term->points->mapping, k, l);
}

static rham_status take_weight(rham_ctx *ctx, const rham_function *weight, rham_form_term *term)
{
  const int rows = term->test.size, columns = term->trial.size, components = rham_function_components(weight, 1);
  RHAM_REQUIRE(ctx, components == rows * columns || (components == 1 && rows == columns),
               "the weight has %d component%s, but between operands of sizes %d and %d it needs %s%d", components,
               components == 1 ? "" : "s", rows, columns, rows == columns && rows > 1 ? "1 or " : "", rows * columns);
  RHAM_TRY(rham_function_check(term->points, weight, components, "the weight"));
  term->weight = *weight;
  rham_retain(weight->values);
  term->weight_components = weight->evaluate || weight->values || weight->constant || components > 1 ? components : 0;
  if (weight->constant)
    term->weight.constant = memcpy(term->constant, weight->constant, (size_t)components * sizeof(double));
  return RHAM_OK;
}

rham_status rham_term_init(const rham_form_desc *form, const rham_term *desc, rham_points *points, rham_form_term *term)
{
  rham_ctx *ctx = points->object.ctx;
  *term = (rham_form_term){.points = rham_retain(points), .frame = desc->frame};
  RHAM_REQUIRE_RESERVED(ctx, desc);
  RHAM_TRY(rham_operand_plan_of(
      ctx, &(rham_operand){.space = form->test, .derivative = desc->test, .frame = desc->frame}, &term->test));
  RHAM_TRY(rham_operand_plan_of(
      ctx, &(rham_operand){.space = form->trial, .derivative = desc->trial, .frame = desc->frame}, &term->trial));
  RHAM_TRY(take_weight(ctx, &desc->weight, term));
  term->symmetric = term->test.push == term->trial.push && term->weight_components <= 1;
  for (int k = 0; k < term->test.quantities; k++)
    for (int l = 0; l < term->trial.quantities; l++) term->couples[k][l] = couples(term, k, l);
  return RHAM_OK;
}

void rham_term_free(rham_form_term *term)
{
  rham_drop(&term->weight.values);
  rham_points_release(&term->points);
}

/* Visits the atoms behind quantities k and l. *sign is the one that the weight holds now. */
static rham_status visit_quantities(const rham_form_term *term, int k, int l, double *weight, int *sign,
                                    rham_weight_visitor *visit, void *user)
{
  for (const rham_piece *test = term->test.piece; test < term->test.piece + term->test.pieces; test++)
    for (const rham_piece *trial = term->trial.piece; trial < term->trial.piece + term->trial.pieces; trial++) {
      if (test->quantity != k || trial->quantity != l) continue;
      if (weight && test->sign * trial->sign != *sign)
        rham_array_scale(term->points->object.ctx, term->points->count, -1, weight);
      *sign = test->sign * trial->sign;
      RHAM_TRY(visit(term->points, test->atom, trial->atom, weight, user));
    }
  return RHAM_OK;
}

typedef struct {
  int k, l;
} pair;

/* The pairs of quantities that have weights of their own; returns their number. */
static int list_pairs(const rham_form_term *term, pair *pairs)
{
  int count = 0;
  for (int k = 0; k < term->test.quantities; k++)
    for (int l = term->symmetric ? k : 0; l < term->trial.quantities; l++)
      if (term->couples[k][l]) pairs[count++] = (pair){k, l};
  return count;
}

static rham_status visit_pair(const rham_form_term *term, pair p, double *weight, rham_weight_visitor *visit,
                              void *user)
{
  int sign = 1;
  RHAM_TRY(visit_quantities(term, p.k, p.l, weight, &sign, visit, user));
  return term->symmetric && p.k != p.l ? visit_quantities(term, p.l, p.k, weight, &sign, visit, user) : RHAM_OK;
}

rham_status rham_term_visit_pairs(const rham_form_term *term, rham_weight_visitor *visit, void *user)
{
  pair pairs[RHAM_MAX_QUANTITIES * RHAM_MAX_QUANTITIES];
  for (int p = 0, count = list_pairs(term, pairs); p < count; p++)
    RHAM_TRY(visit_pair(term, pairs[p], NULL, visit, user));
  return RHAM_OK;
}

static int matrix_size(const rham_operand_plan *plan) { return plan->size * plan->quantities; }

rham_status rham_term_prepare(const rham_form_term *term, rham_term_work *work)
{
  rham_points *points = term->points;
  rham_ctx *ctx = points->object.ctx;
  pair pairs[RHAM_MAX_QUANTITIES * RHAM_MAX_QUANTITIES];
  const int count = list_pairs(term, pairs);
  *work = (rham_term_work){.term = term, .most_pairs = RHAM_MIN(count, MOST_PAIRS_AT_ONCE)};
  const int needs = rham_tour_needs_of(&term->test) | rham_tour_needs_of(&term->trial) |
                    (term->frame == RHAM_CARTESIAN ? RHAM_TOUR_DF : 0);
  RHAM_TRY(rham_tour_init(points, needs, &work->tour));
  RHAM_TRY(rham_tour_array(
      &work->tour, 1 + matrix_size(&term->test) + matrix_size(&term->trial) + term->test.size * term->trial.quantities,
      &work->chunk));
  RHAM_TRY(RHAM_BACKEND_ALLOC(ctx, work->weights, work->most_pairs * rham_staggered(points->count)));
  if (term->weight_components == 0) return RHAM_OK;
  RHAM_TRY(RHAM_BACKEND_ALLOC(ctx, work->sampled, term->weight_components * points->count));
  return rham_function_sample(points, &term->weight, term->weight_components, "the weight", work->sampled);
}

void rham_term_work_free(rham_term_work *work)
{
  if (!work->term) return;
  rham_ctx *ctx = work->term->points->object.ctx;
  rham_backend_free(ctx, work->sampled);
  rham_backend_free(ctx, work->chunk);
  rham_backend_free(ctx, work->weights);
  rham_tour_free(&work->tour);
  *work = (rham_term_work){0};
}

/* The scalar that multiplies all of a chunk's weights; NULL for 1. */
static const double *scalar_factor(const rham_term_work *work, double *room)
{
  const rham_tour *tour = &work->tour;
  const double *given = work->term->weight_components == 1 ? work->sampled + tour->first : NULL;
  if (work->term->frame == RHAM_LOGICAL) return given;
  rham_tour_stretch(tour, room);
  if (given) rham_array_multiply(tour->points->object.ctx, tour->count, given, room, room);
  return room;
}

/* weight(k, l) = factor * (column k of the test's matrix) . W (column l of the trial's) */
static void weigh_chunk(const rham_term_work *work, const pair *pairs, int count)
{
  const rham_form_term *term = work->term;
  const rham_tour *tour = &work->tour;
  const int64_t s = tour->stride, all = term->points->count;
  const int columns = term->trial.quantities;
  const double *factor = scalar_factor(work, work->chunk);
  double *test = work->chunk + s, *trial = test;
  rham_tour_push_matrix(tour, &term->test, test);
  if (term->trial.push != term->test.push || term->trial.size != term->test.size) {
    trial += matrix_size(&term->test) * s;
    rham_tour_push_matrix(tour, &term->trial, trial);
  }
  if (term->weight_components > 1) {
    double *weighted = trial + matrix_size(&term->trial) * s;
    rham_tour_contract(tour, &(rham_contract_args){.a = {work->sampled + tour->first, term->trial.size * all, all},
                                                   .b = {trial, columns * s, s},
                                                   .out = {weighted, columns * s, s},
                                                   .rows = term->test.size,
                                                   .columns = columns,
                                                   .depth = term->trial.size});
    trial = weighted;
  }
  for (int p = 0; p < count; p++)
    rham_tour_contract(tour, &(rham_contract_args){.a = {test + pairs[p].k * s, 0, term->test.quantities * s},
                                                   .b = {trial + pairs[p].l * s, columns * s, 0},
                                                   .out = {work->weights + p * rham_staggered(all) + tour->first, 0, 0},
                                                   .factor = factor,
                                                   .rows = 1,
                                                   .columns = 1,
                                                   .depth = term->test.size});
}

rham_status rham_term_visit(rham_term_work *work, rham_weight_visitor *visit, void *user)
{
  pair pairs[RHAM_MAX_QUANTITIES * RHAM_MAX_QUANTITIES];
  const int count = list_pairs(work->term, pairs);
  for (int first = 0; first < count; first += work->most_pairs) {
    const int now = RHAM_MIN(count - first, work->most_pairs);
    for (rham_tour_start(&work->tour); rham_tour_next(&work->tour);) weigh_chunk(work, pairs + first, now);
    for (int p = 0; p < now; p++)
      RHAM_TRY(visit_pair(work->term, pairs[first + p], work->weights + p * rham_staggered(work->term->points->count),
                          visit, user));
  }
  return RHAM_OK;
}
