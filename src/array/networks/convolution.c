/* Convolution as a product of matrices, one of which is the windows of `in` and is never stored.
 *
 * `in` has the shape { batch, z, y, x, channels }. The windows begin at `counts` positions along
 * those three axes, `strides` apart. `taps` { phases, taps, 4 } has the ints x, y, z and 0 that
 * lead from there to each of a window's elements, which are zeros outside `in`. Each of `groups`
 * has its own share of the channels. A window's `depth` is its taps times that share.
 *
 * convolution(in, taps, weights { phases, groups, depth, n }) gives { phases, positions, groups * n
 * }. With a `chunk`, convolution(in, taps, g { positions, groups * n }) is the gradient for the
 * weights of one phase. It gives { parts, groups, depth, n }, with the sums over each chunk of the
 * positions. */
#include "array/host/multiply.h"
#include "array/networks/tiles.h"
#include "embedded.h"

enum { IN, TAPS, OTHER };

typedef struct {
  clc_shape counts, strides;
  size_t groups, chunk;
} options;

typedef struct {
  size_t phases, taps, positions, channels, depth, n; /* `channels` and `n` are of one group */
} sizes;

static sizes measure(const options *given, const clc_shape *in, const clc_shape *taps,
                     const clc_shape *other) {
  size_t channels = in->dims[4] / given->groups;
  return (sizes){taps->dims[0],
                 taps->dims[1],
                 in->dims[0] * clc_shape_span(&given->counts, 0, 3),
                 channels,
                 taps->dims[1] * channels,
                 given->chunk ? other->dims[1] / given->groups : other->dims[3]};
}

static sizes measure_nodes(const options *given, clc_array *const *in) {
  return measure(given, &in[IN]->shape, &in[TAPS]->shape, &in[OTHER]->shape);
}

static clc_status rule(const clc_request *request, clc_array **out) {
  const options *given = request->attributes;
  sizes s = measure_nodes(given, request->inputs);
  if (s.positions > INT32_MAX / 2 || s.depth > INT32_MAX / 2 || s.n > INT32_MAX / 2)
    return CLC_FAIL("a convolution may have at most 2^30 positions, or elements in a window");
  clc_shape shape = {3, {s.phases, s.positions, given->groups * s.n}};
  if (given->chunk)
    shape = (clc_shape){4, {clc_divide_up(s.positions, given->chunk), given->groups, s.depth, s.n}};
  return clc_add_nodes(request, &(clc_result){request->inputs[IN]->type, shape}, out);
}

static clc_status launch(const clc_call *call) {
  const options *given = call->attributes;
  const clc_input *in = call->inputs;
  sizes s = measure(given, &in[IN].shape, &in[TAPS].shape, &in[OTHER].shape);
  bool cooperates = clc_can_cooperate(call->engine);
  size_t columns = s.n > 32 ? 64 : s.n > 16 ? 32 : 16, rows = cooperates ? 128 : 64;
  size_t run = cooperates ? 4 : 16;
  while (s.channels % run)
    run /= 4;
  char defines[96];
  snprintf(defines, sizeof defines, "#define ROWS %zu\n#define RUN %zu\n#define FOR_WEIGHTS %d\n",
           rows, run, given->chunk != 0);
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(clc_tile_kernels(call, clc_embedded_convolution_cl, columns,
                           given->chunk ? given->chunk : s.depth, defines, &kernels));

  const size_t *dims = in[IN].shape.dims, *counts = given->counts.dims, *by = given->strides.dims;
  const size_t wide[16] = {dims[3],   dims[2],     dims[1], dims[0],      counts[2], counts[1],
                           counts[0], s.positions, by[2],   by[1],        by[0],     1,
                           s.taps,    s.channels,  s.n,     given->groups};
  int32_t geometry[16];
  for (size_t i = 0; i < 16; i++)
    geometry[i] = (int32_t)wide[i];
  size_t tiles = call->outputs[0]->shape.dims[0] * given->groups * clc_divide_up(s.n, columns) *
                 clc_divide_up(given->chunk ? s.depth : s.positions, rows);
  return CLC_LAUNCH(call->engine, kernels, given->chunk ? "conv_weights" : "conv", tiles,
                    CLC_READS(in[IN].stored), CLC_READS(in[TAPS].stored),
                    CLC_READS(in[OTHER].stored), CLC_WRITES(call->outputs[0]),
                    ((clc_arg){.size = sizeof geometry, .bytes = geometry}),
                    CLC_INT_ARG(given->chunk));
}

/* The element of `in` at which a tap's channels begin, or -1 outside. */
static int64_t find_tap(const options *given, const size_t *dims, size_t position,
                        const int32_t *tap) {
  int64_t place = 0, stride = (int64_t)dims[4];
  for (unsigned axis = 3; axis--; stride *= (int64_t)dims[axis + 1]) {
    size_t count = given->counts.dims[axis];
    int64_t at = (int64_t)(position % count * given->strides.dims[axis]) + tap[2 - axis];
    if (at < 0 || at >= (int64_t)dims[axis + 1]) return -1;
    place += at * stride;
    position /= count;
  }
  return place + (int64_t)position * stride;
}

static clc_status compute(const clc_host_call *call) {
  const options *given = call->attributes;
  sizes s = measure_nodes(given, call->inputs);
  size_t size = clc_dtypes[call->node->type].size, line = s.n * size;
  const char *in = clc_host_input(call, IN), *other = clc_host_input(call, OTHER);
  const int32_t *taps = clc_host_input(call, TAPS);
  const clc_typed_loops *loops = clc_host_loops(call->node->type);
  char *out = memset(call->results[0], 0, call->node->count * size);
  for (size_t row = 0; row < s.phases * s.positions; row++)
    for (size_t tap = 0, phase = row / s.positions; tap < s.taps; tap++) {
      int64_t place = find_tap(given, call->inputs[IN]->shape.dims, row % s.positions,
                               taps + 4 * (phase * s.taps + tap));
      size_t part = given->chunk ? row / given->chunk : phase;
      for (size_t group = 0; place >= 0 && group < given->groups; group++) {
        const char *window = in + ((size_t)place + group * s.channels) * size;
        size_t weights = ((part * given->groups + group) * s.depth + tap * s.channels) * line;
        size_t result = (row * given->groups + group) * line;
        loops->multiply_rows(given->chunk
                                 ? &(clc_host_product){s.channels, s.n, 1, window, other + result,
                                                       out + weights, 1, 1, (int64_t)s.n, 1, true}
                                 : &(clc_host_product){1, s.n, s.channels, window, other + weights,
                                                       out + result, 0, 1, (int64_t)s.n, 1, true});
      }
    }
  return CLC_OK;
}

static double host_work(const clc_array *node) {
  const options *given = node->attributes;
  sizes s = measure_nodes(given, node->inputs);
  double products = (double)(s.phases * s.positions) * (double)(s.taps * given->groups);
  return products * (256 + (double)s.channels * (double)clc_at_least(s.n, 16) / 2);
}

const clc_operation clc_convolution_operation = {
    "convolution",
    rule,
    CLC_ATTRIBUTES(options, CLC_FIELD(options, counts), CLC_FIELD(options, strides),
                   CLC_FIELD(options, groups), CLC_FIELD(options, chunk)),
    .launch = launch,
    .compute = compute,
    .host_work = host_work};
