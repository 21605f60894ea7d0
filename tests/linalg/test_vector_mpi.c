#include "core/comm.h"
#include "linalg/fixtures.h"

#ifdef RHAM_HAVE_MPI
#include <mpi.h>
#endif

static void every_entry_has_one_owner_and_place(void **unused)
{
  (void)unused;
  for (uint64_t state = 1, round = 0; round < 10; round++) {
    rham_space *space = random_space("boxes", 3, 5, &state);
    int64_t natural[375], found[2][375] = {{0}}, lower[64] = {0};
    CHECK_OK(rham_space_natural_indices(space, natural));
    for (int64_t i = 0; i < rham_space_local_size(space); i++) {
      if (i > 0) CHECK_GT(natural[i], natural[i - 1]);
      found[0][natural[i]] = test_ctx->rank + 1;
      found[1][natural[i]] = i;
    }
    for (int r = test_ctx->rank + 1; r < test_ctx->size; r++) lower[r] = rham_space_local_size(space);
    rham_comm_reduce_int64(test_ctx, found[0], 375, RHAM_REDUCE_SUM);
    rham_comm_reduce_int64(test_ctx, found[1], 375, RHAM_REDUCE_SUM);
    rham_comm_reduce_int64(test_ctx, lower, 64, RHAM_REDUCE_SUM);
    CHECK_EQ(rham_space_local_offset(space), lower[test_ctx->rank]);
    for (int64_t n = 0, local = 0; n < rham_space_size(space); n++) {
      CHECK_EQ(rham_space_owner(space, n, &local), found[0][n] - 1);
      CHECK_EQ(local, found[1][n]);
    }
    rham_space_release(&space);
  }
}

static void random_entries_are_normal_and_the_same_on_any_ranks(void **unused)
{
  (void)unused;
  uint64_t state = 5;
  rham_space *space = random_space("boxes", 3, 9, &state), *line = plain_space(serial_ctx, "line", 40000);
  rham_vec *x = random_vec(space, 11), *serial = random_vec(line, 11), *other = random_vec(line, 12);
  double *whole = natural_values(x), moments[3] = {0}, between = 0, neighbours = 0;
  assert_memory_equal(whole, serial->array, (size_t)space->size * sizeof *whole);
  for (int i = 0; i < 40000; i++) {
    const double v = serial->array[i];
    moments[0] += v / 40000, moments[1] += v * v / 40000, moments[2] += v * v * v * v / 40000;
    between += v * other->array[i] / 40000;
    neighbours += v * serial->array[(i + 1) % 40000] / 40000;
  }
  /* Four standard deviations of each mean. */
  CHECK_NEAR(moments[0], 0, 0.02);
  CHECK_NEAR(moments[1], 1, 0.03);
  CHECK_NEAR(moments[2], 3, 0.2);
  CHECK_NEAR(between, 0, 0.02);
  CHECK_NEAR(neighbours, 0, 0.02);
  free(whole);
  RELEASE(&space, &line, &x, &serial, &other);
}

static void natural_order_keeps_every_bit(void **unused)
{
  (void)unused;
  uint64_t state = 3;
  rham_space *space = random_space("boxes", 3, 6, &state);
  rham_vec *x = random_vec(space, 1);
  double *given = random_dense(1, space->size, 0.8, &state);
  given[1] = -0.0, given[2] = INFINITY;
  CHECK_OK(rham_vec_set_natural(x, given));
  double *back = natural_values(x);
  assert_memory_equal(back, given, (size_t)space->size * sizeof *given);
  free(given), free(back);
  RELEASE(&space, &x);
}

static void check_arithmetic(rham_space *space)
{
  rham_vec *x = random_vec(space, 1), *y = random_vec(space, 2), *z = random_vec(space, 3);
  double *a = natural_values(x), *b = natural_values(y), *expected = test_doubles(space->size);
  long double dot = 0, square = 0;
  double largest = 0, got = 0;
  for (int64_t i = 0; i < space->size; i++) {
    expected[i] = 2 * (-1.5 * b[i] + 0.25 * a[i]) * a[i] + 3;
    dot += (long double)a[i] * b[i], square += (long double)a[i] * a[i], largest = fmax(largest, fabs(a[i]));
  }
  CHECK_OK(rham_vec_dot(x, y, &got));
  CHECK_NEAR(got, (double)dot, 1e-14 * (double)square);
  CHECK_OK(rham_vec_norm(x, &got));
  CHECK_NEAR(got, sqrt((double)square), 1e-14 * got);
  CHECK_OK(rham_vec_max_abs(x, &got));
  CHECK_EQ(got, largest);

  CHECK_OK(rham_vec_copy(y, z));
  CHECK_OK(rham_vec_scale(-1.5, z));
  CHECK_OK(rham_vec_axpy(0.25, x, z));
  CHECK_OK(rham_vec_axpy(1, z, z));
  CHECK_OK(rham_vec_multiply(z, x, z));
  CHECK_OK(rham_vec_fill(y, 3));
  CHECK_OK(rham_vec_axpy(1, y, z));
  double *result = natural_values(z);
  CHECK_ARRAYS(result, expected, space->size, 4 * DBL_EPSILON);
  CHECK_EQ(rham_vec_backend(z), rham_ctx_backend(rham_space_ctx(space)));
  free(a), free(b), free(expected), free(result);
  RELEASE(&space, &x, &y, &z);
}

