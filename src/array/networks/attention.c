/* Attention and its gradients, a tile of the scores at a time, so that they are never stored.
 *
 * Each of the four computations has an `own` axis, of queries or of keys, for which it gives
 * results, and sums over the `other`. A score is `scale` times the product of a column of `own` and
 * a row of `other`. The result is the sum of the rows of `mixed`, each times a weight. An input
 * with fewer heads shares each among neighbours. Narrow floats give a result of floats.
 *
 *   own { heads, width, own }    other { heads, other, width }
 *   result { heads, n, own }     mixed { heads, other, n }
 *
 *   gives       own       weight
 *   "output"    queries   exp(score - most). It also gives each query's `most` and total weight
 *   "values"    keys      the same, times the query's `share`, which is one over that total
 *   "queries"   queries   that, times (a column of own_g by a row of other_g, less `delta`)
 *   "keys"      keys      likewise. For these two, `mixed` is `other`
 *
 * The inputs are own, other, mixed, most, share, own_g, other_g and delta, as far as they are
 * needed. After them may come a mask { planes, other or 1, own or 1 }, which is added to the
 * scores, and the longs that say which plane each head has. */
#include "array/codegen/function.h"
#include "array/graph/operands.h"
#include "array/products/product.h"
#include "embedded.h"

enum { OWN, OTHER, MIXED, MOST, SHARE, OWN_G, OTHER_G, DELTA, MOST_INPUTS = DELTA + 3 };
enum { FOR_OUTPUT, FOR_VALUES, FOR_QUERIES, FOR_KEYS };
enum { OWN_PER_TILE = 64, MOST_WIDTH = 128, NVIDIA_GROUP = 128, DECLARABLE_BYTES = 48 * 1024 };

static const unsigned matrices[] = {OWN, OTHER, MIXED, OWN_G, OTHER_G};

typedef struct {
  unsigned gives;
  bool is_causal; /* the last query sees every key, and each before it sees one fewer */
  clc_dtype type; /* of the result */
  clc_number scale;
} options;

static size_t count_needed(const options *given) {
  return given->gives == FOR_OUTPUT ? MOST : given->gives == FOR_VALUES ? OWN_G : DELTA + 1;
}

static bool is_matrix(const options *given, size_t input) {
  return input < count_needed(given) && input != MOST && input != SHARE && input != DELTA;
}

/* A CPU would convert a narrow float again for each tile, so it gets floats. */
static clc_status rule(const clc_request *request, clc_array **out) {
  const options *given = request->attributes;
  const size_t *own = request->inputs[OWN]->shape.dims, *mixed = request->inputs[MIXED]->shape.dims;
  size_t heads = clc_at_least(own[0], mixed[0]);
  if (clc_at_least(clc_at_least(own[1], own[2]), clc_at_least(mixed[1], mixed[2])) > INT32_MAX / 4)
    return CLC_FAIL("attention may have a length or a width of at most 2^29");
  clc_array *inputs[MOST_INPUTS] = {0};
  clc_request typed = {request->operation, inputs, request->input_count, given};
  clc_status status = CLC_OK;
  for (size_t i = 0; !status && i < typed.input_count; i++) {
    clc_array *input = request->inputs[i];
    bool widens = is_matrix(given, i) && input->engine->cpu_shaped;
    status = clc_array_cast(input, widens ? given->type : input->type, &inputs[i]);
  }
  clc_result sums = {given->type, {3, {heads, mixed[2], own[2]}}};
  clc_result totals = {given->type, {2, {given->gives == FOR_OUTPUT ? heads : 0, own[2]}}};
  if (!status) status = clc_add_nodes(&typed, (clc_result[]){sums, totals, totals}, out);
  for (size_t i = 0; i < MOST_INPUTS; i++)
    clc_release(inputs[i]);
  return status;
}

/* NVIDIA's kernel reads its own side only once, so that may lie in any way. */
static bool reads_view(const clc_array *node, const clc_array *view) {
  for (size_t i = 0; i < node->input_count; i++) {
    if (node->inputs[i] != view) continue;
    if (!is_matrix(node->attributes, i)) return false;
    bool is_read_once = (i == OWN || i == OWN_G) && node->engine->ptx >= CLC_PTX_MATRICES;
    if (!is_read_once && view->layout.strides[2] != 1) return false;
  }
  return true;
}

