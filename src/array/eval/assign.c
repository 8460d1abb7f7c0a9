#include "array/eval/assign.h"

#include "array/base/thresholds.h"
#include "array/eval/evaluate.h"
#include "array/eval/execute.h"
#include "array/eval/read.h"
#include "array/graph/node.h"
#include "array/host/compute.h"
#include "array/host/place.h"

static void replace(clc_array **target, clc_array *value) {
  clc_array *old = *target;
  *target = clc_retain(value);
  clc_release(old);
}

/* Whether a view is used only by other views and gathers, as the transpose is in a gather along the
 * last axis. It need not be copied itself, since it goes once those are stored. */
static bool is_intermediate(const clc_array *selection) {
  return selection->form == CLC_VIEW && selection->object.refs == selection->selections.count;
}

/* The elements that a write changes; or NULL where that may be any. */
typedef struct {
  clc_shape shape;
  clc_layout layout;
  bool is_update; /* the write's own kernel copies out the views of just these elements */
} region;

static bool is_view_of(const clc_array *selection, const region *written) {
  return selection->form == CLC_VIEW && selection->layout.offset == written->layout.offset &&
         clc_shape_equal(&selection->shape, &written->shape) &&
         clc_layout_equal(&selection->layout, &written->layout, &written->shape) &&
         !clc_record_of(selection)->is_private;
}

/* Whether a view need not be copied out first, and the written value may be computed from it. Each
 * write looks at all views, so with many they are copied out as others are. */
static bool is_spared(const clc_array *selection, const region *written) {
  const clc_array *array = selection->inputs[0];
  return written && array->selections.count <= CLC_MOST_SPARED_VIEWS &&
         selection->form == CLC_VIEW && clc_record_of(selection)->place == CLC_ON_DEVICE &&
         ((written->is_update && is_view_of(selection, written)) ||
          clc_layouts_are_apart(&array->shape, &selection->layout, &selection->shape,
                                &written->layout, &written->shape));
}

/* Marks the nodes under it. A loop's long chain is left out, so that it can be interpreted. */
static bool is_elementwise(clc_array *node, uint64_t mark) {
  clc_record *record = clc_record_of(node);
  if (node->form <= CLC_POSITION || record->mark == mark) return true;
  record->mark = mark;
  bool is = node->form == CLC_VIEW ||
            (node->form == CLC_APPLIED && !node->snippet && record->loop != CLC_ELEMENTWISE_LOOP);
  for (unsigned i = 0; is && i < node->input_count; i++)
    is = is_elementwise(node->inputs[i], mark);
  return is;
}

/* Whether the value is element-wise work on the elements that it replaces, as in a[s] = a[s] + x.
 * Its kernel then loads each of them once, in the work-item that stores it. With a roll, a join or
 * a reduction that would not hold; and a fault of the script's code must not spoil the old view. */
static bool is_update(const clc_array *target, clc_array *value, const region *written) {
  if (value->form != CLC_APPLIED || value->count == 1) return false;
  uint64_t mark = 0;
  CLC_EACH (clc_array, selection, &target->selections, use_link) {
    if (!is_view_of(selection, written)) continue;
    if (!mark && !is_elementwise(value, mark = ++target->engine->serial)) return false;
    if (clc_record_of(selection)->mark == mark) return true;
  }
  return false;
}

/* The cost, in elements, of copying out the views and gathers of an array; or some number above
 * `most`. A product's private view cannot be copied once it has been read; see node.h. */
static size_t cost_of_selections(const clc_array *array, const region *written, size_t most) {
  size_t cost = 0;
  CLC_EACH (clc_array, selection, &array->selections, use_link) {
    if (is_spared(selection, written)) continue;
    const clc_record *record = clc_record_of(selection);
    bool stays = record->place != CLC_ON_DEVICE || (record->is_private && record->was_computed);
    cost += record->place != CLC_ON_HOST && is_intermediate(selection)
                ? cost_of_selections(selection, NULL, most)
            : stays ? most + 1
                    : selection->count + CLC_LAUNCH_ELEMENTS;
    if (cost > most) break;
  }
  return cost;
}

/* Views and gathers do not count as sharing if copying them is cheaper than copying the array. They
 * are often garbage, such as the rows that a loop has read. */
static bool is_shared(const clc_array *array, const region *written) {
  return array->form == CLC_STORED &&
         (array->object.refs != 1 + array->selections.count ||
          cost_of_selections(array, written, array->count) > array->count);
}

