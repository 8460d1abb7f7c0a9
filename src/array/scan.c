#include "array/scan.h"

#include "array/algorithm.h"
#include "array/elementwise.h"
#include "array/snippet.h"
#include "embedded.h"

#include <string.h>

enum {
  WARP_ROW = 16,     /* fills enough of a warp in lookback.cl */
  LONG_ROW = 4096,   /* and of a tile */
  CPU_CHUNK = 32768, /* few work-items, and a float's rounding errors start afresh in each */
  CPU_WIDTH = 1024,  /* columns that stay in the cache from one row to the next */
  GPU_CHUNK = 32,
};

typedef struct {
  const char *code;
  clc_dtype type; /* never half */
  clc_number identity;
} operation;

typedef struct {
  size_t outer, n, inner;
} extent;

static clc_status define(clc_text *defines, clc_style style, const operation *op, clc_dtype in) {
  return clc_define(defines, style,
                    "#define IN %s\n#define T %s\n"
                    "T combine(T a, T b) {\n  return %s(\n#line 1 \"code\"\n%s\n);\n}\n",
                    clc_dtype_stored(in)->name, clc_dtype_stored(op->type)->name,
                    op->type == CLC_BOOL ? "0 != " : "", op->code);
}

static clc_status scan_in_warps(const operation *op, const clc_array *in, extent size,
                                clc_array *out) {
  clc_engine *engine = in->engine;
  unsigned quads = clc_dtypes[op->type].size == 8 ? 4 : 8;
  size_t row_tiles = clc_divide_up(size.n, (size_t)CLC_GROUP * quads * 4);
  size_t tiles = size.outer * row_tiles;
  CLC_TEXT(defines);
  clc_text_printf(&defines, "#define QUADS %u\n", quads);
  CLC_TRY(define(&defines, CLC_PTX, op, in->type));
  clc_template code = {clc_embedded_lookback_cl, defines.data, "scan_rows", NULL};
  if (size.n < LONG_ROW)
    return CLC_LAUNCH(engine, &code, clc_divide_up(size.outer * 32, CLC_GROUP), CLC_GROUP,
                      CLC_ARRAY_ARG(in), CLC_ARRAY_ARG(out), {.number = op->identity},
                      CLC_INTEGER_ARG(size.outer), CLC_INTEGER_ARG(size.n));
  code.name = "scan_tiles";
  CLC_AUTO clc_array *board = NULL;
  CLC_TRY(clc_array_zeros(engine, CLC_ULONG, 2 * (tiles + 1), &board));
  return CLC_LAUNCH(engine, &code, tiles, CLC_GROUP, CLC_ARRAY_ARG(in), CLC_ARRAY_ARG(out),
                    CLC_ARRAY_ARG(board), {.number = op->identity}, CLC_INTEGER_ARG(size.n),
                    CLC_INTEGER_ARG(row_tiles));
}

/* Cutting an axis costs a second pass, so it is cut only as far as the device needs for work. */
static size_t chunk_length(const clc_engine *engine, extent size, size_t width) {
  size_t lines = size.outer * clc_divide_up(size.inner, width);
  if (engine->cpu_shaped)
    return lines >= 4 * (size_t)engine->device->compute_units
               ? CPU_CHUNK
               : CPU_CHUNK / clc_at_most(size.inner, width / 8);
  size_t wanted = 1024 * (size_t)engine->device->compute_units;
  return clc_at_least(clc_divide_up(size.n, clc_divide_up(wanted, lines)), GPU_CHUNK);
}

