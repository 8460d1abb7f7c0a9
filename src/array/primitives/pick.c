/* count_picks(mask): how many elements are true in each chunk.
 * pick(mask, sums, count [, a]): a list of the elements of `a` where the mask is true, or without
 * `a` of their row-major positions from 1. `sums` are the running sums of those counts. */
#include "array/primitives/kit.h"
#include "array/primitives/table.h"
#include "embedded.h"

enum { MASK, SUMS, ELEMENTS };

static size_t chunk_length(const clc_engine *engine) {
  return engine->cpu_shaped ? 65536 : CLC_TEAM * 16;
}

/* With no type, the kernel that counts. */
static clc_status get_kernel(clc_engine *engine, const char *bits, bool indices,
                             clc_kernels **out) {
  return clc_template_get(
      engine, &(clc_template){clc_embedded_pick_cl, CLC_IN_TEAMS}, out,
      "#define COUNTS %d\n#define BITS %s\n#define INDICES %d\n#define CHUNK %zuul\n", !bits,
      bits ? bits : "", indices, chunk_length(engine));
}

static clc_status describe_counts(const clc_request *request, clc_results *results) {
  results->types[0] = CLC_ULONG;
  results->shapes[0] =
      clc_shape_1d(clc_divide_up(request->inputs[MASK]->count, chunk_length(request->engine)));
  return CLC_OK;
}

static clc_status launch_counts(const clc_call *call) {
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(get_kernel(call->engine, NULL, false, &kernels));
  return CLC_LAUNCH(call->engine, kernels, "pick_count", call->outputs[0]->count,
                    CLC_READS(call->inputs[MASK].stored), CLC_WRITES(call->outputs[0]),
                    CLC_LONG_ARG(call->inputs[MASK].count));
}

static clc_status describe_picks(const clc_request *request, clc_results *results) {
  const clc_array *elements = request->inputs[ELEMENTS];
  results->types[0] = elements ? elements->type : CLC_LONG;
  results->shapes[0] = clc_shape_1d((size_t)request->parameters[0].integer);
  results->index_bound = elements ? elements->index_bound : request->inputs[MASK]->count;
  return CLC_OK;
}

static clc_status launch_picks(const clc_call *call) {
  const clc_input *in = call->inputs;
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(get_kernel(call->engine, clc_bits_name(call->type), !in[ELEMENTS].stored, &kernels));
  return CLC_LAUNCH(call->engine, kernels, "pick_pack", in[SUMS].count, CLC_READS(in[MASK].stored),
                    CLC_READS(in[ELEMENTS].stored), CLC_WRITES(call->outputs[0]),
                    CLC_READS(in[SUMS].stored), CLC_LONG_ARG(in[MASK].count));
}

const clc_primitive clc_count_picks_primitive = {"a", describe_counts, launch_counts};
const clc_primitive clc_pick_primitive = {"aaio", describe_picks, launch_picks};
