#include "linalg/csr.h"
#include "linalg/fixtures.h"

/* With the operands `shift` doubles past an aligned address, and a guard on each side of the result. */
static void check_product(rham_csr *csr, const double *dense, bool transposed, int64_t width, int shift, bool add)
{
  rham_ctx *ctx = rham_ctx_of(csr);
  const rham_csr_data a = rham_csr_get(csr);
  const int64_t in = transposed ? a.rows : a.columns, out = transposed ? a.columns : a.rows, size = out * width + 3;
  uint64_t state = 9;
  double *x = random_dense(1, in * width + 1, 1, &state), *y = random_dense(1, size, 1, &state);
  double *expected = random_dense(1, size, 0, &state), *backend_x = NULL, *backend_y = NULL;
  const int x_shift = shift % 2, y_shift = 2 - shift / 2;
  memcpy(expected, y, (size_t)size * sizeof *y);
  for (int64_t i = 0; i < out; i++)
    for (int64_t w = 0; w < width; w++) {
      const int64_t place = y_shift + i * width + w;
      if (!add) expected[place] = 0, y[place] = NAN;
      for (int64_t j = 0; j < in; j++)
        expected[place] += dense[transposed ? j * out + i : i * in + j] * x[x_shift + j * width + w];
    }
  CHECK_OK(RHAM_BACKEND_ALLOC(ctx, backend_x, in * width + 1));
  CHECK_OK(RHAM_BACKEND_ALLOC(ctx, backend_y, size));
  rham_upload(ctx, backend_x, x, in * width + 1, sizeof *x);
  rham_upload(ctx, backend_y, y, size, sizeof *y);
  rham_csr_multiply(csr, transposed, width, backend_x + x_shift, backend_y + y_shift, add);
  rham_download(ctx, y, backend_y, size, sizeof *y);
  CHECK_OK(rham_ctx_sync(ctx));
  CHECK_ARRAYS(y, expected, size, 1e-14);
  rham_backend_free(ctx, backend_x), rham_backend_free(ctx, backend_y);
  free(x), free(y), free(expected);
}

static void check_all_products(rham_ctx *ctx, int64_t rows, int64_t columns)
{
  uint64_t state = 1;
  double *dense = random_dense(rows, columns, 0.3, &state);
  rham_csr *csr = NULL;
  CHECK_OK(make_csr(ctx, NULL, rows, columns, dense, &csr));
  const int64_t widths[] = {1, 2, 3, 8, 45};
  for (size_t w = 0; w < sizeof widths / sizeof *widths; w++)
    for (int variant = 0; variant < 16; variant++)
      check_product(csr, dense, variant & 1, widths[w], variant >> 2, variant & 2);
  CHECK_EQ(rham_csr_mirror_count(csr), rham_on_device(ctx) ? 2 : 0);
  free(dense);
  rham_csr_release(&csr);
}

static void products_match_plain_loops_at_any_width_and_alignment(void **unused)
{
  (void)unused;
  check_all_products(test_ctx, 7, 11);
  check_all_products(test_ctx, 1, 1);
  const char *const paths[] = {"baseline", "x86-64-v3", "x86-64-v4"};
  for (rham_isa isa = RHAM_ISA_BASELINE; isa <= serial_ctx->isa; isa++) {
    rham_ctx *ctx = NULL;
    CHECK_OK(rham_ctx_create(&(rham_ctx_desc){.vector_path = paths[isa], .threads = rham_has_feature("openmp") ? 3 : 1},
                             &ctx));
    check_all_products(ctx, 53, 47);
    rham_ctx_release(&ctx);
  }
}

static void rows_are_sorted_and_repeats_summed(void **unused)
{
  (void)unused;
  rham_csr *csr = NULL;
  const rham_csr_data given = {3, 2, (int64_t[]){0, 5, 5, 7}, (int64_t[]){1, 0, 1, 0, 1, 1, 1},
                               (double[]){1, 2, 4, 8, 16, 32, 64}};
  CHECK_OK(rham_csr_create(test_ctx, &given, &csr));
  const rham_csr_data got = rham_csr_get(csr);
  assert_memory_equal(got.offsets, ((int64_t[]){0, 2, 2, 3}), 4 * sizeof(int64_t));
  assert_memory_equal(got.indices, ((int64_t[]){0, 1, 1}), 3 * sizeof(int64_t));
  CHECK_ARRAYS(got.values, ((double[]){10, 21, 96}), 3, 0);
  CHECK_OK(rham_csr_set(csr, &got)); /* from its own arrays */
  check_product(csr, (double[]){10, 21, 0, 0, 0, 96}, false, 2, 0, false);
  rham_csr_release(&csr);
}

