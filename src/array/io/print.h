/* An array as text: its type and shape, then its elements as aligned Lua lists. */
#pragma once

#include "array/graph/array.h"

/* The elements that are printed, lazily: of a large array, only the ends of each axis. */
clc_status clc_array_shown(clc_array *array, clc_array **out);

/* `elements` are those of `shown`. For a complex array, `array` is a part and `shown` has pairs. */
clc_status clc_array_print(const clc_array *array, const char *type_name, const clc_array *shown,
                           const void *elements, clc_text *out);
