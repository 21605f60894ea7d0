/* Vectors run along the pencils. Four neighbouring pencils share their loads, and the plane's entries are broadcast. */
#include "core/simd.h"
#include "stencil/plane_kernel.h"

#define RHAM_UNROLL_LONG RHAM_PRAGMA(GCC unroll 16)

enum { ROWS = 4, PIECE_VECTORS = 3, MOST_DIAGONALS = 2 * RHAM_MAX_DEGREE + 1 };

/* `length` numbers of each pencil, from `at` on. In the ring a pencil is `vectors` whole vectors. */
typedef struct {
  int64_t at, length;
  rham_lanes *ring[MOST_DIAGONALS]; /* by k1 */
} piece;

RHAM_POINT void multiply_line(int vectors, int width, const rham_plane_factor_args *a, const piece *p, int j1,
                              rham_lanes *z)
{
  const int64_t n = a->count[2], stride = a->patch_stride[1], reach = rham_plane_reach(a, 1);
  for (int v = 0; v < vectors; v++) {
    const int64_t at = p->at + rham_lane_start(v, vectors, p->length);
    const double *x = a->patch + j1 * a->patch_stride[0] + at;
    rham_lanes line[MOST_DIAGONALS] = {0};
    for (int k = 0; k < width; k++) line[k] = rham_load(a->line + k * n + at);
    for (int64_t j2 = 0; j2 < reach; j2++, x += stride) {
      RHAM_OPAQUE(x);
      rham_lanes sum = {0};
      for (int k = 0; k < width; k++) sum += line[k] * rham_load(x + k);
      z[j2 * vectors + v] = sum;
    }
  }
}

RHAM_POINT void multiply_rows(int vectors, int width, const rham_plane_factor_args *a, const piece *p,
                              const double *plane, int64_t i2, double *y)
{
  const int64_t n = a->count[2], entries = (int64_t)a->width[0] * width, length = p->length;
  rham_lanes sum[ROWS][PIECE_VECTORS];
  RHAM_UNROLL for (int r = 0; r < ROWS; r++)
  {
    RHAM_UNROLL for (int v = 0; v < vectors; v++)
    {
      sum[r][v] = (rham_lanes){0};
      if (a->add) sum[r][v] = rham_load(y + r * n + rham_lane_start(v, vectors, length));
    }
  }
  const double *row[ROWS], *ahead = plane + 3 * ROWS * entries;
  RHAM_UNROLL for (int r = 0; r < ROWS; r++) row[r] = plane + r * entries;
  for (int k1 = 0; k1 < a->width[0]; k1++, ahead += ROWS * width) {
    const rham_lanes *z = p->ring[k1] + i2 * vectors;
    RHAM_OPAQUE(z);
    RHAM_OPAQUE(ahead);
    RHAM_UNROLL for (int r = 0; r < ROWS; r++) RHAM_OPAQUE(row[r]);
    RHAM_UNROLL for (int line = 0; line < ROWS * width; line += 8) __builtin_prefetch(ahead + line);
    RHAM_UNROLL_LONG for (int j = 0; j < width + ROWS - 1; j++)
    {
      rham_lanes column[PIECE_VECTORS];
      RHAM_UNROLL for (int v = 0; v < vectors; v++)
      {
        column[v] = z[j * vectors + v];
        RHAM_IN_REGISTER(column[v]);
      }
      RHAM_UNROLL for (int r = 0; r < ROWS; r++)
      {
        RHAM_UNROLL for (int v = 0; v < vectors; v++) if (j >= r && j - r < width) sum[r][v] +=
            row[r][j - r] * column[v];
      }
    }
    RHAM_UNROLL for (int r = 0; r < ROWS; r++) row[r] += width;
  }
  RHAM_UNROLL for (int r = 0; r < ROWS; r++)
  {
    RHAM_UNROLL for (int v = 0; v < vectors; v++)
        rham_store(y + r * n + rham_lane_start(v, vectors, length), sum[r][v]);
  }
}

/* Returns the number of pencils done. */
RHAM_POINT int multiply_plane(int vectors, int width, rham_plane_factor_args a, const piece *p, int i1)
{
  const int64_t entries = (int64_t)a.width[0] * width;
  const double *plane = a.plane + (int64_t)i1 * a.count[1] * entries;
  double *y = rham_plane(&a.out, i1) + p->at;
  int i2 = 0;
  for (; i2 + ROWS <= a.count[1]; i2 += ROWS)
    multiply_rows(vectors, width, &a, p, plane + i2 * entries, i2, y + (int64_t)i2 * a.count[2]);
  return i2;
}

