#include "array/selection.h"

#include "array/algorithm.h"
#include "array/assign.h"
#include "array/elementwise.h"
#include "array/scatter.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void destroy(void *object) {
  clc_selection *selection = object;
  for (unsigned i = 0; i < selection->key_count; i++) {
    clc_release(selection->keys[i].indices);
    clc_picks_clear(&selection->keys[i].picks);
  }
  clc_release(selection->source);
  clc_release(selection->places);
  clc_release(selection->fault);
  clc_release(selection->checking);
}

static const clc_class selection_class = {
    .kind = CLC_INTERNAL, .size = sizeof(clc_selection), .destroy = destroy};

clc_status clc_selection_create(const clc_array *array, clc_selection **out) {
  clc_selection *selection = clc_new(array->object.runtime, &selection_class);
  if (!selection) return CLC_NO_MEMORY;
  selection->shape = array->shape;
  *out = selection;
  return CLC_OK;
}

static unsigned axes_of(const clc_key *key) {
  return key->picks.mask ? key->picks.mask->shape.rank : 1;
}

static bool is_array(const clc_key *key) {
  return key->indices || key->picks.mask;
}

clc_status clc_selection_add(clc_selection *selection, clc_array *array, clc_slice slice) {
  const clc_shape *shape = &selection->shape;
  bool is_mask = array && array->type == CLC_BOOL;
  unsigned axis = selection->axis_count, axes = is_mask ? array->shape.rank : 1;
  if (array && clc_dtype_is_float(array->type))
    return CLC_FAIL("an index array needs integers or bools, got an array of %s",
                    clc_dtypes[array->type].name);
  if (is_mask && (axis + axes > shape->rank ||
                  memcmp(array->shape.dims, shape->dims + axis, axes * sizeof(size_t)) != 0))
    return CLC_FAIL("a mask of shape %s does not match an array of shape %s from axis %u on",
                    clc_shape_text(&array->shape).text, clc_shape_text(shape).text, axis + 1);
  if (axis + axes > shape->rank || selection->key_count == CLC_MAX_RANK)
    return CLC_FAIL("too many indices for an array of shape %s", clc_shape_text(shape).text);
  clc_key *key = &selection->keys[selection->key_count++];
  key->axis = axis;
  key->slice = slice;
  *(is_mask ? &key->picks.mask : &key->indices) = clc_retain(array);
  selection->axis_count += axes;
  return CLC_OK;
}

/* The mask, if it is the only key. */
static clc_array *only_mask(const clc_selection *selection) {
  return selection->key_count == 1 ? selection->keys[0].picks.mask : NULL;
}

/* Adds the places of key `i` to `*sum`. A mask's positions serve as indices. */
static clc_status add_places(clc_selection *selection, unsigned i, clc_array **sum) {
  const clc_key *key = &selection->keys[i];
  const clc_shape *shape = &selection->shape;
  unsigned end = key->axis + axes_of(key);
  CLC_AUTO clc_array *places = NULL;
  CLC_TRY(clc_scatter_resolve(key->indices, clc_shape_span(shape, key->axis, end),
                              clc_shape_span(shape, end, shape->rank), selection->fault, i,
                              &places));
  CLC_AUTO clc_array *before = clc_retain(*sum);
  if (!before) {
    *sum = clc_retain(places);
    return CLC_OK;
  }
  CLC_TRY(clc_array_apply(CLC_OP_add, (clc_array *[]){before, places}, sum));
  clc_release(before);
  return CLC_OK;
}

static clc_status check_indices(clc_selection *selection) {
  const void *data;
  uint64_t fault[3];
  CLC_TRY(clc_array_read(selection->fault, &selection->checking, &data));
  memcpy(fault, data, sizeof fault);
  if (!fault[0]) return CLC_OK;
  const clc_key *key = &selection->keys[fault[2]];
  bool negative = key->indices->type != CLC_ULONG && (int64_t)fault[1] < 0;
  return CLC_FAIL("index %s%" PRIu64 " is outside axis %u of an array of shape %s%s",
                  negative ? "-" : "", negative ? -fault[1] : fault[1], key->axis + 1,
                  clc_shape_text(&selection->shape).text, fault[1] ? "" : " (indices start at 1)");
}

