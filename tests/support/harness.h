/* What every test program shares: its contexts, checks that print both numbers, and seeded random numbers. */
#ifndef RHAM_TESTS_HARNESS_H
#define RHAM_TESTS_HARNESS_H

#include "rham/context.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* The context under test: all ranks, on the backend that $RHAM_TEST_BACKEND names. */
extern rham_ctx *test_ctx;
/* One rank on the CPU with one thread, made by each process: what test_ctx must agree with. */
extern rham_ctx *serial_ctx;

/* Another context like test_ctx, with these options; its backend and communicator are filled in. */
rham_status test_ctx_create(rham_ctx_desc desc, rham_ctx **out);

/* Runs the tests, and fails if one leaves an object alive. Exits with 77, a skip, if the device is missing. */
int run_test_program(const struct CMUnitTest *tests, size_t count);
#define TEST_MAIN(...)                                                                                                 \
  int main(void)                                                                                                       \
  {                                                                                                                    \
    const struct CMUnitTest tests[] = {__VA_ARGS__};                                                                   \
    return run_test_program(tests, sizeof tests / sizeof *tests);                                                      \
  }
#define TEST(function) cmocka_unit_test(function)

/* Fails the test; on several ranks it ends them all, since the others may be waiting. */
void test_fail(const char *file, int line, const char *format, ...) __attribute__((noreturn, format(printf, 3, 4)));

#define CHECK(condition) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, "not true: %s", #condition))

void check_failed_call(const char *file, int line, const char *call, rham_status status) __attribute__((noreturn));
#define CHECK_OK(call)                                                                                                 \
  do {                                                                                                                 \
    const rham_status checked_status = (call);                                                                         \
    if (checked_status != RHAM_OK) check_failed_call(__FILE__, __LINE__, #call, checked_status);                       \
  } while (0)

/* The call must fail with this status, and with these words in the context's message. */
void check_refusal(const char *file, int line, const rham_ctx *ctx, rham_status got, rham_status expected,
                   const char *words);
#define CHECK_REFUSED(ctx, call, status, words)                                                                        \
  do {                                                                                                                 \
    const rham_status checked_status = (call);                                                                         \
    check_refusal(__FILE__, __LINE__, ctx, checked_status, status, words);                                             \
  } while (0)

/* A NaN fails all of these. */
#define CHECK_ORDER(a, relation, b)                                                                                    \
  do {                                                                                                                 \
    const double checked_a = (double)(a), checked_b = (double)(b);                                                     \
    if (!(checked_a relation checked_b))                                                                               \
      test_fail(__FILE__, __LINE__, "not true: %s %s %s, with %.17g and %.17g", #a, #relation, #b, checked_a,          \
                checked_b);                                                                                            \
  } while (0)
#define CHECK_EQ(a, b) CHECK_ORDER(a, ==, b)
#define CHECK_LE(a, b) CHECK_ORDER(a, <=, b)
#define CHECK_GT(a, b) CHECK_ORDER(a, >, b)

void check_near(const char *file, int line, const char *what, double got, double expected, double tolerance);
#define CHECK_NEAR(got, expected, tolerance) check_near(__FILE__, __LINE__, #got, got, expected, tolerance)

/* max |got - expected| <= tolerance * max |expected|, and expected is not all zeros. */
void check_arrays(const char *file, int line, const char *what, const double *got, const double *expected,
                  int64_t count, double tolerance);
#define CHECK_ARRAYS(got, expected, count, tolerance)                                                                  \
  check_arrays(__FILE__, __LINE__, #got, got, expected, count, tolerance)

/* Zeroed; released with free(). */
double *test_doubles(int64_t count);

/* The same sequence on every rank and machine. */
double random_uniform(uint64_t *state);             /* in [0, 1) */
int random_int(uint64_t *state, int low, int high); /* both ends included */

/* Runs job again and again, failing each allocation of one rank of test_ctx in turn, until it gets through. Each
 * run must return RHAM_ERR_MEMORY on every rank, from the job or from the sync after it, and leave no object alive.
 * stride > 1 tries only every stride-th allocation. */
void check_allocation_failures(rham_status (*job)(rham_ctx *ctx), int failing_rank, int stride);

#endif
