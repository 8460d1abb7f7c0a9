/* The running sums that other primitives need. */
#pragma once

#include "array/graph/array.h"

/* Along the rows of a stored matrix of ulongs. */
clc_status clc_sum_rows(clc_array *counts, clc_array **out);
