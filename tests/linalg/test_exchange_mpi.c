#include "linalg/exchange.h"
#include "linalg/fixtures.h"

enum { MOST_REQUESTS = 6 };

typedef struct {
  rham_request requests[MOST_REQUESTS];
  int count;
  int64_t work_size;
} wishes;

/* Any rank can work out any rank's boxes: some whole, some empty, some zeros, with and without gaps in the work array.
 */
static wishes wishes_of(const rham_space *space, int rank, uint64_t seed)
{
  uint64_t state = 1000 * seed + (uint64_t)rank;
  wishes w = {.count = random_int(&state, 0, MOST_REQUESTS)};
  for (int r = 0; r < w.count; r++) {
    rham_request *box = &w.requests[r];
    box->segment = random_int(&state, 0, space->segment_count - 1);
    for (int d = 0; d < 3; d++) {
      const int size = (int)space->segments[box->segment].size[d], kind = random_int(&state, 0, 19);
      box->start[d] = kind < 10 ? 0 : random_int(&state, 0, size - 1);
      box->count[d] = kind < 10 ? size : kind == 19 ? 0 : random_int(&state, 1, size - (int)box->start[d]);
    }
    if (random_int(&state, 0, 5) == 0) box->segment = RHAM_ZEROS;
    box->offset = w.work_size + random_int(&state, 0, 1);
    box->stride[1] = box->count[2] + random_int(&state, 0, 1);
    box->stride[0] = box->count[1] * box->stride[1] + random_int(&state, 0, 1);
    w.work_size = box->offset + box->count[0] * box->stride[0];
  }
  return w;
}

enum { GAP = -2 };

/* For each place of the work array: its natural index, RHAM_ZEROS or GAP. */
static int64_t *partners(const rham_space *space, const wishes *w)
{
  int64_t *partner = malloc((size_t)(w->work_size + 1) * sizeof *partner);
  CHECK(partner);
  for (int64_t p = 0; p <= w->work_size; p++) partner[p] = GAP;
  for (const rham_request *box = w->requests; box < w->requests + w->count; box++) {
    const rham_segment *segment = &space->segments[box->segment == RHAM_ZEROS ? 0 : box->segment];
    for (int64_t i = 0; i < box->count[0]; i++)
      for (int64_t j = 0; j < box->count[1]; j++)
        for (int64_t k = 0; k < box->count[2]; k++) {
          const int64_t row = (box->start[0] + i) * segment->size[1] + box->start[1] + j;
          partner[box->offset + i * box->stride[0] + j * box->stride[1] + k] =
              box->segment == RHAM_ZEROS ? RHAM_ZEROS
                                         : segment->natural_offset + row * segment->size[2] + box->start[2] + k;
        }
  }
  return partner;
}

static double addend(int rank, int64_t place) { return (double)(1 + (place * 7 + rank * 3) % 11); }

static void check_gather(rham_exchange *plan, rham_vec *vec, const wishes *w, double *work)
{
  rham_ctx *ctx = vec->object.ctx;
  double *whole = natural_values(vec), *got = test_doubles(w->work_size);
  int64_t *partner = partners(vec->space, w);
  rham_array_fill(ctx, w->work_size, 99, work);
  rham_gather(plan, vec->array, work);
  rham_download(ctx, got, work, w->work_size, sizeof *got);
  for (int64_t p = 0; p < w->work_size; p++)
    CHECK_EQ(got[p], partner[p] == GAP ? 99 : partner[p] == RHAM_ZEROS ? 0 : whole[partner[p]]);
  free(whole), free(got), free(partner);
}

