/* The arithmetic of strides. */
#pragma once

#include "array/array.h"

clc_layout clc_layout_dense(const clc_shape *shape);

/* Where the elements of `to` lie in a row-major array of `from`, which broadcasts to it. */
clc_layout clc_layout_broadcast(const clc_shape *from, const clc_shape *to);

/* Whether the elements are consecutive and in row-major order, at whatever offset. */
bool clc_layout_is_dense(const clc_layout *layout, const clc_shape *shape);

bool clc_layout_equal(const clc_layout *a, const clc_layout *b, const clc_shape *shape);

/* `outer` takes the points of `space` to row-major positions in `shape`, and `inner` takes the
 * points of `shape` further. Gives both steps as one, or false if no strides can. */
bool clc_layout_compose(const clc_layout *outer, const clc_shape *space, const clc_layout *inner,
                        const clc_shape *shape, clc_layout *out);
