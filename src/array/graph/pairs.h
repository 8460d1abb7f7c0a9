/* A complex array is two real ones, its parts, so that the engine need not know of it. Kernels,
 * files and libraries want each real part beside its imaginary one: a list of pairs.
 *
 * `interleave` gives that list for two arrays of one shape and type. `deinterleave` gives views of
 * the two parts of a list, in the shape that is its attribute. */
#pragma once

#include "array/graph/table.h"

/* The list that the parts are such views of, borrowed; or NULL. */
clc_array *clc_array_pairs_under(clc_array *const parts[2]);
