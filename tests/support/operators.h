/* Helpers for tests of operators, which go through natural order so that contexts can be compared. Collective. */
#ifndef RHAM_TESTS_OPERATORS_H
#define RHAM_TESTS_OPERATORS_H

#include "support/draw.h"
#include "support/harness.h"

rham_vec *seeded_vector(rham_space *space, uint64_t seed);
/* The whole vector; released with free(). */
double *whole_vector(const rham_vec *vec);
/* A x, or A^T x, as a new vector; and the same as a whole array, for the seeded x. */
rham_vec *applied(rham_op *op, bool transposed, const rham_vec *x);
double *seeded_product(rham_op *op, bool transposed, uint64_t seed);

/* As CHECK_ARRAYS, for vectors that may be of different contexts. Only the second lets both be zero. */
#define check_same_vectors(got, expected, tolerance)                                                                   \
  compare_vectors(__FILE__, __LINE__, #got, got, expected, tolerance, false)
#define CHECK_SAME_VECTORS(got, expected, tolerance)                                                                   \
  compare_vectors(__FILE__, __LINE__, #got, got, expected, tolerance, true)
void compare_vectors(const char *file, int line, const char *what, const rham_vec *got, const rham_vec *expected,
                     double tolerance, bool zeros_agree);
/* On seeded vectors, both ways. The two may be on different contexts. */
void check_same_operators(rham_op *got, rham_op *expected, double tolerance);
/* y . A x = A^T y . x */
void check_adjoint_identity(rham_op *op);
/* The exported CSR acts as the operator does and, if that is square, has its diagonal. */
void check_exported_entries(rham_op *op);

#endif
