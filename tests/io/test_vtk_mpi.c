/* The file for ParaView is that of one CPU rank on every process grid and backend, and failures leave nothing behind.
 */
#include "equilibrium/fixtures.h"
#include "rham/output.h"

#include <signal.h>
#include <sys/resource.h>

typedef struct {
  rham_derham *derham;
  rham_vec *u[5];
  rham_output_field fields[6];
} problem;

static void release(problem *p)
{
  for (int id = RHAM_V0; id <= RHAM_VV; id++) rham_vec_release(&p->u[id]);
  rham_derham_release(&p->derham);
}

/* Random fields of all five spaces, and a gradient. */
static rham_status set_up(rham_ctx *ctx, const char *name, rham_derham_desc desc, problem *p)
{
  static const char *const names[] = {"v0", "v1", "v2", "v3", "vv"};
  rham_mapping_desc shape = {.name = name};
  for (int d = 0; d < 2; d++) shape.cells[d] = desc.grid.cells[d], shape.degree[d] = desc.grid.degree[d];
  rham_mapping *mapping = NULL;
  *p = (problem){0};
  rham_status status = rham_mapping_create(ctx, &shape, &mapping);
  if (status == RHAM_OK) status = rham_derham_create(mapping, &desc, &p->derham);
  for (int id = RHAM_V0; id <= RHAM_VV && status == RHAM_OK; id++) {
    status = rham_vec_create(rham_derham_space(p->derham, id), &p->u[id]);
    if (status == RHAM_OK) status = rham_vec_fill_random(p->u[id], 1 + id);
    p->fields[id] = (rham_output_field){.name = names[id], .space = id, .coefficients = p->u[id]};
  }
  p->fields[5] = (rham_output_field){.name = "grad", .coefficients = p->u[0], .derivative = RHAM_GRAD};
  rham_mapping_release(&mapping);
  return status;
}

static void check_same_files(const char *path, const char *serial_path, int arrays)
{
  size_t length = 0, serial_length = 0;
  char *got = load_bytes(path, &length), *expected = load_bytes(serial_path, &serial_length);
  size_t at = (size_t)(strchr(strstr(expected, "<AppendedData"), '_') + 1 - expected);
  CHECK(length == serial_length && memcmp(got, expected, at) == 0);
  for (int k = 0; k < arrays; k++) {
    uint64_t bytes = 0;
    memcpy(&bytes, expected + at, sizeof bytes);
    CHECK(at + sizeof bytes + bytes < length && memcmp(got + at, &bytes, sizeof bytes) == 0);
    at += sizeof bytes;
    const int64_t count = (int64_t)(bytes / sizeof(double));
    double *values = test_doubles(2 * count);
    memcpy(values, got + at, bytes), memcpy(values + count, expected + at, bytes);
    CHECK_ARRAYS(values, values + count, count, 1e-12);
    free(values);
    at += bytes;
  }
  CHECK(strcmp(got + at, "\n  </AppendedData>\n</VTKFile>\n") == 0);
  free(got);
  free(expected);
}

static void check_parity(const char *name, rham_derham_desc desc, rham_output_desc options, int field_count)
{
  const scratch s = scratch_make();
  problem p;
  CHECK_OK(set_up(test_ctx, name, desc, &p));
  CHECK_OK(rham_write_vtk(p.derham, s.file, p.fields, field_count, &options));
  release(&p);
  if (test_ctx->rank == 0) {
    char serial_path[500];
    snprintf(serial_path, sizeof serial_path, "%s/serial", s.folder);
    memset(desc.grid.ranks, 0, sizeof desc.grid.ranks);
    CHECK_OK(set_up(serial_ctx, name, desc, &p));
    CHECK_OK(rham_write_vtk(p.derham, serial_path, p.fields, field_count, &options));
    release(&p);
    check_same_files(s.file, serial_path, 1 + field_count);
    CHECK(remove(serial_path) == 0);
  }
  scratch_remove(&s);
}

