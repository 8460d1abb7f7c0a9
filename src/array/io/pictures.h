/* What PNG and JPEG files hold of arrays. A picture is {height, width} if it is grey, else
 * {height, width, channels}. */
#pragma once

#include "array/graph/array.h"
#include "array/io/format.h"

/* The samples that such a file gets of the array, lazily. Floats run from 0 to 1. */
clc_status clc_picture_samples(clc_array *array, clc_file_format format, clc_array **out);
