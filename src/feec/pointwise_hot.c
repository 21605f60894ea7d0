/* The point kernels with their case fixed outside the loop, so that it vectorises. */
#include "feec/pointwise_kernel.h"

enum { TILE = 256 };

/* Under `omp simd` gcc keeps a point function's local arrays in memory; this pragma lets it hold them in registers. */
#ifdef __clang__
#define INDEPENDENT RHAM_PRAGMA(clang loop vectorize(assume_safety))
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define INDEPENDENT RHAM_PRAGMA(GCC ivdep)
#endif

RHAM_POINT void push_tile(int push, rham_push_args a, int64_t begin, int64_t end)
{
  INDEPENDENT
  for (int64_t n = begin; n < end; n++) rham_push_matrix(push, a.df + n, NULL, a.out + n, a.stride);
}

void RHAM_HOT(rham_push)(const rham_push_args *a, int64_t count, int threads)
{
  RHAM_PARALLEL_FOR(threads, 8 * count)
  for (int64_t begin = 0; begin < count; begin += TILE) {
    const int64_t end = RHAM_MIN(begin + TILE, count);
    switch (a->push) {
    case RHAM_PUSH_1: push_tile(RHAM_PUSH_1, *a, begin, end); break;
    case RHAM_PUSH_2: push_tile(RHAM_PUSH_2, *a, begin, end); break;
    case RHAM_PUSH_3: push_tile(RHAM_PUSH_3, *a, begin, end); break;
    case RHAM_PUSH_V: push_tile(RHAM_PUSH_V, *a, begin, end); break;
    case RHAM_PUSH_CURL: push_tile(RHAM_PUSH_CURL, *a, begin, end); break;
    default:
      for (int64_t n = begin; n < end; n++) rham_push_point(a, n);
    }
  }
}

void RHAM_HOT(rham_stretch)(const rham_stretch_args *args, int64_t count, int threads)
{
  RHAM_PARALLEL_FOR(threads, 8 * count)
  for (int64_t begin = 0; begin < count; begin += TILE) {
    const rham_stretch_args a = *args;
    const int64_t end = RHAM_MIN(begin + TILE, count);
    if (a.normal != RHAM_PLAIN_VOLUME) {
      for (int64_t n = begin; n < end; n++) rham_stretch_point(&a, n);
      continue;
    }
    INDEPENDENT
    for (int64_t n = begin; n < end; n++) a.out[n] = rham_stretch_of(a.df + n, a.stride, RHAM_PLAIN_VOLUME);
  }
}

RHAM_POINT void contract_tile(int depth, rham_contract_args c, int64_t begin, int64_t end)
{
  for (int i = 0; i < c.rows; i++)
    for (int j = 0; j < c.columns; j++) {
      if (c.factor) {
        INDEPENDENT
        for (int64_t n = begin; n < end; n++) rham_contract_entry(&c, depth, true, i, j, n);
      } else {
        INDEPENDENT
        for (int64_t n = begin; n < end; n++) rham_contract_entry(&c, depth, false, i, j, n);
      }
    }
}

void RHAM_HOT(rham_contract)(const rham_contract_args *c, int64_t count, int threads)
{
  RHAM_PARALLEL_FOR(threads, count * c->rows * c->columns * c->depth)
  for (int64_t begin = 0; begin < count; begin += TILE) {
    const int64_t end = RHAM_MIN(begin + TILE, count);
    switch (c->depth) {
    case 1: contract_tile(1, *c, begin, end); break;
    case 3: contract_tile(3, *c, begin, end); break;
    case 9: contract_tile(9, *c, begin, end); break;
    default: contract_tile(c->depth, *c, begin, end);
    }
  }
}
