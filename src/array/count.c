#include "array/count.h"

#include "array/algorithm.h"
#include "array/elementwise.h"
#include "array/reduce.h"
#include "array/scatter.h"
#include "array/view.h"
#include "embedded.h"

#include <inttypes.h>
#include <math.h>

enum {
  TABLE = 4096, /* bins that a group counts in local memory */
  LEAST_CHUNK = 16384,
  MAX_CHUNK = 1 << 30, /* its counts are 32-bit */
  MAX_BINS = 1 << 30,
};

/* `array` is evaluated, and is not of halves. With no `edges`, each value is its own bin. */
static clc_status count_bins(clc_array *array, clc_array *edges, size_t bins, clc_array **out) {
  clc_engine *engine = array->engine;
  clc_style style = clc_style_of(engine);
  CLC_TEXT(defines);
  if (edges) clc_text_printf(&defines, "#define EDGE %s\n", clc_dtypes[edges->type].name);
  CLC_TRY(clc_define(&defines, style, "#define IN %s\n#define TABLE %zu\n",
                     clc_dtype_stored(array->type)->name,
                     clc_at_most(TABLE, engine->device->local_mem_size / 8)));
  clc_template code = {clc_embedded_count_cl, defines.data, "count_bins", NULL};
  size_t share = clc_divide_up(array->count, 8 * (size_t)engine->device->compute_units);
  size_t chunk = clc_divide_up(clc_at_most(share + 1, MAX_CHUNK), LEAST_CHUNK) * LEAST_CHUNK;
  CLC_AUTO clc_array *counts = NULL;
  CLC_TRY(clc_array_zeros(engine, CLC_LONG, bins, &counts));
  CLC_TRY(CLC_LAUNCH(engine, &code, clc_divide_up(array->count, chunk), clc_style_group(style),
                     CLC_ARRAY_ARG(array), CLC_ARRAY_ARG(counts), CLC_ARRAY_ARG(edges),
                     CLC_INTEGER_ARG(array->count), CLC_INTEGER_ARG(chunk), CLC_INTEGER_ARG(bins)));
  *out = clc_retain(counts);
  return CLC_OK;
}

static clc_status read_reduced(clc_reduction reduction, clc_array *array, clc_event **reading,
                               clc_number *out) {
  CLC_AUTO clc_array *reduced = NULL;
  const void *data;
  CLC_TRY(clc_array_reduce(reduction, array, CLC_ALL_AXES, false, &reduced));
  CLC_TRY(clc_array_read(reduced, reading, &data));
  *out = clc_number_load(reduced->type, data);
  return CLC_OK;
}

/* The least and the greatest value of an array that is not empty. */
static clc_status read_range(clc_array *array, clc_memo *memo, clc_number range[2]) {
  CLC_TRY(read_reduced(CLC_REDUCE_min, array, &memo->reads[0], &range[0]));
  return read_reduced(CLC_REDUCE_max, array, &memo->reads[1], &range[1]);
}

static clc_status sum_weights(clc_array *array, clc_array *weights, size_t bins, clc_array **out) {
  CLC_AUTO clc_array *places = NULL;
  CLC_AUTO clc_array *sums = NULL;
  CLC_TRY(clc_array_dense(array, CLC_LONG, &places));
  CLC_TRY(clc_array_zeros(array->engine, weights->type == CLC_DOUBLE ? CLC_DOUBLE : CLC_FLOAT, bins,
                          &sums));
  CLC_TRY(clc_scatter_add(&(clc_scatter){.places = places, .inner = 1}, &sums, weights));
  *out = clc_retain(sums);
  return CLC_OK;
}

clc_status clc_array_bincount(clc_array *array, clc_array *weights, size_t least, clc_memo *memo,
                              clc_array **out) {
  if (!memo->arrays[0]) {
    if (clc_dtype_is_float(array->type))
      return CLC_FAIL("needs integers, got an array of %s (histogram counts floats)",
                      clc_dtypes[array->type].name);
    memo->arrays[0] = clc_retain(array);
    memo->arrays[1] = clc_retain(weights);
  }
  array = memo->arrays[0];
  weights = memo->arrays[1];
  if (weights && !clc_shape_equal(&weights->shape, &array->shape))
    return CLC_FAIL("the weights have shape %s, but the array has shape %s",
                    clc_shape_text(&weights->shape).text, clc_shape_text(&array->shape).text);
  CLC_TRY(clc_array_evaluate(array));
  size_t bins = least;
  if (array->count) {
    clc_number range[2];
    CLC_TRY(read_range(array, memo, range));
    uint64_t greatest = (uint64_t)range[1].integer;
    if (array->type != CLC_ULONG && range[0].integer < 0)
      return CLC_FAIL("cannot count the negative value %" PRId64, range[0].integer);
    if (greatest >= array->engine->context->max_alloc_size / sizeof(int64_t))
      return CLC_FAIL("the counts up to the value %" PRIu64
                      " would pass the device's max_mem_alloc_size",
                      greatest);
    bins = clc_at_least(greatest + 1, least);
  }
  return weights ? sum_weights(array, weights, bins, out) : count_bins(array, NULL, bins, out);
}

