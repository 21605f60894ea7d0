/* L = (E E^T)^-1 E, which follows the blocks of E when a caller replaces them. */
#include "core/lapack.h"
#include "core/memory.h"
#include "polar/polar.h"

enum { MOST_POLAR = 9 };

/* E, and then L, as one dense column-major matrix. */
typedef struct {
  int rows, columns, first_row[3], first_column[3];
  double *values;
} dense;

static int64_t stamp_of(const rham_polar *polar)
{
  int64_t stamp = 0;
  for (int a = 0; a < polar->components; a++)
    for (int b = 0; b < polar->components; b++)
      stamp += rham_csr_stamp(polar->block[RHAM_EXTRACT_BASIS][a][b]) +
               rham_csr_stamp(polar->block[RHAM_EXTRACT_DOFS][a][b]);
  return stamp;
}

static rham_status check_couplings(const rham_polar *polar)
{
  const rham_tensor *tensor = rham_tensor_of(polar->tensor);
  for (rham_extraction which = RHAM_EXTRACT_BASIS; which <= RHAM_EXTRACT_DOFS; which++)
    for (int a = 0; a < polar->components; a++)
      for (int b = 0; b < polar->components; b++)
        RHAM_REQUIRE(polar->object.ctx,
                     tensor->basis[a][2] == tensor->basis[b][2] || !rham_polar_couples(polar, which, a, b),
                     "pole block (%d, %d) of '%s' must be empty: its components differ in direction 3", a, b,
                     polar->space->name);
  return RHAM_OK;
}

static double *entry(const dense *m, int a, int b, int64_t row, int64_t column)
{
  return m->values + (m->first_column[b] + column) * m->rows + m->first_row[a] + row;
}

static rham_status invert(const rham_polar *polar, const dense *m)
{
  for (int a = 0; a < polar->components; a++)
    for (int b = 0; b < polar->components; b++) {
      const rham_csr_data block = rham_csr_get(polar->block[RHAM_EXTRACT_BASIS][a][b]);
      for (int64_t row = 0; row < block.rows; row++)
        for (int64_t e = block.offsets[row]; e < block.offsets[row + 1]; e++)
          *entry(m, a, b, row, block.indices[e]) = block.values[e];
    }
  double gram[MOST_POLAR * MOST_POLAR] = {0};
  for (const double *column = m->values; column < m->values + (int64_t)m->rows * m->columns; column += m->rows)
    for (int n = 0; n < m->rows * m->rows; n++) gram[n] += column[n / m->rows] * column[n % m->rows];
  double diagonal[MOST_POLAR];
  for (int i = 0; i < m->rows; i++) diagonal[i] = gram[i * m->rows + i];
  int info = 0;
  dposv_("L", &m->rows, &m->columns, gram, &m->rows, m->values, &m->rows, &info, 1);
  for (int i = 0; i < m->rows && info == 0; i++)
    if (!(gram[i * m->rows + i] * gram[i * m->rows + i] > 1e-14 * diagonal[i])) info = i + 1;
  if (info == 0) return RHAM_OK;
  return RHAM_FAIL(polar->object.ctx, RHAM_ERR_NUMERICAL,
                   "the pole blocks of '%s' give basis functions that are not independent", polar->space->name);
}

static rham_status store(rham_polar *polar, const dense *m, int64_t *indices, double *values)
{
  for (int a = 0; a < polar->components; a++)
    for (int b = 0; b < polar->components; b++) {
      int64_t offsets[4] = {0}, count = 0;
      const rham_csr_data block = {polar->gained[a], (int64_t)polar->dropped[b] * polar->around, offsets, indices,
                                   values};
      for (int row = 0; row < block.rows; offsets[++row] = count)
        for (int column = 0; column < block.columns; column++) {
          indices[count] = column;
          values[count] = *entry(m, a, b, row, column);
          count += values[count] != 0;
        }
      RHAM_TRY(rham_csr_set(polar->block[RHAM_EXTRACT_LEFT_INVERSE][a][b], &block));
    }
  return RHAM_OK;
}

static rham_status recompute(rham_polar *polar)
{
  rham_ctx *ctx = polar->object.ctx;
  dense m = {0};
  for (int c = 0; c < polar->components; c++) {
    m.first_row[c] = m.rows;
    m.first_column[c] = m.columns;
    m.rows += polar->gained[c];
    m.columns += polar->dropped[c] * polar->around;
  }
  if (m.rows == 0) return RHAM_OK;
  const int64_t size = (int64_t)m.rows * m.columns;
  int64_t *indices = NULL;
  rham_status status = RHAM_ALLOC(ctx, m.values, 2 * size);
  if (status == RHAM_OK) status = RHAM_ALLOC(ctx, indices, size);
  if (status == RHAM_OK) status = invert(polar, &m);
  if (status == RHAM_OK) status = store(polar, &m, indices, m.values + size);
  free(m.values);
  free(indices);
  return status;
}

rham_status rham_polar_refresh(rham_polar *polar)
{
  const int64_t stamp = stamp_of(polar);
  if (stamp == polar->inverted_stamp) return RHAM_OK;
  RHAM_TRY(check_couplings(polar));
  RHAM_TRY(recompute(polar));
  polar->inverted_stamp = stamp;
  return RHAM_OK;
}
