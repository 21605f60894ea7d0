/* Solves with one banded or cyclically banded 1D matrix along every line of a 3D array. */
#ifndef RHAM_STENCIL_LINE_SOLVER_H
#define RHAM_STENCIL_LINE_SOLVER_H

#include "core/memory.h"
#include "rham/csr.h"

RHAM_BEGIN_DECLS

typedef struct {
  rham_csr *matrix; /* square */
  bool wall[2];     /* the first, or last, row and column are left out, and the solution is 0 there */
} rham_line_matrix;

typedef struct {
  int64_t size;
  rham_buffer steps, terms;
} rham_line_solver;

/* Factor the matrix or its transpose, with pivoting; one that is singular to working precision is refused. Local. Free
 * the solver after a failure too. */
rham_status rham_line_solver_init(rham_ctx *ctx, const rham_line_matrix *line, bool transposed,
                                  rham_line_solver *solver);
void rham_line_solver_free(rham_ctx *ctx, rham_line_solver *solver);

/* Backend arrays [outer][size][inner] that do not overlap. Failures are deferred. */
void rham_line_solve(rham_ctx *ctx, const rham_line_solver *solver, int64_t outer, int64_t inner, const double *in,
                     double *out);
/* The same on host arrays, for set-up code. */
void rham_line_solve_host(rham_ctx *ctx, const rham_line_solver *solver, int64_t outer, int64_t inner, const double *in,
                          double *out);

/* The place of index i in the order 0, n - 1, 1, n - 2, ..., which turns a cyclic band into one twice as wide. */
static inline int rham_folded(int i, int n) { return 2 * i < n ? 2 * i : 2 * (n - 1 - i) + 1; }

RHAM_END_DECLS
#endif
