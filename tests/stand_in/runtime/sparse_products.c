/* SpMV and SpMM as plain loops. Beside the manual's rules, they enforce those that released versions of cuSPARSE have
 * turned out to need: 16-byte alignment, no empty sizes, and one descriptor and one buffer for each operation. */
#include "sparse.h"

static const char spmv[] = "cusparseSpMV", spmm[] = "cusparseSpMM";

typedef enum { ASK_SIZE, PREPROCESS, MULTIPLY } step;

typedef struct {
  struct cusparseSpMatDescr a;
  dense x, y;
  scalar alpha, beta;
  bool prepares, multiplies;
} product;

/* What preparation leaves at the start of the buffer. */
typedef struct {
  int64_t serial;
  uint64_t pattern;
} seal;

static size_t buffer_bytes(const struct cusparseSpMatDescr *a, const dense *y)
{
  return sizeof(seal) + 16 * (size_t)(1 + a->entries / 64 + y->columns / 4);
}

static int64_t index_at(const struct cusparseSpMatDescr *a, const void *array, int64_t i)
{
  return (a->index_bytes == 8 ? ((const int64_t *)array)[i] : ((const int32_t *)array)[i]) - a->index_base;
}

/* Checks the pattern, and returns its hash. */
static uint64_t read_pattern(const struct cusparseSpMatDescr *a)
{
  touch(a->offsets, (size_t)(a->rows + 1) * a->index_bytes, READ);
  touch(a->indices, (size_t)a->entries * a->index_bytes, READ);
  if (index_at(a, a->offsets, 0) != 0 || index_at(a, a->offsets, a->rows) != a->entries)
    fault("the row offsets do not run from 0 to the number of entries");
  uint64_t hash = 0;
  for (int64_t row = 0; row < a->rows; row++) {
    const int64_t first = index_at(a, a->offsets, row), end = index_at(a, a->offsets, row + 1);
    if (end < first || end > a->entries) fault("the row offsets do not increase at row %lld", (long long)row);
    for (int64_t e = first; e < end; e++) {
      const int64_t column = index_at(a, a->indices, e);
      if (column < 0 || column >= a->columns) fault("row %lld has the column %lld", (long long)row, (long long)column);
      hash = (hash + (uint64_t)row * (uint64_t)a->columns + (uint64_t)column + 1) * 0x9e3779b97f4a7c15U;
    }
  }
  return hash;
}

static void use_buffer(const product *call)
{
  const seal expected = {call->a.serial, read_pattern(&call->a)};
  seal *found = call->a.buffer;
  if (!call->prepares) {
    touch(found, sizeof *found, READ);
    if (found->serial != expected.serial) fault("the buffer was used for something else since it was prepared");
    if (found->pattern != expected.pattern) fault("the matrix's indices changed since its buffer was prepared");
  }
  touch(found, buffer_bytes(&call->a, &call->y), WRITE);
  memset(found, 0xff, buffer_bytes(&call->a, &call->y));
  *found = expected;
}

static int64_t line_count(const dense *array) { return array->by_rows ? array->rows : array->columns; }
static int64_t line_length(const dense *array) { return array->by_rows ? array->columns : array->rows; }

static void touch_dense(const dense *array, access_kind kind)
{
  touch_lines(array->values, line_count(array), line_length(array), array->leading, kind);
}

static double *entry(const dense *array, int64_t row, int64_t column)
{
  return array->values + (array->by_rows ? row * array->leading + column : column * array->leading + row);
}

static void run_product(void *payload)
{
  const product *call = payload;
  const struct cusparseSpMatDescr *a = &call->a;
  use_buffer(call);
  if (!call->multiplies) return;
  const double alpha = value_of(call->alpha), beta = value_of(call->beta);
  touch(a->values, (size_t)a->entries * sizeof *a->values, READ);
  touch_dense(&call->x, READ);
  for (int64_t line = 0; line < line_count(&call->y); line++) {
    const double *values = call->y.values + line * call->y.leading;
    const size_t bytes = (size_t)line_length(&call->y) * sizeof *values;
    if (is_allocated(values, bytes) && was_touched(values, bytes, true)) fault("the output overlaps an input");
  }
  if (beta != 0) touch_dense(&call->y, READ);
  touch_dense(&call->y, WRITE);
  for (int64_t row = 0; row < a->rows; row++)
    for (int64_t column = 0; column < call->y.columns; column++) {
      double sum = 0, *y = entry(&call->y, row, column);
      for (int64_t e = index_at(a, a->offsets, row); e < index_at(a, a->offsets, row + 1); e++)
        sum += a->values[e] * *entry(&call->x, index_at(a, a->indices, e), column);
      *y = alpha * sum + (beta != 0 ? beta * *y : 0);
    }
}

static void check_arrays(const char *name, const struct cusparseSpMatDescr *a, const dense *x, const dense *y)
{
  require_device_array(name, "the matrix's offsets array", a->offsets, 16);
  require_device_array(name, "the matrix's indices array", a->indices, 16);
  require_device_array(name, "the matrix's values array", a->values, 16);
  require_device_array(name, "the input", x->values, 16);
  require_device_array(name, "the output", y->values, 16);
  if (name == spmm && (x->leading % 2 || y->leading % 2))
    fault("%s: an odd leading dimension leaves lines that are not aligned to 16 bytes", name);
}

