/* count_values(a, bins): how often each of 0, 1, 2... occurs among integers.
 * count_between(a, edges): how many elements lie between each pair of edges, whose type must hold
 * the elements and have at least 32 bits. Neither takes halves. */
#include "array/primitives/kit.h"
#include "array/primitives/table.h"
#include "embedded.h"

enum {
  TABLE = 4096, /* bins that a group counts in local memory */
  LEAST_CHUNK = 16384
};

static clc_status describe(const clc_request *request, clc_results *results) {
  const clc_array *edges = request->inputs[1];
  results->types[0] = CLC_LONG;
  results->shapes[0] =
      clc_shape_1d(edges ? edges->count - 1 : (size_t)request->parameters[0].integer);
  return CLC_OK;
}

static clc_status launch(const clc_call *call) {
  clc_engine *engine = call->engine;
  const clc_input *in = &call->inputs[0];
  const clc_array *edges = call->inputs[1].stored;
  clc_dtype edge = edges ? edges->type : CLC_INT;
  clc_array *counts = call->outputs[0];
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(clc_template_get(engine, &(clc_template){clc_embedded_count_cl, CLC_IN_TEAMS}, &kernels,
                           "#define IN %s\n#define TABLE %zu\n#define HAS_EDGES %d\n"
                           "#define EDGE %s\n#define GAP %s\n#define REAL %s\n",
                           clc_dtype_stored(in->stored->type)->name,
                           clc_at_most(TABLE, engine->device->local_mem_size / 8), edges != NULL,
                           clc_dtypes[edge].name,
                           clc_dtype_is_float(edge) ? "REAL" : clc_bits_name(edge),
                           edge == CLC_DOUBLE ? "double" : "float"));
  size_t share = clc_divide_up(in->count, 8 * (size_t)engine->device->compute_units);
  size_t chunk = clc_round_up(clc_at_most(share + 1, engine->longest_run), LEAST_CHUNK);
  CLC_TRY(clc_fill_run(counts, 0, counts->count, (clc_number){0}));
  return CLC_LAUNCH(engine, kernels, "count_bins", clc_divide_up(in->count, chunk),
                    CLC_READS(in->stored), CLC_WRITES(counts), CLC_READS(edges),
                    CLC_LONG_ARG(in->count), CLC_LONG_ARG(chunk), CLC_LONG_ARG(counts->count));
}

const clc_primitive clc_count_values_primitive = {"ai", describe, launch};
const clc_primitive clc_count_between_primitive = {"aa", describe, launch};
