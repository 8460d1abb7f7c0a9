/* Matrix products. */
#pragma once

#include "array/graph/array.h"

/* As NumPy's matmul: a list is a row on the left and a column on the right, and the axes before
 * the last two broadcast. */
clc_status clc_array_matmul(clc_array *a, clc_array *b, clc_array **out);
