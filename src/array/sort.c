#include "array/sort.h"

#include "array/algorithm.h"
#include "array/scan.h"
#include "array/view.h"
#include "embedded.h"

enum {
  DIGITS = 256,
  BATCH_BYTES = 256,   /* of one digit, that a CPU writes at once */
  SHORT_ROW = 192,     /* up to here, comparing all pairs is quicker than passes over the digits */
  CPU_CHUNK = 1 << 18, /* the least; far more than the counts that it costs */
  MAX_CHUNK = 1 << 30, /* its counts are 32-bit */
};

static const char *const infinity_bits[CLC_DTYPE_COUNT] = {
    [CLC_HALF] = "0x7C00", [CLC_FLOAT] = "0x7F800000u", [CLC_DOUBLE] = "0x7FF0000000000000ul"};

/* Sorts the last axis of `in`, which is evaluated and not empty, by its lowest `bytes`. */
typedef struct {
  clc_array *in;
  clc_dtype key_type;
  unsigned bytes;
  clc_array *values, *indices; /* the results; either may be NULL */
} task;

static size_t row_length(const task *sort) {
  return sort->in->shape.dims[sort->in->shape.rank - 1];
}

/* The elements of a tile for each work-item: as many as local memory holds, if rows are long. */
static unsigned tile_items(const task *sort, clc_style style) {
  unsigned items = style == CLC_PTX ? 24 : 8;
  if (clc_dtypes[sort->key_type].size == 8) items /= 2;
  return style == CLC_PTX && row_length(sort) <= 4096 ? 4 : items;
}

static clc_status define(clc_text *defines, const task *sort, clc_style style) {
  bool is_short = row_length(sort) <= SHORT_ROW;
  const char *infinity = infinity_bits[sort->key_type];
  if (infinity) clc_text_printf(defines, "#define INFINITY_BITS %s\n", infinity);
  bool batches = sort->in->engine->cpu_shaped && !sort->indices && row_length(sort) >= CPU_CHUNK;
  clc_text_printf(defines, "#define HELD %u\n",
                  batches ? BATCH_BYTES / clc_dtypes[sort->key_type].size : 0);
  return clc_define(defines, style,
                    "#define BITS %s\n#define SIGNED %d\n#define SHORT_ROWS %d\n"
                    "#define INDICES %d\n#define ITEMS %u\n",
                    clc_bits_name(sort->key_type), clc_dtypes[sort->key_type].kind == 'i', is_short,
                    !is_short && sort->indices, tile_items(sort, style));
}

static size_t chunk_length(const task *sort, clc_style style) {
  size_t units = sort->in->engine->device->compute_units;
  size_t step = style == CLC_SERIAL ? CPU_CHUNK : (size_t)CLC_GROUP * tile_items(sort, style);
  size_t wanted = units * (style == CLC_SERIAL ? 4 : 32);
  size_t chunk = clc_at_most(clc_divide_up(sort->in->count, wanted), MAX_CHUNK);
  return clc_divide_up(chunk, step) * step;
}