static void arithmetic_matches_plain_loops(void **unused)
{
  (void)unused;
  uint64_t state = 8;
  check_arithmetic(random_space("boxes", 3, 9, &state));
  check_arithmetic(plain_space(test_ctx, "single", 1));
  check_arithmetic(plain_space(test_ctx, "line", 1001));
}

static void sums_have_the_same_bits_with_any_threads(void **unused)
{
  (void)unused;
  const char *const paths[] = {"baseline", "x86-64-v3", "x86-64-v4"};
  for (rham_isa isa = test_ctx->size == 1 ? RHAM_ISA_BASELINE : serial_ctx->isa; isa <= serial_ctx->isa; isa++) {
    double norms[2];
    for (int many = 0; many < 2; many++) {
      rham_ctx *ctx = NULL;
      const int threads = many && rham_has_feature("openmp") ? 3 : 1;
      CHECK_OK(rham_ctx_create(&(rham_ctx_desc){.threads = threads, .vector_path = paths[isa]}, &ctx));
      rham_space *space = plain_space(ctx, "line", 50021);
      rham_vec *x = random_vec(space, 4);
      CHECK_OK(rham_vec_norm(x, &norms[many]));
      check_arithmetic(space);
      rham_ctx_release(&ctx);
      rham_vec_release(&x);
    }
    CHECK_EQ(norms[0], norms[1]);
  }
}

static void norms_neither_overflow_nor_underflow(void **unused)
{
  (void)unused;
  rham_space *space = plain_space(test_ctx, "line", 100);
  rham_vec *x = random_vec(space, 1);
  double plain = 0, norm = 0;
  CHECK_OK(rham_vec_norm(x, &plain));
  const double scales[] = {1e-300, 1e-200, 1e-160, 0x1p-402, 1e-100, 0x1p397, 1e160, 1e200, 1e300, 0};
  for (size_t s = 0; s < sizeof scales / sizeof *scales; s++) {
    CHECK_OK(rham_vec_fill_random(x, 1));
    CHECK_OK(rham_vec_scale(scales[s], x));
    CHECK_OK(rham_vec_norm(x, &norm));
    CHECK_NEAR(norm, plain * scales[s], 1e-14 * plain * scales[s]);
  }
  RELEASE(&space, &x);
}

static void a_nan_on_one_rank_fails_reductions_on_all(void **unused)
{
  (void)unused;
  rham_space *space = plain_space(test_ctx, "line", 100);
  rham_vec *x = random_vec(space, 1);
  double *values = natural_values(x), result = 0;
  for (int bad = 0; bad < 4; bad++) {
    values[0] = bad == 0 ? NAN : 1;
    values[57] = bad == 1 ? -NAN : bad == 2 ? -INFINITY : 1;
    values[99] = bad == 3 ? NAN : 1;
    CHECK_OK(rham_vec_set_natural(x, values));
    CHECK_REFUSED(test_ctx, rham_vec_norm(x, &result), RHAM_ERR_NUMERICAL, "'line' is not finite");
    CHECK_REFUSED(test_ctx, rham_vec_dot(x, x, &result), RHAM_ERR_NUMERICAL, "not finite");
    CHECK_REFUSED(test_ctx, rham_vec_max_abs(x, &result), RHAM_ERR_NUMERICAL, "not finite");
  }
  free(values);
  RELEASE(&space, &x);
}