/* Whether its lines can be copied in pieces of 16 bytes. */
static bool is_aligned(const clc_input *in) {
  const int64_t *strides = in->layout.strides;
  int64_t bits = in->layout.offset | strides[0] | strides[1];
  return strides[2] == 1 && bits * clc_dtypes[in->stored->type].size % 16 == 0;
}

/* The bytes of local memory that NVIDIA's kernel takes for each of a tile's others, or 0 if it does
 * not serve. */
static size_t count_nvidia_bytes(const clc_call *call) {
  const clc_input *other = &call->inputs[OTHER];
  bool has_slopes = ((const options *)call->attributes)->gives >= FOR_QUERIES;
  const clc_input *second = &call->inputs[has_slopes ? OTHER_G : MIXED];
  size_t size = clc_dtypes[other->stored->type].size;
  size_t width = other->shape.dims[2], second_width = second->shape.dims[2];
  if (call->engine->ptx < CLC_PTX_MATRICES || size > 4 || !is_aligned(other) ||
      !is_aligned(second) || clc_at_least(width, second_width) > MOST_WIDTH)
    return 0;
  return 2 * (clc_round_up(width * size, 128) + clc_round_up(second_width * size, 128));
}

static void write_head(const clc_call *call, size_t rows, clc_text *out) {
  const options *given = call->attributes;
  const clc_input *in = call->inputs;
  size_t needed = count_needed(given);
  clc_define_factors(out, in[OWN].stored->type);
  clc_text_printf(out,
                  "#define GIVES %u\n#define ROWS %zu\n#define COLUMNS %d\n#define MASK %d\n"
                  "#define WIDTH %zu\n#define G_WIDTH %zu\n#define N %zu\n",
                  given->gives, rows, OWN_PER_TILE,
                  call->input_count > needed ? 1 + (in[needed].shape.dims[2] > 1) : 0,
                  in[OWN].shape.dims[1], needed > OWN_G ? in[OWN_G].shape.dims[1] : 0,
                  in[MIXED].shape.dims[2]);
  clc_text_put(out, clc_embedded_attention_cl);
}

static clc_status write_tiled(const clc_call *call, size_t rows, clc_text *head,
                              clc_kernel_source *out) {
  clc_engine *engine = call->engine;
  if (engine->cpu_shaped) clc_generate_math(head, engine, 16, "/* math.cl */");
  write_head(call, rows, head);
  clc_text_printf(head, "#define EXP %s%s\n", engine->cpu_shaped ? "clc_exp_" : "exp",
                  engine->cpu_shaped ? clc_dtypes[call->type].name : "");
  clc_text_put(head, clc_embedded_tiles_cl);
  *out = (clc_kernel_source){head->data, clc_embedded_attention_tiled_cl, "attention",
                             clc_can_cooperate(engine) ? CLC_GROUP : 1, CLC_GROUPS_OF_ONE};
  return clc_text_check(head);
}

/* Puts it before `*first`. */
static clc_status add_nvidia(const clc_call *call, size_t rows, bool is_wide, clc_text *head,
                             clc_kernel_source **first) {
  /* The parts of floats would take so many registers that few groups fit. */
  size_t others = call->inputs[OWN].stored->type == CLC_FLOAT ? 16 : 64;
  size_t bytes = count_nvidia_bytes(call);
  while (!is_wide && others * bytes > DECLARABLE_BYTES)
    others /= 2;
  write_head(call, rows, head);
  clc_text_printf(head, "#define OTHERS %zu\n#define HOPPER %d\n#define WIDE 64\n", others,
                  is_wide);
  clc_text_put(head, clc_embedded_matrix_cl);
  clc_text_put(head, clc_embedded_ptx_cl);
  clc_kernel_source *next = (*first)--;
  **first = (clc_kernel_source){head->data,
                                clc_embedded_attention_nvidia_cl,
                                is_wide ? "attention_hopper" : "attention_nvidia",
                                NVIDIA_GROUP,
                                CLC_GROUPS_OF_ONE,
                                .hopper_bytes = is_wide ? others * bytes : 0,
                                .next = next};
  return clc_text_check(head);
}