bool clc_array_is_shared(const clc_array *array, const clc_slices *slices) {
  region written = {.is_update = false};
  if (slices) clc_slice_region(&array->shape, slices, &written.shape, &written.layout);
  return is_shared(array, slices ? &written : NULL);
}

static clc_status add_selections(clc_subgraph *graph, const clc_array *array,
                                 const region *written) {
  CLC_EACH (clc_array, selection, &array->selections, use_link)
    if (!is_spared(selection, written))
      CLC_TRY(is_intermediate(selection) ? add_selections(graph, selection, NULL)
                                         : clc_subgraph_add(graph, selection));
  return CLC_OK;
}

static clc_status store_selections(const clc_array *array, const region *written) {
  CLC_SUBGRAPH(graph);
  CLC_TRY(add_selections(&graph, array, written));
  return clc_execute(&graph, CLC_STORE_ROOTS(CLC_FOR_SCRIPT), NULL);
}

/* Whether nothing but the caller would see the write. */
static bool is_alone(const clc_array *array, const region *written) {
  size_t spared = 0;
  CLC_EACH (clc_array, selection, &array->selections, use_link)
    spared += is_spared(selection, written);
  return array->form == CLC_STORED && array->object.refs == 1 + spared;
}

/* Writes `value` to a region of `target`, which is stored. */
static clc_status write_into(clc_array *target, const region *written, clc_array *value) {
  CLC_AUTO clc_array *place = NULL;
  CLC_SUBGRAPH(graph);
  CLC_TRY(
      clc_node_create(target->engine, CLC_VIEW, target->type, &value->shape, &target, 1, &place));
  place->layout = written->layout;
  target->consumers--;
  CLC_TRY(clc_subgraph_add(&graph, place));
  CLC_TRY(clc_subgraph_add(&graph, value));
  if (written->is_update)
    CLC_EACH (clc_array, selection, &target->selections, use_link)
      if (is_view_of(selection, written)) CLC_TRY(clc_subgraph_add(&graph, selection));
  graph.entries[clc_index_of(place)].is_root = false;
  /* The same kernel stores a small value for next to nothing. A later use would take a launch. */
  graph.entries[clc_index_of(value)].is_root =
      value->form == CLC_APPLIED && value->count <= CLC_MOST_KEPT_WRITTEN &&
      value->count < target->count && clc_is_lazy_on(value, CLC_ON_DEVICE);
  return clc_execute(
      &graph, &(clc_goal){(int)clc_index_of(value), (int)clc_index_of(place), CLC_FOR_SCRIPT},
      NULL);
}

/* These two leave what the other side has of the elements, for the caller to drop. */

static clc_status own_on_host(clc_array **array) {
  if ((*array)->object.refs == 1) CLC_TRY(clc_compute_on_host(*array));
  if ((*array)->form != CLC_STORED || (*array)->object.refs > 1) {
    CLC_AUTO clc_array *copy = NULL;
    CLC_TRY(clc_copy_on_host(*array, (*array)->type, &copy));
    replace(array, copy);
  }
  clc_node_forget(*array);
  return CLC_OK;
}

static clc_status own_on_device(clc_array **array, const region *written) {
  if (clc_is_lazy_on(*array, CLC_ON_HOST) || ((*array)->form == CLC_STORED && !(*array)->buffer)) {
    CLC_TRY(own_on_host(array));
    CLC_TRY(clc_array_have_buffer(*array));
  }
  if ((*array)->form != CLC_STORED && (*array)->object.refs == 1) {
    CLC_AUTO clc_array *lazy = clc_retain(*array);
    CLC_TRY(clc_array_evaluate(lazy));
    if (clc_node_is_reshape(lazy) && lazy->inputs[0]->object.refs == 1)
      clc_node_become(lazy, lazy->inputs[0]);
  }
  bool may_write = is_alone(*array, written);
  if (!may_write && (*array)->form == CLC_STORED && !is_shared(*array, written)) {
    CLC_TRY(store_selections(*array, written));
    may_write = is_alone(*array, written);
  }
  if (!may_write) {
    CLC_AUTO clc_array *old = clc_retain(*array);
    CLC_AUTO clc_array *copy = NULL;
    region whole = {old->shape, clc_layout_dense(&old->shape)};
    CLC_TRY(clc_array_create(old->engine, old->type, &old->shape, &copy));
    if (old->count) CLC_TRY(write_into(copy, &whole, old));
    replace(array, copy);
  }
  clc_node_forget(*array);
  return CLC_OK;
}

