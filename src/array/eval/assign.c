#include "array/eval/assign.h"

#include "array/eval/evaluate.h"
#include "array/eval/launch.h"
#include "array/base/layout.h"
#include "array/graph/node.h"
#include "array/graph/rearrange.h"

enum {
  LAUNCH_COST = 1 << 16, /* in elements copied */
  MOST_PATCHES = 6       /* as many as the edges of a grid take */
};

static void replace(clc_array **target, clc_array *value) {
  clc_array *old = *target;
  *target = clc_retain(value);
  clc_release(old);
}

/* A view that only serves other selections, as a transpose does for a gather along its last axis.
 * It goes once those are stored. */
static bool is_intermediate(const clc_array *selection) {
  return selection->form == CLC_VIEW && selection->object.refs == selection->selections.count;
}

/* The work of copying out what has been selected from it, in elements, or some number past `most`.
 * A product has to read its operand where it did before; see clc_node_depends_on_order. */
static size_t cost_of_selections(const clc_array *array, size_t most) {
  size_t cost = 0;
  CLC_EACH (clc_array, selection, &array->selections, selection_link) {
    cost += is_intermediate(selection)                         ? cost_of_selections(selection, most)
            : selection->is_operand && selection->was_computed ? most + 1
                                                               : selection->count + LAUNCH_COST;
    if (cost > most) break;
  }
  return cost;
}

/* It is not if only selections depend on it, and copying those is less work than copying it. They
 * are often garbage, such as the rows that a loop has read. */
bool clc_array_is_shared(const clc_array *array) {
  return array->form == CLC_STORED && (array->object.refs != 1 + array->selections.count ||
                                       cost_of_selections(array, array->count) > array->count);
}

static clc_status add_selections(clc_survey *survey, const clc_array *array) {
  CLC_EACH (clc_array, selection, &array->selections, selection_link)
    CLC_TRY(is_intermediate(selection) ? add_selections(survey, selection)
                                       : clc_survey_add(survey, selection));
  return CLC_OK;
}

static clc_status store_selections(const clc_array *array) {
  CLC_SURVEY(survey);
  CLC_TRY(add_selections(&survey, array));
  return clc_evaluate(&survey, CLC_ONLY_ROOTS, NULL);
}

/* Writes `value` to `layout` in `target`, which is stored. */
static clc_status write_into(clc_array *target, const clc_layout *layout, clc_array *value) {
  CLC_AUTO clc_array *place = NULL;
  CLC_SURVEY(survey);
  CLC_TRY(
      clc_node_create(target->engine, CLC_VIEW, target->type, &value->shape, &target, 1, &place));
  place->layout = *layout;
  target->consumers--;
  CLC_TRY(clc_survey_add(&survey, place));
  CLC_TRY(clc_survey_add(&survey, value));
  survey.entries[place->place].is_root = survey.entries[value->place].is_root = false;
  return clc_evaluate(&survey, &(clc_goal){(int)value->place, (int)place->place, CLC_FOR_SCRIPT},
                      NULL);
}

clc_status clc_array_own(clc_array **array) {
  if ((*array)->form != CLC_STORED && (*array)->object.refs == 1) {
    CLC_AUTO clc_array *lazy = clc_retain(*array);
    CLC_TRY(clc_array_evaluate(lazy));
    if (clc_node_is_reshape(lazy) && lazy->inputs[0]->object.refs == 1)
      clc_node_become(lazy, lazy->inputs[0]);
  }
  if ((*array)->form == CLC_STORED && !clc_array_is_shared(*array))
    CLC_TRY(store_selections(*array));
  if ((*array)->form != CLC_STORED || (*array)->object.refs > 1) {
    CLC_AUTO clc_array *old = clc_retain(*array);
    CLC_AUTO clc_array *copy = NULL;
    clc_layout dense = clc_layout_dense(&old->shape);
    CLC_TRY(clc_array_create(old->engine, old->type, &old->shape, &copy));
    if (old->count) CLC_TRY(write_into(copy, &dense, old));
    replace(array, copy);
    return CLC_OK;
  }
  (*array)->index_bound = 0;
  (*array)->fits_float = false;
  return CLC_OK;
}

