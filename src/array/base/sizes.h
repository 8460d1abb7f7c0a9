/* Arithmetic on sizes. */
#pragma once

#include <stddef.h>

static inline size_t clc_divide_up(size_t count, size_t by) {
  return count / by + (count % by != 0);
}
static inline size_t clc_round_up(size_t value, size_t step) {
  return clc_divide_up(value, step) * step;
}
static inline size_t clc_at_least(size_t value, size_t least) {
  return value > least ? value : least;
}
static inline size_t clc_at_most(size_t value, size_t most) {
  return value < most ? value : most;
}
