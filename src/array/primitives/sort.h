/* The sort that other primitives need. */
#pragma once

#include "array/eval/launch.h"

/* Of a list of longs from 0 to `limit`. `order` says where each came from, from 1. The caller
 * releases both, after a failure too. */
clc_status clc_sort_places(const clc_input *places, size_t limit, clc_array **sorted,
                           clc_array **order);