static void every_process_grid_writes_the_same_file(void **state)
{
  (void)state;
  const int size = test_ctx->size, part = size % 2 ? 1 : 2;
  const int grids[][3] = {{size / part, part, 1}, {1, size / part, part}, {part, 1, size / part}};
  for (int k = 0; k < (size > 1 ? COUNT(grids) : 1); k++) {
    rham_derham_desc desc = {.grid = {.cells = {6, 7, 3}, .degree = {2, 3, 1}, .periodic = {false, true, true}}};
    memcpy(desc.grid.ranks, grids[k], sizeof grids[k]);
    check_parity("IGAPolarTorus", desc, (rham_output_desc){.subdivisions = {2, 1, 2}}, 6);
  }
}

static const rham_derham_desc small = {.grid = {.cells = {3, 4, 2}, .degree = {1, 2, 1}}};

static void a_large_plane_goes_in_pieces(void **state)
{
  (void)state;
  const rham_derham_desc flat = {.grid = {.cells = {3, 4, 1}, .degree = {1, 2, 1}}};
  check_parity("Colella", flat, (rham_output_desc){.subdivisions = {70, 45, 1}}, 1);
  check_parity("Colella", small, (rham_output_desc){0}, 0);
}

static double first_coordinate(const char *path)
{
  char *text = load_bytes(path, NULL);
  double x = NAN;
  memcpy(&x, strchr(strstr(text, "<AppendedData"), '_') + 1 + sizeof(uint64_t), sizeof x);
  free(text);
  return x;
}

/* The pole is at x = 0.2, and x grows like eta1 from there. */
static void the_grid_avoids_a_pole_where_a_field_has_no_value(void **state)
{
  (void)state;
  const rham_derham_desc desc = {.grid = {.cells = {4, 6, 1}, .degree = {2, 2, 1}, .periodic = {false, true, true}},
                                 .pole = RHAM_POLE_NONE};
  const scratch s = scratch_make();
  problem p;
  CHECK_OK(set_up(test_ctx, "ShafranovShiftCylinder", desc, &p));
  for (int field_count = 1; field_count <= 2; field_count++) {
    CHECK_OK(rham_write_vtk(p.derham, s.file, p.fields, field_count, &(rham_output_desc){.subdivisions = {1, 1, 1}}));
    if (test_ctx->rank == 0) CHECK_NEAR(first_coordinate(s.file), field_count == 1 ? 0.2 : 0.2025, 1e-5);
  }
  release(&p);
  scratch_remove(&s);
}

static void bad_fields_are_refused(void **state)
{
  (void)state;
  const scratch s = scratch_make();
  problem p;
  CHECK_OK(set_up(test_ctx, "Cuboid", small, &p));
  const struct {
    rham_output_field field;
    const char *words;
  } cases[] = {
      {{.coefficients = p.u[0]}, "fields[1]: name must be"},
      {{.name = "", .coefficients = p.u[0]}, "name must be"},
      {{.name = "a\nb", .coefficients = p.u[0]}, "control character"},
      {{.name = "caf\xE9", .coefficients = p.u[0]}, "UTF-8"},
      {{.name = "\xC0\xBC", .coefficients = p.u[0]}, "UTF-8"},
      {{.name = "v0", .coefficients = p.u[0]}, "that of fields[0] too"},
      {{.name = "u"}, "coefficients"},
      {{.name = "u", .space = RHAM_V2, .coefficients = p.u[1]}, "coefficients"},
      {{.name = "u", .space = 5, .coefficients = p.u[0]}, "space is 5"},
      {{.name = "u", .coefficients = p.u[0], .derivative = RHAM_CURL}, "no derivative"},
  };
  for (int k = 0; k < COUNT(cases); k++) {
    const rham_output_field fields[] = {p.fields[0], cases[k].field};
    CHECK_REFUSED(test_ctx, rham_write_vtk(p.derham, s.file, fields, 2, NULL), RHAM_ERR_ARGUMENT, cases[k].words);
  }
  CHECK_REFUSED(test_ctx, rham_write_vtk(p.derham, s.file, NULL, 1, NULL), RHAM_ERR_ARGUMENT, "fields is NULL");
  CHECK_REFUSED(test_ctx, rham_write_vtk(p.derham, s.file, p.fields, -1, NULL), RHAM_ERR_ARGUMENT, "field_count is -1");
  CHECK_REFUSED(test_ctx, rham_write_vtk(p.derham, NULL, p.fields, 1, NULL), RHAM_ERR_ARGUMENT, "path is NULL");
  CHECK_REFUSED(test_ctx,
                rham_write_vtk(p.derham, s.file, p.fields, 1, &(rham_output_desc){.subdivisions = {1, -2, 1}}),
                RHAM_ERR_ARGUMENT, "subdivisions[1] is -2");
  CHECK(access(s.file, F_OK) != 0);
  release(&p);
  scratch_remove(&s);
}