/* Sums of small integers are exact. Values that are set depend on the entry alone, as any one of them may stay. */
static void check_scatter(rham_exchange *plan, rham_vec *vec, uint64_t seed, double *work, rham_scatter how)
{
  rham_ctx *ctx = vec->object.ctx;
  double *expected = test_doubles(vec->space->size);
  for (int rank = 0; rank < ctx->size; rank++) {
    const wishes w = wishes_of(vec->space, rank, seed);
    int64_t *partner = partners(vec->space, &w);
    double *values = test_doubles(w.work_size);
    for (int64_t p = 0; p < w.work_size; p++) {
      values[p] = how == RHAM_SCATTER_ADD ? addend(rank, p) : (double)partner[p];
      if (partner[p] >= 0)
        expected[partner[p]] = how == RHAM_SCATTER_ADD ? expected[partner[p]] + values[p] : values[p] - 0.5;
    }
    if (rank == ctx->rank) rham_upload(ctx, work, values, w.work_size, sizeof *values);
    free(values), free(partner);
  }
  CHECK_OK(rham_vec_fill(vec, 0.5));
  rham_scatter_to(plan, work, vec->array, how);
  double *got = natural_values(vec);
  for (int64_t i = 0; i < vec->space->size; i++) CHECK_EQ(got[i], expected[i] + 0.5);
  free(got), free(expected);
}

static void check_random_plan(rham_ctx *ctx, uint64_t seed, int longest)
{
  uint64_t state = seed;
  rham_space *space = NULL;
  CHECK_OK(make_random_space(ctx, "boxes", random_int(&state, 1, 3), longest, &state, &space));
  const wishes w = wishes_of(space, ctx->rank, seed);
  rham_exchange *plan = NULL;
  CHECK_OK(rham_exchange_create(space, w.count, w.requests, &plan));
  rham_vec *vec = random_vec(space, seed);
  double *work = NULL;
  CHECK_OK(RHAM_BACKEND_ALLOC(ctx, work, w.work_size));
  check_gather(plan, vec, &w, work);
  check_scatter(plan, vec, seed, work, RHAM_SCATTER_ADD);
  check_scatter(plan, vec, seed, work, RHAM_SCATTER_SET);

  /* Runs follow each other with no wait in between, allocate nothing and send at most one message to a rank. */
  const rham_counters before = ctx->counters;
  rham_gather(plan, vec->array, work);
  rham_scatter_to(plan, work, vec->array, RHAM_SCATTER_ADD);
  rham_gather(plan, vec->array, work);
  CHECK_EQ(ctx->counters.allocations, before.allocations);
  CHECK_LE(ctx->counters.messages - before.messages, 3 * (ctx->size - 1));
  CHECK_LE(ctx->counters.kernel_launches - before.kernel_launches, 3 * 3);
  if (ctx->size == 1 || ctx->gpu_aware_mpi) CHECK_EQ(ctx->counters.uploads, before.uploads);
  check_gather(plan, vec, &w, work);
  rham_backend_free(ctx, work);
  RELEASE(&space, &plan, &vec);
}

static void random_plans_match_plain_loops(void **unused)
{
  (void)unused;
  for (uint64_t seed = 1; seed <= 20; seed++) check_random_plan(test_ctx, seed, seed % 4 ? 5 : 13);
}

static void every_vector_path_and_threads_agree(void **unused)
{
  (void)unused;
  if (rham_on_device(test_ctx) || test_ctx->size > 2) {
    print_message("skipped: these are the CPU's loops, which one and two ranks cover\n");
    skip();
  }
  const char *const paths[] = {"baseline", "x86-64-v3", "x86-64-v4"};
  for (rham_isa isa = RHAM_ISA_BASELINE; isa <= test_ctx->isa; isa++) {
    rham_ctx *ctx = NULL;
    CHECK_OK(test_ctx_create((rham_ctx_desc){.vector_path = paths[isa], .threads = rham_has_feature("openmp") ? 3 : 1},
                             &ctx));
    for (uint64_t seed = 1; seed <= 8; seed++) check_random_plan(ctx, seed, seed % 2 ? 70 : 12);
    rham_ctx_release(&ctx);
  }
}

