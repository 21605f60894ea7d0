/* Small random grids and complexes for property tests. */
#ifndef RHAM_TESTS_DRAW_H
#define RHAM_TESTS_DRAW_H

#include "rham/derham.h"
#include "rham/stencil.h"

/* A grid with room for the arrays that its description points to. */
enum { MOST_RANDOM_CELLS = 16 };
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

/* Its description points into the struct, which must therefore not be copied. */
typedef struct {
  random_grid grid; /* holds the arrays */
  rham_derham_desc desc;
  const char *mapping;
} random_complex;

/* A random grid, mapping and walls for that pole. */
void draw_random_complex(uint64_t *seed, int most_degree, rham_pole pole, random_complex *drawn);
/* The same with fewer limits, for named_complex(): knots repeat up to the degree, a C0 pole may have degree 1, and
 * walls may leave nothing between them. There are often fewer cells than the degree. */
void draw_extreme_complex(uint64_t *state, rham_pole pole, int max_degree, random_complex *drawn);

/* The descriptor for this context: serial_ctx gets no process grid. */
rham_derham_desc drawn_desc(const random_complex *drawn, const rham_ctx *ctx);

#endif
