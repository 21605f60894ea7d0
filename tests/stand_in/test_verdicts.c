/* The real cuSPARSE checks its descriptors without a GPU. The stand-in must accept and refuse the same ones. */
#include "support/harness.h"

#include <cusparse.h>
#include <dlfcn.h>

static void *real_library;

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define REAL(function) ((__typeof__(function) *)real_function(#function, (void *)function))
/* Both libraries make an object from the same arguments, and destroy it. */
#define COMPARE(type, create, destroy, ...)                                                                            \
  do {                                                                                                                 \
    type ours = NULL, theirs = NULL;                                                                                   \
    got = create(&ours, __VA_ARGS__);                                                                                  \
    expected = REAL(create)(&theirs, __VA_ARGS__);                                                                     \
    if (got == CUSPARSE_STATUS_SUCCESS) destroy(ours);                                                                 \
    if (expected == CUSPARSE_STATUS_SUCCESS) REAL(destroy)(theirs);                                                    \
    refusals += expected != CUSPARSE_STATUS_SUCCESS;                                                                   \
  } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

static void *real_function(const char *name, const void *stand_in)
{
  if (!real_library) real_library = dlopen(RHAM_REAL_CUSPARSE, RTLD_LAZY | RTLD_LOCAL | RTLD_DEEPBIND);
  if (!real_library) test_fail(__FILE__, __LINE__, "%s", dlerror());
  void *function = dlsym(real_library, name);
  CHECK(function && function != stand_in);
  return function;
}

static _Alignas(16) char memory[32];

static void sparse_matrices_get_the_same_verdicts(void **state)
{
  (void)state;
  const cusparseIndexType_t narrow = CUSPARSE_INDEX_32I, wide = CUSPARSE_INDEX_64I;
  const int64_t huge = (int64_t)1 << 31;
  const struct {
    int64_t rows, columns, entries;
    cusparseIndexType_t offsets_type, columns_type;
    void *offsets, *indices, *values;
  } cases[] = {{3, 4, 12, narrow, narrow, memory, memory, memory},
               {3, 4, 13, narrow, narrow, memory, memory, memory},
               {3, 4, 5, wide, wide, memory, memory, memory},
               {3, 4, 5, wide, narrow, memory, memory, memory},
               {3, 4, 5, narrow, wide, memory, memory, memory},
               {3, 4, 0, narrow, narrow, memory, NULL, NULL},
               {0, 0, 0, narrow, narrow, NULL, NULL, NULL},
               {3, 4, 5, narrow, narrow, NULL, NULL, NULL},
               {-1, 4, 0, narrow, narrow, memory, memory, memory},
               {3, -1, 0, narrow, narrow, memory, memory, memory},
               {3, 4, -1, narrow, narrow, memory, memory, memory},
               {3, 4, 5, narrow, narrow, memory + 4, memory + 4, memory + 8},
               {3, 4, 5, narrow, narrow, memory, memory, memory + 4},
               {3, 4, 5, narrow, narrow, memory + 2, memory, memory},
               {3, 4, 5, wide, wide, memory, memory + 4, memory},
               {huge, 4, 5, wide, wide, memory, memory, memory},
               {huge, 4, 5, narrow, narrow, memory, memory, memory}};
  int refusals = 0;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    cusparseStatus_t got, expected;
    COMPARE(cusparseSpMatDescr_t, cusparseCreateCsr, cusparseDestroySpMat, cases[i].rows, cases[i].columns,
            cases[i].entries, cases[i].offsets, cases[i].indices, cases[i].values, cases[i].offsets_type,
            cases[i].columns_type, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
    if (got != expected) test_fail(__FILE__, __LINE__, "case %zu: status %d, but cuSPARSE gives %d", i, got, expected);
  }
  CHECK_GT(refusals, 0);
}

static void dense_operands_get_the_same_verdicts(void **state)
{
  (void)state;
  const struct {
    int64_t rows, columns, leading;
    void *values;
  } cases[] = {{3, 5, 5, memory},     {3, 5, 3, memory},     {3, 5, 2, memory},  {5, 3, 4, memory},
               {3, 5, 5, memory + 8}, {3, 5, 5, memory + 4}, {-1, 5, 5, memory}, {3, -1, 5, memory},
               {0, 0, 0, NULL},       {0, 0, 1, NULL},       {3, 5, 5, NULL}};
  int refusals = 0;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    for (int kind = 0; kind < 3; kind++) {
      cusparseStatus_t got, expected;
      if (kind == 0)
        COMPARE(cusparseDnVecDescr_t, cusparseCreateDnVec, cusparseDestroyDnVec, cases[i].rows, cases[i].values,
                CUDA_R_64F);
      else
        COMPARE(cusparseDnMatDescr_t, cusparseCreateDnMat, cusparseDestroyDnMat, cases[i].rows, cases[i].columns,
                cases[i].leading, cases[i].values, CUDA_R_64F, kind == 1 ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
      if (got != expected)
        test_fail(__FILE__, __LINE__, "case %zu, kind %d: status %d, but cuSPARSE gives %d", i, kind, got, expected);
    }
  CHECK_GT(refusals, 0);
}

TEST_MAIN(TEST(sparse_matrices_get_the_same_verdicts), TEST(dense_operands_get_the_same_verdicts))
