/* search(sorted, values, right, sides): for each value, how many of a sorted list come before it,
 * with equal ones if `right` is 1. Both have one type, which is not half, and NaN is last. `sides`
 * may be bools that say `right` for each value. */
#include "array/primitives/kit.h"
#include "array/primitives/table.h"
#include "embedded.h"

enum { SORTED, VALUES, SIDES };

static clc_status describe(const clc_request *request, clc_results *results) {
  results->types[0] = CLC_LONG;
  results->shapes[0] = request->inputs[VALUES]->shape;
  return CLC_OK;
}

static clc_status launch(const clc_call *call) {
  const clc_input *in = call->inputs;
  size_t span = call->engine->cpu_shaped ? 8 : 1;
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(clc_template_get(
      call->engine, &(clc_template){clc_embedded_search_cl, CLC_SHORT_RUNS}, &kernels,
      "#define T %s\n#define RIGHT %d\n#define HAS_SIDES %d\n#define SPAN %zu\n",
      clc_dtype_stored(in[SORTED].stored->type)->name, call->parameters[0].integer != 0,
      in[SIDES].stored != NULL, span));
  return CLC_LAUNCH(call->engine, kernels, "search",
                    clc_groups_for(kernels, clc_divide_up(in[VALUES].count, span)),
                    CLC_READS(in[SORTED].stored), CLC_READS(in[VALUES].stored),
                    CLC_READS(in[SIDES].stored), CLC_WRITES(call->outputs[0]),
                    CLC_LONG_ARG(in[SORTED].count), CLC_LONG_ARG(in[VALUES].count));
}

const clc_primitive clc_search_primitive = {"aaio", describe, launch};
