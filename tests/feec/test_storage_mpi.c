/* Every way of storing a form gives the stencil's numbers. */
#include "support/complexes.h"

typedef struct {
  int size;     /* of a square matrix, or 1 */
  double along; /* how fast it changes with eta3 */
} wave;

/* Symmetric in the matrix's indices. */
static int wave_at(const rham_batch *at, double *values, void *user)
{
  const wave *w = user;
  for (int64_t n = 0, components = (int64_t)w->size * w->size; n < at->count * components; n++) {
    const double *eta = at->eta[n / components];
    const int64_t i = n % components / w->size, j = n % w->size;
    values[n] = 0.3 + sin((double)(i + j + i * j) + eta[0] + 2 * eta[1] + w->along * eta[2]);
  }
  return 0;
}

static rham_op *form_in(rham_derham *derham, rham_form_desc desc, rham_storage storage)
{
  rham_op *op = NULL;
  desc.storage = storage;
  CHECK_OK(rham_form_create(derham, &desc, &op));
  if (storage != RHAM_STORAGE_AUTO) CHECK_EQ(rham_form_storage(op), storage);
  return op;
}

static rham_derivative draw_derivative(uint64_t *seed, rham_space_id space, int size)
{
  for (int tries = 0; tries < 20; tries++) {
    const rham_operand operand = {.space = space, .derivative = (rham_derivative)random_int(seed, 0, RHAM_LAPLACIAN)};
    if (size ? rham_operand_size(&operand) == size : rham_operand_size(&operand) > 0 && rham_operand_size(&operand) < 9)
      return operand.derivative;
  }
  return RHAM_VALUE;
}

static void check_random_form(uint64_t *seed, rham_derham *derham, const rham_grid_desc *grid, bool symmetric)
{
  rham_term terms[3] = {0};
  wave waves[3];
  double ramp[81];
  for (int n = 0; n < 81; n++) ramp[n] = n % 4 ? 1 + n : 0.5 * (n == 0);
  rham_form_desc desc = {
      .test = (rham_space_id)random_int(seed, 0, 4), .terms = terms, .term_count = random_int(seed, 1, 3)};
  desc.trial = symmetric ? desc.test : (rham_space_id)random_int(seed, 0, 4);
  for (int t = 0; t < desc.term_count; t++) {
    rham_term *term = &terms[t];
    if (t > 0)
      term->test = draw_derivative(seed, desc.test, 0),
      term->trial = symmetric ? term->test : draw_derivative(seed, desc.trial, 0);
    const int rows = rham_operand_size(&(rham_operand){.space = desc.test, .derivative = term->test});
    const int columns = rham_operand_size(&(rham_operand){.space = desc.trial, .derivative = term->trial}),
              face = random_int(seed, 1, 9);
    waves[t] = (wave){.size = random_int(seed, 0, 1) ? rows : 1};
    if (rows != columns || (!symmetric && t == 2))
      term->weight = (rham_function){.constant = ramp, .components = rows * columns};
    else if (random_int(seed, 0, 2))
      term->weight =
          (rham_function){.evaluate = wave_at, .user = &waves[t], .components = waves[t].size * waves[t].size};
    term->frame = term->weight.components > 1 ? RHAM_LOGICAL : RHAM_CARTESIAN;
    if (t > 0 && face < 6 && !grid->periodic[face / 2]) term->region = (rham_region)(RHAM_FACE_1_LOW + face);
  }
  rham_op *stencil = form_in(derham, desc, RHAM_STORAGE_STENCIL);
  for (rham_storage storage = symmetric ? RHAM_STORAGE_SYMMETRIC : RHAM_STORAGE_FREE; storage <= RHAM_STORAGE_KRONECKER;
       storage++) {
    rham_op *op = form_in(derham, desc, storage);
    check_same_operators(op, stencil, 1e-12);
    if (desc.test == RHAM_V0 && desc.trial == RHAM_V0) check_exported_entries(op);
    rham_op_release(&op);
  }
  rham_op_release(&stencil);
}

