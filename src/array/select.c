#include "array/select.h"

#include "array/algorithm.h"
#include "array/elementwise.h"
#include "array/scan.h"
#include "array/view.h"
#include "embedded.h"

void clc_picks_clear(clc_picks *picks) {
  clc_release(picks->mask);
  clc_release(picks->sums);
  clc_release(picks->reading);
}

static clc_status pack(clc_array *mask, clc_array **sums, clc_event **reading, clc_array *array,
                       clc_array **out) {
  clc_engine *engine = mask->engine;
  clc_dtype type = array ? array->type : CLC_LONG;
  if (!mask->count) return clc_array_scratch(engine, type, 0, out);
  clc_style style = clc_style_of(engine);
  size_t chunk = style == CLC_SERIAL ? 65536 : CLC_GROUP * 16;
  size_t chunks = clc_divide_up(mask->count, chunk), group = clc_style_group(style);
  CLC_TEXT(defines);
  CLC_TRY(clc_define(&defines, style, "#define BITS %s\n#define INDICES %d\n#define CHUNK %zuul\n",
                     clc_bits_name(type), !array, chunk));
  clc_template code = {clc_embedded_select_cl, defines.data, "select_count", NULL};
  if (array) CLC_TRY(clc_array_evaluate(array));
  CLC_TRY(clc_array_evaluate(mask));

  if (!*sums) {
    CLC_AUTO clc_array *counts = NULL;
    CLC_TRY(clc_array_scratch(engine, CLC_ULONG, chunks, &counts));
    CLC_TRY(CLC_LAUNCH(engine, &code, chunks, group, CLC_ARRAY_ARG(mask), CLC_ARRAY_ARG(counts),
                       CLC_INTEGER_ARG(mask->count)));
    CLC_TRY(clc_array_cumsum(counts, 0, sums));
  }
  CLC_AUTO clc_array *last = NULL;
  const void *total;
  CLC_TRY(clc_array_slice(*sums, &(clc_slice){chunks - 1, 1, 1, true}, 1, &last));
  CLC_TRY(clc_array_read(last, reading, &total));

  CLC_AUTO clc_array *picked = NULL;
  size_t count = (size_t)clc_number_load(CLC_ULONG, total).integer;
  CLC_TRY(clc_array_scratch(engine, type, count, &picked));
  code.name = "select_pack";
  CLC_TRY(CLC_LAUNCH(engine, &code, count ? chunks : 0, group, CLC_ARRAY_ARG(mask),
                     CLC_ARRAY_ARG(array), CLC_ARRAY_ARG(picked), CLC_ARRAY_ARG(*sums),
                     CLC_INTEGER_ARG(mask->count)));
  *out = clc_retain(picked);
  return CLC_OK;
}

clc_status clc_picks_pack(clc_picks *picks, clc_array *array, clc_array **out) {
  return pack(picks->mask, &picks->sums, &picks->reading, array, out);
}

/* Replaces `*array` by `op` of it and a number. */
static clc_status apply_to(clc_array **array, clc_op op, size_t number) {
  CLC_AUTO clc_array *left = clc_retain(*array);
  CLC_AUTO clc_array *right = NULL;
  CLC_TRY(clc_array_constant(left->engine, CLC_LONG, NULL, (clc_number){(int64_t)number}, &right));
  CLC_TRY(clc_array_apply(op, (clc_array *[]){left, right}, array));
  clc_release(left);
  return CLC_OK;
}

clc_status clc_array_nonzero(clc_array *array, clc_memo *memo, clc_array *out[CLC_MAX_RANK]) {
  clc_array **mask = &memo->arrays[0], **sums = &memo->arrays[1];
  if (!array->shape.rank) return CLC_FAIL("needs an array with at least one axis");
  if (!*mask) CLC_TRY(clc_array_cast(array, CLC_BOOL, mask));
  CLC_AUTO clc_array *positions = NULL;
  CLC_TRY(pack(*mask, sums, &memo->reads[0], NULL, &positions));
  const clc_shape *shape = &(*mask)->shape;
  for (unsigned axis = 0; axis < shape->rank; axis++) {
    out[axis] = clc_retain(positions);
    if (shape->rank == 1) break;
    CLC_TRY(apply_to(&out[axis], CLC_OP_subtract, 1));
    CLC_TRY(
        apply_to(&out[axis], CLC_OP_floor_divide, clc_shape_span(shape, axis + 1, shape->rank)));
    CLC_TRY(apply_to(&out[axis], CLC_OP_remainder, shape->dims[axis]));
    CLC_TRY(apply_to(&out[axis], CLC_OP_add, 1));
  }
  return CLC_OK;
}
