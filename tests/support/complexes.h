/* Complexes and their operators for tests; each call fails the test if it cannot do its job. */
#ifndef RHAM_TESTS_COMPLEXES_H
#define RHAM_TESTS_COMPLEXES_H

#include "rham/form.h"
#include "support/operators.h"

/* A named mapping with default parameters, on the complex's poloidal grid; or "Twisted", a fully 3D spline. */
rham_mapping *mapping_for(rham_ctx *ctx, const char *name, const rham_grid_desc *grid);
rham_derham *complex_on(rham_ctx *ctx, const char *mapping, const rham_derham_desc *desc);

/* A drawn complex on test_ctx, or on serial_ctx. */
rham_derham *drawn_complex(rham_ctx *ctx, const random_complex *drawn);

/* The complex on a named mapping. Hollow mappings lose their hole, and spline mappings take the fields' grid. */
rham_status named_complex(rham_ctx *ctx, const char *mapping, rham_derham_desc desc, rham_derham **out);

/* A seeded vector that is zero on the walls. */
rham_vec *draw_field(rham_derham *derham, rham_space_id id, uint64_t seed);

rham_op *derivative_op(rham_derham *derham, rham_space_id domain);
rham_op *extraction_op(rham_derham *derham, rham_extraction which, rham_space_id id);
rham_op *mass_op(rham_derham *derham, rham_space_id id);
rham_op *walls_op(rham_derham *derham, rham_space_id id);
rham_op *evaluation_op(rham_derham *derham, rham_operand operand, rham_points *points);

/* These take over their arguments' references. */
rham_op *transpose_of(rham_op *a);
rham_op *product_of(rham_op *a, rham_op *b);
void check_same_and_release(rham_op *got, rham_op *expected, double tolerance);

#endif
