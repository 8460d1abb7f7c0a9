#include "array/host/compute.h"

#include "array/graph/elementwise.h"
#include "array/graph/node.h"
#include "array/graph/reduce.h"
#include "array/host/record.h"
#include "array/host/sweep.h"

#define RECORDED(node, work)                                                                       \
  __extension__({                                                                                  \
    double start = (node)->object.runtime->profile ? clc_clock() : 0;                              \
    clc_status outcome = (work);                                                                   \
    if (start != 0) clc_record_host_work(node, start);                                             \
    outcome;                                                                                       \
  })

/* host/place.h bounds the terms of a lazy expression, and so the depth of these calls. */

static clc_status make_source(clc_array *node) {
  if (clc_is_source(node)) return CLC_OK;
  if (node->form != CLC_VIEW) return clc_compute_on_host(node);
  return clc_is_source(node->inputs[0]) ? CLC_OK : clc_compute_on_host(node->inputs[0]);
}

/* Stores what will not be part of the expression of `node`. An input is, if this is its one use. */
static clc_status prepare(clc_array *node) {
  if (node->form != CLC_APPLIED || clc_array_on_host(node)) return make_source(node);
  for (unsigned i = 0; i < node->input_count; i++) {
    clc_array *input = node->inputs[i];
    bool comes_again = clc_record_of(input)->was_computed && !clc_record_of(node)->was_computed;
    bool is_fused = input->count == node->count && input->consumers <= 1 && !comes_again;
    CLC_TRY(is_fused ? prepare(input) : make_source(input));
  }
  return CLC_OK;
}

/* The same for the root of an expression that is not itself stored. */
static clc_status prepare_passing(clc_array *node) {
  return clc_record_of(node)->was_computed ? make_source(node) : prepare(node);
}

static clc_status fill(clc_array *value, char *to) {
  const char *base = value->form == CLC_VIEW ? clc_array_on_host(value->inputs[0]) : NULL;
  unsigned size = clc_dtypes[value->type].size;
  if (base && value->shape.rank <= 1) {
    clc_copy_strided(to, 1, base + value->layout.offset * size, value->layout.strides[0],
                     value->count, size);
    return CLC_OK;
  }
  clc_layout dense = clc_layout_dense(&value->shape);
  return clc_sweep_into(value, &value->shape, to, &dense, true);
}

/* The forms */

static clc_status join(const clc_array *node, char *to) {
  clc_layout layout = clc_layout_dense(&node->shape);
  for (unsigned i = 0; i < node->input_count; i++) {
    const clc_array *part = node->inputs[i];
    CLC_TRY(prepare_passing(node->inputs[i]));
    CLC_TRY(clc_sweep_into(part, &part->shape, to, &layout, false));
    layout.offset += (int64_t)part->shape.dims[node->axis] * layout.strides[node->axis];
  }
  return CLC_OK;
}

static void roll(const clc_array *node, char *to) {
  const clc_shape *shape = &node->shape;
  size_t each = clc_shape_span(shape, node->axis + 1, shape->rank) * clc_dtypes[node->type].size;
  size_t line = each * shape->dims[node->axis], moved = each * node->shift;
  const char *from = clc_array_on_host(node->inputs[0]);
  for (size_t at = 0; at < clc_array_bytes(node); at += line) {
    memcpy(to + at, from + at + line - moved, moved);
    memcpy(to + at + moved, from + at, line - moved);
  }
}

/* Adds the steps of indices along one axis to `places`, or to `*start` if that is given. */
static void add_steps(int64_t *restrict places, const int64_t *restrict indices, size_t count,
                      size_t length, int64_t stride, const int64_t *restrict start) {
  for (size_t i = 0; i < count; i++)
    places[i] =
        (start ? *start : places[i]) + ((uint64_t)indices[i] < length ? indices[i] : 0) * stride;
}

/* Makes each of `count` places the first of `length` that are `stride` apart. */
static void spread_places(int64_t *places, size_t count, size_t length, int64_t stride) {
  for (size_t i = count; i--;)
    for (size_t k = length; k--;)
      places[i * length + k] = places[i] + (int64_t)k * stride;
}

