/* Every primitive. Each is an internal function of the Lua library, by its name. */
#pragma once

#include "array/graph/primitive.h"

#define CLC_PRIMITIVES(X)                                                                          \
  X(random)                                                                                        \
  X(scan)                                                                                          \
  X(sort)                                                                                          \
  X(argsort)                                                                                       \
  X(sort_places)                                                                                   \
  X(count_values)                                                                                  \
  X(count_between)                                                                                 \
  X(count_picks)                                                                                   \
  X(pick)                                                                                          \
  X(put_distinct)                                                                                  \
  X(put_in_turn)                                                                                   \
  X(put_sorted)                                                                                    \
  X(add_in_turn)                                                                                   \
  X(add_sorted)                                                                                    \
  X(product)                                                                                       \
  X(search) X(select) X(correlate) X(eliminate) X(reinterpret)

#define X(name) extern const clc_primitive clc_##name##_primitive;
CLC_PRIMITIVES(X)
#undef X