static clc_status own_region(clc_array **array, const region *written) {
  CLC_TRY(clc_place_node(*array));
  CLC_TRY(own_on_device(array, written));
  clc_node_set_host(*array, NULL);
  clc_record_of(*array)->reads = 0;
  return CLC_OK;
}

clc_status clc_array_own(clc_array **array) {
  return own_region(array, NULL);
}

static clc_status write_on_host(clc_array **target, const clc_layout *layout, clc_array *value) {
  /* A value that is computed from a little of the target then no longer shares it. */
  if ((*target)->object.refs > 1 && value->input_count &&
      value->count <= (*target)->count / CLC_SMALL_VIEW_SHARE)
    CLC_TRY(clc_compute_on_host(value));
  CLC_TRY(own_on_host(target));
  clc_array *own = *target;
  clc_release(own->buffer); // NOLINT(clang-analyzer-core.NullDereference): it has been set
  own->buffer = NULL;
  if (clc_record_of(value)->chain) clc_record_of(own)->chain = clc_record_of(value)->chain;
  return clc_write_on_host(value, own->host->data, layout);
}

/* A loop that reads and writes single elements keeps its window. */
static clc_status write_with_window(clc_array **target, const clc_layout *layout,
                                    clc_array *number) {
  const clc_elements *window = NULL;
  size_t size = clc_dtypes[number->type].size;
  CLC_AUTO clc_array *shared = (*target)->object.refs > 1 ? clc_retain(*target) : NULL;
  CLC_TRY(own_on_device(target, NULL));
  CLC_AUTO clc_array *own = clc_retain(*target);
  if (shared && (window = shared->host)) {
    CLC_TRY(clc_elements_take(own->object.runtime, &own->engine->host_pool, window->count, size,
                              &own->host));
    own->host->first = window->first;
    memcpy(own->host->data, window->data, window->count * size);
  }
  CLC_TRY(write_into(own, &(region){number->shape, *layout}, number));
  char *element = clc_array_window(own, (size_t)layout->offset, 1);
  if (element) clc_number_store(own->type, number->number, element);
  return CLC_OK;
}

/* The shape and the corner of what the slices select, unless they skip elements. */
static bool find_box(const clc_array *array, const clc_slices *slices, clc_shape *box,
                     size_t *corner) {
  *box = array->shape;
  for (unsigned axis = 0; axis < box->rank; axis++) {
    corner[axis] = axis < slices->count ? slices->each[axis].start : 0;
    if (axis >= slices->count) continue;
    if (slices->each[axis].stride != 1) return false;
    box->dims[axis] = slices->each[axis].count;
  }
  return true;
}

/* Whether a kernel will have to write all of it anyway, and has room for one more patch. */
static bool is_being_made(const clc_array *array) {
  unsigned patches = 0;
  for (; array->form == CLC_PATCHED; array = array->inputs[0]) {
    if (2 * array->inputs[1]->count > array->count) return true;
    if (++patches == CLC_MOST_PATCHES) return false;
  }
  return array->form == CLC_APPLIED;
}

/* If most of it is replaced and the old value is still in use, as in a stencil, a new array is
 * better. */
bool clc_array_is_written_in_place(const clc_array *target, const clc_slices *slices) {
  clc_shape box;
  size_t corner[CLC_MAX_RANK];
  if (!find_box(target, slices, &box, corner)) return true;
  size_t written = clc_shape_span(&box, 0, box.rank);
  if (written == target->count) return false;
  return 2 * written <= target->count || (target->form == CLC_STORED && !target->consumers);
}

static clc_status patch(clc_array **target, const clc_shape *box, const size_t *corner,
                        clc_array *value) {
  CLC_AUTO clc_array *boxed = NULL;
  CLC_AUTO clc_array *patched = NULL;
  CLC_TRY(clc_array_reshape(value, box, &boxed));
  CLC_TRY(clc_place_node(boxed));
  if (boxed->count == (*target)->count) return replace(target, boxed), CLC_OK;
  CLC_TRY(clc_node_create(boxed->engine, CLC_PATCHED, boxed->type, &(*target)->shape,
                          (clc_array *[]){*target, boxed}, 2, &patched));
  memcpy(patched->corner, corner, box->rank * sizeof *corner);
  CLC_TRY(clc_place_node(patched));
  replace(target, patched);
  return CLC_OK;
}

