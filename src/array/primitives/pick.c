/* count_picks(mask): how many elements are true in each chunk.
 * pick(mask, sums [, a]): a list of the elements of `a` where the mask is true, or without `a` of
 * their row-major positions from 1. `sums` are the running sums of those counts, and `count` is the
 * last. */
#include "array/host/compute.h"
#include "array/primitives/template.h"
#include "embedded.h"

enum { MASK, SUMS, ELEMENTS };

enum { CHUNK = CLC_GROUP * 16 };

/* With no type, the kernel that counts. */
static clc_status get_kernel(clc_engine *engine, const char *bits, bool indices,
                             clc_kernels **out) {
  return clc_template_get(
      engine, &(clc_template){clc_embedded_pick_cl, CLC_COOPERATING}, out,
      "#define COUNTS %d\n#define BITS %s\n#define INDICES %d\n#define CHUNK %dul\n", !bits,
      bits ? bits : "", indices, CHUNK);
}

static clc_status counts_rule(const clc_request *request, clc_array **out) {
  clc_shape shape = clc_shape_1d(clc_divide_up(request->inputs[MASK]->count, CHUNK));
  return clc_add_nodes(request, &(clc_result){CLC_ULONG, shape}, out);
}

static clc_status launch_counts(const clc_call *call) {
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(get_kernel(call->engine, NULL, false, &kernels));
  return CLC_LAUNCH(call->engine, kernels, "pick_count", call->outputs[0]->count,
                    CLC_READS(call->inputs[MASK].stored), CLC_WRITES(call->outputs[0]),
                    CLC_LONG_ARG(call->inputs[MASK].count));
}

static clc_status picks_rule(const clc_request *request, clc_array **out) {
  clc_array *const *in = request->inputs;
  clc_result result = {CLC_LONG, clc_shape_1d(*(const size_t *)request->attributes),
                       in[MASK]->count};
  if (request->input_count > ELEMENTS)
    result.type = in[ELEMENTS]->type, result.index_bound = in[ELEMENTS]->index_bound;
  return clc_add_nodes(request, &result, out);
}

static clc_status launch_picks(const clc_call *call) {
  const clc_input *in = call->inputs;
  const clc_array *elements = clc_optional_input(call, ELEMENTS);
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(get_kernel(call->engine, clc_bits_name(call->type), !elements, &kernels));
  return CLC_LAUNCH(call->engine, kernels, "pick_pack", in[SUMS].count, CLC_READS(in[MASK].stored),
                    CLC_READS(elements), CLC_WRITES(call->outputs[0]), CLC_READS(in[SUMS].stored),
                    CLC_LONG_ARG(in[MASK].count));
}

static clc_status compute_counts(const clc_host_call *call) {
  const uint8_t *mask = clc_host_input(call, MASK);
  for (size_t chunk = 0, total = call->inputs[MASK]->count; chunk < call->node->count; chunk++) {
    uint16_t count = 0;
    for (size_t i = chunk * CHUNK, end = clc_at_most(i + CHUNK, total); i < end; i++)
      count += mask[i] != 0;
    ((uint64_t *)call->results[0])[chunk] = count;
  }
  return CLC_OK;
}

static clc_status compute_picks(const clc_host_call *call) {
  const uint8_t *mask = clc_host_input(call, MASK);
  const void *elements = clc_host_input(call, ELEMENTS);
  void *out = call->results[0];
  const size_t count = call->node->count;
  const unsigned size = clc_dtypes[call->node->type].size;
  /* Writing every element, and moving on only after a pick, leaves no branch to mispredict. */
  for (size_t i = 0, to = 0; to < count; to += mask[i++] != 0)
    if (elements)
      clc_copy_element(out, to, elements, i, size);
    else
      ((uint64_t *)out)[to] = i + 1;
  return CLC_OK;
}

const clc_operation clc_count_picks_operation = {
    "count_picks", counts_rule, .launch = launch_counts, .compute = compute_counts, .host_cost = 1};
const clc_operation clc_pick_operation = {"pick",
                                          picks_rule,
                                          CLC_ATTRIBUTE(size_t, count),
                                          .launch = launch_picks,
                                          .compute = compute_picks,
                                          .host_cost = 1};