static void gather_places(const clc_source *from, const int64_t *places, size_t count, size_t run,
                          char *to) {
#define GATHER(bytes)                                                                              \
  for (size_t i = 0; i < count; i++)                                                               \
    memcpy(to + i * (bytes), from->data + places[i] * from->size, bytes);
  size_t nbytes = run * from->size;
  if (nbytes == 4)
    GATHER(4)
  else if (nbytes == 8)
    GATHER(8)
  else
    GATHER(nbytes)
}

static clc_status gather(const clc_array *node, char *to) {
  const clc_shape *shape = &node->inputs[0]->shape;
  clc_number room;
  clc_source from = clc_source_of(node->inputs[0], &room);
  unsigned indexed = node->input_count - 1, last = shape->rank;
  size_t count = node->inputs[1]->count, run = 1;
  while (from.data && last > indexed && from.layout.strides[last - 1] == (int64_t)run)
    run *= shape->dims[--last];
  CLC_AUTO clc_array *scratch = NULL;
  CLC_TRY(clc_array_create_on_host(node->engine, CLC_LONG, &(clc_shape){1, {node->count / run}},
                                   &scratch));
  int64_t *places = (int64_t *)scratch->host->data;
  for (unsigned axis = 0; axis < indexed; axis++)
    add_steps(places, (const int64_t *)clc_array_on_host(node->inputs[axis + 1]), count,
              shape->dims[axis], from.layout.strides[axis], axis ? NULL : &from.layout.offset);
  for (unsigned axis = indexed; axis < last; count *= shape->dims[axis++])
    spread_places(places, count, shape->dims[axis], from.layout.strides[axis]);
  if (from.data)
    gather_places(&from, places, count, run, to);
  else
    memcpy(to, places, count * sizeof *places);
  return CLC_OK;
}

/* The first index at which the best term is, or a NaN. */
static clc_status find_index(const clc_array *node, char *to) {
  clc_array *terms = node->inputs[0];
  clc_reduction along = {node->axes, true};
  bool is_least = node->operation->op == CLC_OP_lt;
  CLC_OPERANDS(made);
  clc_array **best = made.items, **is_best = best + 1, **is_nan = best + 2, **is_found = best + 3,
            **beyond = best + 4, **indices = best + 5, **first = best + 6;
  CLC_TRY(clc_operate_on(is_least ? &clc_min_operation : &clc_max_operation, terms, &along, best));
  CLC_TRY(clc_array_apply(CLC_OP_eq, (clc_array *[]){terms, *best}, is_best));
  CLC_TRY(clc_array_apply(CLC_OP_isnan, &terms, is_nan));
  CLC_TRY(clc_array_apply(CLC_OP_logical_or, (clc_array *[]){*is_best, *is_nan}, is_found));
  CLC_TRY(clc_array_constant(node->engine, node->type, NULL, (clc_number){INT32_MAX}, beyond));
  CLC_TRY(
      clc_array_apply(CLC_OP_where, (clc_array *[]){*is_found, node->inputs[1], *beyond}, indices));
  CLC_TRY(clc_operate_on(&clc_min_operation, *indices, &along, first));
  CLC_TRY(prepare(*indices));
  return clc_sweep_reduction(*first, to);
}

/* Its later results are stored here. */
static clc_status run_primitive(clc_array *node, char *to) {
  unsigned count = 1 + node->operation->more_results;
  clc_array *nodes[count], *stored[count];
  char *results[count];
  for (unsigned i = 0; i < count; i++)
    nodes[i] = stored[i] = NULL, results[i] = i ? NULL : to;
  clc_status status = CLC_OK;
  CLC_EACH (clc_array, result, &node->results, use_link) {
    unsigned i = result->result;
    if (!status)
      status = clc_array_create_on_host(node->engine, result->type, &result->shape, &stored[i]);
    if (!status) nodes[i] = result, results[i] = stored[i]->host->data;
  }
  if (node->operation->updates && to != clc_array_on_host(node->inputs[0]))
    memcpy(to, clc_array_on_host(node->inputs[0]), clc_array_bytes(node));
  if (!status)
    status =
        node->operation->compute(&(clc_host_call){node, node->attributes, node->inputs, results});
  for (unsigned i = 1; i < count; i++) {
    if (!status && nodes[i]) {
      clc_node_store_on_host(nodes[i], stored[i]->host);
      stored[i]->host = NULL;
    }
    clc_release(stored[i]);
  }
  return status;
}

