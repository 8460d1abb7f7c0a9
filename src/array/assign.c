#include "array/assign.h"

#include "array/elementwise.h"
#include "array/evaluate.h"
#include "array/graph.h"
#include "array/layout.h"

/* What a launch costs, in elements copied. */
enum { LAUNCH_COST = 1 << 16 };

static void replace(clc_array **target, clc_array *value) {
  clc_array *old = *target;
  *target = clc_retain(value);
  old->engine->changes++;
  clc_release(old);
}

/* Whether only views depend on the array, and copying those is less work than copying it. They
 * are often garbage, such as the rows that a loop has read. */
static bool views_can_leave(const clc_array *array) {
  if (array->form != CLC_STORED || array->object.refs != 1 + array->views.count) return false;
  size_t cost = 0;
  CLC_EACH (clc_array, view, &array->views, view_link) {
    cost += view->count + LAUNCH_COST;
    if (cost > array->count) return false;
  }
  return true;
}

clc_status clc_array_own(clc_array **array) {
  while (views_can_leave(*array)) {
    if (!(*array)->views.count) return CLC_OK;
    CLC_AUTO clc_array *view = clc_retain(CLC_OWNER((*array)->views.first, clc_array, view_link));
    CLC_TRY(clc_evaluate_part(view));
  }
  CLC_AUTO clc_array *old = clc_retain(*array);
  CLC_AUTO clc_array *copy = NULL;
  clc_layout dense = clc_layout_dense(&old->shape);
  CLC_TRY(clc_store(old, &dense, &copy));
  old->engine->evaluation++;
  replace(array, copy);
  return CLC_OK;
}

static clc_status store_region(clc_array *target, const clc_slice *slices, unsigned count,
                               clc_array *value) {
  clc_shape shape;
  clc_layout layout;
  clc_slice_region(&target->shape, slices, count, &shape, &layout);
  return clc_store(value, &layout, &target);
}

/* Copies what lies around a box: two slabs for each axis. */
static clc_status copy_around(clc_array *from, const clc_slice *box, unsigned count,
                              clc_array *to) {
  clc_slice slab[CLC_MAX_RANK];
  for (unsigned axis = 0; axis < count; axis++) {
    size_t end = box[axis].start + box[axis].count;
    const clc_slice sides[] = {{0, box[axis].start, 1, false},
                               {end, from->shape.dims[axis] - end, 1, false}};
    for (size_t side = 0; side < CLC_LENGTH(sides); side++) {
      CLC_AUTO clc_array *part = NULL;
      slab[axis] = sides[side];
      CLC_TRY(clc_array_slice(from, slab, axis + 1, &part));
      CLC_TRY(store_region(to, slab, axis + 1, part));
    }
    slab[axis] = box[axis];
  }
  return CLC_OK;
}

/* Whether an array that must be copied before a write is better built around what is written. */
static bool mostly_replaced(const clc_array *array, const clc_slice *slices, unsigned count,
                            size_t written) {
  if (views_can_leave(array)) return false;
  for (unsigned axis = 0; axis < count; axis++)
    if (slices[axis].step != 1) return false;
  return written == array->count || (array->form == CLC_STORED &&
                                     written > array->count / 2 + (size_t)count * 2 * LAUNCH_COST);
}

clc_status clc_array_fit(clc_array *value, clc_dtype type, const clc_shape *shape,
                         clc_array **out) {
  clc_shape trimmed = {0};
  for (unsigned axis = 0; axis < value->shape.rank; axis++)
    if (trimmed.rank || value->shape.rank - axis <= shape->rank || value->shape.dims[axis] != 1)
      trimmed.dims[trimmed.rank++] = value->shape.dims[axis];
  CLC_AUTO clc_array *typed = NULL;
  CLC_AUTO clc_array *reshaped = NULL;
  CLC_TRY(clc_array_assignable(value, type, &typed));
  CLC_TRY(clc_array_reshape(typed, &trimmed, &reshaped));
  return clc_array_broadcast(reshaped, shape, out);
}

