/* Arrays to and from PNG and JPEG files. A picture is {height, width} if it is grey, else
 * {height, width, channels}. */
#pragma once

#include "array/graph/array.h"
#include "array/io/format.h"

/* With `orient`, the picture is turned upright as its Exif data says. */
clc_status clc_picture_load(clc_engine *engine, const char *path, clc_file_format format,
                            bool orient, clc_array **out);

/* The samples that such a file gets of the array, lazily. Floats run from 0 to 1. */
clc_status clc_picture_samples(clc_array *array, clc_file_format format, clc_array **out);

/* Writes samples whose elements have been read. Only JPEG has a quality. */
clc_status clc_picture_save(const char *path, clc_file_format format, const clc_array *samples,
                            const void *elements, int quality);
