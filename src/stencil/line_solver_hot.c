#include "stencil/line_solver_kernel.h"

enum { SHORT_TILE = 8 };

/* Lines that are neighbours in memory: the sweeps run on whole vectors. */
static void solve_neighbours(const rham_line_solve_args *a, int64_t start, int64_t lines)
{
  if (lines == RHAM_LINE_TILE) {
    rham_line_solve_tile(a, start, RHAM_LINE_TILE, 1);
    return;
  }
  int64_t l = 0;
  for (; l + SHORT_TILE <= lines; l += SHORT_TILE) rham_line_solve_tile(a, start + l, SHORT_TILE, 1);
  for (; l + 2 <= lines; l += 2) rham_line_solve_tile(a, start + l, 2, 1);
  if (l < lines) rham_line_solve_tile(a, start + l, 1, 1);
}

/* Lines of different outer indices: taking several at once hides the latency of the recurrence. */
static void solve_apart(const rham_line_solve_args *a, int64_t start, int64_t lines)
{
  const int64_t gap = a->size * a->inner;
  if (lines == SHORT_TILE) rham_line_solve_tile(a, start, SHORT_TILE, gap);
  else
    for (int64_t l = 0; l < lines; l++) rham_line_solve_tile(a, start + l * gap, 1, 1);
}

void RHAM_HOT(rham_line_solve_all)(const rham_line_solve_args *args, int64_t outer, int threads)
{
  const int64_t inner = args->inner, slab = args->size * inner;
  if (inner >= SHORT_TILE) {
    const int64_t tiles = (inner + RHAM_LINE_TILE - 1) / RHAM_LINE_TILE;
    RHAM_PARALLEL_FOR(threads, 4 * outer * slab)
    for (int64_t task = 0; task < outer * tiles; task++) {
      const int64_t first = task % tiles * RHAM_LINE_TILE;
      solve_neighbours(args, task / tiles * slab + first, RHAM_MIN(RHAM_LINE_TILE, inner - first));
    }
    return;
  }
  RHAM_PARALLEL_FOR(threads, 8 * outer * slab)
  for (int64_t first = 0; first < outer; first += SHORT_TILE)
    for (int64_t k = 0; k < inner; k++) solve_apart(args, first * slab + k, RHAM_MIN(SHORT_TILE, outer - first));
}
