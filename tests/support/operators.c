#include "support/operators.h"

rham_vec *seeded_vector(rham_space *space, uint64_t seed)
{
  rham_vec *vec = NULL;
  CHECK_OK(rham_vec_create(space, &vec));
  CHECK_OK(rham_vec_fill_random(vec, seed));
  return vec;
}

double *whole_vector(const rham_vec *vec)
{
  double *values = test_doubles(rham_space_size(rham_vec_space(vec)));
  CHECK_OK(rham_vec_get_natural(vec, values));
  return values;
}

rham_vec *applied(rham_op *op, bool transposed, const rham_vec *x)
{
  rham_vec *y = seeded_vector(transposed ? rham_op_domain(op) : rham_op_codomain(op), 99); /* must be overwritten */
  CHECK_OK(transposed ? rham_op_apply_transposed(op, x, y) : rham_op_apply(op, x, y));
  return y;
}

double *seeded_product(rham_op *op, bool transposed, uint64_t seed)
{
  rham_vec *x = seeded_vector(transposed ? rham_op_codomain(op) : rham_op_domain(op), seed),
           *y = applied(op, transposed, x);
  double *values = whole_vector(y);
  rham_vec_release(&x);
  rham_vec_release(&y);
  return values;
}

void compare_vectors(const char *file, int line, const char *what, const rham_vec *got, const rham_vec *expected,
                     double tolerance, bool zeros_agree)
{
  const int64_t size = rham_space_size(rham_vec_space(expected));
  CHECK_EQ(rham_space_size(rham_vec_space(got)), size);
  double *a = whole_vector(got), *b = whole_vector(expected);
  bool excused = zeros_agree;
  for (int64_t i = 0; i < size; i++) excused = excused && a[i] == 0 && b[i] == 0;
  if (!excused) check_arrays(file, line, what, a, b, size, tolerance);
  free(a);
  free(b);
}

void check_same_operators(rham_op *got, rham_op *expected, double tolerance)
{
  for (int transposed = 0; transposed < 2; transposed++) {
    double *a = seeded_product(got, transposed, 1), *b = seeded_product(expected, transposed, 1);
    const int64_t size = rham_space_size(transposed ? rham_op_domain(expected) : rham_op_codomain(expected));
    CHECK_EQ(rham_space_size(transposed ? rham_op_domain(got) : rham_op_codomain(got)), size);
    check_arrays(__FILE__, __LINE__, rham_op_name(got), a, b, size, tolerance);
    free(a);
    free(b);
  }
}

void check_adjoint_identity(rham_op *op)
{
  rham_vec *x = seeded_vector(rham_op_domain(op), 2), *y = seeded_vector(rham_op_codomain(op), 3);
  rham_vec *ax = applied(op, false, x), *aty = applied(op, true, y);
  double left = 0, right = 0, size_y = 0, size_ax = 0;
  CHECK_OK(rham_vec_dot(y, ax, &left));
  CHECK_OK(rham_vec_dot(aty, x, &right));
  CHECK_OK(rham_vec_norm(y, &size_y));
  CHECK_OK(rham_vec_norm(ax, &size_ax));
  CHECK_GT(size_ax, 0);
  CHECK_NEAR(left, right, 1e-13 * size_y * size_ax);
  rham_vec_release(&x);
  rham_vec_release(&y);
  rham_vec_release(&ax);
  rham_vec_release(&aty);
}

static void check_diagonal_of(rham_op *op, const rham_csr_data *rows)
{
  rham_vec *diagonal = seeded_vector(rham_op_domain(op), 4);
  CHECK_OK(rham_op_diagonal(op, diagonal));
  double *got = test_doubles(rows->rows);
  int64_t *natural = calloc((size_t)rows->rows + 1, sizeof *natural);
  CHECK(natural);
  CHECK_OK(rham_vec_get_local(diagonal, got));
  CHECK_OK(rham_space_natural_indices(rham_op_domain(op), natural));
  for (int64_t r = 0; r < rows->rows; r++) {
    double expected = 0;
    for (int64_t e = rows->offsets[r]; e < rows->offsets[r + 1]; e++)
      if (rows->indices[e] == natural[r]) expected = rows->values[e];
    CHECK_NEAR(got[r], expected, 1e-11 * fabs(expected));
  }
  free(got);
  free(natural);
  rham_vec_release(&diagonal);
}

void check_exported_entries(rham_op *op)
{
  rham_csr *csr = NULL;
  rham_op *copy = NULL;
  CHECK_OK(rham_op_to_csr(op, &csr));
  CHECK_OK(rham_op_from_csr(rham_op_domain(op), rham_op_codomain(op), csr, &copy));
  check_same_operators(copy, op, 1e-12);
  const rham_csr_data rows = rham_csr_get(csr);
  if (rham_op_domain(op) == rham_op_codomain(op)) check_diagonal_of(op, &rows);
  rham_op_release(&copy);
  rham_csr_release(&csr);
}
