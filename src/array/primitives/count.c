/* count_values(a): how often each of 0, 1, 2... below `bins` occurs among integers.
 * count_between(a, edges): how many elements lie between each pair of edges, whose type must hold
 * the elements and have at least 32 bits. Neither takes narrow floats. */
#include "array/host/order.h"
#include "array/primitives/template.h"
#include "embedded.h"

enum {
  TABLE = 4096, /* bins that a group counts in local memory */
  LEAST_CHUNK = 16384
};

static clc_status rule(const clc_request *request, clc_array **out) {
  size_t bins = request->input_count > 1 ? request->inputs[1]->count - 1
                                         : *(const size_t *)request->attributes;
  return clc_add_nodes(request, &(clc_result){CLC_LONG, clc_shape_1d(bins)}, out);
}

static clc_status launch(const clc_call *call) {
  clc_engine *engine = call->engine;
  const clc_input *in = &call->inputs[0];
  const clc_array *edges = clc_optional_input(call, 1);
  clc_dtype edge = edges ? edges->type : CLC_INT;
  clc_array *counts = call->outputs[0];
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(clc_template_get(
      engine, &(clc_template){clc_embedded_count_cl, CLC_COOPERATING}, &kernels,
      "#define IN %s\n#define TABLE %zu\n#define HAS_EDGES %d\n"
      "#define EDGE %s\n#define GAP %s\n#define REAL %s\n%s",
      clc_dtype_stored(in->stored->type)->name,
      clc_at_most(TABLE, engine->device->local_mem_size / 8), edges != NULL, clc_dtypes[edge].name,
      clc_dtype_is_float(edge) ? "REAL" : clc_bits_name(edge),
      edge == CLC_DOUBLE ? "double" : "float", clc_embedded_tally_cl));
  size_t share = clc_divide_up(in->count, 8 * (size_t)engine->device->compute_units);
  size_t chunk = clc_round_up(clc_at_most(share + 1, engine->longest_run), LEAST_CHUNK);
  CLC_TRY(clc_fill_run(counts, 0, counts->count, (clc_number){0}));
  return CLC_LAUNCH(engine, kernels, "count_bins", clc_divide_up(in->count, chunk),
                    CLC_READS(in->stored), CLC_WRITES(counts), CLC_READS(edges),
                    CLC_LONG_ARG(in->count), CLC_LONG_ARG(chunk), CLC_LONG_ARG(counts->count));
}

static clc_status compute_values(const clc_host_call *call) {
  CLC_AUTO clc_array *values = NULL;
  CLC_TRY(clc_copy_on_host(call->inputs[0], CLC_ULONG, &values));
  uint64_t *counts = memset(call->results[0], 0, clc_array_bytes(call->node));
  const uint64_t *bins = (const uint64_t *)values->host->data;
  for (size_t i = 0; i < values->count; i++)
    if (bins[i] < call->node->count) counts[bins[i]]++;
  return CLC_OK;
}

static clc_status compute_between(const clc_host_call *call) {
  const clc_array *edges = call->inputs[1];
  size_t bins = call->node->count;
  CLC_AUTO clc_array *values = NULL;
  CLC_TRY(clc_copy_on_host(call->inputs[0], edges->type, &values));
  uint64_t *counts = memset(call->results[0], 0, clc_array_bytes(call->node));
  for (size_t i = 0; i < values->count; i++) {
    uint64_t key = clc_key_of(values, i);
    size_t before = clc_count_before(edges, bins, key, true);
    if (before && key <= clc_key_of(edges, bins)) counts[before - 1]++;
  }
  return CLC_OK;
}

const clc_operation clc_count_values_operation = {
    "count_values", rule, CLC_ATTRIBUTE(size_t, bins), .launch = launch, .compute = compute_values,
    .host_cost = 4};
const clc_operation clc_count_between_operation = {"count_between", rule, .launch = launch,
                                                   .compute = compute_between, .host_cost = 64};