static clc_status find_places(clc_selection *selection, clc_engine *engine) {
  bool trusted = true;
  for (unsigned i = 0; i < selection->key_count; i++) {
    clc_key *key = &selection->keys[i];
    if (key->picks.mask && !key->indices) CLC_TRY(clc_picks_pack(&key->picks, NULL, &key->indices));
    if (key->indices && !key->picks.mask) trusted = false;
  }
  if (!selection->places) {
    CLC_AUTO clc_array *sum = NULL;
    if (!selection->fault) CLC_TRY(clc_array_zeros(engine, CLC_ULONG, 3, &selection->fault));
    for (unsigned i = 0; i < selection->key_count; i++)
      if (is_array(&selection->keys[i])) CLC_TRY(add_places(selection, i, &sum));
    selection->places = clc_retain(sum);
  }
  CLC_TRY(clc_array_evaluate(selection->places));
  return trusted ? CLC_OK : check_indices(selection);
}

/* The selected elements as a dense array, with the places' axes first, and as the script sees
 * them: `ahead` of the other axes come before those of the places. */
typedef struct {
  clc_scatter where;
  clc_shape dense, seen;
  unsigned ahead;
} plan;

static void clear_plan(plan *self) {
  clc_release(self->where.columns);
}

#define PLAN(name) __attribute__((cleanup(clear_plan))) plan name = {0}

/* The positions that the slices select where every index array is at its first element. */
static clc_status find_columns(const clc_selection *selection, clc_engine *engine,
                               clc_array **out) {
  clc_slice slices[CLC_MAX_RANK];
  for (unsigned i = 0; i < selection->key_count; i++) {
    const clc_key *key = &selection->keys[i];
    for (unsigned k = 0; k < axes_of(key); k++)
      slices[key->axis + k] = is_array(key) ? (clc_slice){0, 1, 1, true} : key->slice;
  }
  CLC_AUTO clc_array *positions = NULL;
  CLC_TRY(clc_array_positions(engine, &selection->shape, &positions));
  CLC_TRY(clc_array_slice(positions, slices, selection->axis_count, out));
  return clc_array_evaluate(*out);
}

/* The axes that are left, in `rest`, and how many of them come before the indexed ones. */
static unsigned find_rest(const clc_selection *selection, clc_shape *rest) {
  unsigned ahead = 0, runs = 0;
  bool in_run = false;
  for (unsigned i = 0; i < selection->key_count; i++) {
    const clc_key *key = &selection->keys[i];
    bool indexed = is_array(key) || key->slice.drop;
    if (indexed && !in_run && !runs++) ahead = rest->rank;
    if (!indexed) rest->dims[rest->rank++] = key->slice.count;
    in_run = indexed;
  }
  for (unsigned axis = selection->axis_count; axis < selection->shape.rank; axis++)
    rest->dims[rest->rank++] = selection->shape.dims[axis];
  return runs == 1 ? ahead : 0;
}

/* The axis of the dense array that the script sees as `axis`. */
static unsigned dense_axis(const plan *self, unsigned axis) {
  unsigned indexed = self->where.places->shape.rank;
  if (axis < self->ahead) return indexed + axis;
  return axis < self->ahead + indexed ? axis - self->ahead : axis;
}

