#include "array/graph/pairs.h"

#include "array/graph/node.h"
#include "array/graph/rearrange.h"
#include "array/graph/view.h"

static clc_layout layout_of_part(const clc_shape *shape, int which) {
  clc_layout layout = clc_layout_dense(shape);
  layout.offset = which;
  for (unsigned axis = 0; axis < shape->rank; axis++)
    layout.strides[axis] *= 2;
  return layout;
}

static bool is_part(const clc_array *array, int which) {
  if (array->form != CLC_VIEW || array->inputs[0]->count != 2 * array->count) return false;
  clc_layout wanted = layout_of_part(&array->shape, which);
  return clc_layout_equal(&array->layout, &wanted, &array->shape);
}

clc_array *clc_array_pairs_under(clc_array *const parts[2]) {
  bool are_parts = is_part(parts[0], 0) && is_part(parts[1], 1);
  return are_parts && parts[0]->inputs[0] == parts[1]->inputs[0] ? parts[0]->inputs[0] : NULL;
}

static clc_status interleave(const clc_request *request, clc_array **out) {
  clc_array *const *parts = request->inputs;
  CLC_AUTO clc_array *pairs = clc_retain(clc_array_pairs_under(parts));
  /* In their own shape, the parts are computed by the kernel that pairs them. */
  clc_shape each = parts[0]->shape, list = clc_shape_1d(2 * parts[0]->count);
  if (each.rank == CLC_MAX_RANK) each = clc_shape_1d(parts[0]->count);
  each.dims[each.rank++] = 1;
  if (!pairs)
    CLC_TRY(clc_operate(&(clc_request){&clc_concatenate_operation, parts, 2,
                                       &(clc_concatenate){each.rank - 1, &each}},
                        &pairs));
  return clc_array_reshape(pairs, &list, out);
}

static clc_status deinterleave(const clc_request *request, clc_array **parts) {
  for (int which = 0; which < 2; which++) {
    clc_layout layout = layout_of_part(request->attributes, which);
    CLC_TRY(clc_node_view(request->inputs[0], request->attributes, &layout, &parts[which]));
  }
  return CLC_OK;
}

const clc_operation clc_interleave_operation = {"interleave", interleave};
const clc_operation clc_deinterleave_operation = {
    "deinterleave", deinterleave, CLC_ATTRIBUTE(clc_shape, shape), .more_results = 1};
