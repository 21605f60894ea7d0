/* The cuBLAS and cuSPARSE calls that the stand-in plays, against results worked out by hand.
 * On a GPU, the same tests show whether the stand-in reads the libraries' conventions rightly. */
#include "core/device.h"
#include "core/memory.h"
#include "support/harness.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>

static rham_ctx *ctx;
enum { MAX_ARRAYS = 16 };
static void *arrays[MAX_ARRAYS];
static int array_count;

static void *on_device(const void *host, size_t bytes)
{
  CHECK_GT(MAX_ARRAYS, array_count);
  void *array = arrays[array_count++] = rham_backend_alloc(ctx, (int64_t)bytes, 1);
  CHECK(array);
  if (host) rham_upload(ctx, array, host, (int64_t)bytes, 1);
  return array;
}
#define ON_DEVICE(type, ...) on_device((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static void check_device_array(const double *array, const double *expected, int64_t count)
{
  double *got = test_doubles(count);
  rham_download(ctx, got, array, count, sizeof *got);
  CHECK_OK(rham_ctx_sync(ctx));
  CHECK_ARRAYS(got, expected, count, 0);
  free(got);
}
#define CHECK_DEVICE(array, ...) check_device_array(array, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / 8)

/* On a stream that is not ordered with the null stream, a handle that ignored the context's would read unset data. */
static void begin(void)
{
  cudaStream_t stream = NULL;
  CHECK_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  CHECK_OK(test_ctx_create((rham_ctx_desc){.stream = stream}, &ctx));
}

static void end(void)
{
  cudaStream_t stream = rham_ctx_stream(ctx);
  while (array_count > 0) rham_backend_free(ctx, arrays[--array_count]);
  rham_ctx_release(&ctx);
  CHECK_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

static const double one = 1, two = 2, zero = 0;

static void vector_calls_give_known_results(void **state)
{
  (void)state;
  begin();
  cublasHandle_t blas = rham_device_blas(ctx);
  double *x = ON_DEVICE(double, 3, -12, 4), *y = ON_DEVICE(double, 1, 2, 3), result = 0;
  CHECK_EQ(cublasDaxpy(blas, 3, &two, x, 1, y, 1), 0);
  CHECK_DEVICE(y, 7, -22, 11);
  CHECK_EQ(cublasDscal_64(blas, 2, &two, y, 2), 0);
  CHECK_EQ(cublasDdot_64(blas, 3, x, 1, y, 1, &result), 0);
  CHECK_EQ(result, 3 * 14 + 12 * 22 + 4 * 22);
  CHECK_EQ(cublasDnrm2(blas, 3, x, 1, &result), 0);
  CHECK_NEAR(result, 13, 52 * DBL_EPSILON);
  CHECK_EQ(cublasDnrm2_64(blas, 2, ON_DEVICE(double, 3e200, 4e200), 1, &result), 0);
  CHECK_NEAR(result / 5e200, 1, 4 * DBL_EPSILON);
  CHECK(cublasDasum(blas, 3, x, 1, &result) == 0 && result == 19);
  int index = 0;
  int64_t wide_index = -1;
  CHECK(cublasIdamax(blas, 3, y, 1, &index) == 0 && cublasIdamax_64(blas, 2, x, 2, &wide_index) == 0);
  CHECK(index == 2 && wide_index == 2); /* the first of two equals; counted from 1 */

  CHECK_EQ(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE), 0);
  double *scalar = on_device(NULL, sizeof *scalar);
  CHECK(cublasDdot(blas, 1, x, 1, x, 1, scalar) == 0 && cublasDcopy(blas, 3, x, 1, y, 1) == 0);
  CHECK_EQ(cublasDaxpy_64(blas, 3, scalar, x, 1, y, 1), 0);
  CHECK_DEVICE(y, 30, -120, 40);
  end();
}

static void dense_products_are_column_major(void **state)
{
  (void)state;
  begin();
  cublasHandle_t blas = rham_device_blas(ctx);
  const cublasOperation_t n = CUBLAS_OP_N, t = CUBLAS_OP_T;
  const double *a = ON_DEVICE(double, 1, 4, 2, 5, 3, 6); /* [1 2 3; 4 5 6] */
  double *c = ON_DEVICE(double, 1, 1, -1, 1, 1), *b = ON_DEVICE(double, 1, 0, 1, 0, 2, 0);
  CHECK_EQ(cublasDgemm(blas, n, t, 2, 2, 3, &one, a, 2, a, 2, &two, c, 3), 0);
  CHECK_DEVICE(c, 16, 34, -1, 34, 79);
  CHECK_EQ(cublasDgemm(blas, n, t, 2, 2, 3, &one, a, 1, a, 2, &two, c, 3), CUBLAS_STATUS_INVALID_VALUE);
  CHECK_EQ(cublasDgemmStridedBatched(blas, n, n, 2, 1, 3, &two, a, 2, 0, b, 3, 3, &zero, c, 2, 3, 2), 0);
  CHECK_DEVICE(c, 8, 20, -1, 8, 20);
  CHECK_EQ(cublasDgemm(blas, t, n, 3, 1, 2, &one, a, 2, c, 2, &zero, b, 3), 0);
  CHECK_DEVICE(b, 88, 116, 144);
  end();
}