static clc_status prepare_inputs(clc_array *node) {
  if (node->form == CLC_APPLIED || node->form == CLC_VIEW) return prepare(node);
  if (node->form == CLC_JOINED) return CLC_OK;
  for (unsigned i = 0; i < node->input_count; i++) {
    clc_array *input = node->inputs[i];
    if (node->form == CLC_REDUCED && node->input_count == 1)
      CLC_TRY(prepare_passing(input));
    else if (node->form == CLC_UNROUTED ||
             (node->form == CLC_GATHERED ? !i : node->form == CLC_REDUCED))
      CLC_TRY(make_source(input));
    else
      CLC_TRY(clc_compute_on_host(input));
  }
  return CLC_OK;
}

static clc_status run(clc_array *node, char *to) {
  switch (node->form) {
  case CLC_JOINED:
    return join(node, to);
  case CLC_ROLLED:
    return roll(node, to), CLC_OK;
  case CLC_GATHERED:
    return gather(node, to);
  case CLC_REDUCED:
    return node->input_count > 1 ? find_index(node, to) : clc_sweep_reduction(node, to);
  case CLC_PRIMITIVE:
  case CLC_UNROUTED:
    return run_primitive(node, to);
  default:
    return fill(node, to);
  }
}

clc_status clc_compute_on_host(clc_array *node) {
  if (clc_array_on_host(node)) return CLC_OK;
  CLC_AUTO clc_array *held = clc_retain(node);
  CLC_TRY(prepare_inputs(held));
  clc_runtime *runtime = node->object.runtime;
  /* An update takes over the elements of an input that nothing else can see. It cannot then fail.
   */
  clc_array *first =
      node->form == CLC_PRIMITIVE && node->operation->updates ? node->inputs[0] : NULL;
  bool is_in_place = first && first->object.refs == 1;
  clc_elements *elements = is_in_place ? first->host : NULL;
  if (!is_in_place)
    CLC_TRY(clc_elements_take(runtime, &node->engine->host_pool, node->count,
                              clc_dtypes[node->type].size, &elements));
  clc_status status = RECORDED(node, run(node, elements->data));
  if (status) {
    if (!is_in_place) clc_elements_give_back(runtime, &node->engine->host_pool, elements);
    return status;
  }
  if (is_in_place) first->host = NULL;
  if (node->form == CLC_STORED) /* a constant that the device has */
    clc_node_set_host(node, elements);
  else
    clc_node_store_on_host(node, elements);
  return CLC_OK;
}

clc_status clc_write_on_host(clc_array *value, char *to, const clc_layout *layout) {
  if (value->count == 1 && value->form == CLC_CONSTANT) {
    clc_number_store(value->type, value->number,
                     to + layout->offset * clc_dtypes[value->type].size);
    return CLC_OK;
  }
  CLC_TRY(prepare_passing(value));
  return RECORDED(value, clc_sweep_into(value, &value->shape, to, layout, false));
}

clc_status clc_copy_on_host(clc_array *value, clc_dtype type, clc_array **out) {
  CLC_AUTO clc_array *typed = NULL;
  CLC_AUTO clc_array *copy = NULL;
  CLC_TRY(clc_array_cast(value, type, &typed));
  CLC_TRY(prepare_passing(typed));
  CLC_TRY(clc_array_create_on_host(value->engine, type, &value->shape, &copy));
  if (clc_array_on_host(typed))
    memcpy(copy->host->data, typed->host->data, clc_array_bytes(copy));
  else
    CLC_TRY(RECORDED(typed, fill(typed, copy->host->data)));
  return CLC_GIVE(out, copy);
}
