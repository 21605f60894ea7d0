/* Writing G-EQDSK files and reading them back, with every failure known to all ranks. */
#include "equilibrium/diverted.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

static rham_equilibrium *round_trip(const rham_equilibrium *equilibrium, const char *path, int nr, int nz)
{
  CHECK_OK(rham_equilibrium_write_geqdsk(equilibrium, path, nr, nz));
  return from_file(path, 1);
}

/* Solov'ev's psi is a quartic, which the splines keep: what is left is the file's ten digits, and their differences. */
static void solovev_comes_back(void **state)
{
  (void)state;
  const scratch s = scratch_make();
  for (int sign = -1; sign <= 1; sign += 2) {
    rham_equilibrium *exact = analytic("Solovev", PARAMETERS({"B0", 2 * sign})),
                     *copy = round_trip(exact, s.file, 33, 41);
    check_same_quantity(copy, exact, RHAM_POLOIDAL_FLUX, 1e-8);
    check_same_quantity(copy, exact, RHAM_MAGNETIC_FIELD, 1e-8);
    check_same_quantity(copy, exact, RHAM_PRESSURE, 1e-8);
    check_same_quantity(copy, exact, RHAM_GRAD_ABS_B, 1e-6);
    check_same_quantity(copy, exact, RHAM_CURL_B, 1e-6);
    CHECK_NEAR(surface_of(copy, 1).volume, surface_of(exact, 1).volume, 1e-6);
    rham_equilibrium_release(&copy);
    copy = from_file(s.file, 0);
    CHECK(info_of(copy).cocos == 1 && strcmp(info_of(copy).format, "geqdsk") == 0);
    rham_equilibrium_release(&copy);
    rham_equilibrium_release(&exact);
  }
  scratch_remove(&s);
}

/* The current in the file against the sum of B . dl round the edge. */
static void the_written_current_obeys_ampere(void **state)
{
  (void)state;
  const scratch s = scratch_make();
  rham_equilibrium *exact = analytic("AdhocTorus", NULL), *copy = round_trip(exact, s.file, 33, 33);
  char *text = load_bytes(s.file, NULL), *line = text;
  for (int k = 0; k < 3; k++) line = strchr(line, '\n') + 1;
  line[16] = '\0';
  double loop = 0; /* (R, Z, phi) is left-handed, so the loop round +phi runs clockwise */
  for (int i = 0; i < 64; i++) {
    const double angle = 2 * M_PI * i / 64;
    const triple b = value_at(copy, RHAM_MAGNETIC_FIELD, (double[]){3 + cos(angle), 0, sin(angle)});
    loop += (b.v[0] * sin(angle) - b.v[2] * cos(angle)) * 2 * M_PI / 64;
  }
  CHECK_NEAR(loop / (MU0 * strtod(line, NULL)), 1, 1e-6);
  check_same_quantity(copy, exact, RHAM_MAGNETIC_FIELD, 1e-6);
  free(text);
  rham_equilibrium_release(&copy);
  rham_equilibrium_release(&exact);
  scratch_remove(&s);
}

static void a_diverted_file_can_be_written_again(void **state)
{
  (void)state;
  const scratch s = scratch_make();
  save_diverted(s.file, (dialect){.psi_factor = -2 * M_PI});
  rham_equilibrium *first = from_file(s.file, 0), *second = round_trip(first, s.file, 21, 9);
  check_same_quantity(second, first, RHAM_MAGNETIC_FIELD, 1e-7);
  rham_equilibrium_release(&first);
  rham_equilibrium_release(&second);
  scratch_remove(&s);
}

