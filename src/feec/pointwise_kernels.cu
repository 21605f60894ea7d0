#include "core/launch.cuh"
#include "feec/pointwise_kernel.h"

RHAM_POINT_KERNEL(rham_push);
RHAM_POINT_KERNEL(rham_stretch);
RHAM_POINT_KERNEL(rham_rule);
RHAM_POINT_KERNEL(rham_contract);
