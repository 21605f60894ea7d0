#include "core/launch.cuh"
#include "mapping/geometry_kernels.h"

RHAM_POINT_KERNEL(rham_geometry_jets);
RHAM_POINT_KERNEL(rham_geometry_fields);
