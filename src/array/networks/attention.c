/* Attention and its gradients, a tile of the scores at a time, so that they are never stored.
 *
 * Each of the four computations has an `own` axis, of queries or of keys, for which it gives
 * results, and sums over the `other`. A score is the product of a column of own { heads, width, own
 * } and a row of other { heads, other, width }. The result { heads, n, own } is the sum of the rows
 * of mixed { heads, other, n }, each times a weight. An input with fewer heads shares each among
 * neighbours.
 *
 *   gives       own       weight
 *   "output"    queries   exp(score - most). Also gives `most` and the weights' total, { heads, own
 * } "values"    keys      the same, with `most` as an input "queries"   queries   the same, times
 * (a column of own_g by a row of other_g, less `delta`) "keys"      keys      likewise
 *
 * The inputs are own, other, mixed, most, own_g, other_g and delta, as far as they are needed.
 * After them may come a mask { planes, other or 1, own or 1 }, which is added to the scores, and
 * the longs that say which plane each head has. */
#include "array/codegen/function.h"
#include "array/networks/tiles.h"
#include "embedded.h"

enum { OWN, OTHER, MIXED, MOST, OWN_G, OTHER_G, DELTA };
enum { FOR_OUTPUT, FOR_VALUES, FOR_QUERIES, FOR_KEYS };
enum { OWN_PER_TILE = 64, MOST_WIDTH = 128 };

typedef struct {
  unsigned gives;
  bool is_causal; /* the last query sees every key, and each before it sees one fewer */
} options;

static clc_status rule(const clc_request *request, clc_array **out) {
  const size_t *own = request->inputs[OWN]->shape.dims, *mixed = request->inputs[MIXED]->shape.dims;
  size_t heads = clc_at_least(own[0], mixed[0]);
  if (clc_at_least(clc_at_least(own[1], own[2]), clc_at_least(mixed[1], mixed[2])) > INT32_MAX / 4)
    return CLC_FAIL("attention may have a length or a width of at most 2^29");
  clc_dtype type = request->inputs[OWN]->type;
  bool has_totals = ((const options *)request->attributes)->gives == FOR_OUTPUT;
  clc_result totals = {type, {2, {has_totals ? heads : 0, own[2]}}};
  return clc_add_nodes(request,
                       (clc_result[]){{type, {3, {heads, mixed[2], own[2]}}}, totals, totals}, out);
}

static clc_status launch(const clc_call *call) {
  const options *given = call->attributes;
  const clc_input *in = call->inputs;
  const size_t *result = call->outputs[0]->shape.dims;
  size_t needed = given->gives == FOR_OUTPUT   ? MOST
                  : given->gives == FOR_VALUES ? OWN_G
                                               : DELTA + 1;
  bool has_mask = call->input_count > needed;
  const clc_input *mask = &in[needed];
  size_t rows = clc_at_most(clc_round_up(result[1], 16), MOST_WIDTH);

  CLC_TEXT(defines);
  clc_text_printf(&defines,
                  "#define GIVES %u\n#define ROWS %zu\n#define MASK %d\n#define EXP %s%s\n",
                  given->gives, rows, has_mask ? 1 + (mask->shape.dims[2] > 1) : 0,
                  call->engine->cpu_shaped ? "clc_exp_" : "exp",
                  call->engine->cpu_shaped ? clc_dtypes[call->type].name : "");
  if (call->engine->cpu_shaped) clc_generate_math(&defines, call->engine, 16, "/* math.cl */");
  CLC_TRY(clc_text_check(&defines));
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(clc_tile_kernels(call, clc_embedded_attention_cl, OWN_PER_TILE, in[OTHER].shape.dims[1],
                           defines.data, &kernels));

  const clc_array *used[DELTA + 1];
  for (size_t i = 0; i <= DELTA; i++)
    used[i] = i < needed ? in[i].stored : NULL;
  const int32_t sizes[8] = {(int32_t)result[2],
                            (int32_t)in[OTHER].shape.dims[1],
                            (int32_t)in[OWN].shape.dims[1],
                            (int32_t)result[1],
                            used[OWN_G] ? (int32_t)in[OWN_G].shape.dims[1] : 0,
                            (int32_t)(result[0] / in[OWN].shape.dims[0]),
                            (int32_t)(result[0] / in[OTHER].shape.dims[0]),
                            has_mask ? (int32_t)mask->shape.dims[1] : 0};
  size_t tiles =
      result[0] * clc_divide_up(result[1], rows) * clc_divide_up(result[2], OWN_PER_TILE);
  return CLC_LAUNCH(
      call->engine, kernels, "attention", tiles, CLC_READS(used[OWN]), CLC_READS(used[OTHER]),
      CLC_READS(used[MIXED]), CLC_READS(used[MOST]), CLC_READS(used[OWN_G]),
      CLC_READS(used[OTHER_G]), CLC_READS(used[DELTA]), CLC_READS(has_mask ? mask->stored : NULL),
      CLC_READS(has_mask ? mask[1].stored : NULL), CLC_WRITES(call->outputs[0]),
      CLC_WRITES(call->outputs[1]), CLC_WRITES(call->outputs[2]),
      ((clc_arg){.size = sizeof sizes, .bytes = sizes}), CLC_INT_ARG(given->is_causal),
      CLC_INT_ARG((call->outputs[1] != NULL) | (call->outputs[2] != NULL) << 1));
}

const clc_operation clc_attention_operation = {
    "attention", rule,
    CLC_ATTRIBUTES(options, CLC_CHOICE(options, gives, "output", "values", "queries", "keys"),
                   CLC_FIELD(options, is_causal)),
    .more_results = 2, .launch = launch};