/* NOLINTNEXTLINE(misc-no-recursion): each level is at least GPU_CHUNK times shorter */
static clc_status scan_into(const operation *op, const clc_array *in, extent size, clc_array *out) {
  clc_engine *engine = in->engine;
  clc_style style = clc_style_of(engine);
  if (style == CLC_PTX && size.inner == 1 && size.n >= WARP_ROW)
    return scan_in_warps(op, in, size, out);

  size_t width = engine->cpu_shaped ? CPU_WIDTH : 1;
  size_t chunk = chunk_length(engine, size, width), chunks = clc_divide_up(size.n, chunk);
  size_t items = size.outer * chunks * clc_divide_up(size.inner, width);
  size_t group = engine->group_size, groups = clc_divide_up(items, group);
  CLC_TEXT(defines);
  CLC_TRY(define(&defines, style, op, in->type));
  clc_template code = {clc_embedded_scan_cl, defines.data, "scan_totals", NULL};
  CLC_AUTO clc_array *sums = NULL;
  if (chunks > 1) {
    CLC_AUTO clc_array *totals = NULL;
    size_t count = size.outer * chunks * size.inner;
    CLC_TRY(clc_array_scratch(engine, op->type, count, &totals));
    CLC_TRY(clc_array_scratch(engine, op->type, count, &sums));
    CLC_TRY(CLC_LAUNCH(engine, &code, groups, group, CLC_ARRAY_ARG(in), CLC_ARRAY_ARG(totals),
                       CLC_INTEGER_ARG(items), CLC_INTEGER_ARG(size.n), CLC_INTEGER_ARG(size.inner),
                       CLC_INTEGER_ARG(chunk), CLC_INTEGER_ARG(width)));
    CLC_TRY(scan_into(op, totals, (extent){size.outer, chunks, size.inner}, sums));
  }
  code.name = "scan_runs";
  return CLC_LAUNCH(engine, &code, groups, group, CLC_ARRAY_ARG(in), CLC_ARRAY_ARG(out),
                    CLC_ARRAY_ARG(sums), {.number = op->identity}, CLC_INTEGER_ARG(items),
                    CLC_INTEGER_ARG(size.n), CLC_INTEGER_ARG(size.inner), CLC_INTEGER_ARG(chunk),
                    CLC_INTEGER_ARG(width));
}

static clc_status scan(const char *code, clc_number identity, clc_dtype type, clc_array *array,
                       int axis, clc_array **out) {
  operation op = {code, type == CLC_HALF ? CLC_FLOAT : type, identity};
  clc_shape shape = axis == CLC_ALL_AXES ? clc_shape_1d(array->count) : array->shape;
  unsigned along = axis == CLC_ALL_AXES ? 0 : (unsigned)axis;
  extent size = {clc_shape_span(&shape, 0, along), shape.dims[along],
                 clc_shape_span(&shape, along + 1, shape.rank)};
  CLC_AUTO clc_array *in = NULL;
  CLC_AUTO clc_array *result = NULL;
  CLC_TRY(clc_array_dense(array, array->type == CLC_HALF ? CLC_FLOAT : array->type, &in));
  CLC_TRY(clc_array_create(array->engine, op.type, &shape, &result));
  if (array->count) CLC_TRY(scan_into(&op, in, size, result));
  return clc_array_cast(result, type, out);
}

/* Integers go through ulong, where overflow is defined. */
clc_status clc_array_cumsum(clc_array *array, int axis, clc_array **out) {
  clc_dtype type = clc_dtype_of_sum(array->type);
  if (clc_dtype_is_float(type))
    return scan("a + b", (clc_number){.real = -0.0}, type, array, axis, out);
  return scan("(ulong)a + b", (clc_number){.integer = 0}, type, array, axis, out);
}

clc_status clc_array_cumprod(clc_array *array, int axis, clc_array **out) {
  clc_dtype type = clc_dtype_of_sum(array->type);
  if (clc_dtype_is_float(type))
    return scan("a * b", (clc_number){.real = 1}, type, array, axis, out);
  return scan("(ulong)a * b", (clc_number){.integer = 1}, type, array, axis, out);
}

clc_status clc_array_scan(const char *code, clc_number identity, clc_array *array, int axis,
                          clc_array **out) {
  CLC_TRY(clc_snippet_check(code));
  return scan(code, identity, array->type, array, axis, out);
}