/* The shape and the corner of what the slices select, unless they skip elements. */
static bool find_box(const clc_array *array, const clc_slice *slices, unsigned count,
                     clc_shape *box, size_t *corner) {
  *box = array->shape;
  for (unsigned axis = 0; axis < box->rank; axis++) {
    corner[axis] = axis < count ? slices[axis].start : 0;
    if (axis >= count) continue;
    if (slices[axis].step != 1) return false;
    box->dims[axis] = slices[axis].count;
  }
  return true;
}

/* Whether a kernel has yet to go over all of it, into which a few more patches would fit. */
static bool is_being_made(const clc_array *array) {
  unsigned patches = 0;
  for (; array->form == CLC_PATCHED; array = array->inputs[0]) {
    if (2 * array->inputs[1]->count > array->count) return true;
    if (++patches == MOST_PATCHES) return false;
  }
  return array->form == CLC_APPLIED;
}

/* A new value is better where most is replaced, and the old one is still wanted, as by a stencil.
 */
bool clc_array_is_written_in_place(const clc_array *target, const clc_slice *slices,
                                   unsigned count) {
  clc_shape box;
  size_t corner[CLC_MAX_RANK];
  if (!find_box(target, slices, count, &box, corner)) return true;
  size_t written = clc_shape_span(&box, 0, box.rank);
  if (written == target->count) return false;
  return 2 * written <= target->count || (target->form == CLC_STORED && !target->consumers);
}

static clc_status patch(clc_array **target, const clc_shape *box, const size_t *corner,
                        clc_array *value) {
  CLC_AUTO clc_array *boxed = NULL;
  CLC_AUTO clc_array *patched = NULL;
  CLC_TRY(clc_array_reshape(value, box, &boxed));
  if (boxed->count < (*target)->count) CLC_TRY(clc_array_patch(*target, boxed, corner, &patched));
  replace(target, patched ? patched : boxed);
  return CLC_OK;
}

clc_status clc_array_assign(clc_array **target, const clc_slice *slices, unsigned count,
                            clc_array *value) {
  if (value->engine != (*target)->engine)
    return CLC_FAIL("the arrays belong to different contexts");
  clc_shape shape, box;
  clc_layout layout;
  size_t corner[CLC_MAX_RANK];
  CLC_AUTO clc_array *fitted = NULL;
  clc_slice_region(&(*target)->shape, slices, count, &shape, &layout);
  CLC_TRY(clc_array_fit(value, (*target)->type, &shape, &fitted));
  if (!fitted->count) return CLC_OK;

  bool joins_in = fitted->form == CLC_CONSTANT && is_being_made(*target);
  if (find_box(*target, slices, count, &box, corner) &&
      (joins_in || !clc_array_is_written_in_place(*target, slices, count)))
    return patch(target, &box, corner, fitted);
  /* What the value reads of a lazy target is then computed once, with the rest of it. */
  if (fitted->input_count && (*target)->consumers) {
    CLC_AUTO clc_array *lazy = clc_retain(*target);
    CLC_TRY(clc_array_evaluate(lazy));
  }
  CLC_TRY(clc_array_own(target));
  CLC_AUTO clc_array *own = clc_retain(*target);
  return write_into(own, &layout, fitted);
}

clc_status clc_array_update(const clc_primitive *primitive, const clc_request *request,
                            clc_array **target) {
  clc_call call = {request->engine, request->parameters, request->snippet, (*target)->type};
  size_t count = 0;
  while (count < CLC_MAX_INPUTS && request->inputs[count])
    count++;
  CLC_TRY(clc_arrays_compute(request->inputs, count));
  for (size_t i = 0; i < count; i++)
    CLC_TRY(clc_array_evaluate(request->inputs[i]));
  CLC_TRY(clc_array_own(target));
  CLC_AUTO clc_array *own = clc_retain(*target);
  for (size_t i = 0; i < count; i++) {
    const clc_array *input = request->inputs[i];
    call.inputs[i] = (clc_input){clc_array_stored(input), input->shape, input->count,
                                 clc_layout_dense(&input->shape)};
  }
  call.outputs[0] = own;
  return primitive->launch(&call);
}
