#include "solve/pole_schur.h"

#include "core/comm.h"
#include "core/lapack.h"

#include <float.h>
#include <math.h>

enum { MAX_GAINED = 3, SYSTEM_SIZE = MAX_GAINED * MAX_GAINED + 1 }; /* a matrix, and its trace before the elimination */

/* The rings go in the radial solver's order, ring 0 last. */
static double *basis_row(const rham_pole_schur *schur, int64_t unknown, int64_t ring)
{
  const rham_schur_args *shape = &schur->shape;
  return (double *)schur->basis.host + (unknown * shape->dropped + shape->dropped - 1 - ring) * shape->count2;
}

static rham_status transform_block(rham_ctx *ctx, const rham_csr *block, const rham_modes *modes2, int64_t start2,
                                   rham_pole_schur *schur)
{
  const rham_schur_args *shape = &schur->shape;
  const rham_csr_data e = rham_csr_get(block);
  const int64_t around = modes2->size, columns = shape->dropped * around;
  double *basis, *amplitudes;
  RHAM_TRY(RHAM_TABLE(ctx, &schur->basis, basis, 1 + shape->gained * shape->dropped * shape->count2));
  RHAM_TRY(RHAM_ALLOC(ctx, amplitudes, 2 * columns));
  double *column_sums = amplitudes + columns;
  for (int64_t l = 0; l < shape->gained; l++) {
    memset(amplitudes, 0, (size_t)columns * sizeof *amplitudes);
    for (int64_t k = e.offsets[l]; k < e.offsets[l + 1]; k++) {
      rham_modes_add_coefficient(modes2, e.indices[k] % around, e.values[k],
                                 amplitudes + e.indices[k] / around * around);
      column_sums[e.indices[k]] += e.values[k];
    }
    for (int64_t ring = 0; ring < shape->dropped; ring++)
      memcpy(basis_row(schur, l, ring), amplitudes + ring * around + start2, (size_t)shape->count2 * sizeof *basis);
  }
  schur->holds_constants = true;
  for (int64_t j = 0; j < columns; j++)
    if (fabs(column_sums[j] - 1) > 64 * DBL_EPSILON) schur->holds_constants = false;
  free(amplitudes);
  return RHAM_OK;
}

static void add_mode(const rham_pole_schur *schur, const rham_radial *radial, int64_t j, int64_t mode, double *system)
{
  const int64_t gained = schur->shape.gained;
  for (int a = 0; a < radial->dropped; a++) {
    const double diagonal = rham_radial_diagonal(radial, mode, a);
    for (int64_t l = 0; l < gained; l++)
      system[SYSTEM_SIZE - 1] += basis_row(schur, l, a)[j] * diagonal * basis_row(schur, l, a)[j];
    for (int b = 0; b < radial->dropped; b++) {
      const double entry = rham_radial_schur(radial, mode, a, b);
      for (int64_t l = 0; l < gained; l++)
        for (int64_t m = 0; m < gained; m++)
          system[l * gained + m] += basis_row(schur, l, a)[j] * entry * basis_row(schur, m, b)[j];
    }
  }
}

/* If the system may be singular, eigenvalues that have cancelled are left out; else they are raised to the level of
 * rounding, which keeps the inverse positive. */
static rham_status invert_system(rham_ctx *ctx, int n, bool floating, double *system, double *inverse)
{
  const double scale = system[SYSTEM_SIZE - 1];
  if (scale == 0) return RHAM_OK;
  double eigenvalues[MAX_GAINED], work[3 * MAX_GAINED];
  const int work_size = 3 * MAX_GAINED;
  int info;
  dsyev_("V", "L", &n, system, &n, eigenvalues, work, &work_size, &info, 1, 1);
  if (info != 0 || !isfinite(scale))
    return RHAM_FAIL(ctx, RHAM_ERR_NUMERICAL, "the system of the pole's unknowns cannot be solved");
  for (int e = 0; e < n; e++) {
    if (floating && eigenvalues[e] < sqrt(DBL_EPSILON) * scale) continue;
    const double *vector = system + e * n, eigenvalue = fmax(eigenvalues[e], 16 * DBL_EPSILON * scale);
    for (int l = 0; l < n; l++)
      for (int m = 0; m < n; m++) inverse[l * n + m] += vector[l] * vector[m] / eigenvalue;
  }
  return RHAM_OK;
}

