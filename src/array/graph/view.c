#include "array/graph/view.h"

#include "array/graph/node.h"
#include "array/graph/operands.h"

static bool shows_all(const clc_array *base, const clc_shape *shape, const clc_layout *layout) {
  return clc_shape_equal(shape, &base->shape) && clc_layout_is_dense(layout, shape);
}

clc_status clc_node_view(clc_array *base, const clc_shape *shape, const clc_layout *layout,
                         clc_array **out) {
  size_t count = 0;
  CLC_TRY(clc_shape_count(shape, &count));
  if (!count || base->form == CLC_CONSTANT)
    return clc_array_constant(base->engine, base->type, shape, base->number, out);

  clc_layout direct = *layout;
  if (base->form == CLC_VIEW && !shows_all(base, shape, layout) &&
      clc_layout_compose(layout, shape, &base->layout, &base->shape, &direct)) {
    if (!base->consumers && clc_node_is_reshape(base)) clc_node_uncount(base);
    base = base->inputs[0];
  }
  if (shows_all(base, shape, &direct)) return CLC_GIVE(out, base);
  CLC_TRY(clc_node_create(base->engine, CLC_VIEW, base->type, shape, &base, 1, out));
  (*out)->layout = direct;
  (*out)->index_bound = base->index_bound;
  return CLC_OK;
}

void clc_slice_region(const clc_shape *whole, const clc_slices *slices, clc_shape *shape,
                      clc_layout *layout) {
  clc_layout dense = clc_layout_dense(whole);
  *shape = (clc_shape){0};
  *layout = (clc_layout){0};
  for (unsigned axis = 0; axis < whole->rank; axis++) {
    clc_slice slice =
        axis < slices->count ? slices->each[axis] : (clc_slice){0, whole->dims[axis], 1, false};
    layout->offset += (int64_t)slice.start * dense.strides[axis];
    if (slice.drop) continue;
    layout->strides[shape->rank] = slice.count > 1 ? slice.stride * dense.strides[axis] : 0;
    shape->dims[shape->rank++] = slice.count;
  }
}

clc_status clc_array_reshape(clc_array *array, const clc_shape *shape, clc_array **out) {
  if (clc_shape_equal(shape, &array->shape)) return CLC_GIVE(out, array);
  size_t count = 0;
  CLC_TRY(clc_shape_count(shape, &count));
  if (count != array->count)
    return CLC_FAIL("an array of shape %s cannot take the shape %s",
                    clc_shape_text(&array->shape).text, clc_shape_text(shape).text);
  clc_layout layout = clc_layout_dense(shape);
  return clc_node_view(array, shape, &layout, out);
}

clc_status clc_array_broadcast(clc_array *array, const clc_shape *shape, clc_array **out) {
  if (clc_shape_equal(shape, &array->shape)) return CLC_GIVE(out, array);
  clc_shape both;
  if (clc_shape_broadcast(&array->shape, shape, &both) || !clc_shape_equal(&both, shape))
    return CLC_FAIL("the shape %s does not broadcast to %s", clc_shape_text(&array->shape).text,
                    clc_shape_text(shape).text);
  clc_layout layout = clc_layout_broadcast(&array->shape, shape);
  return clc_node_view(array, shape, &layout, out);
}

static clc_status slice(const clc_request *request, clc_array **out) {
  clc_shape shape;
  clc_layout layout;
  clc_slice_region(&request->inputs[0]->shape, request->attributes, &shape, &layout);
  return clc_node_view(request->inputs[0], &shape, &layout, out);
}

static clc_status reshape(const clc_request *request, clc_array **out) {
  return clc_array_reshape(request->inputs[0], request->attributes, out);
}

static clc_status transpose(const clc_request *request, clc_array **out) {
  const clc_permutation *axes = request->attributes;
  clc_array *array = request->inputs[0];
  clc_shape shape = array->shape;
  clc_layout dense = clc_layout_dense(&shape), layout = {0};
  for (unsigned axis = 0; axis < shape.rank; axis++) {
    shape.dims[axis] = array->shape.dims[axes->from[axis]];
    layout.strides[axis] = dense.strides[axes->from[axis]];
  }
  return clc_node_view(array, &shape, &layout, out);
}

static clc_status broadcast(const clc_request *request, clc_array **out) {
  return clc_array_broadcast(request->inputs[0], request->attributes, out);
}

static clc_status fit(const clc_request *request, clc_array **out) {
  const clc_fit *given = request->attributes;
  const clc_shape *shape = &given->shape;
  clc_array *value = request->inputs[0];
  clc_shape trimmed = {0};
  for (unsigned axis = 0; axis < value->shape.rank; axis++)
    if (trimmed.rank || value->shape.rank - axis <= shape->rank || value->shape.dims[axis] != 1)
      trimmed.dims[trimmed.rank++] = value->shape.dims[axis];
  CLC_AUTO clc_array *typed = NULL;
  CLC_AUTO clc_array *reshaped = NULL;
  CLC_TRY(clc_array_assignable(value, given->type, &typed));
  CLC_TRY(clc_array_reshape(typed, &trimmed, &reshaped));
  return clc_array_broadcast(reshaped, shape, out);
}

const clc_operation clc_slice_operation = {"slice", slice, CLC_ATTRIBUTE(clc_slices, slices)};
const clc_operation clc_reshape_operation = {"reshape", reshape, CLC_ATTRIBUTE(clc_shape, shape)};
const clc_operation clc_transpose_operation = {"transpose", transpose,
                                               CLC_ATTRIBUTE(clc_permutation, axes)};
const clc_operation clc_broadcast_operation = {"broadcast", broadcast,
                                               CLC_ATTRIBUTE(clc_shape, shape)};
const clc_operation clc_fit_operation = {
    "fit", fit, CLC_ATTRIBUTES(clc_fit, CLC_FIELD(clc_fit, type), CLC_FIELD(clc_fit, shape))};
