/* search(sorted, values [, sides]): for each value, how many of a sorted list come before it, with
 * equal ones if `right`. Both have one type, which is not a narrow float, and NaN is last. `sides`
 * are bools that say `right` for each value. */
#include "array/host/order.h"
#include "array/primitives/template.h"
#include "embedded.h"

enum { SORTED, VALUES, SIDES };

static clc_status rule(const clc_request *request, clc_array **out) {
  return clc_add_nodes(request, &(clc_result){CLC_LONG, request->inputs[VALUES]->shape}, out);
}

static clc_status launch(const clc_call *call) {
  const clc_input *in = call->inputs;
  const clc_array *sides = clc_optional_input(call, SIDES);
  size_t span = call->engine->cpu_shaped ? 8 : 1;
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(clc_template_get(
      call->engine, &(clc_template){clc_embedded_search_cl, CLC_SHORT_RUNS}, &kernels,
      "#define T %s\n#define RIGHT %d\n#define HAS_SIDES %d\n#define SPAN %zu\n",
      clc_dtype_stored(in[SORTED].stored->type)->name, *(const bool *)call->attributes,
      sides != NULL, span));
  return CLC_LAUNCH(call->engine, kernels, "search",
                    clc_groups_for(kernels, clc_divide_up(in[VALUES].count, span)),
                    CLC_READS(in[SORTED].stored), CLC_READS(in[VALUES].stored), CLC_READS(sides),
                    CLC_WRITES(call->outputs[0]), CLC_LONG_ARG(in[SORTED].count),
                    CLC_LONG_ARG(in[VALUES].count));
}

static clc_status compute(const clc_host_call *call) {
  const clc_array *sorted = call->inputs[SORTED];
  const uint8_t *sides = clc_host_input(call, SIDES);
  for (size_t i = 0; i < call->node->count; i++)
    ((uint64_t *)call->results[0])[i] =
        clc_count_before(sorted, sorted->count, clc_key_of(call->inputs[VALUES], i),
                         sides ? sides[i] : *(const bool *)call->attributes);
  return CLC_OK;
}

static double host_work(const clc_array *node) {
  return 128.0 * (double)node->count;
}

const clc_operation clc_search_operation = {"search",
                                            rule,
                                            CLC_ATTRIBUTE(bool, right),
                                            .launch = launch,
                                            .compute = compute,
                                            .host_work = host_work};
