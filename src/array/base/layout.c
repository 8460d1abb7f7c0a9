#include "array/base/layout.h"

clc_layout clc_layout_dense(const clc_shape *shape) {
  return clc_layout_broadcast(shape, shape);
}

clc_layout clc_layout_broadcast(const clc_shape *from, const clc_shape *to) {
  clc_layout layout = {0};
  int64_t stride = 1;
  for (unsigned axis = from->rank; axis--;) {
    if (from->dims[axis] != 1) layout.strides[axis + to->rank - from->rank] = stride;
    stride *= (int64_t)from->dims[axis];
  }
  return layout;
}

bool clc_layout_equal(const clc_layout *a, const clc_layout *b, const clc_shape *shape) {
  for (unsigned axis = 0; axis < shape->rank; axis++)
    if (shape->dims[axis] != 1 && a->strides[axis] != b->strides[axis]) return false;
  return a->offset == b->offset;
}

bool clc_layout_is_dense(const clc_layout *layout, const clc_shape *shape) {
  clc_layout dense = clc_layout_dense(shape);
  dense.offset = layout->offset;
  return clc_layout_equal(layout, &dense, shape);
}

unsigned clc_layout_digits(const clc_layout *layout, const clc_shape *shape, clc_digit *digits) {
  unsigned count = 0;
  int64_t unit = 1;
  for (unsigned axis = shape->rank; axis--;) {
    int64_t length = (int64_t)shape->dims[axis], stride = layout->strides[axis];
    if (length == 1) continue;
    if (count && stride == digits[count - 1].stride * digits[count - 1].radix)
      digits[count - 1].radix *= length;
    else
      digits[count++] = (clc_digit){unit, length, stride};
    unit *= length;
  }
  return count;
}

/* Strides compose as long as no step through the space carries from one digit to the next. */
bool clc_layout_compose(const clc_layout *outer, const clc_shape *space, const clc_layout *inner,
                        const clc_shape *shape, clc_layout *out) {
  clc_digit digits[CLC_MAX_RANK];
  unsigned count = clc_layout_digits(inner, shape, digits);
  clc_layout both = {.offset = inner->offset};
  for (const clc_digit *d = digits; d < digits + count; d++) {
    int64_t lowest = outer->offset / d->unit % d->radix, highest = lowest;
    both.offset += lowest * d->stride;
    for (unsigned axis = 0; axis < space->rank; axis++) {
      if (space->dims[axis] == 1) continue;
      int64_t step = outer->strides[axis] / d->unit % d->radix;
      *(step < 0 ? &lowest : &highest) += step * (int64_t)(space->dims[axis] - 1);
      both.strides[axis] += step * d->stride;
    }
    if (lowest < 0 || highest >= d->radix) return false;
  }
  *out = both;
  return true;
}

typedef struct {
  int64_t least, most;
} range;

/* Of the remainders of its positions by `period`. */
static range find_remainders(const clc_layout *layout, const clc_shape *shape, int64_t period) {
  range found = {layout->offset % period, layout->offset % period};
  for (unsigned axis = 0; axis < shape->rank; axis++) {
    int64_t stride = layout->strides[axis];
    if (stride % period)
      *(stride < 0 ? &found.least : &found.most) += stride * ((int64_t)shape->dims[axis] - 1);
  }
  return found.least < 0 || found.most >= period ? (range){0, period - 1} : found;
}

bool clc_layouts_are_apart(const clc_shape *whole, const clc_layout *a, const clc_shape *a_shape,
                           const clc_layout *b, const clc_shape *b_shape) {
  int64_t period = 1;
  for (unsigned axis = whole->rank; axis-- && (period *= (int64_t)whole->dims[axis]);) {
    range first = find_remainders(a, a_shape, period), second = find_remainders(b, b_shape, period);
    if (first.most < second.least || second.most < first.least) return true;
  }
  return false;
}
