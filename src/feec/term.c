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
  if (term->points) rham_backend_free(term->points->object.ctx, term->sampled);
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

rham_status rham_visit_atoms(const rham_form_term *term, int number, rham_pair pair, double *weight, void *user)
{
  (void)number;
  const rham_atom_visit *to = user;
  int sign = 1;
  RHAM_TRY(visit_quantities(term, pair.k, pair.l, weight, &sign, to->visit, to->user));
  return term->symmetric && pair.k != pair.l
             ? visit_quantities(term, pair.l, pair.k, weight, &sign, to->visit, to->user)
             : RHAM_OK;
}

int rham_term_pairs(const rham_form_term *term, rham_pair pairs[RHAM_MAX_PAIRS])
{
  int count = 0;
  for (int k = 0; k < term->test.quantities; k++)
    for (int l = term->symmetric ? k : 0; l < term->trial.quantities; l++)
      if (term->couples[k][l]) pairs[count++] = (rham_pair){k, l};
  return count;
}

rham_status rham_terms_list(int count, const rham_form_term *terms, rham_pair_visitor *visit, void *user)
{
  rham_pair pairs[RHAM_MAX_PAIRS];
  for (const rham_form_term *term = terms; term < terms + count; term++)
    for (int p = 0, listed = rham_term_pairs(term, pairs); p < listed; p++)
      RHAM_TRY(visit(term, p, pairs[p], NULL, user));
  return RHAM_OK;
}

static rham_status sample(const rham_form_term *term, double **sampled)
{
  RHAM_TRY(RHAM_BACKEND_ALLOC(term->points->object.ctx, *sampled, term->weight_components * term->points->count));
  return rham_function_sample(term->points, &term->weight, term->weight_components, "the weight", *sampled);
}

rham_status rham_term_sample(const rham_form_term *term, double **sampled)
{
  return term->weight.evaluate || term->weight.values ? sample(term, sampled) : RHAM_OK;
}

/* All that a visit with weights needs. */
typedef struct {
  const rham_form_term *term;
  rham_tour tour;
  double *sampled;  /* the caller's weight at all points */
  double *constant; /* the same, where the term does not keep it */
  double *chunk;    /* the arrays of one chunk */
} term_work;

static int matrix_size(const rham_operand_plan *plan) { return plan->size * plan->quantities; }

static rham_status prepare(const rham_form_term *term, term_work *work, int64_t *room)
{
  rham_pair pairs[RHAM_MAX_PAIRS];
  const int count = rham_term_pairs(term, pairs);
  *room = RHAM_MAX(*room, RHAM_MIN(count, MOST_PAIRS_AT_ONCE) * rham_staggered(term->points->count));
  work->term = term;
  const int needs = rham_tour_needs_of(&term->test) | rham_tour_needs_of(&term->trial) |
                    (term->frame == RHAM_CARTESIAN ? RHAM_TOUR_DF : 0);
  RHAM_TRY(rham_tour_init(term->points, needs, &work->tour));
  RHAM_TRY(rham_tour_array(
      &work->tour, 1 + matrix_size(&term->test) + matrix_size(&term->trial) + term->test.size * term->trial.quantities,
      &work->chunk));
  if (term->weight_components > 0 && !term->sampled) RHAM_TRY(sample(term, &work->constant));
  work->sampled = term->sampled ? term->sampled : work->constant;
  return RHAM_OK;
}

/* The scalar that multiplies all of a chunk's weights; NULL for 1. */
static const double *scalar_factor(const term_work *work, double *room)
{
  const rham_tour *tour = &work->tour;
  const double *given = work->term->weight_components == 1 ? work->sampled + tour->first : NULL;
  if (work->term->frame == RHAM_LOGICAL) return given;
  rham_tour_stretch(tour, room);
  if (given) rham_array_multiply(tour->points->object.ctx, tour->count, given, room, room);
  return room;
}

/* weight(k, l) = factor * (column k of the test's matrix) . W (column l of the trial's) */
static void weigh_chunk(const term_work *work, const rham_pair *pairs, int count, double *weights)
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
                                                   .out = {weights + p * rham_staggered(all) + tour->first, 0, 0},
                                                   .factor = factor,
                                                   .rows = 1,
                                                   .columns = 1,
                                                   .depth = term->test.size});
}

static rham_status visit_term(term_work *work, double *weights, rham_pair_visitor *visit, void *user)
{
  rham_pair pairs[RHAM_MAX_PAIRS];
  const int count = rham_term_pairs(work->term, pairs);
  for (int first = 0; first < count; first += MOST_PAIRS_AT_ONCE) {
    const int now = RHAM_MIN(count - first, MOST_PAIRS_AT_ONCE);
    for (rham_tour_start(&work->tour); rham_tour_next(&work->tour);) weigh_chunk(work, pairs + first, now, weights);
    for (int p = 0; p < now; p++)
      RHAM_TRY(visit(work->term, first + p, pairs[first + p], weights + p * rham_staggered(work->term->points->count),
                     user));
  }
  return RHAM_OK;
}

rham_status rham_terms_visit(int count, const rham_form_term *terms, rham_pair_visitor *visit, void *user)
{
  rham_ctx *ctx = terms->points->object.ctx;
  term_work *work = NULL;
  double *weights = NULL;
  int64_t room = 0;
  RHAM_TRY(RHAM_ALLOC(ctx, work, count));
  rham_status status = RHAM_OK;
  for (int t = 0; t < count && status == RHAM_OK; t++) status = prepare(&terms[t], &work[t], &room);
  if (status == RHAM_OK) status = RHAM_BACKEND_ALLOC(ctx, weights, room);
  status = rham_agree(ctx, status);
  for (int t = 0; t < count; t++) {
    if (status == RHAM_OK) status = visit_term(&work[t], weights, visit, user);
    rham_backend_free(ctx, work[t].constant);
    rham_backend_free(ctx, work[t].chunk);
    rham_tour_free(&work[t].tour);
  }
  rham_backend_free(ctx, weights);
  free(work);
  return status;
}
