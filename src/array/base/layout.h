/* The arithmetic of strides. */
#pragma once

#include "array/base/shape.h"

/* Where each element lies in a row-major sequence. */
typedef struct {
  int64_t offset, strides[CLC_MAX_RANK];
} clc_layout;

clc_layout clc_layout_dense(const clc_shape *shape);

/* Where the elements of `to` lie in a row-major array of `from`, which broadcasts to it. */
clc_layout clc_layout_broadcast(const clc_shape *from, const clc_shape *to);

/* Whether the elements are consecutive and in row-major order, at whatever offset. */
bool clc_layout_is_dense(const clc_layout *layout, const clc_shape *shape);

bool clc_layout_equal(const clc_layout *a, const clc_layout *b, const clc_shape *shape);

/* Whether two layouts in a row-major array of shape `whole` are sure to share no element. */
bool clc_layouts_are_apart(const clc_shape *whole, const clc_layout *a, const clc_shape *a_shape,
                           const clc_layout *b, const clc_shape *b_shape);

/* A row-major position is a number in a mixed radix, with one digit for each run of axes that a
 * layout steps through evenly. */
typedef struct {
  int64_t unit, radix, stride;
} clc_digit;

/* Returns their number, which is at most the rank. */
unsigned clc_layout_digits(const clc_layout *layout, const clc_shape *shape, clc_digit *digits);

/* `outer` takes the points of `space` to row-major positions in `shape`, and `inner` takes the
 * points of `shape` further. Gives both steps as one, or false if no strides can. */
bool clc_layout_compose(const clc_layout *outer, const clc_shape *space, const clc_layout *inner,
                        const clc_shape *shape, clc_layout *out);