clc_status clc_array_assign(clc_array **target, const clc_slice *slices, unsigned count,
                            clc_array *value) {
  clc_engine *engine = (*target)->engine;
  if (value->engine != engine) return CLC_FAIL("the arrays belong to different contexts");
  clc_shape shape;
  clc_layout layout;
  CLC_AUTO clc_array *fitted = NULL;
  clc_slice_region(&(*target)->shape, slices, count, &shape, &layout);
  CLC_TRY(clc_array_fit(value, (*target)->type, &shape, &fitted));
  if (!fitted->count) return CLC_OK;

  if (mostly_replaced(*target, slices, count, fitted->count)) {
    CLC_AUTO clc_array *old = clc_retain(*target);
    CLC_AUTO clc_array *fresh = NULL;
    CLC_TRY(clc_array_create(engine, old->type, &old->shape, &fresh));
    CLC_TRY(clc_store(fitted, &layout, &fresh));
    CLC_TRY(copy_around(old, slices, count, fresh));
    replace(target, fresh);
  } else {
    CLC_TRY(clc_array_own(target));
    CLC_AUTO clc_array *own = clc_retain(*target);
    CLC_TRY(clc_store(fitted, &layout, &own));
  }
  engine->evaluation++;
  return CLC_OK;
}

static clc_status joined_shape(clc_array *const *parts, size_t count, unsigned axis,
                               clc_shape *shape, clc_dtype *type) {
  size_t length = 0;
  for (size_t i = 0; i < count; i++) {
    const clc_array *part = parts[i];
    if (part->engine != parts[0]->engine)
      return CLC_FAIL("the arrays belong to different contexts");
    *shape = parts[0]->shape;
    shape->dims[axis] = part->shape.dims[axis];
    if (!clc_shape_equal(shape, &part->shape))
      return CLC_FAIL("the shapes %s and %s may differ only along axis %u",
                      clc_shape_text(&parts[0]->shape).text, clc_shape_text(&part->shape).text,
                      axis + 1);
    if (__builtin_add_overflow(length, shape->dims[axis], &length))
      return CLC_FAIL("the result has too many elements");
    *type = clc_dtype_promote(*type, part->type);
  }
  shape->dims[axis] = length;
  return CLC_OK;
}

clc_status clc_array_concatenate(clc_array *const *parts, size_t count, unsigned axis,
                                 clc_array **out) {
  clc_shape shape = {0};
  clc_dtype type = CLC_BOOL;
  CLC_AUTO clc_array *whole = NULL;
  CLC_TRY(joined_shape(parts, count, axis, &shape, &type));
  CLC_TRY(clc_array_create(parts[0]->engine, type, &shape, &whole));

  clc_layout layout = clc_layout_dense(&shape);
  for (size_t i = 0; i < count; i++) {
    CLC_AUTO clc_array *typed = NULL;
    CLC_TRY(clc_array_cast(parts[i], type, &typed));
    CLC_TRY(clc_store(typed, &layout, &whole));
    layout.offset += (int64_t)typed->shape.dims[axis] * layout.strides[axis];
  }
  whole->engine->evaluation++;
  *out = clc_retain(whole);
  return CLC_OK;
}

clc_status clc_array_roll(clc_array *array, int64_t shift, unsigned axis, clc_array **out) {
  int64_t length = (int64_t)array->shape.dims[axis];
  size_t moved = array->count ? (size_t)((shift % length + length) % length) : 0;
  if (!moved) {
    *out = clc_retain(array);
    return CLC_OK;
  }
  clc_slice slices[CLC_MAX_RANK];
  for (unsigned i = 0; i < axis; i++)
    slices[i] = (clc_slice){0, array->shape.dims[i], 1, false};
  CLC_AUTO clc_array *tail = NULL;
  CLC_AUTO clc_array *head = NULL;
  slices[axis] = (clc_slice){(size_t)length - moved, moved, 1, false};
  CLC_TRY(clc_array_slice(array, slices, axis + 1, &tail));
  slices[axis] = (clc_slice){0, (size_t)length - moved, 1, false};
  CLC_TRY(clc_array_slice(array, slices, axis + 1, &head));
  return clc_array_concatenate((clc_array *[]){tail, head}, 2, axis, out);
}
