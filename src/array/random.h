/* Random arrays. Each is a function of a seed and of its own number, whatever the device. */
#pragma once

#include "array/array.h"

typedef enum { CLC_UNIFORM, CLC_NORMAL, CLC_INTEGERS } clc_distribution;

typedef struct {
  clc_distribution distribution;
  uint64_t seed, draw;
  uint64_t low, high; /* the bits of the least and the greatest integer */
} clc_random;

/* `type` is an integer type for CLC_INTEGERS, else a float type. May wait. */
clc_status clc_array_random(clc_engine *engine, const clc_random *random, clc_dtype type,
                            const clc_shape *shape, clc_array **out);
