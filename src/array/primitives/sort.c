/* sort(a), and argsort(a), which gives longs from 1: stable sorts along the last axis, with NaN
 * last. */
#include "array/host/order.h"
#include "array/primitives/template.h"
#include "embedded.h"

enum {
  DIGITS = 256,
  BATCH_BYTES = 256,   /* of one digit, that a CPU writes at once */
  SHORT_ROW = 192,     /* up to here, comparing all pairs is quicker than passes over the digits */
  CPU_CHUNK = 1 << 18, /* the least; far more than the counts that it costs */
};

/* Sorts rows of `n` by the lowest `bytes` of their keys. */
typedef struct {
  clc_engine *engine;
  const clc_array *in;
  size_t count, n;
  unsigned bytes;
  clc_array *values, *indices; /* the results; either may be NULL */
} sorting;

/* The elements of a tile for each work-item: as many as local memory holds, if rows are long. */
static unsigned tile_items(const sorting *sort) {
  unsigned items = sort->engine->ptx ? 24 : 8;
  if (clc_dtypes[sort->in->type].size == 8) items /= 2;
  return sort->engine->ptx && sort->n <= 4096 ? 4 : items;
}

static clc_status get_kernels(const sorting *sort, clc_kernels **out) {
  clc_dtype type = sort->in->type;
  bool is_short = sort->n <= SHORT_ROW,
       batches = sort->engine->cpu_shaped && !sort->indices && sort->n >= CPU_CHUNK;
  return clc_template_get(
      sort->engine,
      &(clc_template){clc_embedded_sort_cl, is_short ? CLC_SHORT_RUNS : CLC_COOPERATING}, out,
      "%s#define SHORT_ROWS %d\n#define INDICES %d\n#define ITEMS %u\n#define HELD %u\n%s",
      clc_key_defines(type).text, is_short, !is_short && sort->indices, tile_items(sort),
      batches ? BATCH_BYTES / clc_dtypes[type].size : 0, is_short ? "" : clc_embedded_tally_cl);
}

static size_t chunk_length(const sorting *sort) {
  const clc_engine *engine = sort->engine;
  bool cooperates = clc_can_cooperate(engine);
  size_t step = cooperates ? (size_t)CLC_GROUP * tile_items(sort)
                           : clc_at_most(CPU_CHUNK, engine->longest_run);
  size_t wanted = (size_t)engine->device->compute_units * (cooperates ? 32 : 4);
  return clc_round_up(clc_at_most(clc_divide_up(sort->count, wanted), engine->longest_run), step);
}

static clc_status sort_by_digits(const sorting *sort, clc_kernels *kernels) {
  clc_engine *engine = sort->engine;
  clc_dtype type = sort->in->type;
  size_t n = sort->n, rows = sort->count / n, chunk = chunk_length(sort),
         chunks = clc_divide_up(n, chunk);

  /* The passes write to two sets of arrays in turn, so that the last writes the results. */
  CLC_AUTO clc_array *values = clc_retain(sort->values);
  CLC_AUTO clc_array *other_values = NULL;
  CLC_AUTO clc_array *other_indices = NULL;
  CLC_AUTO clc_array *counts = NULL;
  if (!values && sort->bytes > 2) CLC_TRY(clc_array_scratch(engine, type, sort->count, &values));
  if (sort->bytes > 1) CLC_TRY(clc_array_scratch(engine, type, sort->count, &other_values));
  if (sort->bytes > 1 && sort->indices)
    CLC_TRY(clc_array_scratch(engine, CLC_LONG, sort->count, &other_indices));
  CLC_TRY(clc_array_create(engine, CLC_ULONG, &(clc_shape){2, {rows, DIGITS * chunks}}, &counts));

  const clc_array *from = sort->in, *indices_from = NULL;
  for (unsigned pass = 0; pass < sort->bytes; pass++) {
    unsigned left = sort->bytes - 1 - pass;
    clc_array *to = left == 0 ? sort->values : left % 2 ? other_values : values;
    clc_array *indices_to = left % 2 ? other_indices : sort->indices;
    CLC_AUTO clc_array *sums = NULL;
    CLC_TRY(CLC_LAUNCH(engine, kernels, "sort_count", rows * chunks, CLC_READS(from),
                       CLC_WRITES(counts), CLC_LONG_ARG(n), CLC_LONG_ARG(chunk),
                       CLC_INT_ARG(8 * pass)));
    CLC_TRY(clc_sum_rows(counts, &sums));
    CLC_TRY(CLC_LAUNCH(engine, kernels, "sort_move", rows * chunks, CLC_READS(from), CLC_WRITES(to),
                       CLC_READS(indices_from), CLC_WRITES(indices_to), CLC_READS(sums),
                       CLC_LONG_ARG(n), CLC_LONG_ARG(chunk), CLC_INT_ARG(8 * pass),
                       CLC_INT_ARG(to != NULL)));
    from = to;
    indices_from = indices_to;
  }
  return CLC_OK;
}

static clc_status sort_rows(const clc_input *in, unsigned bytes, clc_array *values,
                            clc_array *indices) {
  const sorting sort = {in->stored->engine,
                        in->stored,
                        in->count,
                        in->shape.dims[in->shape.rank - 1],
                        bytes ? bytes : clc_dtypes[in->stored->type].size,
                        values,
                        indices};
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(get_kernels(&sort, &kernels));
  if (sort.n > SHORT_ROW) return sort_by_digits(&sort, kernels);
  return CLC_LAUNCH(sort.engine, kernels, "sort_ranks", clc_groups_for(kernels, in->count),
                    CLC_READS(in->stored), CLC_WRITES(values), CLC_WRITES(indices),
                    CLC_LONG_ARG(in->count), CLC_INT_ARG(sort.n), CLC_INT_ARG(values != NULL),
                    CLC_INT_ARG(indices != NULL));
}

clc_status clc_sort_places(const clc_input *places, size_t limit, clc_array **sorted,
                           clc_array **order) {
  unsigned bytes = 1;
  while (limit >>= 8)
    bytes++;
  CLC_TRY(clc_array_scratch(places->stored->engine, CLC_LONG, places->count, sorted));
  CLC_TRY(clc_array_scratch(places->stored->engine, CLC_LONG, places->count, order));
  return sort_rows(places, bytes, *sorted, *order);
}

static clc_status sort_rule(const clc_request *request, clc_array **out) {
  return clc_add_nodes(request, &(clc_result){request->inputs[0]->type, request->inputs[0]->shape},
                       out);
}

static clc_status launch_sort(const clc_call *call) {
  return sort_rows(call->inputs, 0, call->outputs[0], NULL);
}

static clc_status argsort_rule(const clc_request *request, clc_array **out) {
  const clc_shape *shape = &request->inputs[0]->shape;
  return clc_add_nodes(request, &(clc_result){CLC_LONG, *shape, shape->dims[shape->rank - 1]}, out);
}

static clc_status launch_argsort(const clc_call *call) {
  return sort_rows(call->inputs, 0, NULL, call->outputs[0]);
}

static clc_status compute(const clc_host_call *call) {
  return clc_sort_on_host(call, 0, call->node->operation == &clc_argsort_operation);
}

const clc_operation clc_sort_operation = {"sort", sort_rule, .launch = launch_sort,
                                          .compute = compute, .host_cost = 16};
const clc_operation clc_argsort_operation = {"argsort", argsort_rule, .launch = launch_argsort,
                                             .compute = compute, .host_cost = 16};
