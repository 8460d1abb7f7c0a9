/* select(a): of each row of a matrix, the element that a sort would put at `rank`, from 0.
 * Its bits are found from the highest, with one pass over the row for each digit. */
#include "array/host/order.h"
#include "array/primitives/template.h"
#include "embedded.h"

enum { LEAST_CHUNK = 16384, STATE_WORDS = 2 };

static clc_status rule(const clc_request *request, clc_array **out) {
  const clc_array *a = request->inputs[0];
  return clc_add_nodes(request, &(clc_result){a->type, {2, {a->shape.dims[0], 1}}}, out);
}

static clc_status launch(const clc_call *call) {
  clc_engine *engine = call->engine;
  const clc_input *in = &call->inputs[0];
  size_t rows = in->shape.dims[0], n = in->shape.dims[1];
  int bits = 8 * (int)clc_dtypes[call->type].size;
  int digit = bits > 16 && engine->device->local_mem_size >= 16384 ? 11 : 8;
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(clc_template_get(engine, &(clc_template){clc_embedded_select_cl, CLC_COOPERATING},
                           &kernels, "%s#define DIGITS %d\n%s", clc_key_defines(call->type).text,
                           1 << digit, clc_embedded_tally_cl));

  size_t share = clc_divide_up(in->count, 8 * (size_t)engine->device->compute_units);
  size_t chunk = clc_round_up(clc_at_most(share, engine->longest_run), LEAST_CHUNK);
  CLC_AUTO clc_array *counts = NULL;
  CLC_AUTO clc_array *states = NULL;
  CLC_TRY(clc_array_scratch(engine, CLC_ULONG, rows << digit, &counts));
  CLC_TRY(clc_array_scratch(engine, CLC_ULONG, rows * STATE_WORDS, &states));
  CLC_TRY(clc_fill_run(counts, 0, counts->count, (clc_number){0}));
  for (int top = bits; top > 0; top -= digit) {
    int shift = top > digit ? top - digit : 0;
    CLC_TRY(CLC_LAUNCH(engine, kernels, "select_count", rows * clc_divide_up(n, chunk),
                       CLC_READS(in->stored), CLC_WRITES(counts), CLC_READS(states),
                       CLC_LONG_ARG(n), CLC_LONG_ARG(chunk), CLC_INT_ARG(top), CLC_INT_ARG(shift)));
    CLC_TRY(CLC_LAUNCH(engine, kernels, "select_narrow", rows, CLC_WRITES(counts),
                       CLC_WRITES(states), CLC_WRITES(call->outputs[0]),
                       CLC_LONG_ARG(*(const size_t *)call->attributes), CLC_INT_ARG(top),
                       CLC_INT_ARG(shift)));
  }
  return clc_pass_builds_on((clc_arg[]){CLC_READS(in->stored), CLC_WRITES(call->outputs[0])}, 2,
                            NULL);
}

static clc_status compute(const clc_host_call *call) {
  return clc_sort_on_host(call, *(const size_t *)call->attributes, false);
}

const clc_operation clc_select_operation = {
    "select",           rule,           CLC_ATTRIBUTE(size_t, rank), .launch = launch,
    .compute = compute, .host_cost = 32};