static void a_failed_write_leaves_the_old_file(void **state)
{
  (void)state;
  const scratch s = scratch_make();
  rham_equilibrium *torus = analytic("Solovev", NULL), *slab = analytic("HomogenSlab", NULL), *none = NULL;
  char beneath[500];
  snprintf(beneath, sizeof beneath, "%s/none/file", s.folder);
  save_bytes(s.file, "12 14\n", 6);
  CHECK_REFUSED(test_ctx, rham_equilibrium_write_geqdsk(torus, beneath, 0, 0), RHAM_ERR_FILE, "No such file");
  CHECK_REFUSED(test_ctx, rham_equilibrium_write_geqdsk(torus, s.folder, 0, 0), RHAM_ERR_FILE, "directory");
  CHECK_REFUSED(test_ctx, rham_equilibrium_write_geqdsk(torus, s.file, 5, 0), RHAM_ERR_ARGUMENT, "6 to 4097");
  CHECK_REFUSED(test_ctx, rham_equilibrium_write_geqdsk(slab, s.file, 0, 0), RHAM_ERR_UNSUPPORTED, "HomogenSlab");

  struct rlimit limit; /* stands for a full disk */
  CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
  CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){test_ctx->rank ? limit.rlim_cur : 5000, limit.rlim_max}) == 0);
  const rham_status full = rham_equilibrium_write_geqdsk(torus, s.file, 20, 20);
  CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
  CHECK_REFUSED(test_ctx, full, RHAM_ERR_FILE, "cannot write");

  CHECK_REFUSED(test_ctx, rham_equilibrium_read(test_ctx, s.file, NULL, &none), RHAM_ERR_FORMAT,
                "cut off after 0 of the 20");
  CHECK_REFUSED(test_ctx, rham_equilibrium_read(test_ctx, beneath, NULL, &none), RHAM_ERR_FILE, "No such file");
  const bool last = test_ctx->rank == test_ctx->size - 1;
  CHECK_REFUSED(test_ctx, rham_equilibrium_read(test_ctx, last ? NULL : s.file, NULL, &none), RHAM_ERR_ARGUMENT,
                "path is NULL");
  rham_equilibrium_release(&torus);
  rham_equilibrium_release(&slab);
  scratch_remove(&s);
}

static void a_link_and_its_mode_are_kept(void **state)
{
  (void)state;
  const scratch s = scratch_make();
  char link[500];
  snprintf(link, sizeof link, "%s/link", s.folder);
  save_bytes(s.file, "old", 3);
  if (test_ctx->rank == 0) CHECK(symlink("file", link) == 0 && chmod(s.file, 0640) == 0);
  rham_equilibrium *torus = analytic("Solovev", NULL);
  CHECK_OK(rham_equilibrium_write_geqdsk(torus, link, 9, 9));
  struct stat file;
  CHECK(stat(s.file, &file) == 0 && (file.st_mode & 0777) == 0640 && file.st_size > 1000);
  if (test_ctx->rank == 0) CHECK(remove(link) == 0);
  rham_equilibrium_release(&torus);
  scratch_remove(&s);
}

static scratch job_files;

static rham_status write_and_read(rham_ctx *ctx)
{
  rham_equilibrium *exact = NULL, *copy = NULL;
  rham_status status = try_analytic(ctx, "Solovev", NULL, &exact);
  if (status == RHAM_OK) status = rham_equilibrium_write_geqdsk(exact, job_files.file, 8, 9);
  if (status == RHAM_OK) status = rham_equilibrium_read(ctx, job_files.file, NULL, &copy);
  rham_equilibrium_release(&exact);
  rham_equilibrium_release(&copy);
  return status;
}

static void memory_may_run_out_anywhere(void **state)
{
  (void)state;
  job_files = scratch_make();
  check_allocation_failures(write_and_read, 0, 1);
  if (test_ctx->size > 1) check_allocation_failures(write_and_read, test_ctx->size - 1, 1);
  scratch_remove(&job_files);
}

TEST_MAIN(TEST(solovev_comes_back), TEST(the_written_current_obeys_ampere), TEST(a_diverted_file_can_be_written_again),
          TEST(a_failed_write_leaves_the_old_file), TEST(a_link_and_its_mode_are_kept),
          TEST(memory_may_run_out_anywhere))