static clc_status write_on_device(clc_array **target, const clc_slices *slices,
                                  const clc_layout *layout, clc_array *given) {
  clc_shape box;
  size_t corner[CLC_MAX_RANK];
  CLC_AUTO clc_array *value = NULL;
  CLC_TRY(clc_node_for_device(given, &value));
  bool is_constant = value->form == CLC_CONSTANT;
  if (find_box(*target, slices, &box, corner) &&
      ((is_constant && is_being_made(*target)) || !clc_array_is_written_in_place(*target, slices)))
    return patch(target, &box, corner, value);
  if (is_constant && value->count == 1 && (*target)->host && (*target)->buffer)
    return write_with_window(target, layout, value);
  /* What the value reads of a lazy target is then computed once, with the rest of it. */
  if (value->input_count && (*target)->consumers) {
    CLC_AUTO clc_array *lazy = clc_retain(*target);
    CLC_TRY(clc_array_evaluate(lazy));
  }
  region written = {value->shape, *layout};
  written.is_update = is_update(*target, value, &written);
  CLC_TRY(own_region(target, &written));
  CLC_AUTO clc_array *own = clc_retain(*target);
  return write_into(own, &written, value);
}

static clc_status assign(const clc_request *request, clc_array **target) {
  const clc_slices *slices = request->attributes;
  clc_array *value = request->inputs[1];
  if (value->engine != (*target)->engine)
    return CLC_FAIL("the arrays belong to different contexts");
  clc_shape shape, box;
  clc_layout layout;
  size_t corner[CLC_MAX_RANK];
  clc_slice_region(&(*target)->shape, slices, &shape, &layout);
  CLC_TRY(clc_place_node(*target));
  CLC_TRY(clc_place_node(value));
  bool is_for_host = clc_is_for_host(*target) && clc_is_for_host(value);
  bool is_whole = clc_shape_span(&shape, 0, shape.rank) == (*target)->count;
  CLC_AUTO clc_array *source = NULL;
  CLC_AUTO clc_array *fitted = NULL;
  if (is_for_host || value->count != 1)
    source = clc_retain(value);
  else
    CLC_TRY(clc_node_for_device(value, &source));
  CLC_TRY(clc_operate_on(&clc_fit_operation, source, &(clc_fit){(*target)->type, shape}, &fitted));
  if (!fitted->count) return CLC_OK;
  CLC_TRY(clc_place_node(fitted));
  if (is_whole && find_box(*target, slices, &box, corner))
    return patch(target, &box, corner, fitted);
  if (is_for_host && clc_is_for_host(fitted)) return write_on_host(target, &layout, fitted);
  return write_on_device(target, slices, &layout, fitted);
}

const clc_operation clc_assign_operation = {"assign", assign, CLC_ATTRIBUTE(clc_slices, slices),
                                            .updates = true};

clc_status clc_update_rule(const clc_request *request, clc_array **target) {
  clc_result result = {(*target)->type, (*target)->shape};
  bool stays_lazy = (*target)->form == CLC_CONSTANT, is_for_host = true;
  clc_array *inputs[request->input_count];
  for (size_t i = 0; i < request->input_count; i++) {
    CLC_TRY(clc_place_node(request->inputs[i]));
    is_for_host &= clc_is_for_host(request->inputs[i]);
  }
  /* Other inputs that are computed from the target would keep it shared. */
  if (!stays_lazy && (*target)->consumers)
    CLC_TRY(clc_arrays_compute(request->inputs + 1, request->input_count - 1));
  if (is_for_host || !stays_lazy)
    CLC_TRY(is_for_host ? own_on_host(target) : clc_array_own(target));

  clc_request update = *request;
  update.inputs = memcpy((void *)inputs, (const void *)request->inputs, sizeof inputs);
  inputs[0] = *target;
  CLC_AUTO clc_array *node = NULL;
  CLC_TRY(clc_add_nodes(&update, &result, &node));
  replace(target, node);
  clc_status status = stays_lazy ? clc_place_node(node) : clc_arrays_compute(&node, 1);
  if (status && node->input_count) replace(target, node->inputs[0]);
  return status;
}
