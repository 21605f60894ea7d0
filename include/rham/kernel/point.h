/* Qualifiers for point functions, which are written once in the common subset of C11, C++17 and CUDA. */
#ifndef RHAM_KERNEL_POINT_H
#define RHAM_KERNEL_POINT_H

#include "rham/base.h"

#ifdef __CUDACC__
#define RHAM_POINT static __host__ __device__ __forceinline__
#ifdef __CUDA_ARCH__
#define RHAM_UNROLL _Pragma("unroll")
#else
#define RHAM_UNROLL /* nvcc hands the pragma on to the host's compiler, which warns of it */
#endif
#else
#define RHAM_POINT static inline __attribute__((always_inline, unused))
#ifdef __clang__
#define RHAM_UNROLL
#else
#define RHAM_UNROLL _Pragma("GCC unroll 12")
#endif
#endif

#define RHAM_RESTRICT __restrict__
#define RHAM_PI 3.14159265358979323846

#ifdef __cplusplus
#define RHAM_STATIC_ASSERT(condition, why) static_assert(condition, why)
#else
#define RHAM_STATIC_ASSERT(condition, why) _Static_assert(condition, why)
#endif

#endif
