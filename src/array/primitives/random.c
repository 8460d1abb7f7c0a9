/* random(like, distribution, seed, draw, low, high). Each array is a function of a seed and of its
 * own number, whatever the device. A half is made as a float, with no more bits than it has. */
#include "array/primitives/kit.h"
#include "array/primitives/table.h"
#include "embedded.h"

enum { DISTRIBUTION, SEED, DRAW, LOW, HIGH };
enum { UNIFORM, UNIFORM_HALF, NORMAL, INTEGERS };

static clc_status describe(const clc_request *request, clc_results *results) {
  const clc_number *given = request->parameters;
  if (given[DISTRIBUTION].integer == INTEGERS && given[LOW].integer >= 1 &&
      given[HIGH].integer >= 1)
    results->index_bound = (size_t)given[HIGH].integer;
  return CLC_OK;
}

static clc_status launch(const clc_call *call) {
  const clc_number *given = call->parameters;
  clc_array *out = call->outputs[0];
  int64_t distribution = given[DISTRIBUTION].integer;
  uint64_t span = (uint64_t)given[HIGH].integer - (uint64_t)given[LOW].integer;
  /* How many elements the 128 bits of one block give. */
  unsigned per = distribution == INTEGERS  ? (span > UINT32_MAX ? 1 : 2)
                 : out->type == CLC_DOUBLE ? 2
                                           : 4;
  size_t blocks = call->engine->cpu_shaped ? 8 : 1;
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(clc_template_get(
      call->engine, &(clc_template){clc_embedded_random_cl, CLC_SHORT_RUNS}, &kernels,
      "#define T %s\n#define PER %u\n#define BLOCKS %zu\n#define PRECISION %d\n"
      "#define NORMAL %d\n#define INTEGERS %d\n",
      clc_dtypes[out->type].name, per, blocks, distribution == UNIFORM_HALF ? 11 : 24,
      distribution == NORMAL, distribution == INTEGERS));
  return CLC_LAUNCH(call->engine, kernels, "random_fill",
                    clc_groups_for(kernels, clc_divide_up(out->count, blocks * per)),
                    CLC_WRITES(out), CLC_LONG_ARG(out->count), CLC_LONG_ARG(given[SEED].integer),
                    CLC_LONG_ARG(given[DRAW].integer), CLC_LONG_ARG(given[LOW].integer),
                    CLC_LONG_ARG(span + 1));
}

const clc_primitive clc_random_primitive = {"liiiii", describe, launch};