/* Returns whether this call is the one that prepares the buffer. */
static bool bind_buffer(const char *name, step what, struct cusparseSpMatDescr *a, const dense *y, void *buffer)
{
  if (!a->size_was_asked) fault("%s: its buffer size was never asked for", name);
  if (!buffer) fault("%s: the buffer is missing", name);
  require_device_array(name, "the buffer", buffer, 16);
  if (!is_allocated(buffer, buffer_bytes(a, y))) fault("%s: the buffer is too short, or freed", name);
  if (what == MULTIPLY && name == spmm && !a->buffer) fault("%s: cusparseSpMM_preprocess was not called", name);
  const bool prepares = what == PREPROCESS || !a->buffer;
  if (!prepares && buffer != a->buffer) fault("%s: the buffer is not the one that was prepared", name);
  if (!prepares && y->columns != a->dense_columns) fault("%s: the sizes changed since the buffer was prepared", name);
  a->buffer = buffer;
  a->dense_columns = y->columns;
  return prepares;
}

/* `argument` is the buffer, or where its size goes. */
static cusparseStatus_t take_step(const char *name, step what, cusparseHandle_t handle, cusparseOperation_t operation,
                                  const void *alpha, cusparseConstSpMatDescr_t matrix, const dense *x, const void *beta,
                                  const dense *y, cudaDataType type, void *argument)
{
  struct cusparseSpMatDescr *a = (struct cusparseSpMatDescr *)matrix; /* the real library changes it too */
  if (!handle || !alpha || !a || !x || !beta || !y || (what == ASK_SIZE && !argument))
    return CUSPARSE_STATUS_INVALID_VALUE;
  if (operation != CUSPARSE_OPERATION_NON_TRANSPOSE)
    fault("%s: a transposed sparse operand does not repeat bit for bit; store the transpose", name);
  if (type != CUDA_R_64F) return CUSPARSE_STATUS_NOT_SUPPORTED;
  if (x->rows != a->columns || y->rows != a->rows || x->columns != y->columns) return CUSPARSE_STATUS_INVALID_VALUE;
  if (a->entries == 0 || y->columns == 0) fault("%s: an empty product, which the caller must handle itself", name);
  if (a->operation && a->operation != name) fault("%s: the matrix's descriptor already serves %s", name, a->operation);
  a->operation = name;
  if (what == ASK_SIZE) {
    a->size_was_asked = true;
    *(size_t *)argument = buffer_bytes(a, y);
    return CUSPARSE_STATUS_SUCCESS;
  }
  check_arrays(name, a, x, y);
  const bool prepares = bind_buffer(name, what, a, y, argument);
  const product call = {*a,
                        *x,
                        *y,
                        take_scalar(&handle->base, name, alpha),
                        take_scalar(&handle->base, name, beta),
                        prepares,
                        what == MULTIPLY};
  return queue_call(&handle->base, name, run_product, &call, sizeof call) ? CUSPARSE_STATUS_SUCCESS
                                                                          : CUSPARSE_STATUS_EXECUTION_FAILED;
}

static dense *as_operand(cusparseConstDnMatDescr_t matrix, cusparseOperation_t operation, dense *room)
{
  if (!matrix) return NULL;
  const dense *m = &matrix->base;
  *room = operation == CUSPARSE_OPERATION_NON_TRANSPOSE
              ? *m
              : (dense){m->columns, m->rows, m->leading, !m->by_rows, m->values};
  return room;
}

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define PRODUCT_STEP(suffix, what, argument_type)                                                                      \
  cusparseStatus_t cusparseSpMV##suffix(cusparseHandle_t handle, cusparseOperation_t opA, const void *alpha,           \
                                        cusparseConstSpMatDescr_t a, cusparseConstDnVecDescr_t x, const void *beta,    \
                                        cusparseDnVecDescr_t y, cudaDataType type, cusparseSpMVAlg_t alg,              \
                                        argument_type argument)                                                        \
  {                                                                                                                    \
    if (alg != CUSPARSE_SPMV_CSR_ALG2) fault("%s: only CUSPARSE_SPMV_CSR_ALG2 repeats bit for bit", spmv);             \
    return take_step(spmv, what, handle, opA, alpha, a, (const dense *)x, beta, (dense *)y, type, argument);           \
  }                                                                                                                    \
  cusparseStatus_t cusparseSpMM##suffix(cusparseHandle_t handle, cusparseOperation_t opA, cusparseOperation_t opB,     \
                                        const void *alpha, cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t x,   \
                                        const void *beta, cusparseDnMatDescr_t y, cudaDataType type,                   \
                                        cusparseSpMMAlg_t alg, argument_type argument)                                 \
  {                                                                                                                    \
    dense room;                                                                                                        \
    if (alg != CUSPARSE_SPMM_CSR_ALG3) fault("%s: only CUSPARSE_SPMM_CSR_ALG3 repeats bit for bit", spmm);             \
    return take_step(spmm, what, handle, opA, alpha, a, as_operand(x, opB, &room), beta, (dense *)y, type, argument);  \
  }
PRODUCT_STEP(_bufferSize, ASK_SIZE, size_t *)
PRODUCT_STEP(_preprocess, PREPROCESS, void *)
PRODUCT_STEP(, MULTIPLY, void *)
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
