#include "core/launch.cuh"
#include "polar/difference_kernel.h"

RHAM_POINT_KERNEL(rham_difference);