static void a_change_after_first_use_costs_one_mirror(void **unused)
{
  (void)unused;
  const int mirror = rham_on_device(test_ctx);
  const int64_t start = test_ctx->counters.csr_mirrors;
  rham_csr *csr = NULL;
  CHECK_OK(make_csr(test_ctx, NULL, 2, 3, (double[]){1, 0, 2, 0, 3, 0}, &csr));
  CHECK_EQ(test_ctx->counters.csr_mirrors, start);
  check_product(csr, (double[]){1, 0, 2, 0, 3, 0}, false, 4, 0, false);
  check_product(csr, (double[]){1, 0, 2, 0, 3, 0}, true, 4, 0, false);
  CHECK_EQ(test_ctx->counters.csr_mirrors, start + 2 * mirror);

  CHECK_OK(rham_csr_set_values(csr, (double[]){4, 5, 6}));
  for (int shift = 0; shift < 2; shift++) check_product(csr, (double[]){4, 0, 5, 0, 6, 0}, false, 4, shift, false);
  CHECK_EQ(test_ctx->counters.csr_mirrors, start + 3 * mirror);
  CHECK_OK(rham_csr_set(csr, &(rham_csr_data){2, 3, (int64_t[]){0, 0, 1}, (int64_t[]){2}, (double[]){7}}));
  check_product(csr, (double[]){0, 0, 0, 0, 0, 7}, true, 4, 0, false);
  CHECK_EQ(rham_csr_mirror_count(csr), 4 * mirror);

  double *work = NULL;
  CHECK_OK(RHAM_BACKEND_ALLOC(test_ctx, work, 32));
  rham_zero(test_ctx, work, 32);
  const rham_counters before = test_ctx->counters;
  rham_csr_multiply(csr, true, 4, work + 1, work + 17, false); /* newly misaligned */
  CHECK_EQ(test_ctx->counters.allocations, before.allocations);
  CHECK_EQ(test_ctx->counters.uploads, before.uploads);
  rham_backend_free(test_ctx, work);
  rham_csr_release(&csr);
}

static void an_empty_matrix_is_never_copied(void **unused)
{
  (void)unused;
  const double zeros[6] = {0};
  for (int64_t rows = 0; rows <= 2; rows += 2) {
    rham_csr *csr = NULL;
    CHECK_OK(rham_csr_create(test_ctx, &(rham_csr_data){.rows = rows, .columns = 3}, &csr));
    for (int variant = 0; variant < 4; variant++) check_product(csr, zeros, variant & 1, 3, 0, variant & 2);
    CHECK_EQ(rham_csr_mirror_count(csr), 0);
    rham_csr_release(&csr);
  }
}

static void bad_data_is_named_and_changes_nothing(void **unused)
{
  (void)unused;
  const int64_t offsets[] = {0, 1, 2}, indices[] = {0, 1};
  const double values[] = {1, 2};
  const struct {
    rham_csr_data data;
    const char *words;
  } cases[] = {
      {{2, 2, (int64_t[]){1, 1, 2}, indices, values}, "offsets[0] is 1"},
      {{2, 2, (int64_t[]){0, 2, 1}, indices, values}, "offsets fall at row 1"},
      {{2, 2, offsets, NULL, values}, "indices is NULL"},
      {{2, 2, offsets, indices, NULL}, "values is NULL"},
      {{2, 2, offsets, (int64_t[]){0, 2}, values}, "indices[1] is 2"},
      {{2, 2, offsets, (int64_t[]){-1, 0}, values}, "indices[0] is -1"},
      {{2, 2, offsets, indices, (double[]){1, NAN}}, "values[1]"},
      {{-2, 2, offsets, indices, values}, "-2 x 2"},
  };
  rham_csr *csr = NULL, *none = NULL;
  CHECK_OK(rham_csr_create(test_ctx, &(rham_csr_data){2, 2, offsets, indices, values}, &csr));
  for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
    CHECK_REFUSED(test_ctx, rham_csr_create(test_ctx, &cases[c].data, &none), RHAM_ERR_ARGUMENT, cases[c].words);
    CHECK_REFUSED(test_ctx, rham_csr_set(csr, &cases[c].data), RHAM_ERR_ARGUMENT, cases[c].words);
  }
  const rham_csr_data overflowing = {2, 2, (int64_t[]){0, 2, 2}, (int64_t[]){0, 0}, (double[]){DBL_MAX, DBL_MAX}};
  CHECK_REFUSED(test_ctx, rham_csr_set(csr, &overflowing), RHAM_ERR_NUMERICAL, "not finite");
  CHECK_REFUSED(test_ctx, rham_csr_set_values(csr, (double[]){1, INFINITY}), RHAM_ERR_ARGUMENT, "values[1]");
  CHECK_REFUSED(test_ctx, rham_csr_create(test_ctx, NULL, &none), RHAM_ERR_ARGUMENT, "data is NULL");
  CHECK_REFUSED(test_ctx, rham_csr_create(test_ctx, &(rham_csr_data){.rows = (int64_t)1 << 50}, &none), RHAM_ERR_MEMORY,
                "memory");
  check_product(csr, (double[]){1, 0, 0, 2}, false, 1, 0, false);
  rham_csr_release(&csr);
}

static rham_status create_and_multiply(rham_ctx *ctx)
{
  rham_csr *csr = NULL;
  double *work = NULL;
  rham_status status = make_csr(ctx, NULL, 2, 3, (double[]){1, 0, 2, 0, 3, 0}, &csr);
  if (status == RHAM_OK) status = RHAM_BACKEND_ALLOC(ctx, work, 32);
  if (status == RHAM_OK) {
    rham_zero(ctx, work, 32);
    rham_csr_multiply(csr, false, 1, work, work + 17, false);
    rham_csr_multiply(csr, true, 3, work, work + 16, true);
  }
  rham_backend_free(ctx, work);
  rham_csr_release(&csr);
  return status;
}

static void running_out_of_memory_is_survived(void **unused)
{
  (void)unused;
  check_allocation_failures(create_and_multiply, 0, 1);
}

TEST_MAIN(TEST(products_match_plain_loops_at_any_width_and_alignment), TEST(rows_are_sorted_and_repeats_summed),
          TEST(a_change_after_first_use_costs_one_mirror), TEST(an_empty_matrix_is_never_copied),
          TEST(bad_data_is_named_and_changes_nothing), TEST(running_out_of_memory_is_survived))
