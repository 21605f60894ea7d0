/* How an operand comes from a field's coefficients: signed sums of logical derivatives (atoms) give its logical
 * quantities, and at each point a matrix made of the mapping's derivatives pushes those forward. */
#ifndef RHAM_FEEC_OPERAND_H
#define RHAM_FEEC_OPERAND_H

#include "feec/derham.h"
#include "feec/operand_point.h"

RHAM_BEGIN_DECLS

typedef struct {
  rham_atom atom;
  int32_t quantity, sign;
} rham_piece;

typedef struct {
  int32_t push;       /* a rham_push */
  int32_t size;       /* numbers in the result */
  int32_t quantities; /* logical ones; the pieces come quantity after quantity */
  int32_t pieces;
  rham_piece piece[RHAM_MAX_QUANTITIES];
} rham_operand_plan;

/* Refuses, by name, an operand that makes no sense. NULL is the value of a V0 field. */
rham_status rham_operand_plan_of(rham_ctx *ctx, const rham_operand *operand, rham_operand_plan *plan);

static inline rham_space_id rham_operand_space(const rham_operand *operand)
{
  return operand ? operand->space : RHAM_V0;
}

RHAM_END_DECLS
#endif
