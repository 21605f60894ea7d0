/* Helpers for tests of operators, which go through natural order so that contexts can be compared. Collective. */
#ifndef RHAM_TESTS_OPERATORS_H
#define RHAM_TESTS_OPERATORS_H

#include "rham/stencil.h"
#include "support/harness.h"

rham_vec *seeded_vector(rham_space *space, uint64_t seed);
/* The whole vector; released with free(). */
double *whole_vector(const rham_vec *vec);
/* A x, or A^T x, as a new vector; and the same as a whole array, for the seeded x. */
rham_vec *applied(rham_op *op, bool transposed, const rham_vec *x);
double *seeded_product(rham_op *op, bool transposed, uint64_t seed);

void check_same_vectors(const rham_vec *got, const rham_vec *expected, double tolerance);
/* On seeded vectors, both ways. The two may be on different contexts. */
void check_same_operators(rham_op *got, rham_op *expected, double tolerance);
/* y . A x = A^T y . x */
void check_adjoint_identity(rham_op *op);
/* The exported CSR acts as the operator does and, if that is square, has its diagonal. */
void check_exported_entries(rham_op *op);

/* A grid with room for the arrays that its description points to. */
enum { MOST_RANDOM_CELLS = 12 };
typedef struct {
  rham_grid_desc desc;
  double breaks[3][MOST_RANDOM_CELLS + 1];
  int multiplicity[3][MOST_RANDOM_CELLS + 1];
} random_grid;

/* Random cells, degrees up to most_degree, ends, breaks, repeated knots and process grid for test_ctx. With
 * around_pole, the first two directions suit a C1 pole. */
void draw_grid(uint64_t *seed, int most_degree, bool around_pole, random_grid *grid);
/* The same grid for serial_ctx. */
rham_grid_desc on_one_rank(rham_grid_desc desc);

#endif
