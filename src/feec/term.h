/* One term of a bilinear form, and the weights between its logical quantities at the Gauss points. */
#ifndef RHAM_FEEC_TERM_H
#define RHAM_FEEC_TERM_H

#include "feec/form.h"
#include "feec/tour.h"

RHAM_BEGIN_DECLS

typedef struct {
  rham_points *points;
  rham_frame frame;
  rham_operand_plan test, trial;
  rham_function weight;  /* its constant, if it has one, is the copy below */
  int weight_components; /* 0: the weight is 1 */
  double constant[RHAM_MAX_OPERAND_SIZE * RHAM_MAX_OPERAND_SIZE];
  bool symmetric;                                         /* swapping the two quantities keeps the weight */
  bool couples[RHAM_MAX_QUANTITIES][RHAM_MAX_QUANTITIES]; /* false where it vanishes by construction */
} rham_form_term;

/* Takes a reference to the points. Local; free it after a failure too. */
rham_status rham_term_init(const rham_form_desc *form, const rham_term *desc, rham_points *points,
                           rham_form_term *term);
void rham_term_free(rham_form_term *term);

/* Visit the term's pairs of atoms with no weights, which are NULL. */
rham_status rham_term_visit_pairs(const rham_form_term *term, rham_weight_visitor *visit, void *user);

/* All that a visit with weights needs: once this is made, only the visitor can fail. */
typedef struct {
  const rham_form_term *term;
  rham_tour tour;
  double *sampled; /* the caller's weight at all points */
  double *chunk;   /* the arrays of one chunk */
  double *weights; /* of several pairs of quantities, at all points */
  int most_pairs;
} rham_term_work;

/* Calls the weight's callback. Local; free it after a failure too. */
rham_status rham_term_prepare(const rham_form_term *term, rham_term_work *work);
void rham_term_work_free(rham_term_work *work);
rham_status rham_term_visit(rham_term_work *work, rham_weight_visitor *visit, void *user);

RHAM_END_DECLS
#endif
