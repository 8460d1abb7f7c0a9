/* scan(a): the running results of an associative expression along an axis. Neither its type nor
 * that of `a` is a narrow float. */
#include "array/host/compute.h"
#include "array/primitives/template.h"
#include "embedded.h"

#include <math.h>

enum {
  WARP_ROW = 16,     /* fills enough of a warp in lookback.cl */
  LONG_ROW = 4096,   /* and of a tile */
  CPU_CHUNK = 32768, /* few work-items */
  CPU_WIDTH = 1024,  /* columns that stay in the cache from one row to the next */
  GPU_CHUNK = 32,
};

typedef struct {
  clc_dtype type;
  clc_snippet *code; /* NULL for a sum of integers */
  clc_number identity;
  size_t axis; /* from 1 */
  bool is_sum; /* one of floats keeps what its roundings lose */
} options;

typedef struct {
  size_t outer, n, inner;
} extent;

static clc_status get_kernels(const options *op, const clc_array *in, const clc_template *code,
                              unsigned quads, clc_kernels **out) {
  return clc_template_get(
      in->engine, code, out,
      "#define IN %s\n#define T %s\n#define COMPENSATED %d\n#define WIDTH "
      "%d\n#define QUADS %u\n%s%s",
      clc_dtype_stored(in->type)->name, clc_dtype_stored(op->type)->name,
      op->is_sum && clc_dtype_is_float(op->type), in->engine->cpu_shaped ? CPU_WIDTH : 1, quads,
      op->code ? "" : "#define combine(a, b) ((a) + (b))\n", clc_embedded_running_cl);
}

static clc_status scan_in_warps(const options *op, const clc_array *in, extent size,
                                clc_array *out) {
  clc_engine *engine = in->engine;
  unsigned quads = clc_dtypes[op->type].size == 8 ? 4 : 8;
  size_t row_tiles = clc_divide_up(size.n, (size_t)CLC_GROUP * quads * 4),
         tiles = size.outer * row_tiles;
  clc_arg identity = clc_number_arg(op->type, op->identity);
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(get_kernels(op, in, &(clc_template){clc_embedded_lookback_cl, CLC_COOPERATING, op->code},
                      quads, &kernels));
  if (size.n < LONG_ROW)
    return CLC_LAUNCH(engine, kernels, "scan_rows", clc_groups_for(kernels, size.outer * 32),
                      CLC_READS(in), CLC_WRITES(out), identity, CLC_LONG_ARG(size.outer),
                      CLC_INT_ARG(size.n));
  CLC_AUTO clc_array *board = NULL;
  CLC_TRY(clc_array_scratch(engine, CLC_ULONG, 4 * (tiles + 1), &board));
  CLC_TRY(clc_fill_run(board, 0, board->count, (clc_number){0}));
  return CLC_LAUNCH(engine, kernels, "scan_tiles", tiles, CLC_READS(in), CLC_WRITES(out),
                    CLC_WRITES(board), identity, CLC_LONG_ARG(size.n), CLC_INT_ARG(row_tiles));
}

/* Cutting an axis costs a second pass, so it is cut only as far as the device needs for work. */
static size_t chunk_length(const clc_engine *engine, extent size, size_t width) {
  size_t lines = size.outer * clc_divide_up(size.inner, width);
  if (engine->cpu_shaped)
    return lines >= 4 * (size_t)engine->device->compute_units
               ? CPU_CHUNK
               : CPU_CHUNK / clc_at_most(size.inner, width / 8);
  size_t wanted = 1024 * (size_t)engine->device->compute_units;
  size_t chunk = clc_divide_up(size.n, clc_divide_up(wanted, lines));
  return clc_at_least(clc_at_most(chunk, engine->longest_run / 8), GPU_CHUNK);
}