/* For any width, and for the pencils that are left over. */
static void multiply_pencil(int vectors, const rham_plane_factor_args *a, const piece *p, int i1, int i2)
{
  const double *plane = a->plane + ((int64_t)i1 * a->count[1] + i2) * a->width[0] * a->width[1];
  double *y = rham_plane(&a->out, i1) + (int64_t)i2 * a->count[2] + p->at;
  rham_lanes sum[PIECE_VECTORS] = {0};
  for (int v = 0; a->add && v < vectors; v++) sum[v] = rham_load(y + rham_lane_start(v, vectors, p->length));
  for (int k1 = 0; k1 < a->width[0]; k1++)
    for (int k2 = 0; k2 < a->width[1]; k2++, plane++) {
      RHAM_UNROLL for (int v = 0; v < PIECE_VECTORS; v++) sum[v] +=
          *plane * p->ring[k1][(i2 + k2) * vectors + RHAM_MIN(v, vectors - 1)];
    }
  for (int v = 0; v < vectors; v++) rham_store(y + rham_lane_start(v, vectors, p->length), sum[v]);
}

/* Runs CALL(w) with the width as a literal, for degrees 1 to 5. */
#define BY_WIDTH(width, CALL, otherwise)                                                                               \
  switch (width) {                                                                                                     \
  case 2: CALL(2); break;                                                                                              \
  case 3: CALL(3); break;                                                                                              \
  case 4: CALL(4); break;                                                                                              \
  case 5: CALL(5); break;                                                                                              \
  case 6: CALL(6); break;                                                                                              \
  case 7: CALL(7); break;                                                                                              \
  case 8: CALL(8); break;                                                                                              \
  case 9: CALL(9); break;                                                                                              \
  case 10: CALL(10); break;                                                                                            \
  case 11: CALL(11); break;                                                                                            \
  default: (otherwise);                                                                                                \
  }

static void line_of(int vectors, const rham_plane_factor_args *a, const piece *p, int j1, rham_lanes *z)
{
#define LINE(width) multiply_line(vectors, width, a, p, j1, z)
  BY_WIDTH(a->width[2], LINE, LINE(a->width[2]))
}

static void plane_of(int vectors, const rham_plane_factor_args *a, const piece *p, int i1)
{
  int done = 0;
#define PLANE(width)                                                                                                   \
  done = vectors == 1   ? multiply_plane(1, width, *a, p, i1)                                                          \
         : vectors == 2 ? multiply_plane(2, width, *a, p, i1)                                                          \
                        : multiply_plane(3, width, *a, p, i1)
  BY_WIDTH(a->width[1], PLANE, (void)0)
  for (int i2 = done; i2 < a->count[1]; i2++) multiply_pencil(vectors, a, p, i1, i2);
}

static void multiply_slab(const rham_plane_factor_args *a, int first, int end, rham_lanes *ring)
{
  const int depth = a->width[0];
  for (piece p = {0}; p.at < a->count[2] && first < end; p.at += p.length) {
    const int64_t left = a->count[2] - p.at;
    p.length = rham_lane_piece(left, left == 4 * RHAM_LANES ? 2 : PIECE_VECTORS);
    const int vectors = (int)((p.length + RHAM_LANES - 1) / RHAM_LANES);
    const int64_t size = (int64_t)rham_plane_reach(a, 1) * vectors;
    for (int j1 = first; j1 < end + depth - 1; j1++) {
      line_of(vectors, a, &p, j1, ring + j1 % depth * size);
      const int i1 = j1 - depth + 1;
      if (i1 < first) continue;
      for (int k1 = 0; k1 < depth; k1++) p.ring[k1] = ring + (i1 + k1) % depth * size;
      plane_of(vectors, a, &p, i1);
    }
  }
}

void RHAM_HOT(rham_plane_factor)(const rham_plane_factor_args *a, int threads)
{
  RHAM_PARALLEL_FOR(threads, (int64_t)a->count[0] * a->out.size * a->width[0] * a->width[1] / RHAM_LANES)
  for (int slab = 0; slab < threads; slab++)
    multiply_slab(a, (int)((int64_t)a->count[0] * slab / threads), (int)((int64_t)a->count[0] * (slab + 1) / threads),
                  (rham_lanes *)(a->work + slab * rham_plane_ring_size(a)));
}
