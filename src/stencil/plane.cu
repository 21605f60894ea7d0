/* The Kronecker product in one kernel. A block applies the line factor to the pencils that its tile reaches, keeps the
 * result in shared memory, and applies the plane factor to that. A thread keeps one place along the pencils. */
#include "core/launch.cuh"
#include "stencil/plane_kernel.h"

namespace {

struct plane_launch {
  rham_plane_factor_args factors;
  int32_t side[2];  /* pencils of a tile */
  int32_t tiles[2]; /* in directions 2 and 3 */
};

/* WIDTH bounds the number of diagonals in directions 2 and 3. */
template <int WIDTH>
__global__ void __launch_bounds__(RHAM_MOST_KRONECKER_THREADS) plane_kernel(const __grid_constant__ plane_launch launch)
{
  const rham_plane_factor_args &a = launch.factors;
  const int run = (int)blockDim.x, n = a.count[2], tile = (int)blockIdx.x;
  const int start1 = tile / launch.tiles[1] / launch.tiles[0] * launch.side[0];
  const int start2 = tile / launch.tiles[1] % launch.tiles[0] * launch.side[1];
  const int i3 = tile % launch.tiles[1] * run + (int)threadIdx.x;
  const int rows1 = min(launch.side[0], a.count[0] - start1), rows2 = min(launch.side[1], a.count[1] - start2);
  const int reach1 = rows1 + a.width[0] - 1, reach2 = rows2 + a.width[1] - 1;
  double *z = rham_dynamic_shared<double>() + threadIdx.x;

  double line[WIDTH];
#pragma unroll
  for (int k = 0; k < WIDTH; k++) line[k] = i3 < n && k < a.width[2] ? __ldg(a.line + (int64_t)k * n + i3) : 0;
  for (int p = (int)threadIdx.y; i3 < n && p < reach1 * reach2; p += (int)blockDim.y) {
    const double *x =
        a.patch + (start1 + p / reach2) * a.patch_stride[0] + (start2 + p % reach2) * a.patch_stride[1] + i3;
    double sum = 0;
#pragma unroll
    for (int k = 0; k < WIDTH; k++) sum += line[k] * (k < a.width[2] ? __ldg(x + k) : 0);
    z[p * run] = sum;
  }
  __syncthreads();

  for (int p = (int)threadIdx.y; i3 < n && p < rows1 * rows2; p += (int)blockDim.y) {
    const int64_t i1 = start1 + p / rows2, i2 = start2 + p % rows2;
    const double *value = a.plane + (i1 * a.count[1] + i2) * a.width[0] * a.width[1];
    const double *near = z + (p / rows2 * reach2 + p % rows2) * run;
    double *y = rham_plane(&a.out, i1) + i2 * n + i3, sum = a.add ? *y : 0;
    for (int k1 = 0; k1 < a.width[0]; k1++, value += a.width[1], near += reach2 * run) {
#pragma unroll
      for (int k = 0; k < WIDTH; k++)
        if (k < a.width[1]) sum += __ldg(value + k) * near[k * run];
    }
    *y = sum;
  }
}

} // namespace

void rham_plane_tiles_cuda(rham_ctx *ctx, const rham_plane_factor_args *args)
{
  constexpr int ROOM = (48 << 10) / sizeof(double);
  if (args->count[0] == 0 || args->count[1] == 0 || args->count[2] == 0) return;
  plane_launch launch = {*args, {}, {}};
  int reach = 1;
  for (int d = 0; d < 2; d++) {
    launch.side[d] = rham_even_piece(args->count[d], ctx->shape[RHAM_SHAPE_KRONECKER_SIDE]);
    reach *= launch.side[d] + args->width[d] - 1;
  }
  const int run = rham_even_piece(args->count[2], RHAM_MIN(ctx->shape[RHAM_SHAPE_KRONECKER_RUN], ROOM / reach));
  launch.tiles[0] = rham_pieces(args->count[1], launch.side[1]);
  launch.tiles[1] = rham_pieces(args->count[2], run);
  const dim3 grid =
      rham_blocks((int64_t)rham_pieces(args->count[0], launch.side[0]) * launch.tiles[0] * launch.tiles[1], 1);
  const dim3 block((unsigned)run, (unsigned)RHAM_MIN(ctx->shape[RHAM_SHAPE_KRONECKER_THREADS] / run, reach));
  const size_t bytes = (size_t)reach * (size_t)run * sizeof(double);
  const int width = RHAM_MAX(args->width[1], args->width[2]);
  if (width <= 3) rham_launch<plane_kernel<3>>(ctx, grid, block, launch, bytes);
  else if (width <= 5) rham_launch<plane_kernel<5>>(ctx, grid, block, launch, bytes);
  else if (width <= 7) rham_launch<plane_kernel<7>>(ctx, grid, block, launch, bytes);
  else if (width <= 9) rham_launch<plane_kernel<9>>(ctx, grid, block, launch, bytes);
  else rham_launch<plane_kernel<2 * RHAM_MAX_DEGREE + 1>>(ctx, grid, block, launch, bytes);
}