static rham_request whole_segment(const rham_space *space)
{
  const int64_t *n = space->segments[0].size;
  return (rham_request){.count = {n[0], n[1], n[2]}, .stride = {n[1] * n[2], n[2]}};
}

static void plans_can_be_under_way_together(void **unused)
{
  (void)unused;
  rham_space *space = plain_space(test_ctx, "line", 23);
  const rham_request all = whole_segment(space);
  rham_exchange *first = NULL, *second = NULL;
  CHECK_OK(rham_exchange_create(space, 1, &all, &first));
  CHECK_OK(rham_exchange_create(space, 1, &all, &second));
  rham_vec *x = random_vec(space, 1), *y = random_vec(space, 2);
  double *work = NULL, got[46];
  CHECK_OK(RHAM_BACKEND_ALLOC(test_ctx, work, 46));
  rham_gather_begin(first, x->array, work);
  rham_gather(second, y->array, work + 23);
  rham_gather_end(first, work);
  rham_download(test_ctx, got, work, 46, sizeof *got);
  double *whole_x = natural_values(x), *whole_y = natural_values(y);
  CHECK_ARRAYS(got, whole_x, 23, 0);
  CHECK_ARRAYS(got + 23, whole_y, 23, 0);
  free(whole_x), free(whole_y);
  rham_backend_free(test_ctx, work);
  RELEASE(&space, &first, &second, &x, &y);
}

static void an_idle_plan_costs_nothing(void **unused)
{
  (void)unused;
  rham_space *space = plain_space(test_ctx, "line", 23);
  rham_exchange *plan = NULL;
  CHECK_OK(rham_exchange_create(space, 0, NULL, &plan));
  const rham_counters before = test_ctx->counters;
  rham_gather(plan, NULL, NULL);
  rham_scatter_to(plan, NULL, NULL, RHAM_SCATTER_ADD);
  assert_memory_equal(&before, &test_ctx->counters, sizeof before);
  RELEASE(&space, &plan);
}

static void one_ranks_bad_box_is_refused_on_all(void **unused)
{
  (void)unused;
  rham_space *space = plain_space(test_ctx, "line", 23);
  rham_request box = whole_segment(space);
  box.count[2] += test_ctx->rank == test_ctx->size - 1;
  rham_exchange *plan = NULL;
  CHECK_REFUSED(test_ctx, rham_exchange_create(space, 1, &box, &plan), RHAM_ERR_ARGUMENT, "outside 'line'");
  RELEASE(&space, &plan);
}

static rham_status create_and_run(rham_ctx *ctx)
{
  rham_space *space = NULL;
  rham_vec *vec = NULL, *work = NULL;
  rham_exchange *plan = NULL;
  rham_status status = rham_space_create(ctx, "line", 8, &space);
  if (status == RHAM_OK) status = rham_vec_create(space, &vec);
  if (status == RHAM_OK) status = rham_vec_create(space, &work);
  const int64_t next = 8 * ((ctx->rank + 1) % ctx->size);
  const rham_request boxes[2] = {{.start = {0, 0, next}, .count = {1, 1, 3}},
                                 {.start = {0, 0, next + 1}, .count = {1, 1, 3}, .offset = 4}};
  if (status == RHAM_OK) status = rham_exchange_create(space, 2, boxes, &plan);
  if (status == RHAM_OK) rham_gather(plan, vec->array, work->array);
  RELEASE(&space, &vec, &work, &plan);
  return status;
}

static void running_out_of_memory_is_survived(void **unused)
{
  (void)unused;
  check_allocation_failures(create_and_run, test_ctx->size - 1, 1);
}

TEST_MAIN(TEST(random_plans_match_plain_loops), TEST(every_vector_path_and_threads_agree),
          TEST(plans_can_be_under_way_together), TEST(an_idle_plan_costs_nothing),
          TEST(one_ranks_bad_box_is_refused_on_all), TEST(running_out_of_memory_is_survived))