static void a_wrapped_array_stays_the_callers(void **unused)
{
  (void)unused;
  rham_space *space = NULL;
  CHECK_OK(rham_space_create(test_ctx, "three", 3, &space));
  double *array = NULL, host[4] = {7, 1, 2, 3}, read[3];
  CHECK_OK(RHAM_BACKEND_ALLOC(test_ctx, array, 4));
  rham_upload(test_ctx, array, host, 4, sizeof *host);
  rham_vec *x = NULL;
  CHECK_OK(rham_vec_wrap(space, array + 1, &x));
  CHECK(rham_vec_array(x) == array + 1);
  CHECK_OK(rham_vec_scale(2, x));
  CHECK_OK(rham_vec_get_local(x, read));
  CHECK_ARRAYS(read, ((double[]){2, 4, 6}), 3, 0);
  CHECK_OK(rham_vec_rewrap(x, array));
  CHECK_OK(rham_vec_set_local(x, (double[]){-1, -2, -3}));
  rham_vec_release(&x);
  rham_download(test_ctx, host, array, 4, sizeof *host);
  CHECK_ARRAYS(host, ((double[]){-1, -2, -3, 6}), 4, 0);

  CHECK_REFUSED(test_ctx, rham_vec_wrap(space, NULL, &x), RHAM_ERR_ARGUMENT, "array is NULL");
  CHECK_REFUSED(test_ctx, rham_vec_wrap(space, (void *)((char *)array + 4), &x), RHAM_ERR_ARGUMENT, "aligned");
  if (rham_on_device(test_ctx)) CHECK_REFUSED(test_ctx, rham_vec_wrap(space, host, &x), RHAM_ERR_ARGUMENT, "GPU");
  x = random_vec(space, 1);
  CHECK_REFUSED(test_ctx, rham_vec_rewrap(x, array), RHAM_ERR_ARGUMENT, "rham_vec_wrap");
  rham_backend_free(test_ctx, array);
  RELEASE(&space, &x);
}

static void parts_share_and_outlive_their_block(void **unused)
{
  (void)unused;
  uint64_t state = 2;
  rham_space *parts[2] = {plain_space(test_ctx, "a", 7), random_space("b", 2, 4, &state)}, *block = NULL;
  CHECK_OK(rham_space_create_block(2, parts, &block));
  assert_string_equal(rham_space_name(block), "[a; b]");
  rham_vec *x = random_vec(block, 1), *second = NULL, *none = NULL;
  CHECK_OK(rham_vec_part(x, 1, &second));
  CHECK_REFUSED(test_ctx, rham_vec_part(x, 2, &none), RHAM_ERR_ARGUMENT, "parts 0 to 1");
  CHECK_REFUSED(test_ctx, rham_vec_part(second, 0, &none), RHAM_ERR_ARGUMENT, "'b' is not a block space");
  CHECK_OK(rham_vec_scale(3, second));
  double *whole = natural_values(x);
  RELEASE(&parts[0], &parts[1], &block, &x);
  double *part = natural_values(second);
  CHECK_ARRAYS(part, whole + 7, second->space->size, 0);
  free(whole), free(part);
  rham_vec_release(&second);
}

static void bad_arguments_are_named(void **unused)
{
  (void)unused;
  rham_ctx *ctx = test_ctx;
  rham_space *a = plain_space(ctx, "apples", 12), *b = plain_space(ctx, "pears", 12), *none = NULL;
  rham_space *more = plain_space(ctx, "apples", 13), *foreign = plain_space(serial_ctx, "apples", 12);
  rham_vec *x = random_vec(a, 1), *y = random_vec(b, 1), *z = random_vec(more, 1), *w = random_vec(foreign, 1);
  const int last = ctx->rank == ctx->size - 1;
  const rham_status bad = RHAM_ERR_ARGUMENT;
  double result = 0;
  CHECK_REFUSED(ctx, rham_vec_axpy(1, x, y), bad, "y is in 'pears', but 'apples' is needed");
  CHECK_REFUSED(ctx, rham_vec_dot(x, y, &result), bad, "y is in 'pears', but 'apples' is needed");
  CHECK_REFUSED(ctx, rham_vec_copy(x, z), bad, "sizes differ");
  CHECK_REFUSED(ctx, rham_vec_multiply(x, x, w), bad, "different contexts");
  CHECK_REFUSED(ctx, rham_vec_copy(NULL, y), bad, "x is NULL");
  CHECK_REFUSED(ctx, rham_vec_dot(x, last ? NULL : x, &result), bad, "y is NULL");
  CHECK_REFUSED(ctx, rham_vec_norm(x, last ? NULL : &result), bad, "result is NULL");
  CHECK_REFUSED(ctx, rham_vec_max_abs(x, last ? NULL : &result), bad, "result is NULL");
  CHECK_REFUSED(ctx, rham_vec_scale(NAN, x), bad, "alpha");
  CHECK_REFUSED(ctx, rham_vec_get_natural(x, NULL), bad, "host is NULL");
  CHECK_REFUSED(ctx, rham_space_create(ctx, "a", last ? -1 : 1, &none), bad, "local_size is -1");
  CHECK_REFUSED(ctx, rham_space_create(ctx, "a", INT64_MAX, &none), bad, "2^56");
  CHECK_REFUSED(ctx, rham_space_create(ctx, NULL, 1, &none), bad, "name is NULL");
  CHECK_REFUSED(ctx, rham_space_create_block(2, (rham_space *[]){a, NULL}, &none), bad, "parts[1] is NULL");
  CHECK_REFUSED(ctx, rham_space_create_block(2, (rham_space *[]){a, foreign}, &none), bad, "another context");
  CHECK_EQ(rham_vec_fill(NULL, 1), bad);
  CHECK_EQ(rham_vec_dot(NULL, NULL, &result), bad);
  CHECK_EQ(rham_space_create_block(0, NULL, &none), bad);

  rham_vec *huge = NULL;
  CHECK_OK(rham_space_create(ctx, "huge", last ? (int64_t)1 << 45 : 1, &none));
  CHECK_REFUSED(ctx, rham_vec_create(none, &huge), RHAM_ERR_MEMORY, "memory");
  RELEASE(&a, &b, &more, &foreign, &none, &x, &y, &z, &w);
}