/* [1 0 2; 0 3 0] */
static cusparseSpMatDescr_t sparse_matrix(bool wide)
{
  const cusparseIndexType_t type = wide ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I;
  void *offsets = wide ? ON_DEVICE(int64_t, 0, 2, 3) : ON_DEVICE(int32_t, 0, 2, 3);
  void *columns = wide ? ON_DEVICE(int64_t, 0, 2, 1) : ON_DEVICE(int32_t, 0, 2, 1);
  cusparseSpMatDescr_t a = NULL;
  CHECK_EQ(cusparseCreateCsr(&a, 2, 3, 3, offsets, columns, ON_DEVICE(double, 1, 2, 3), type, type,
                             CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F),
           0);
  return a;
}

static const cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

static void a_sparse_product_follows_its_vectors(void **state)
{
  (void)state;
  begin();
  cusparseHandle_t sparse = rham_device_sparse(ctx);
  cusparseSpMatDescr_t a = sparse_matrix(true);
  cusparseDnVecDescr_t in = NULL, out = NULL;
  double *y = ON_DEVICE(double, 1, 2);
  CHECK_EQ(cusparseCreateDnVec(&in, 3, ON_DEVICE(double, 1, 10, 100), CUDA_R_64F), 0);
  CHECK_EQ(cusparseCreateDnVec(&out, 2, y, CUDA_R_64F), 0);
  size_t bytes = 0;
  const cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_CSR_ALG2;
  CHECK_EQ(cusparseSpMV_bufferSize(sparse, plain, &one, a, in, &two, out, CUDA_R_64F, algorithm, &bytes), 0);
  void *buffer = on_device(NULL, bytes);
  CHECK_EQ(cusparseSpMV(sparse, plain, &one, a, in, &two, out, CUDA_R_64F, algorithm, buffer), 0);
  CHECK_DEVICE(y, 203, 34);
  CHECK_EQ(cusparseDnVecSetValues(in, ON_DEVICE(double, 0, 1, 1)), 0);
  CHECK_EQ(cusparseSpMV(sparse, plain, &two, a, in, &zero, out, CUDA_R_64F, algorithm, buffer), 0);
  CHECK_DEVICE(y, 4, 6);
  CHECK(cusparseDestroySpMat(a) == 0 && cusparseDestroyDnVec(in) == 0 && cusparseDestroyDnVec(out) == 0);
  end();
}

static void a_sparse_product_takes_several_columns_in_either_order(void **state)
{
  (void)state;
  for (int by_rows = 0; by_rows < 2; by_rows++) {
    begin();
    cusparseHandle_t sparse = rham_device_sparse(ctx);
    cusparseSpMatDescr_t a = sparse_matrix(false);
    cusparseDnMatDescr_t in = NULL, out = NULL;
    const cusparseOrder_t order = by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL;
    double *x = by_rows ? ON_DEVICE(double, 1, 2, 3, 4, 5, 6) : ON_DEVICE(double, 1, 3, 5, -1, 2, 4, 6, -1);
    double *y = ON_DEVICE(double, 0, 0, -1, -1, 0, 0, -1, -1);
    CHECK_EQ(cusparseCreateDnMat(&in, 3, 2, by_rows ? 2 : 4, x, CUDA_R_64F, order), 0);
    CHECK_EQ(cusparseCreateDnMat(&out, 2, 2, 4, y, CUDA_R_64F, order), 0);
    size_t bytes = 0;
    const cusparseSpMMAlg_t algorithm = CUSPARSE_SPMM_CSR_ALG3;
    CHECK_EQ(cusparseSpMM_bufferSize(sparse, plain, plain, &one, a, in, &zero, out, CUDA_R_64F, algorithm, &bytes), 0);
    void *buffer = on_device(NULL, bytes);
    CHECK_EQ(cusparseSpMM_preprocess(sparse, plain, plain, &one, a, in, &zero, out, CUDA_R_64F, algorithm, buffer), 0);
    CHECK_EQ(cusparseSpMM(sparse, plain, plain, &one, a, in, &zero, out, CUDA_R_64F, algorithm, buffer), 0);
    CHECK_DEVICE(y, 11, by_rows ? 14 : 9, -1, -1, by_rows ? 9 : 14, 12, -1, -1);
    CHECK(cusparseDestroySpMat(a) == 0 && cusparseDestroyDnMat(in) == 0 && cusparseDestroyDnMat(out) == 0);
    end();
  }
}

TEST_MAIN(TEST(vector_calls_give_known_results), TEST(dense_products_are_column_major),
          TEST(a_sparse_product_follows_its_vectors), TEST(a_sparse_product_takes_several_columns_in_either_order))
