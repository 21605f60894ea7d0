#include "core/launch.cuh"
#include "stencil/product_kernel.h"
#include "stencil/sweep_kernel.h"

RHAM_POINT_KERNEL(rham_product);
RHAM_POINT_KERNEL(rham_transposed_product);
RHAM_POINT_KERNEL(rham_strided_copy);
RHAM_POINT_KERNEL(rham_sweep);