static clc_status sort_by_digits(const task *sort, clc_style style, const char *defines) {
  clc_array *in = sort->in;
  clc_engine *engine = in->engine;
  size_t n = row_length(sort), rows = in->count / n;
  size_t chunk = chunk_length(sort, style), chunks = clc_divide_up(n, chunk);
  size_t groups = rows * chunks, group = clc_style_group(style);
  clc_template count = {clc_embedded_sort_cl, defines, "sort_count", NULL};
  clc_template move = {clc_embedded_sort_cl, defines, "sort_move", NULL};

  /* The passes write to two sets of arrays in turn, so that the last writes the results. */
  CLC_AUTO clc_array *values = clc_retain(sort->values);
  CLC_AUTO clc_array *other_values = NULL;
  CLC_AUTO clc_array *other_indices = NULL;
  CLC_AUTO clc_array *counts = NULL;
  if (!values && sort->bytes > 2) CLC_TRY(clc_array_scratch(engine, in->type, in->count, &values));
  if (sort->bytes > 1) CLC_TRY(clc_array_scratch(engine, in->type, in->count, &other_values));
  if (sort->bytes > 1 && sort->indices)
    CLC_TRY(clc_array_scratch(engine, CLC_LONG, in->count, &other_indices));
  CLC_TRY(clc_array_create(engine, CLC_ULONG, &(clc_shape){2, {rows, DIGITS * chunks}}, &counts));

  const clc_array *from = in, *indices_from = NULL;
  for (unsigned pass = 0; pass < sort->bytes; pass++) {
    unsigned left = sort->bytes - 1 - pass;
    const clc_array *to = left == 0 ? sort->values : left % 2 ? other_values : values;
    const clc_array *indices_to = left % 2 ? other_indices : sort->indices;
    CLC_AUTO clc_array *sums = NULL;
    CLC_TRY(CLC_LAUNCH(engine, &count, groups, group, CLC_ARRAY_ARG(from), CLC_ARRAY_ARG(counts),
                       CLC_INTEGER_ARG(n), CLC_INTEGER_ARG(chunk), CLC_INTEGER_ARG(8 * pass)));
    CLC_TRY(clc_array_cumsum(counts, 1, &sums));
    CLC_TRY(CLC_LAUNCH(engine, &move, groups, group, CLC_ARRAY_ARG(from), CLC_ARRAY_ARG(to),
                       CLC_ARRAY_ARG(indices_from), CLC_ARRAY_ARG(indices_to), CLC_ARRAY_ARG(sums),
                       CLC_INTEGER_ARG(n), CLC_INTEGER_ARG(chunk), CLC_INTEGER_ARG(8 * pass)));
    from = to;
    indices_from = indices_to;
  }
  return CLC_OK;
}

static clc_status sort_rows(const task *sort) {
  clc_engine *engine = sort->in->engine;
  clc_style style = clc_style_of(engine);
  if (!sort->in->count) return CLC_OK;
  CLC_TEXT(defines);
  CLC_TRY(define(&defines, sort, style));
  if (row_length(sort) > SHORT_ROW) return sort_by_digits(sort, style, defines.data);
  clc_template ranks = {clc_embedded_sort_cl, defines.data, "sort_ranks", NULL};
  return CLC_LAUNCH_ITEMS(engine, &ranks, sort->in->count, CLC_ARRAY_ARG(sort->in),
                          CLC_ARRAY_ARG(sort->values), CLC_ARRAY_ARG(sort->indices),
                          CLC_INTEGER_ARG(sort->in->count), CLC_INTEGER_ARG(row_length(sort)));
}

static clc_status swap_with_last(clc_array *array, unsigned axis, clc_array **out) {
  unsigned axes[CLC_MAX_RANK], last = array->shape.rank - 1;
  if (axis == last) {
    *out = clc_retain(array);
    return CLC_OK;
  }
  for (unsigned i = 0; i <= last; i++)
    axes[i] = i == axis ? last : i == last ? axis : i;
  return clc_array_transpose(array, axes, out);
}

static clc_status sort_along(clc_array *array, unsigned axis, bool indices, clc_array **out) {
  CLC_AUTO clc_array *rows = NULL;
  CLC_AUTO clc_array *result = NULL;
  CLC_TRY(swap_with_last(array, axis, &rows));
  CLC_TRY(clc_array_evaluate(rows));
  CLC_TRY(clc_array_create(array->engine, indices ? CLC_LONG : array->type, &rows->shape, &result));
  CLC_TRY(sort_rows(&(task){rows, array->type, clc_dtypes[array->type].size,
                            indices ? NULL : result, indices ? result : NULL}));
  return swap_with_last(result, axis, out);
}

clc_status clc_array_sort(clc_array *array, unsigned axis, clc_array **out) {
  return sort_along(array, axis, false, out);
}

clc_status clc_array_argsort(clc_array *array, unsigned axis, clc_array **out) {
  return sort_along(array, axis, true, out);
}

clc_status clc_array_sort_places(clc_array *places, size_t limit, clc_array **sorted,
                                 clc_array **order) {
  CLC_AUTO clc_array *values = NULL;
  CLC_AUTO clc_array *indices = NULL;
  CLC_TRY(clc_array_scratch(places->engine, CLC_LONG, places->count, &values));
  CLC_TRY(clc_array_scratch(places->engine, CLC_LONG, places->count, &indices));
  unsigned bytes = 1;
  while (limit >>= 8)
    bytes++;
  CLC_TRY(sort_rows(&(task){places, CLC_LONG, bytes, values, indices}));
  *sorted = clc_retain(values);
  *order = clc_retain(indices);
  return CLC_OK;
}