static double real_of(clc_dtype type, clc_number number) {
  if (clc_dtype_is_float(type)) return number.real;
  return type == CLC_ULONG ? (double)(uint64_t)number.integer : (double)number.integer;
}

/* The edges are worked out in doubles, which the device may lack, and then rounded. */
static clc_status space_edges(clc_engine *engine, clc_bins bins, clc_dtype type, clc_array **out) {
  CLC_AUTO clc_host *host = NULL;
  CLC_TRY(clc_host_staging(engine->context, clc_dtype_stored(type), bins.count + 1, &host));
  double step = (bins.high - bins.low) / (double)bins.count, previous = -INFINITY;
  for (size_t i = 0; i <= bins.count; i++) {
    char *at = (char *)host->data + i * clc_dtypes[type].size;
    double exact = i == bins.count ? bins.high : bins.low + (double)i * step;
    clc_number_store(type, (clc_number){.real = exact}, at);
    double edge = clc_number_load(type, at).real;
    if (!(edge > previous) || isinf(edge))
      return CLC_FAIL("a %s cannot tell apart the edges of %zu bins from %.17g to %.17g%s",
                      clc_dtypes[type].name, bins.count, bins.low, bins.high,
                      type == CLC_DOUBLE ? "" : "; use fewer bins, or astype \"double\"");
    previous = edge;
  }
  clc_shape shape = clc_shape_1d(bins.count + 1);
  return clc_array_upload(engine, type, &shape, host, out);
}

static clc_status even_edges(clc_array *array, clc_bins bins, clc_memo *memo, clc_array **out) {
  if (!bins.has_range) {
    clc_number range[2];
    if (array->count) CLC_TRY(read_range(array, memo, range));
    bins.low = array->count ? real_of(array->type, range[0]) : 0;
    bins.high = array->count ? real_of(array->type, range[1]) : 1;
  }
  if (!isfinite(bins.low) || !isfinite(bins.high))
    return CLC_FAIL("the range from %g to %g is not finite%s", bins.low, bins.high,
                    bins.has_range ? "" : "; give low and high");
  if (bins.low > bins.high) return CLC_FAIL("low is %g, above high, %g", bins.low, bins.high);
  if (bins.low == bins.high) {
    bins.low -= 0.5;
    bins.high += 0.5;
  }
  return space_edges(array->engine, bins, array->type == CLC_DOUBLE ? CLC_DOUBLE : CLC_FLOAT, out);
}

static clc_status check_rising(clc_array *edges, clc_memo *memo) {
  CLC_AUTO clc_array *left = NULL;
  CLC_AUTO clc_array *right = NULL;
  CLC_AUTO clc_array *rises = NULL;
  clc_number all;
  CLC_TRY(clc_array_slice(edges, &(clc_slice){0, edges->count - 1, 1, false}, 1, &left));
  CLC_TRY(clc_array_slice(edges, &(clc_slice){1, edges->count - 1, 1, false}, 1, &right));
  CLC_TRY(clc_array_apply(CLC_OP_le, (clc_array *[]){left, right}, &rises));
  CLC_TRY(read_reduced(CLC_REDUCE_all, rises, &memo->reads[0], &all));
  return all.integer ? CLC_OK : CLC_FAIL("the edges must rise from each to the next");
}

clc_status clc_array_histogram(clc_array *array, const clc_bins *bins, clc_memo *memo,
                               clc_array **counts, clc_array **edges) {
  clc_array **values = &memo->arrays[0], **found = &memo->arrays[1], *given = bins->edges;
  if (given && (given->shape.rank != 1 || given->count < 2))
    return CLC_FAIL("the edges must be a list of at least two, got shape %s",
                    clc_shape_text(&given->shape).text);
  size_t count = given ? given->count - 1 : bins->count;
  if (count < 1 || count > MAX_BINS)
    return CLC_FAIL("needs from 1 to %d bins, got %zu", MAX_BINS, count);
  if (!*values)
    CLC_TRY(clc_array_dense(array, array->type == CLC_HALF ? CLC_FLOAT : array->type, values));
  if (given) {
    bool wide = array->type == CLC_DOUBLE || given->type == CLC_DOUBLE;
    if (!*found) CLC_TRY(clc_array_dense(given, wide ? CLC_DOUBLE : CLC_FLOAT, found));
    CLC_TRY(check_rising(*found, memo));
  } else if (!*found) {
    CLC_TRY(even_edges(*values, *bins, memo, found));
  }
  CLC_TRY(count_bins(*values, *found, (*found)->count - 1, counts));
  *edges = clc_retain(*found);
  return CLC_OK;
}
