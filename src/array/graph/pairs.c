#include "array/graph/pairs.h"

#include "array/base/layout.h"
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

clc_status clc_array_pair_up(clc_array *const parts[2], clc_array **out) {
  CLC_AUTO clc_array *pairs = clc_retain(clc_array_pairs_under(parts));
  /* In their own shape, the parts are computed by the kernel that pairs them. */
  clc_shape each = parts[0]->shape, list = clc_shape_1d(2 * parts[0]->count);
  if (each.rank == CLC_MAX_RANK) each = clc_shape_1d(parts[0]->count);
  each.dims[each.rank++] = 1;
  if (!pairs) CLC_TRY(clc_array_concatenate(parts, 2, &each, each.rank - 1, &pairs));
  return clc_array_reshape(pairs, &list, out);
}

clc_status clc_array_part(clc_array *pairs, const clc_shape *shape, int which, clc_array **out) {
  clc_layout layout = layout_of_part(shape, which);
  return clc_node_view(pairs, shape, &layout, out);
}