static void random_forms_agree_in_every_storage(void **state)
{
  (void)state;
  const bool cheap = rham_ctx_size(test_ctx) == 1 && rham_ctx_backend(test_ctx) == RHAM_CPU;
  uint64_t seed = 31 + (uint64_t)rham_ctx_size(test_ctx);
  for (int trial = 0; trial < (cheap ? 160 : 4); trial++) {
    random_complex drawn;
    draw_random_complex(&seed, cheap ? 3 : 2, trial % 4 < 2 ? RHAM_POLE_C1 : RHAM_POLE_NONE, &drawn);
    if (strcmp(drawn.mapping, "Twisted") == 0) drawn.mapping = "Colella";
    if (trial % 5 == 0) drawn.desc.quadrature[trial % 3] = 2 + trial % 4;
    rham_derham *derham = drawn_complex(test_ctx, &drawn);
    check_random_form(&seed, derham, &drawn.desc.grid, trial % 2);
    rham_derham_release(&derham);
  }
}

/* Every degree in each direction, pencils of every kind of length, and 2D and 1D, with threads. */
static void every_shape_agrees_on_every_vector_path(void **state)
{
  (void)state;
  const char *const paths[] = {"baseline", "x86-64-v3", "x86-64-v4"};
  const int shapes[][6] = {{36, 6, 8, 1, 2, 1},  {2, 7, 17, 2, 3, 2}, {40, 21, 1, 3, 3, 1},
                           {45, 1, 1, 4, 1, 2},  {1, 6, 53, 1, 4, 3}, {2, 12, 12, 3, 5, 5},
                           {1, 18, 20, 6, 8, 1}, {6, 1, 32, 5, 1, 8}, {40, 12, 24, 2, 1, 4}};
  const bool cheap = rham_ctx_size(test_ctx) == 1 && rham_ctx_backend(test_ctx) == RHAM_CPU;
  for (int path = 0; path < 3; path++) {
    const bool last = strcmp(paths[path], rham_ctx_vector_path(test_ctx)) == 0;
    if (!cheap && !last) continue;
    rham_ctx *ctx = NULL;
    CHECK_OK(test_ctx_create(
        (rham_ctx_desc){.vector_path = paths[path], .threads = 1 + (cheap && rham_has_feature("openmp"))}, &ctx));
    for (size_t n = 0; n < (cheap ? sizeof shapes / sizeof *shapes : 4); n++) {
      const int *s = shapes[n];
      rham_derham *derham = complex_on(
          ctx, "Colella",
          &(rham_derham_desc){
              .grid = {.cells = {s[0], s[1], s[2]}, .degree = {s[3], s[4], s[5]}, .periodic = {n % 2, true, true}}});
      const rham_space_id id = cheap ? RHAM_V1 : RHAM_V0;
      const rham_form_desc desc = {.test = id, .trial = id, .terms = &(rham_term){0}, .term_count = 1};
      rham_op *stencil = form_in(derham, desc, RHAM_STORAGE_STENCIL);
      for (rham_storage storage = RHAM_STORAGE_SYMMETRIC; storage <= RHAM_STORAGE_KRONECKER; storage++)
        check_same_and_release(form_in(derham, desc, storage), rham_op_retain(stencil), 1e-13);
      rham_op_release(&stencil), rham_derham_release(&derham);
    }
    rham_ctx_release(&ctx);
    if (last) break;
  }
}

static const rham_derham_desc torus = {
    .grid = {.cells = {3, 6, 6}, .degree = {2, 2, 2}, .periodic = {false, true, true}}, .dirichlet = {{false, true}}};

/* Constant on each rank's share, for some numbers of ranks, but not overall. */
static int step_in_eta3(const rham_batch *at, double *values, void *user)
{
  for (int64_t n = 0; n < at->count; n++) values[n] = 1 + at->eta[n][0] + (at->eta[n][2] > 0.5) * *(const double *)user;
  return 0;
}