static clc_status make_plan(clc_selection *selection, clc_engine *engine, plan *out) {
  CLC_TRY(find_places(selection, engine));
  clc_shape rest = {0};
  out->ahead = find_rest(selection, &rest);
  out->where.places = selection->places;
  out->where.inner = clc_shape_span(&rest, 0, rest.rank);
  out->where.ascending = only_mask(selection);
  out->dense = selection->places->shape;
  if (out->dense.rank + rest.rank > CLC_MAX_RANK)
    return CLC_FAIL("the result would have more than %d dimensions", CLC_MAX_RANK);
  for (unsigned axis = 0; axis < rest.rank; axis++)
    out->dense.dims[out->dense.rank++] = rest.dims[axis];
  out->seen.rank = out->dense.rank;
  for (unsigned axis = 0; axis < out->seen.rank; axis++)
    out->seen.dims[axis] = out->dense.dims[dense_axis(out, axis)];

  bool sliced = false;
  for (unsigned i = 0; i < selection->key_count; i++)
    sliced |= !is_array(&selection->keys[i]);
  if (!sliced || !selection->places->count) return CLC_OK;
  return find_columns(selection, engine, &out->where.columns);
}

clc_status clc_selection_read(clc_selection *selection, clc_array *array, clc_array **out) {
  if (!selection->source) selection->source = clc_retain(array);
  array = selection->source;
  clc_array *mask = only_mask(selection);
  if (mask && mask->shape.rank == array->shape.rank)
    return clc_picks_pack(&selection->keys[0].picks, array, out);

  PLAN(how);
  CLC_TRY(make_plan(selection, array->engine, &how));
  if (!how.ahead) return clc_scatter_take(&how.where, array, &how.dense, out);
  CLC_AUTO clc_array *dense = NULL;
  CLC_TRY(clc_scatter_take(&how.where, array, &how.dense, &dense));
  unsigned axes[CLC_MAX_RANK];
  for (unsigned axis = 0; axis < how.seen.rank; axis++)
    axes[axis] = dense_axis(&how, axis);
  return clc_array_transpose(dense, axes, out);
}

typedef clc_status mover(const clc_scatter *where, clc_array **target, clc_array *values);

static clc_status store(clc_selection *selection, clc_array **target, clc_array *value,
                        mover *move) {
  PLAN(how);
  CLC_TRY(make_plan(selection, value->engine, &how));
  unsigned axes[CLC_MAX_RANK];
  for (unsigned axis = 0; axis < how.seen.rank; axis++)
    axes[dense_axis(&how, axis)] = axis;
  CLC_AUTO clc_array *seen = NULL;
  CLC_AUTO clc_array *dense = NULL;
  CLC_TRY(clc_array_fit(value, (*target)->type, &how.seen, &seen));
  CLC_TRY(clc_array_transpose(seen, axes, &dense));
  return move(&how.where, target, dense);
}

/* Where every pick gets the same value, nothing need be counted, and the write fuses. */
static clc_status write_where(clc_array *mask, clc_array **target, clc_array *value) {
  CLC_AUTO clc_array *before = clc_retain(*target);
  clc_shape padded = before->shape, rest = {0};
  for (unsigned axis = mask->shape.rank; axis < padded.rank; axis++) {
    rest.dims[rest.rank++] = padded.dims[axis];
    padded.dims[axis] = 1;
  }
  CLC_AUTO clc_array *condition = NULL;
  CLC_AUTO clc_array *fitted = NULL;
  CLC_TRY(clc_array_reshape(mask, &padded, &condition));
  CLC_TRY(clc_array_fit(value, before->type, &rest, &fitted));
  CLC_TRY(clc_array_apply(CLC_OP_where, (clc_array *[]){condition, fitted, before}, target));
  clc_release(before);
  return CLC_OK;
}

clc_status clc_selection_write(clc_selection *selection, clc_array **target, clc_array *value) {
  clc_array *mask = only_mask(selection);
  if (mask && mask->shape.rank + value->shape.rank <= selection->shape.rank)
    return write_where(mask, target, value);
  return store(selection, target, value, clc_scatter_put);
}

clc_status clc_selection_accumulate(clc_selection *selection, clc_array **target,
                                    clc_array *value) {
  return store(selection, target, value, clc_scatter_add);
}