static clc_status get_kernels(const clc_call *call, size_t rows, clc_kernels **out) {
  CLC_TEXT(tiled);
  CLC_TEXT(nvidia);
  CLC_TEXT(hopper);
  clc_kernel_source sources[CLC_MOST_SOURCES], *first = &sources[CLC_MOST_SOURCES - 1];
  CLC_TRY(write_tiled(call, rows, &tiled, first));
  if (count_nvidia_bytes(call)) {
    CLC_TRY(add_nvidia(call, rows, false, &nvidia, &first));
    if (call->engine->ptx == CLC_PTX_HOPPER && call->inputs[OWN].stored->type != CLC_FLOAT)
      CLC_TRY(add_nvidia(call, rows, true, &hopper, &first));
  }
  return clc_kernels_get(call->engine, first, out);
}

static clc_status launch(const clc_call *call) {
  const options *given = call->attributes;
  const clc_input *in = call->inputs;
  const size_t *result = call->outputs[0]->shape.dims;
  size_t needed = count_needed(given), others = in[OTHER].shape.dims[1];
  size_t rows = clc_at_most(clc_round_up(result[1], 16), MOST_WIDTH);
  if (others > call->engine->longest_run / 8)
    return CLC_FAIL("this device's driver cannot sum %zu terms in a loop, only %zu", others,
                    call->engine->longest_run / 8);
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(get_kernels(call, rows, &kernels));

  int64_t strides[CLC_LENGTH(matrices)][4] = {0};
  clc_arg args[2 * CLC_LENGTH(matrices) + 10], *arg = args;
  for (size_t i = 0; i < CLC_LENGTH(matrices); i++) {
    const clc_input *matrix = matrices[i] < needed ? &in[matrices[i]] : &in[OWN];
    strides[i][0] = matrix->layout.offset;
    memcpy(&strides[i][1], matrix->layout.strides, 3 * sizeof(int64_t));
    *arg++ = CLC_READS(matrix->stored);
    *arg++ = CLC_VECTOR_ARG(strides[i]);
  }
  bool has_mask = call->input_count > needed;
  const int32_t sizes[8] = {(int32_t)result[2],
                            (int32_t)others,
                            (int32_t)(result[0] / in[OWN].shape.dims[0]),
                            (int32_t)(result[0] / in[OTHER].shape.dims[0]),
                            has_mask ? (int32_t)in[needed].shape.dims[1] : 0,
                            given->is_causal,
                            call->outputs[1] != NULL,
                            call->outputs[2] != NULL};
  const clc_arg rest[] = {CLC_READS(needed > MOST ? in[MOST].stored : NULL),
                          CLC_READS(needed > SHARE ? in[SHARE].stored : NULL),
                          CLC_READS(needed > DELTA ? in[DELTA].stored : NULL),
                          CLC_READS(clc_optional_input(call, needed)),
                          CLC_READS(clc_optional_input(call, needed + 1)),
                          CLC_WRITES(call->outputs[0]),
                          CLC_WRITES(call->outputs[1]),
                          CLC_WRITES(call->outputs[2]),
                          CLC_VECTOR_ARG(sizes),
                          clc_number_arg(given->type, given->scale)};
  memcpy(arg, rest, sizeof rest);
  size_t tiles =
      result[0] * clc_divide_up(result[1], rows) * clc_divide_up(result[2], OWN_PER_TILE);
  return clc_launch(call->engine, kernels, NULL, tiles, args, CLC_LENGTH(args));
}

const clc_operation clc_attention_operation = {
    "attention",
    rule,
    CLC_ATTRIBUTES(options, CLC_CHOICE(options, gives, "output", "values", "queries", "keys"),
                   CLC_FIELD(options, is_causal), CLC_FIELD(options, type),
                   CLC_FIELD(options, scale)),
    .more_results = 2,
    .launch = launch,
    .reads_view = reads_view};
