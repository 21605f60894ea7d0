/* The widest vector of doubles that a *_hot.c file is being compiled for. */
#ifndef RHAM_CORE_SIMD_H
#define RHAM_CORE_SIMD_H

#include "core/kernel.h"

#if defined(__AVX512F__)
#define RHAM_LANES 8
#elif defined(__AVX__)
#define RHAM_LANES 4
#else
#define RHAM_LANES 2
#endif

/* Aligned as a double is, because vectors are read in place. */
typedef double rham_lanes __attribute__((vector_size(8 * RHAM_LANES), aligned(8), may_alias));

RHAM_POINT rham_lanes rham_load(const double *from) { return *(const rham_lanes *)from; }
RHAM_POINT void rham_store(double *to, rham_lanes value) { *(rham_lanes *)to = value; }

#endif