/* MPI hands out the lowest free Fortran handle, so one that is left held raises the next. */
static int next_mpi_handles(void)
{
  int sum = 0;
#ifdef RHAM_HAVE_MPI
  MPI_Comm comm;
  MPI_Datatype type;
  MPI_Comm_dup(MPI_COMM_SELF, &comm);
  MPI_Type_contiguous(3, MPI_INT, &type);
  sum = (MPI_Comm_c2f(comm) & 0xffff) + (MPI_Type_c2f(type) & 0xffff);
  MPI_Comm_free(&comm);
  MPI_Type_free(&type);
#endif
  return sum;
}

static void many_objects_leave_nothing_held(void **unused)
{
  (void)unused;
  const int spaces = test_ctx->size <= 2 && !rham_on_device(test_ctx) ? 5000 : 20;
  const int handles = next_mpi_handles(), references = test_ctx->references;
  for (int s = 0; s < spaces; s++) {
    rham_space *space = plain_space(test_ctx, "line", 9);
    rham_vec *vec = NULL;
    for (int v = 0; v < 20; v++) {
      rham_vec_release(&vec);
      CHECK_OK(rham_vec_create(space, &vec));
    }
    rham_op *op = s % 10 == 0 ? definite_op(space, 1) : NULL;
    RELEASE(&space, &vec, &op);
  }
  CHECK_EQ(next_mpi_handles(), handles);
  CHECK_EQ(test_ctx->references, references);
}

static rham_status make_vectors(rham_ctx *ctx)
{
  rham_space *line = NULL, *block = NULL;
  rham_vec *x = NULL, *part = NULL;
  rham_status status = rham_space_create(ctx, "line", 5, &line);
  if (status == RHAM_OK) status = rham_space_create_block(2, (rham_space *[]){line, line}, &block);
  if (status == RHAM_OK) status = rham_vec_create(block, &x);
  if (status == RHAM_OK) status = rham_agree(ctx, rham_vec_part(x, 1, &part));
  if (status == RHAM_OK) status = rham_agree(ctx, rham_vec_fill_random(part, 1));
  RELEASE(&line, &block, &x, &part);
  return status;
}

static void running_out_of_memory_is_survived(void **unused)
{
  (void)unused;
  check_allocation_failures(make_vectors, test_ctx->size - 1, 1);
}

TEST_MAIN(TEST(every_entry_has_one_owner_and_place), TEST(random_entries_are_normal_and_the_same_on_any_ranks),
          TEST(natural_order_keeps_every_bit), TEST(arithmetic_matches_plain_loops),
          TEST(sums_have_the_same_bits_with_any_threads), TEST(norms_neither_overflow_nor_underflow),
          TEST(a_nan_on_one_rank_fails_reductions_on_all), TEST(a_wrapped_array_stays_the_callers),
          TEST(parts_share_and_outlive_their_block), TEST(bad_arguments_are_named),
          TEST(many_objects_leave_nothing_held), TEST(running_out_of_memory_is_survived))
