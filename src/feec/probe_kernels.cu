#include "core/launch.cuh"
#include "feec/probe_kernel.h"

RHAM_POINT_KERNEL(rham_probe);
RHAM_POINT_KERNEL(rham_probe_spread);
