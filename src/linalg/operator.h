/* What a kind of operator provides. Its struct begins with `rham_op op`. */
#ifndef RHAM_LINALG_OPERATOR_H
#define RHAM_LINALG_OPERATOR_H

#include "linalg/vector.h"
#include "rham/operator.h"

RHAM_BEGIN_DECLS

/* Collects an operator's entries by natural index. Any rank may add to any row, and repeats are summed. An
 * export asks twice, to count and then to store, and must be given the same entries both times. */
typedef struct rham_entries rham_entries;
rham_status rham_entries_add(rham_entries *entries, int64_t row, int64_t column, double value);
/* If so, entries off the diagonal are dropped, and need not be added. */
bool rham_entries_diagonal_only(const rham_entries *entries);

/* On backend arrays that do not overlap. Sets all of y, and defers failures. */
typedef void rham_apply_fn(rham_op *op, const double *x, double *y);

typedef struct {
  rham_apply_fn *apply;
  rham_apply_fn *apply_transposed;                            /* may be NULL */
  rham_status (*entries)(rham_op *op, rham_entries *entries); /* may be NULL; may communicate after agreeing */
  void (*destroy)(rham_op *op);                               /* may be NULL; also gets half-built operators */
} rham_op_methods;

struct rham_op {
  rham_object object;
  const rham_op_methods *methods;
  rham_space *domain, *codomain;
  char name[RHAM_NAME_BYTES];
  bool transposable;    /* starts as whether the method exists; a composition clears it if a part lacks one */
  int64_t stored_bytes; /* of a stored matrix, on this rank */
};

/* Sets *out to a zeroed struct of that size with its rham_op filled in. */
rham_status rham_op_new(size_t bytes, const rham_op_methods *methods, const char *name, rham_space *domain,
                        rham_space *codomain, rham_op **out);

/* Refuses an operator without a transposed apply, by name. */
rham_status rham_op_require_transpose(const rham_op *op);

/* Where a part lies in the operator that it is a part of. */
typedef struct {
  double weight;
  bool transposed;
  int64_t row, column; /* the natural indices of its corner */
} rham_placement;

/* For the entries method of a composition: add a part's entries, or refuse the part by name. */
rham_status rham_entries_add_part(rham_entries *entries, rham_op *part, rham_placement placement);

RHAM_END_DECLS
#endif
