/* cuSPARSE's handle and descriptors. What creation accepts is tested against the real library. */
#include "sparse.h"

cusparseStatus_t cusparseCreate(cusparseHandle_t *handle)
{
  if (device_count() == 0) return CUSPARSE_STATUS_NOT_INITIALIZED;
  *handle = zeroed(sizeof **handle);
  (*handle)->base.device = current_device();
  return CUSPARSE_STATUS_SUCCESS;
}

static cusparseStatus_t destroy(const void *object)
{
  const cusparseStatus_t status = object ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_INVALID_VALUE;
  free((void *)object);
  return status;
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) { return destroy(handle); }
cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t spMatDescr) { return destroy(spMatDescr); }
cusparseStatus_t cusparseDestroyDnVec(cusparseConstDnVecDescr_t dnVecDescr) { return destroy(dnVecDescr); }
cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t dnMatDescr) { return destroy(dnMatDescr); }

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t streamId)
{
  if (!handle) return CUSPARSE_STATUS_INVALID_VALUE;
  handle->base.stream = streamId;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetPointerMode(cusparseHandle_t handle, cusparsePointerMode_t mode)
{
  if (!handle) return CUSPARSE_STATUS_INVALID_VALUE;
  handle->base.scalars_on_device = mode == CUSPARSE_POINTER_MODE_DEVICE;
  return CUSPARSE_STATUS_SUCCESS;
}

const char *cusparseGetErrorName(cusparseStatus_t status)
{
  switch (status) {
  case CUSPARSE_STATUS_SUCCESS: return "CUSPARSE_STATUS_SUCCESS";
  case CUSPARSE_STATUS_NOT_INITIALIZED: return "CUSPARSE_STATUS_NOT_INITIALIZED";
  case CUSPARSE_STATUS_INVALID_VALUE: return "CUSPARSE_STATUS_INVALID_VALUE";
  case CUSPARSE_STATUS_NOT_SUPPORTED: return "CUSPARSE_STATUS_NOT_SUPPORTED";
  default: return "CUSPARSE_STATUS_EXECUTION_FAILED";
  }
}

const char *cusparseGetErrorString(cusparseStatus_t status) { return cusparseGetErrorName(status); }

static bool is_aligned(const void *address, size_t bytes) { return (uintptr_t)address % bytes == 0; }

static void require_doubles(cudaDataType type)
{
  if (type != CUDA_R_64F) fault("cuSPARSE is played for doubles only");
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t *spMatDescr, int64_t rows, int64_t cols, int64_t nnz,
                                   void *csrRowOffsets, void *csrColInd, void *csrValues,
                                   cusparseIndexType_t csrRowOffsetsType, cusparseIndexType_t csrColIndType,
                                   cusparseIndexBase_t idxBase, cudaDataType valueType)
{
  static int64_t serial;
  require_doubles(valueType);
  const size_t index_bytes = csrColIndType == CUSPARSE_INDEX_64I ? 8 : 4;
  if (!spMatDescr || rows < 0 || cols < 0 || nnz < 0 || (double)nnz > (double)rows * (double)cols)
    return CUSPARSE_STATUS_INVALID_VALUE;
  if (csrRowOffsetsType != csrColIndType || csrColIndType == CUSPARSE_INDEX_16U) return CUSPARSE_STATUS_NOT_SUPPORTED;
  if (index_bytes == 4 && (rows > INT32_MAX || cols > INT32_MAX || nnz > INT32_MAX))
    return CUSPARSE_STATUS_INVALID_VALUE;
  if (!is_aligned(csrRowOffsets, index_bytes) || !is_aligned(csrColInd, index_bytes) || !is_aligned(csrValues, 8))
    return CUSPARSE_STATUS_INVALID_VALUE;
  *spMatDescr = zeroed(sizeof **spMatDescr);
  **spMatDescr = (struct cusparseSpMatDescr){.serial = ++serial,
                                             .rows = rows,
                                             .columns = cols,
                                             .entries = nnz,
                                             .offsets = csrRowOffsets,
                                             .indices = csrColInd,
                                             .values = csrValues,
                                             .index_bytes = index_bytes,
                                             .index_base = idxBase == CUSPARSE_INDEX_BASE_ONE};
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMatSetValues(cusparseSpMatDescr_t spMatDescr, void *values)
{
  if (!spMatDescr || !values || !is_aligned(values, 8)) return CUSPARSE_STATUS_INVALID_VALUE;
  spMatDescr->values = values;
  return CUSPARSE_STATUS_SUCCESS;
}

static bool is_valid(const dense *array)
{
  return array->rows >= 0 && array->columns >= 0 && array->leading >= (array->by_rows ? array->columns : array->rows) &&
         is_aligned(array->values, 8);
}

cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t *dnVecDescr, int64_t size, void *values,
                                     cudaDataType valueType)
{
  require_doubles(valueType);
  const dense vector = {size, 1, size, false, values};
  if (!dnVecDescr || !is_valid(&vector)) return CUSPARSE_STATUS_INVALID_VALUE;
  *dnVecDescr = zeroed(sizeof **dnVecDescr);
  (*dnVecDescr)->base = vector;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t *dnMatDescr, int64_t rows, int64_t cols, int64_t ld,
                                     void *values, cudaDataType valueType, cusparseOrder_t order)
{
  require_doubles(valueType);
  const dense matrix = {rows, cols, ld, order == CUSPARSE_ORDER_ROW, values};
  if (!dnMatDescr || !is_valid(&matrix)) return CUSPARSE_STATUS_INVALID_VALUE;
  *dnMatDescr = zeroed(sizeof **dnMatDescr);
  (*dnMatDescr)->base = matrix;
  return CUSPARSE_STATUS_SUCCESS;
}

static cusparseStatus_t set_values(dense *array, void *values)
{
  if (!array || !values || !is_aligned(values, 8)) return CUSPARSE_STATUS_INVALID_VALUE;
  array->values = values;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDnVecSetValues(cusparseDnVecDescr_t dnVecDescr, void *values)
{
  return set_values((dense *)dnVecDescr, values);
}

cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t dnMatDescr, void *values)
{
  return set_values((dense *)dnMatDescr, values);
}
