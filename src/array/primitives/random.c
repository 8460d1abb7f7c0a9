/* random(like): random numbers in the shape and type of an array, whose values it does not use.
 * They are a function of the seed and of the number of the draw, whatever the device. */
#include "array/graph/operands.h"
#include "array/host/compute.h"
#include "array/primitives/template.h"
#include "embedded.h"

#include <math.h>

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

static uint64_t span_of(const options *given) {
  return (uint64_t)given->high - (uint64_t)given->low;
}

/* How many elements the 128 bits of one block give. */
static unsigned per_block(const options *given, clc_dtype type) {
  if (given->distribution == INTEGERS) return span_of(given) > UINT32_MAX ? 1 : 2;
  return type == CLC_DOUBLE ? 2 : 4;
}

static clc_status launch(const clc_call *call) {
  const options *given = call->attributes;
  clc_array *out = call->outputs[0];
  unsigned distribution = given->distribution, per = per_block(given, out->type);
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
                    CLC_LONG_ARG(given->draw), CLC_LONG_ARG(given->low),
                    CLC_LONG_ARG(span_of(given) + 1));
}

/* On the host, as in random.cl */

static void philox(const options *given, uint64_t block, uint32_t words[4]) {
  uint64_t seed = (uint64_t)given->seed, draw = (uint64_t)given->draw;
  uint32_t a = (uint32_t)block, b = block >> 32, c = (uint32_t)draw, d = draw >> 32;
  uint32_t key_low = (uint32_t)seed, key_high = seed >> 32;
  for (int i = 0; i < 10; i++, key_low += 0x9E3779B9, key_high += 0xBB67AE85) {
    uint64_t of_c = (uint64_t)c * 0xCD9E8D57, of_a = (uint64_t)a * 0xD2511F53;
    a = (uint32_t)(of_c >> 32) ^ b ^ key_low, b = (uint32_t)of_c;
    c = (uint32_t)(of_a >> 32) ^ d ^ key_high, d = (uint32_t)of_a;
  }
  memcpy(words, (uint32_t[]){a, b, c, d}, 4 * sizeof *words);
}

static uint64_t high_product(uint64_t a, uint64_t b) {
  uint64_t middle = (a >> 32) * (uint32_t)b + ((uint64_t)(uint32_t)a * (uint32_t)b >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) +
         (((uint32_t)a * (b >> 32) + (uint32_t)middle) >> 32);
}

static void values_of(const options *given, unsigned per, const uint32_t r[4], clc_number *out) {
  uint64_t pair[] = {(uint64_t)r[1] << 32 | r[0], (uint64_t)r[3] << 32 | r[2]};
  uint64_t span = span_of(given) + 1;
  for (unsigned k = 0; k < per; k++) {
    if (given->distribution != INTEGERS) {
      out[k].real = per == 4 ? (r[k] >> (32 - given->bits)) / (double)(1 << given->bits)
                             : (double)(pair[k] >> 11) * 0x1p-53;
      continue;
    }
    uint64_t carried = per == 1 ? high_product(pair[1], span) : 0;
    uint64_t step =
        span ? high_product(pair[k], span) + (pair[k] * span + carried < carried) : pair[k];
    out[k].integer = (int64_t)((uint64_t)given->low + step);
  }
  for (unsigned k = 0; given->distribution == NORMAL && k < per; k += 2) {
    double radius = sqrt(-2 * log(1 - out[k].real)), angle = 2 * M_PI * out[k + 1].real;
    out[k].real = radius * cos(angle);
    out[k + 1].real = radius * sin(angle);
  }
}

static clc_status compute(const clc_host_call *call) {
  unsigned per = per_block(call->attributes, call->node->type);
  for (size_t at = 0, block = 0; at < call->node->count; block++) {
    uint32_t words[4];
    clc_number values[4];
    philox(call->attributes, block, words);
    values_of(call->attributes, per, words, values);
    for (unsigned k = 0; k < per && at < call->node->count; k++)
      clc_set_result(call, at++, values[k]);
  }
  return CLC_OK;
}

const clc_operation clc_random_operation = {
    "random",
    rule,
    CLC_ATTRIBUTES(options, CLC_CHOICE(options, distribution, "uniform", "normal", "integers"),
                   CLC_FIELD(options, seed), CLC_FIELD(options, draw), CLC_FIELD(options, low),
                   CLC_FIELD(options, high)),
    .launch = launch,
    .compute = compute,
    .host_cost = 64};
