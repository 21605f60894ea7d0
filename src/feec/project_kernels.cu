#include "feec/project_kernel.h"

#include "core/launch.cuh"

RHAM_POINT_KERNEL(rham_pull_back_row);