/* NOLINTNEXTLINE(misc-no-recursion): each level is at least GPU_CHUNK times shorter */
static clc_status scan_into(const options *op, const clc_array *in, extent size, clc_array *out) {
  clc_engine *engine = in->engine;
  if (engine->ptx && clc_can_cooperate(engine) && size.inner == 1 && size.n >= WARP_ROW)
    return scan_in_warps(op, in, size, out);

  size_t width = engine->cpu_shaped ? CPU_WIDTH : 1;
  size_t chunk = chunk_length(engine, size, width), chunks = clc_divide_up(size.n, chunk);
  size_t items = size.outer * chunks * clc_divide_up(size.inner, width);
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_AUTO clc_array *sums = NULL;
  CLC_TRY(get_kernels(op, in, &(clc_template){clc_embedded_scan_cl, CLC_LONG_RUNS, op->code}, 0,
                      &kernels));
  size_t groups = clc_groups_for(kernels, items);
  if (chunks > 1) {
    CLC_AUTO clc_array *totals = NULL;
    size_t count = size.outer * chunks * size.inner;
    CLC_TRY(clc_array_scratch(engine, op->type, count, &totals));
    CLC_TRY(clc_array_scratch(engine, op->type, count, &sums));
    CLC_TRY(CLC_LAUNCH(engine, kernels, "scan_totals", groups, CLC_READS(in), CLC_WRITES(totals),
                       CLC_LONG_ARG(items), CLC_LONG_ARG(size.n), CLC_LONG_ARG(size.inner),
                       CLC_LONG_ARG(chunk), CLC_LONG_ARG(width)));
    CLC_TRY(scan_into(op, totals, (extent){size.outer, chunks, size.inner}, sums));
  }
  return CLC_LAUNCH(engine, kernels, "scan_runs", groups, CLC_READS(in), CLC_WRITES(out),
                    CLC_READS(sums), clc_number_arg(op->type, op->identity), CLC_LONG_ARG(items),
                    CLC_LONG_ARG(size.n), CLC_LONG_ARG(size.inner), CLC_LONG_ARG(chunk),
                    CLC_LONG_ARG(width));
}

clc_status clc_sum_rows(clc_array *counts, clc_array **out) {
  CLC_TRY(clc_array_create(counts->engine, CLC_ULONG, &counts->shape, out));
  return scan_into(&(options){.type = CLC_ULONG}, counts,
                   (extent){counts->shape.dims[0], counts->shape.dims[1], 1}, *out);
}

static clc_status rule(const clc_request *request, clc_array **out) {
  const options *given = request->attributes;
  return clc_add_nodes(request, &(clc_result){given->type, request->inputs[0]->shape}, out);
}

static extent extent_of(const options *given, const clc_shape *shape) {
  unsigned axis = (unsigned)given->axis - 1;
  return (extent){clc_shape_span(shape, 0, axis), shape->dims[axis],
                  clc_shape_span(shape, axis + 1, shape->rank)};
}

static clc_status launch(const clc_call *call) {
  return scan_into(call->attributes, call->inputs[0].stored,
                   extent_of(call->attributes, &call->inputs[0].shape), call->outputs[0]);
}

/* A sum of floats has more digits while it runs, but overflows as its type does. */
static clc_status compute(const clc_host_call *call) {
  const options *given = call->attributes;
  extent size = extent_of(given, &call->node->shape);
  bool is_sum = !given->code || given->code->sign == '+';
  CLC_AUTO clc_array *typed = NULL;
  CLC_TRY(clc_copy_on_host(call->inputs[0], given->type, &typed));
  // NOLINTBEGIN(bugprone-macro-parentheses): `T` is a type
#define SCAN(T, WIDE, overflows)                                                                   \
  for (size_t line = 0; line < size.outer * size.inner; line++) {                                  \
    size_t at = line / size.inner * size.n * size.inner + line % size.inner;                       \
    const T *in = (const T *)typed->host->data;                                                    \
    T *out = (T *)call->results[0];                                                                \
    WIDE running = out[at] = in[at];                                                               \
    for (size_t i = 1; i < size.n; i++) {                                                          \
      at += size.inner;                                                                            \
      running = is_sum ? running + in[at] : (T)running * in[at];                                   \
      out[at] = (T)running;                                                                        \
      if (overflows) running = out[at];                                                            \
    }                                                                                              \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  if (given->type == CLC_FLOAT)
    SCAN(float, double, __builtin_expect(isinf(out[at]), 0))
  else if (given->type == CLC_DOUBLE)
    SCAN(double, long double, __builtin_expect(isinf(out[at]), 0))
  else
    SCAN(uint64_t, uint64_t, false)
  return CLC_OK;
}

static double host_work(const clc_array *node) {
  const options *given = node->attributes;
  bool is_known = (!given->code || given->code->sign) &&
                  (given->type == CLC_FLOAT || clc_dtypes[given->type].size == 8);
  return is_known ? 5.0 * (double)node->count : INFINITY;
}

const clc_operation clc_scan_operation = {
    "scan",
    rule,
    CLC_ATTRIBUTES(options, CLC_FIELD(options, type), CLC_FIELD(options, code),
                   CLC_FIELD(options, identity), CLC_FIELD(options, axis),
                   CLC_FIELD(options, is_sum)),
    .launch = launch,
    .compute = compute,
    .host_work = host_work};
