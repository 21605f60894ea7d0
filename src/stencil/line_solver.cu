#include "stencil/line_solver_kernel.h"

#include "core/launch.cuh"

RHAM_POINT_KERNEL(rham_line_solve);
