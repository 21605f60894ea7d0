/* What one core can do at best: its rate of multiply-adds, and of reading arrays from 2 MiB to 1 GiB. */
#include "bandwidth.h"
#include "process.h"
#include "report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHAINS = 12, STEPS = 1 << 20, ROUNDS = 5 }; /* 12 chains keep two units of latency up to 6 busy */

/* Returns the flops done. Each chain converges to 2, and its end is checked so that none can be optimised away. */
#define DEFINE_CHAINS(name, lanes)                                                                                     \
  static double name(double half)                                                                                      \
  {                                                                                                                    \
    typedef double vector __attribute__((vector_size(8 * (lanes))));                                                   \
    vector x[CHAINS];                                                                                                  \
    for (int k = 0; k < CHAINS; k++) x[k] = (vector){0} + half * k;                                                    \
    for (int i = 0; i < STEPS; i++) {                                                                                  \
      _Pragma("GCC unroll 12") for (int k = 0; k < CHAINS; k++) x[k] = x[k] * half + 1;                                \
    }                                                                                                                  \
    int converged = 0;                                                                                                 \
    for (int k = 0; k < CHAINS; k++)                                                                                   \
      for (int lane = 0; lane < (lanes); lane++) converged += fabs(x[k][lane] - 2) < 1e-9;                             \
    return 2.0 * STEPS * converged;                                                                                    \
  }

DEFINE_CHAINS(chains_128, 2)
#ifdef __x86_64__
// clang-format off
__attribute__((target("avx2,fma"))) DEFINE_CHAINS(chains_256, 4)
__attribute__((target("avx512f"))) DEFINE_CHAINS(chains_512, 8)
#endif

static double run_chains(void)
// clang-format on
{
  const volatile double half = 0.5;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return chains_512(half);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return chains_256(half);
#endif
  return chains_128(half);
}

static double flop_rate(void)
{
  double best = 0;
  for (int round = 0; round < 10 * ROUNDS; round++) {
    const double start = cpu_seconds(), flops = run_chains();
    best = fmax(best, flops / (cpu_seconds() - start));
  }
  return best;
}

static double read_rate(const double *ones, size_t bytes)
{
  double best = 0;
  for (int round = 0; round < 2 * ROUNDS; round++) {
    const double start = cpu_seconds(), doubles = read_array(ones, bytes, round < ROUNDS ? 1 : 4);
    best = fmax(best, 8 * doubles / (cpu_seconds() - start));
  }
  return best;
}

int main(int argc, char **argv)
{
  const bool json = argc == 2 && strcmp(argv[1], "--json") == 0;
  struct report report = open_report(0, json);
  const size_t most = 1 << 30;
  double *ones = argc == 1 || json ? create_ones(most, true) : NULL;
  if (!ones) {
    close_report(&report, argc == 1 || json ? "out of memory" : "the one option is --json");
    return 2;
  }
  report_number(&report, "fma_gflops", 1e-9 * flop_rate());
  for (size_t bytes = 2 << 20; bytes <= most; bytes *= 2) {
    char key[32];
    snprintf(key, sizeof key, "read_%zu_mib_gbps", bytes >> 20);
    report_number(&report, key, 1e-9 * read_rate(ones, bytes));
  }
  free(ones);
  return !close_report(&report, NULL);
}
