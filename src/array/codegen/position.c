#include "array/codegen/position.h"

bool clc_position_add_term(clc_position *position, clc_term term) {
  if (!term.stride || term.length == 1) return true;
  clc_term *at = position->terms, *end = at + position->count;
  while (at < end && at->variable < term.variable)
    at++;
  if (at < end && at->variable == term.variable) {
    at->stride += term.stride;
    if (at->stride) return true;
    memmove(at, at + 1, (size_t)(end - at - 1) * sizeof *at);
    position->count--;
    return true;
  }
  if (position->count == CLC_MAX_TERMS) return false;
  memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
  *at = term;
  position->count++;
  return true;
}

bool clc_position_add(clc_position *position, const clc_position *other, int64_t factor) {
  position->offset += other->offset * factor;
  for (unsigned i = 0; i < other->count; i++) {
    clc_term term = other->terms[i];
    term.stride *= factor;
    if (!clc_position_add_term(position, term)) return false;
  }
  return true;
}

bool clc_position_equal(const clc_position *a, const clc_position *b) {
  if (a->offset != b->offset || a->count != b->count) return false;
  for (unsigned i = 0; i < a->count; i++)
    if (a->terms[i].variable != b->terms[i].variable || a->terms[i].stride != b->terms[i].stride)
      return false;
  return true;
}

const clc_term *clc_position_term(const clc_position *position, unsigned variable) {
  for (unsigned i = 0; i < position->count; i++)
    if (position->terms[i].variable == variable) return &position->terms[i];
  return NULL;
}

int64_t clc_position_stride(const clc_position *position, unsigned variable) {
  const clc_term *term = clc_position_term(position, variable);
  return term ? term->stride : 0;
}

void clc_position_range(const clc_position *position, int64_t *least, int64_t *most) {
  *least = *most = position->offset;
  for (const clc_term *term = position->terms; term < position->terms + position->count; term++)
    *(term->stride < 0 ? least : most) += term->stride * (term->length - 1);
}

/* It is linear as long as no step of a variable carries from one digit to the next. */
bool clc_position_through(const clc_position *at, const clc_layout *layout, const clc_shape *shape,
                          clc_position *out) {
  clc_digit digits[CLC_MAX_RANK];
  unsigned count = clc_layout_digits(layout, shape, digits);
  clc_position result = {.offset = layout->offset};
  for (const clc_digit *d = digits; d < digits + count; d++) {
    clc_position digit = {.offset = at->offset / d->unit % d->radix};
    for (unsigned i = 0; i < at->count; i++) {
      clc_term term = at->terms[i];
      term.stride = term.stride / d->unit % d->radix;
      clc_position_add_term(&digit, term);
    }
    int64_t least = 0, most = 0;
    clc_position_range(&digit, &least, &most);
    if (least < 0 || most >= d->radix) return false;
    clc_position_add(&result, &digit, d->stride);
  }
  *out = result;
  return true;
}

bool clc_position_along(const clc_position *at, const clc_shape *shape, unsigned axis,
                        clc_position *out) {
  clc_layout layout = {0};
  layout.strides[axis] = 1;
  return clc_position_through(at, &layout, shape, out);
}
