#include "array/graph/rearrange.h"

#include "array/graph/node.h"
#include "array/graph/operands.h"
#include "array/graph/view.h"

static clc_status roll(const clc_request *request, clc_array **out) {
  const clc_roll *given = request->attributes;
  clc_array *array = request->inputs[0];
  int64_t length = (int64_t)array->shape.dims[given->axis];
  size_t moved = array->count ? (size_t)((given->shift % length + length) % length) : 0;
  /* A shift of 0 gets a node too, so that the iterations of a loop look alike whatever their
   * shifts. */
  if (!array->count || length == 1 || array->form == CLC_CONSTANT) return CLC_GIVE(out, array);
  CLC_TRY(clc_node_create(array->engine, CLC_ROLLED, array->type, &array->shape, &array, 1, out));
  (*out)->axis = given->axis;
  (*out)->shift = moved;
  return CLC_OK;
}

static clc_status joined_shape(clc_array *const *parts, size_t count, const clc_shape *each,
                               unsigned axis, clc_shape *shape, clc_dtype *type) {
  size_t length = 0;
  for (size_t i = 0; i < count; i++) {
    const clc_array *part = parts[i];
    *shape = each ? *each : parts[0]->shape;
    if (!each) shape->dims[axis] = part->shape.dims[axis];
    if (!each && !clc_shape_equal(shape, &part->shape))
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

static clc_status join(clc_engine *engine, clc_array *const *parts, size_t count, unsigned axis,
                       clc_dtype type, const clc_shape *shape, clc_array **out) {
  if (count == 1) return CLC_GIVE(out, parts[0]);
  CLC_TRY(clc_node_create(engine, CLC_JOINED, type, shape, parts, count, out));
  (*out)->axis = axis;
  return CLC_OK;
}

static clc_status prepare_part(clc_array *part, clc_dtype type, const clc_shape *shape,
                               clc_array **out) {
  CLC_AUTO clc_array *typed = NULL;
  CLC_TRY(clc_array_cast(part, type, &typed));
  return clc_array_reshape(typed, shape ? shape : &part->shape, out);
}

/* Replaces the parts from `first` on by their join. */
static clc_status join_last(clc_array **parts, size_t first, size_t *count, unsigned axis) {
  if (*count < first + 2) return CLC_OK;
  clc_shape shape = parts[first]->shape;
  for (size_t i = first + 1; i < *count; i++)
    shape.dims[axis] += parts[i]->shape.dims[axis];
  clc_array *joined = NULL;
  CLC_TRY(join(parts[first]->engine, parts + first, *count - first, axis, parts[first]->type,
               &shape, &joined));
  while (*count > first)
    clc_release(parts[--*count]);
  parts[(*count)++] = joined;
  return CLC_OK;
}

static bool is_on_host(const clc_array *part) {
  return part->form == CLC_STORED
             ? !part->buffer
             : part->form > CLC_POSITION && clc_record_of(part)->place == CLC_ON_HOST;
}

static clc_status concatenate(const clc_request *request, clc_array **out) {
  const clc_concatenate *given = request->attributes;
  clc_array *const *parts = request->inputs;
  size_t count = request->input_count;
  clc_engine *engine = parts[0]->engine;
  clc_shape shape = {0};
  clc_dtype type = CLC_BOOL;
  size_t elements = 0, kept = 0;
  CLC_TRY(joined_shape(parts, count, given->each, given->axis, &shape, &type));
  CLC_TRY(clc_shape_count(&shape, &elements));
  CLC_TRY(clc_storage_check_size(engine->context, elements * clc_dtypes[type].size));
  if (!elements) return clc_array_constant(engine, type, &shape, (clc_number){0}, out);

  CLC_AUTO_FREE clc_array **typed = calloc(count, sizeof(clc_array *));
  clc_status status = typed ? CLC_OK : CLC_FAIL_MEMORY();
  /* Each of the host's parts would need an upload. So among many, runs of those are joined first,
   * as far as the host takes them. */
  enum { MANY_PARTS = 16 };
  bool has_runs = count > MANY_PARTS && elements > engine->host_elements;
  size_t first = 0, run = 0;
  for (size_t i = 0; i < count && !status; i++) {
    if (!parts[i]->count) continue;
    bool is_in_run = has_runs && is_on_host(parts[i]);
    run += parts[i]->count;
    if (!is_in_run || run > engine->host_elements) {
      status = join_last(typed, first, &kept, given->axis);
      first = kept + !is_in_run;
      run = is_in_run ? parts[i]->count : 0;
    }
    if (!status && !(status = prepare_part(parts[i], type, given->each, &typed[kept]))) kept++;
  }
  if (!status) status = join_last(typed, first, &kept, given->axis);
  if (!status) status = join(engine, typed, kept, given->axis, type, &shape, out);
  while (kept)
    clc_release(typed[--kept]);
  return status;
}

static clc_status gather(const clc_request *request, clc_array **out) {
  clc_array *const *operands = request->inputs;
  size_t count = request->input_count;
  const clc_array *source = operands[0];
  clc_shape shape = operands[1]->shape;
  size_t elements = 0;
  for (size_t axis = count - 1; axis < source->shape.rank; axis++) {
    if (shape.rank == CLC_MAX_RANK)
      return CLC_FAIL("the result would have more than %d dimensions", CLC_MAX_RANK);
    shape.dims[shape.rank++] = source->shape.dims[axis];
  }
  CLC_TRY(clc_shape_count(&shape, &elements));
  if (!elements || !source->count)
    return clc_array_constant(source->engine, source->type, &shape, (clc_number){0}, out);
  return clc_node_create(source->engine, CLC_GATHERED, source->type, &shape, operands, count, out);
}

const clc_operation clc_roll_operation = {
    "roll", roll, CLC_ATTRIBUTES(clc_roll, CLC_FIELD(clc_roll, shift), CLC_FIELD(clc_roll, axis))};
const clc_operation clc_concatenate_operation = {"concatenate", concatenate,
                                                 CLC_ATTRIBUTES(clc_concatenate,
                                                                CLC_FIELD(clc_concatenate, axis),
                                                                CLC_FIELD(clc_concatenate, each))};
const clc_operation clc_gather_operation = {"gather", gather};