static rham_status invert_systems(rham_ctx *ctx, const rham_average *average, const rham_radial *radial,
                                  double *systems, rham_pole_schur *schur)
{
  const rham_schur_args *shape = &schur->shape;
  double *inverse;
  RHAM_TRY(RHAM_TABLE(ctx, &schur->inverse, inverse, shape->size3 * shape->gained * shape->gained));
  for (int64_t j = 0; j < shape->count2; j++)
    for (int64_t k = 0; k < shape->count3; k++)
      add_mode(schur, radial, j, j * shape->count3 + k, systems + (shape->start3 + k) * SYSTEM_SIZE);
  RHAM_TRY(rham_agree(ctx, RHAM_OK));
  rham_comm_reduce(ctx, systems, shape->size3 * SYSTEM_SIZE, RHAM_REDUCE_SUM);
  for (int64_t k = 0; k < shape->size3; k++) {
    const bool floating = radial->floating && (average->gradient[2] == 0 || schur->modes3->eigenvalues[k] == 0);
    RHAM_TRY(invert_system(ctx, (int)shape->gained, floating, systems + k * SYSTEM_SIZE,
                           inverse + k * shape->gained * shape->gained));
  }
  return RHAM_OK;
}

static rham_status plan_exchange(rham_ctx *ctx, rham_pole_schur *schur)
{
  const int64_t size3 = schur->shape.size3;
  const rham_request request = {.count = {schur->shape.gained, 1, size3}, .stride = {size3, size3}};
  rham_space *space = NULL;
  rham_status status = rham_space_of_segment(ctx, schur->block, &space);
  if (status == RHAM_OK) status = rham_exchange_create(space, 1, &request, &schur->whole_block);
  rham_drop(&space);
  return status;
}

rham_status rham_pole_schur_init(rham_polar *polar, const rham_average *average, const rham_modes modes[2],
                                 const rham_lines *lines, const rham_radial *radial, rham_pole_schur *schur)
{
  rham_ctx *ctx = rham_ctx_of(polar);
  *schur = (rham_pole_schur){.shape = {.gained = polar->gained[0],
                                       .dropped = polar->dropped[0],
                                       .count2 = lines->count[1],
                                       .start3 = lines->start[2],
                                       .count3 = lines->count[2],
                                       .size3 = modes[1].size},
                             .block = &polar->space->segments[0],
                             .modes3 = &modes[1]};
  RHAM_TRY(rham_polar_refresh(polar));
  RHAM_TRY(transform_block(ctx, polar->block[RHAM_EXTRACT_BASIS][0][0], &modes[0], lines->start[1], schur));
  RHAM_TRY(plan_exchange(ctx, schur));
  double *systems;
  RHAM_TRY(RHAM_ALLOC(ctx, systems, schur->shape.size3 * SYSTEM_SIZE));
  const rham_status status = invert_systems(ctx, average, radial, systems, schur);
  free(systems);
  return status;
}

void rham_pole_schur_free(rham_ctx *ctx, rham_pole_schur *schur)
{
  rham_drop(&schur->whole_block);
  rham_buffer_free(ctx, &schur->basis);
  rham_buffer_free(ctx, &schur->inverse);
}

void rham_pole_schur_solve(rham_ctx *ctx, const rham_pole_schur *schur, const double *x, double *rings, double *y,
                           double *work)
{
  rham_schur_args args = schur->shape;
  const int64_t size = args.gained * args.size3, owned = rham_segment_local_size(schur->block);
  args.basis = rham_table_read(ctx, &schur->basis);
  args.inverse = rham_table_read(ctx, &schur->inverse);
  args.rings = rings;
  args.load = work;
  args.sums = args.load + rham_aligned(size);
  args.unknowns = args.sums + rham_aligned(size);
  const bool ready = args.basis && args.inverse;

  rham_gather(schur->whole_block, x, args.unknowns);
  rham_modes_transform(ctx, schur->modes3, RHAM_LOAD_TO_MODES, args.gained, 1, args.unknowns, args.load);
  if (ready) RHAM_FOR_EACH(ctx, rham_schur_reduce, &args, size);
  if (ctx->size > 1) { /* the ranks' shares are summed in y, so that they stay on the device */
    rham_zero(ctx, y, owned);
    rham_scatter_to(schur->whole_block, args.sums, y, RHAM_SCATTER_ADD);
    rham_gather(schur->whole_block, y, args.sums);
  }
  if (!ready) return;
  RHAM_FOR_EACH(ctx, rham_schur_solve, &args, size);
  RHAM_FOR_EACH(ctx, rham_schur_spread, &args, args.dropped * args.count2 * args.count3);
  if (owned == 0) return;
  rham_modes_transform(ctx, schur->modes3, RHAM_MODES_TO_COEFFICIENTS, args.gained, 1, args.unknowns, args.load);
  const int64_t start = schur->block->start[2], count = schur->block->count[2];
  for (int64_t l = 0; l < args.gained; l++) rham_copy(ctx, y + l * count, args.load + l * args.size3 + start, count);
}