static void a_failed_write_leaves_the_old_file(void **state)
{
  (void)state;
  const scratch s = scratch_make();
  problem p;
  char beneath[500];
  snprintf(beneath, sizeof beneath, "%s/file/below", s.folder);
  save_bytes(s.file, "old", 3);
  CHECK_OK(set_up(test_ctx, "Cuboid", small, &p));
  CHECK_REFUSED(test_ctx, rham_write_vtk(p.derham, beneath, p.fields, 6, NULL), RHAM_ERR_FILE, beneath);
  CHECK_REFUSED(test_ctx, rham_write_vtk(p.derham, s.folder, p.fields, 6, NULL), RHAM_ERR_FILE, "directory");

  struct rlimit limit; /* stands for a full disk: met while streaming, and met only on closing */
  CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
  for (int field_count = 0; field_count <= 6; field_count += 6) {
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){test_ctx->rank ? limit.rlim_cur : 1000, limit.rlim_max}) == 0);
    const rham_status full = rham_write_vtk(p.derham, s.file, p.fields, field_count, NULL);
    CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    CHECK_REFUSED(test_ctx, full, RHAM_ERR_FILE, "cannot write");
  }

  const int64_t size = rham_space_size(rham_vec_space(p.u[3]));
  double *coefficients = test_doubles(size);
  coefficients[size - 1] = NAN;
  CHECK_OK(rham_vec_set_natural(p.u[3], coefficients));
  CHECK_REFUSED(test_ctx, rham_write_vtk(p.derham, s.file, p.fields, 6, NULL), RHAM_ERR_NUMERICAL, "field \"v3\"");
  char *text = load_bytes(s.file, NULL);
  CHECK(strcmp(text, "old") == 0);
  free(text);
  free(coefficients);
  release(&p);
  scratch_remove(&s);
}

static scratch job_files;

/* Only the writing meets failures. */
static rham_status write_a_field(rham_ctx *ctx)
{
  const int64_t nth = ctx->failing_allocation ? ctx->failing_allocation - ctx->counters.allocations : 0;
  problem p;
  ctx->failing_allocation = 0;
  CHECK_OK(set_up(ctx, "Cuboid", small, &p));
  if (nth) ctx->failing_allocation = ctx->counters.allocations + nth;
  const rham_status status = rham_write_vtk(p.derham, job_files.file, p.fields, 1, NULL);
  release(&p);
  return status;
}

static void memory_may_run_out_anywhere(void **state)
{
  (void)state;
  job_files = scratch_make();
  check_allocation_failures(write_a_field, test_ctx->size > 2 ? test_ctx->size - 1 : 0, test_ctx->size > 3 ? 5 : 1);
  scratch_remove(&job_files);
}

TEST_MAIN(TEST(every_process_grid_writes_the_same_file), TEST(a_large_plane_goes_in_pieces),
          TEST(the_grid_avoids_a_pole_where_a_field_has_no_value), TEST(bad_fields_are_refused),
          TEST(a_failed_write_leaves_the_old_file), TEST(memory_may_run_out_anywhere))
