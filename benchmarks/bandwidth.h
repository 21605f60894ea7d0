/* How fast one core reads memory. */
#ifndef RHAM_BENCHMARKS_BANDWIDTH_H
#define RHAM_BENCHMARKS_BANDWIDTH_H

#include <stdbool.h>
#include <stddef.h>

/* An array of ones, on huge pages or on small ones, for free(). bytes is a multiple of 2 MiB. NULL if there is no room.
 */
double *create_ones(size_t bytes, bool huge_pages);

/* Reads the whole array with the processor's widest vectors, front to back or as 4 streams, and returns its sum. */
double read_array(const double *array, size_t bytes, int streams);

#endif
