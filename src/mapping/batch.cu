/* The flagging kernels of batch.h. The fewer blocks must share a multiprocessor, the more registers each has. */
#include "core/launch.cuh"
#include "mapping/evaluate_kernels.h"
#include "mapping/inverse_kernel.h"

#define RHAM_FLAGGING_KERNEL(name, blocks)                                                                             \
  struct name##_launch {                                                                                               \
    name##_args args;                                                                                                  \
    int64_t count;                                                                                                     \
  };                                                                                                                   \
  static __global__ void __launch_bounds__(RHAM_BLOCK, blocks)                                                         \
      name##_kernel(const __grid_constant__ name##_launch launch)                                                      \
  {                                                                                                                    \
    const int64_t i = rham_global_thread();                                                                            \
    if (i >= launch.count) return;                                                                                     \
    const int64_t entry = rham_flag_point(&launch.args.flagging, i, name##_point(&launch.args, i));                    \
    if (entry != RHAM_NOTHING_FLAGGED)                                                                                 \
      atomicMin(reinterpret_cast<unsigned long long *>(launch.args.flagging.first), (unsigned long long)entry);        \
  }                                                                                                                    \
  void name##_cuda(rham_ctx *ctx, const name##_args *args, int64_t count)                                              \
  {                                                                                                                    \
    rham_launch<name##_kernel>(ctx, rham_blocks(count), RHAM_BLOCK, name##_launch{*args, count});                      \
  }                                                                                                                    \
  static_assert(true, "a semicolon follows")

RHAM_FLAGGING_KERNEL(rham_positions, 3);
RHAM_FLAGGING_KERNEL(rham_jacobians, 2);
RHAM_FLAGGING_KERNEL(rham_hessians, 1);
RHAM_FLAGGING_KERNEL(rham_grid_task, 3);
RHAM_FLAGGING_KERNEL(rham_inverse, 1);
