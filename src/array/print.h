/* An array as text: its type and shape, then its elements as aligned Lua lists. */
#pragma once

#include "array/array.h"
#include "core/text.h"

/* Of a large array, only the ends of each axis are computed, read and shown. May wait. */
clc_status clc_array_print(clc_array *array, clc_memo *memo, clc_text *out);
