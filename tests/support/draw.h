/* Small random grids and complexes for property tests. */
#ifndef RHAM_TESTS_DRAW_H
#define RHAM_TESTS_DRAW_H

#include "rham/derham.h"

enum { DRAWN_MAX_CELLS = 16 };

/* The descriptor points into the struct, which must therefore not be copied. */
typedef struct {
  rham_derham_desc desc;
  double breaks[3][DRAWN_MAX_CELLS + 1];
  int multiplicity[3][DRAWN_MAX_CELLS + 1];
} drawn_complex;

/* Cells, degrees up to max_degree, periodicity, breaks, repeated knots, walls and a process grid for test_ctx. There
 * are often fewer cells than the degree, on a rank or in a whole periodic direction. */
void draw_complex(uint64_t *state, rham_pole pole, int max_degree, drawn_complex *drawn);

/* The descriptor for this context: serial_ctx gets no process grid. */
rham_derham_desc drawn_desc(const drawn_complex *drawn, const rham_ctx *ctx);

/* The complex on a named mapping. Hollow mappings lose their hole, and spline mappings take the fields' grid. */
rham_status named_complex(rham_ctx *ctx, const char *mapping, rham_derham_desc desc, rham_derham **out);

/* A seeded vector that is zero on the walls. */
rham_vec *draw_field(rham_derham *derham, rham_space_id id, uint64_t seed);

/* The whole vector, in natural order; released with free(). */
double *whole_vector(const rham_vec *vec);

/* As CHECK_ARRAYS, for vectors that may be of different contexts; two vectors of zeros agree. */
void check_vectors_agree(const char *file, int line, const char *what, const rham_vec *got, const rham_vec *expected,
                         double tolerance);
#define CHECK_SAME_VECTORS(got, expected, tolerance)                                                                   \
  check_vectors_agree(__FILE__, __LINE__, #got, got, expected, tolerance)

#endif
