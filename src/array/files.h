/* Arrays to and from .npy and .png files. The name's ending says which. */
#pragma once

#include "array/array.h"

/* A picture is {height, width} if it is grey, else {height, width, channels}. Never waits. */
clc_status clc_array_load(clc_engine *engine, const char *path, clc_array **out);

/* In a picture, floats run from 0 to 1. May wait. */
clc_status clc_array_save(clc_array *array, const char *path, clc_memo *memo);
