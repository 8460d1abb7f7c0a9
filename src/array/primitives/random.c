/* random(like): random numbers in the shape and type of an array, whose values it does not use.
 * They are a function of the seed and of the number of the draw, whatever the device. */
#include "array/graph/operands.h"
#include "array/primitives/template.h"
#include "embedded.h"

enum { UNIFORM, NORMAL, INTEGERS };

typedef struct {
  unsigned distribution;
  int64_t seed, draw, low, high;
  int bits; /* of a uniform float; set by the rule */
} options;

/* A narrow float is drawn as a float, with no more bits than it has, so that it never rounds up
 * to 1. */
static clc_status rule(const clc_request *request, clc_array **out) {
  const clc_array *like = request->inputs[0];
  options given = *(const options *)request->attributes;
  clc_result result = {clc_dtype_widened(like->type), like->shape};
  bool is_narrow = given.distribution == UNIFORM && result.type != like->type;
  given.bits = 1 + clc_dtypes[is_narrow ? like->type : CLC_FLOAT].fraction_bits;
  if (given.distribution == INTEGERS && given.low >= 1 && given.high >= 1)
    result.index_bound = (size_t)given.high;
  CLC_AUTO clc_array *drawn = NULL;
  CLC_TRY(clc_add_nodes(&(clc_request){request->operation, request->inputs, 0, &given}, &result,
                        &drawn));
  return clc_array_cast(drawn, like->type, out);
}

static clc_status launch(const clc_call *call) {
  const options *given = call->attributes;
  clc_array *out = call->outputs[0];
  unsigned distribution = given->distribution;
  uint64_t span = (uint64_t)given->high - (uint64_t)given->low;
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
      clc_dtypes[out->type].name, per, blocks, given->bits, distribution == NORMAL,
      distribution == INTEGERS));
  return CLC_LAUNCH(call->engine, kernels, "random_fill",
                    clc_groups_for(kernels, clc_divide_up(out->count, blocks * per)),
                    CLC_WRITES(out), CLC_LONG_ARG(out->count), CLC_LONG_ARG(given->seed),
                    CLC_LONG_ARG(given->draw), CLC_LONG_ARG(given->low), CLC_LONG_ARG(span + 1));
}

const clc_operation clc_random_operation = {
    "random", rule,
    CLC_ATTRIBUTES(options, CLC_CHOICE(options, distribution, "uniform", "normal", "integers"),
                   CLC_FIELD(options, seed), CLC_FIELD(options, draw), CLC_FIELD(options, low),
                   CLC_FIELD(options, high)),
    .launch = launch};
