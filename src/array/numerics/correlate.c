/* correlate(in, taps, planes, tap_planes): sums of products of the taps with each window that lies
 * wholly inside `in`. Both are stacks of matrices, of one type, which is not a narrow float or
 * bool. Plane p of the result has plane planes[p] + tap_planes[t] of `in` under plane t of the
 * taps. */
#include "array/host/multiply.h"
#include "array/primitives/template.h"
#include "embedded.h"

enum { IN, TAPS, PLANES, TAP_PLANES };
enum { MOST_UNROLLED = 16, CPU_VECTORS = 16 };

typedef struct {
  size_t rows, row_length; /* of each plane of the result */
  size_t stride;           /* between the taps of a row */
} options;

static clc_status rule(const clc_request *request, clc_array **out) {
  const options *given = request->attributes;
  clc_shape shape = {3, {request->inputs[PLANES]->count, given->rows, given->row_length}};
  return clc_add_nodes(request, &(clc_result){request->inputs[IN]->type, shape}, out);
}

static clc_status launch(const clc_call *call) {
  clc_engine *engine = call->engine;
  const clc_input *in = call->inputs;
  const size_t *dims = call->outputs[0]->shape.dims, *taps = in[TAPS].shape.dims;
  size_t lanes = engine->cpu_shaped && dims[2] >= 16 ? 16 : 1;
  /* A work-item has several sums under way. Down a column they share most of what they read. */
  size_t down = dims[1] < 4 ? 1 : engine->cpu_shaped ? 4 : 8;
  size_t across = down == 1 && dims[2] >= 1024 ? 4 : 1;
  size_t turns = engine->cpu_shaped ? CPU_VECTORS : 1;
  size_t columns = clc_divide_up(dims[2], lanes * across * turns);
  size_t items = dims[0] * clc_divide_up(dims[1], down) * columns;
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(clc_template_get(
      engine, &(clc_template){clc_embedded_correlate_cl, CLC_LONG_RUNS}, &kernels,
      "#define T %s\n#define LANES %zu\n#define DOWN %zu\n#define ACROSS %zu\n#define TURNS %zu\n"
      "#define FIXED_HEIGHT %zu\n",
      clc_dtype_is_float(call->type) ? clc_dtypes[call->type].name : clc_bits_name(call->type),
      lanes, down, across, turns, taps[1] <= MOST_UNROLLED ? taps[1] : 0));
  return CLC_LAUNCH(
      engine, kernels, "correlate", clc_groups_for(kernels, items), CLC_READS(in[IN].stored),
      CLC_READS(in[TAPS].stored), CLC_READS(in[PLANES].stored), CLC_READS(in[TAP_PLANES].stored),
      CLC_WRITES(call->outputs[0]), CLC_LONG_ARG(items), CLC_LONG_ARG(columns),
      CLC_LONG_ARG(in[IN].shape.dims[1]), CLC_LONG_ARG(in[IN].shape.dims[2]), CLC_LONG_ARG(dims[1]),
      CLC_LONG_ARG(dims[2]), CLC_INT_ARG(taps[0]), CLC_INT_ARG(taps[1]), CLC_INT_ARG(taps[2]),
      CLC_LONG_ARG(((const options *)call->attributes)->stride));
}

/* A row of taps times a matrix whose rows are windows of one row. */
static clc_status compute(const clc_host_call *call) {
  const options *given = call->attributes;
  clc_dtype type = clc_multiplied_type(call->node->type);
  CLC_AUTO clc_array *in = NULL;
  CLC_AUTO clc_array *taps = NULL;
  CLC_AUTO clc_array *wide = NULL;
  CLC_TRY(clc_copy_on_host(call->inputs[IN], type, &in));
  CLC_TRY(clc_copy_on_host(call->inputs[TAPS], type, &taps));
  CLC_TRY(clc_begin_product(call, &wide));
  const int64_t *planes = clc_host_input(call, PLANES), *layers = clc_host_input(call, TAP_PLANES);
  const size_t *dims = in->shape.dims, *window = taps->shape.dims, size = clc_dtypes[type].size;
  char *out = wide ? wide->host->data : call->results[0];
  for (size_t row = 0; row < call->node->count / given->row_length; row++)
    for (size_t tap = 0; tap < window[0] * window[1]; tap++) {
      size_t plane = (size_t)(planes[row / given->rows] + layers[tap / window[1]]);
      size_t from = plane * dims[1] + row % given->rows + tap % window[1];
      clc_host_loops(type)->multiply_rows(&(clc_host_product){
          1, given->row_length, window[2], taps->host->data + tap * window[2] * size,
          in->host->data + from * dims[2] * size, out + row * given->row_length * size, 0, 1,
          (int64_t)given->stride, 1, tap});
    }
  return clc_end_product(call, wide);
}

static double host_work(const clc_array *node) {
  const size_t *dims = node->shape.dims;
  return (double)(dims[0] * dims[1] * (dims[2] + 32)) * (double)node->inputs[TAPS]->count / 2;
}

const clc_operation clc_correlate_operation = {"correlate",
                                               rule,
                                               CLC_ATTRIBUTES(options, CLC_FIELD(options, rows),
                                                              CLC_FIELD(options, row_length),
                                                              CLC_FIELD(options, stride)),
                                               .launch = launch,
                                               .compute = compute,
                                               .host_work = host_work};
