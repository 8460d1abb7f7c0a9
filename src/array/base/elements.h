/* An array's elements in the host's memory. One node owns them. They come from a pool of the
 * engine's, since a loop frees and wants the same sizes again and again. */
#pragma once

#include "array/base/dtype.h"

/* Loops work on whole vectors, so they may read and write this far past the last element. */
enum { CLC_ELEMENTS_SLACK = 256 };

typedef struct clc_elements {
  size_t first, count; /* those of the array that are here */
  size_t nbytes;       /* of the allocation */
  struct clc_elements *next;
  _Alignas(64) char data[];
} clc_elements;

/* Sizes go up in four steps to each power of two. */
typedef struct {
  clc_elements *spares[4 * 64];
  size_t spare_bytes;
} clc_elements_pool;

/* Uninitialised, from the first element on. No finaliser runs inside. */
clc_status clc_elements_take(clc_runtime *runtime, clc_elements_pool *pool, size_t count,
                             size_t size, clc_elements **out);

/* Accepts NULL. */
void clc_elements_give_back(clc_runtime *runtime, clc_elements_pool *pool, clc_elements *elements);

void clc_elements_pool_free(clc_elements_pool *pool);