static void the_default_follows_the_weight(void **state)
{
  (void)state;
  rham_derham_desc split = torus;
  split.grid.ranks[2] = rham_ctx_size(test_ctx) % 2 ? 1 : 2;
  rham_derham *derham = complex_on(test_ctx, "IGAPolarTorus", &split);
  double step = 0;
  const rham_form_desc desc = {.terms = &(rham_term){.weight = {.evaluate = step_in_eta3, .user = &step}},
                               .term_count = 1};
  rham_op *chosen = form_in(derham, desc, RHAM_STORAGE_AUTO), *asked = form_in(derham, desc, RHAM_STORAGE_KRONECKER);
  rham_op *before = form_in(derham, desc, RHAM_STORAGE_STENCIL);
  CHECK_EQ(rham_form_storage(chosen), RHAM_STORAGE_KRONECKER);
  step = 1e-10;
  CHECK_OK(rham_form_update(chosen));
  CHECK_EQ(rham_form_storage(chosen), RHAM_STORAGE_FREE);
  check_same_and_release(chosen, form_in(derham, desc, RHAM_STORAGE_STENCIL), 1e-13);
  CHECK_REFUSED(test_ctx, rham_form_update(asked), RHAM_ERR_ARGUMENT, "a weight depends on eta3");
  check_exported_entries(asked);
  check_same_and_release(asked, before, 1e-13);
  rham_derham_release(&derham);
}

static void storage_that_does_not_apply_is_refused(void **state)
{
  (void)state;
  const double turn[9] = {0, 1, 0, -1};
  const struct {
    const char *mapping;
    rham_term term;
    rham_storage storage;
    const char *words;
  } cases[] = {
      {"Twisted", {0}, RHAM_STORAGE_KRONECKER, "all three directions"},
      {"IGAPolarTorus", {.weight = {.constant = turn, .components = 9}}, RHAM_STORAGE_KRONECKER, "logical frame"},
      {"Cuboid", {.weight = {.constant = turn, .components = 9}}, RHAM_STORAGE_SYMMETRIC, "symmetric weights"},
      {"Cuboid", {.test = RHAM_CURL}, RHAM_STORAGE_SYMMETRIC, "the same derivative"},
      {"Cuboid", {0}, (rham_storage)5, "storage 5"}};
  for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
    rham_derham *derham = complex_on(test_ctx, cases[n].mapping, &torus);
    rham_op *op = NULL;
    const rham_form_desc desc = {
        .test = RHAM_V1, .trial = RHAM_V1, .terms = &cases[n].term, .term_count = 1, .storage = cases[n].storage};
    CHECK_REFUSED(test_ctx, rham_form_create(derham, &desc, &op), RHAM_ERR_ARGUMENT, cases[n].words);
    rham_derham_release(&derham);
  }
}

static rham_status build_in_every_storage(rham_ctx *ctx)
{
  rham_mapping *mapping = NULL;
  rham_derham *derham = NULL;
  rham_status status = rham_mapping_create(ctx, &(rham_mapping_desc){.name = "Cuboid"}, &mapping);
  if (!status)
    status =
        rham_derham_create(mapping, &(rham_derham_desc){.grid = {.cells = {6, 1, 2}, .degree = {1, 1, 1}}}, &derham);
  const rham_term term = {.weight = {.evaluate = wave_at, .user = &(wave){.size = 1}}};
  for (rham_storage storage = RHAM_STORAGE_STENCIL; storage <= RHAM_STORAGE_KRONECKER && !status; storage++) {
    rham_op *op = NULL, *jacobi = NULL;
    status = rham_form_create(derham, &(rham_form_desc){.terms = &term, .term_count = 1, .storage = storage}, &op);
    if (!status && storage == RHAM_STORAGE_FREE) status = rham_op_jacobi(op, &jacobi);
    rham_op_release(&op), rham_op_release(&jacobi);
  }
  rham_derham_release(&derham), rham_mapping_release(&mapping);
  return status;
}

static void every_allocation_may_fail(void **state)
{
  (void)state;
  const int size = rham_ctx_size(test_ctx);
  check_allocation_failures(build_in_every_storage, size - 1,
                            (size == 1   ? 1
                             : size == 2 ? 7
                                         : 61) *
                                (rham_ctx_backend(test_ctx) == RHAM_CPU ? 1 : 5));
}

TEST_MAIN(TEST(random_forms_agree_in_every_storage), TEST(every_shape_agrees_on_every_vector_path),
          TEST(the_default_follows_the_weight), TEST(storage_that_does_not_apply_is_refused),
          TEST(every_allocation_may_fail))
