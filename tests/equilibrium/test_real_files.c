/* G-EQDSK files from real codes, against values computed from them with SciPy. The folder in $RHAM_EQUILIBRIA holds the
 * files and expected.json, which has an object of numbers for each "geqdsk/<name>". */
#include "equilibrium/fixtures.h"

typedef struct {
  char path[1000];
  const char *entry; /* its object in expected.json */
} real_file;

static double expected(const real_file *file, const char *key, int index)
{
  char quoted[64], *end = NULL;
  snprintf(quoted, sizeof quoted, "\"%s\":", key);
  const char *at = strstr(file->entry, quoted);
  CHECK(at && at < strchr(file->entry, '}'));
  at += strlen(quoted);
  double value = NAN;
  for (int i = 0; i <= index; i++, at = end) value = strtod(at + strspn(at, " \n[,"), &end);
  return value;
}

static void for_each_file(void (*check)(const real_file *file, const rham_equilibrium *equilibrium))
{
  const char *folder = getenv("RHAM_EQUILIBRIA");
  if (!folder || !*folder) {
    print_message("skipped: RHAM_EQUILIBRIA does not name a folder of real equilibrium files\n");
    skip();
    return;
  }
  real_file file;
  snprintf(file.path, sizeof file.path, "%s/expected.json", folder);
  char *json = load_bytes(file.path, NULL);
  int count = 0;
  for (file.entry = json; (file.entry = strstr(file.entry, "\"geqdsk/")); count++) {
    file.entry++;
    snprintf(file.path, sizeof file.path, "%s/%.*s", folder, (int)strcspn(file.entry, "\""), file.entry);
    print_message("%s\n", file.path);
    rham_equilibrium *equilibrium = from_file(file.path, 0);
    check(&file, equilibrium);
    rham_equilibrium_release(&equilibrium);
  }
  CHECK_GT(count, 0);
  free(json);
}

/* The limits allow for the reference's bicubic spline in place of a quintic one. */
static void check_values(const real_file *file, const rham_equilibrium *equilibrium)
{
  const rham_equilibrium_info info = info_of(equilibrium);
  CHECK_NEAR(info.axis_r, expected(file, "axis_r", 0), 2e-4);
  CHECK_NEAR(info.axis_z, expected(file, "axis_z", 0), 2e-4);
  CHECK_NEAR(info.b_axis / expected(file, "b_axis", 0), 1, 1e-3);
  CHECK_NEAR(info.psi_boundary / info.psi_scale, expected(file, "psi_boundary", 0), 1e-6);
  for (int k = 0; k < 3; k++)
    CHECK_NEAR(surface_of(equilibrium, 0.25 * (k + 1)).q / expected(file, "q_contour", k), 1, 1e-3);
  CHECK_NEAR(surface_of(equilibrium, 0.9).volume / expected(file, "volume_090", 0), 1, 5e-4);
  const double outboard[3] = {surface_of(equilibrium, 0.5).r_outboard, 0, info.axis_z};
  CHECK_NEAR(outboard[0], expected(file, "r_out_050", 0), 2e-4);
  CHECK_NEAR(value_at(equilibrium, RHAM_MAGNETIC_FIELD, outboard).v[2] / expected(file, "bz_out_050", 0), 1, 1e-3);
  /* Ampere's law; a file's current may count what flows outside this surface. */
  CHECK_NEAR(surface_of(equilibrium, 0.99).current / (MU0 * expected(file, "current", 0)), 1, 0.1);
}

static void files_have_their_known_values(void **state)
{
  (void)state;
  for_each_file(check_values);
}

static void check_mappings(const real_file *file, const rham_equilibrium *equilibrium)
{
  for (int degree = 2; degree <= 5; degree++)
    for (int size = 1; size <= 16; size *= 4) {
      rham_mapping *mapping = NULL;
      const rham_tokamak_desc desc = {.cells = {4 * size, 6 * size}, .degree = {degree, degree}};
      CHECK_OK(rham_equilibrium_mapping(equilibrium, &desc, &mapping));
      CHECK(rham_mapping_has_pole(mapping));
      if (size == 16) CHECK_NEAR(mapping_volume(mapping, 16, 96) / expected(file, "volume_090", 0), 1, 5e-4);
      rham_mapping_release(&mapping);
    }
  for (int angle = RHAM_EQUAL_ARC_LENGTH; angle <= RHAM_EQUAL_VOLUME; angle++) {
    rham_mapping *mapping = NULL;
    CHECK_OK(rham_equilibrium_mapping(equilibrium, &(rham_tokamak_desc){.cells = {8, 96}, .angle = angle}, &mapping));
    CHECK_NEAR(mapping_volume(mapping, 8, 96) / expected(file, "volume_090", 0), 1, 1e-3);
    rham_mapping_release(&mapping);
  }
}

static void files_are_mapped_on_coarse_and_fine_grids(void **state)
{
  (void)state;
  for_each_file(check_mappings);
}

TEST_MAIN(TEST(files_have_their_known_values), TEST(files_are_mapped_on_coarse_and_fine_grids))
