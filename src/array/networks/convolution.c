/* Convolution as a product of matrices, one of which is the windows of `in` and is never stored.
 *
 * `in` has the shape { batch, z, y, x, channels }. The windows begin at `counts` positions along
 * those three axes, `strides` apart. `taps` { phases, taps, 4 } has the ints x, y, z and 0 that
 * lead from there to each of a window's elements, which are zeros outside `in`. Each of `groups`
 * has its own share of the channels. A window's `depth` is its taps times that share.
 *
 * convolution(in, taps, weights { phases, groups, depth, n }) gives { phases, groups, batch, z, y,
 * x, n }, for the positions. With `for_weights`, convolution(in, taps, g { positions, groups, n })
 * is the gradient for the weights of one phase, in their shape. Its route is the primitive
 * `window_product`, which takes the inner axis a `chunk` at a time, as product.h's does. */
#include "array/graph/operands.h"
#include "array/graph/reduce.h"
#include "array/host/multiply.h"
#include "array/products/product.h"
#include "embedded.h"

enum { IN, TAPS, OTHER, INPUTS };

typedef struct {
  clc_shape counts, strides;
  size_t groups, chunk;
  bool for_weights;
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
                 other->dims[other->rank - 1]};
}

static sizes measure_nodes(const options *given, clc_array *const *in) {
  return measure(given, &in[IN]->shape, &in[TAPS]->shape, &in[OTHER]->shape);
}

/* An epilogue takes only work in the result's own shape, so the positions keep their axes. */
static clc_shape shape_of(const options *given, const sizes *s, const clc_array *in) {
  const size_t *counts = given->counts.dims;
  if (given->for_weights) return (clc_shape){4, {s->phases, given->groups, s->depth, s->n}};
  return (clc_shape){
      7, {s->phases, given->groups, in->shape.dims[0], counts[0], counts[1], counts[2], s->n}};
}

/* `out` points to `windows`, and on a CPU to `own`. */
static clc_product as_product(clc_engine *engine, clc_dtype type, const options *given,
                              const sizes *s, const clc_windows *windows, clc_product_kernel *own) {
  size_t run = 16;
  while (s->channels % run)
    run /= 4;
  *own = (clc_product_kernel){clc_embedded_convolution_cl,
                              "convolve",
                              64,
                              s->n > 32 ? 64 : clc_round_up(s->n, 16),
                              1,
                              .fill = (size_t)4 * engine->device->compute_units,
                              .defines = {{"RUN", run}},
                              .needs = {clc_embedded_tiles_cl}};
  return (clc_product){engine,
                       type,
                       given->for_weights ? s->depth : s->positions,
                       s->n,
                       given->for_weights ? s->positions : s->depth,
                       s->phases * given->groups,
                       windows,
                       engine->cpu_shaped ? own : NULL};
}

/* The primitive */

static clc_status product_rule(const clc_request *request, clc_array **out) {
  const options *given = request->attributes;
  sizes s = measure_nodes(given, request->inputs);
  clc_result result = {request->inputs[IN]->type, shape_of(given, &s, request->inputs[IN])};
  size_t parts = clc_divide_up(given->for_weights ? s.positions : s.depth, given->chunk);
  if (parts > 1) {
    clc_shape *shape = &result.shape;
    memmove(shape->dims + 1, shape->dims, shape->rank++ * sizeof *shape->dims);
    shape->dims[0] = parts;
    result.type = clc_dtype_widened(result.type);
  }
  return clc_add_nodes(request, &result, out);
}

/* The multiplier and the shift that divide any number below 2^31. */
static void find_reciprocal(size_t divisor, uint32_t *out) {
  uint32_t shift = 0;
  while ((size_t)1 << shift < divisor)
    shift++;
  out[0] = (uint32_t)(((uint64_t)1 << (31 + shift)) / divisor + 1);
  out[1] = shift;
}

static clc_windows describe_windows(const options *given, const sizes *s, const clc_input *in) {
  const size_t *dims = in[IN].shape.dims, *counts = given->counts.dims, *by = given->strides.dims;
  const size_t geometry[] = {dims[3], dims[2], dims[1], 0, counts[2], counts[1],   counts[0],    0,
                             by[2],   by[1],   by[0],   1, s->taps,   s->channels, given->groups};
  clc_windows windows = {in[TAPS].stored};
  for (size_t i = 0; i < CLC_LENGTH(geometry); i++)
    windows.geometry[i] = (int32_t)geometry[i];
  for (size_t i = 0; i < 4; i++)
    find_reciprocal(i < 3 ? counts[2 - i] : s->channels, &windows.reciprocals[2 * i]);
  return windows;
}

static clc_status launch(const clc_call *call) {
  enum { FAR = 16 }; /* stands for the stride between windows: more than 1, and aligned */
  const options *given = call->attributes;
  const clc_input *in = call->inputs;
  sizes s = measure(given, &in[IN].shape, &in[TAPS].shape, &in[OTHER].shape);
  clc_windows windows = describe_windows(given, &s, in);
  clc_product_kernel own;
  clc_product p = as_product(call->engine, in[IN].stored->type, given, &s, &windows, &own);
  int64_t n = (int64_t)s.n, groups = (int64_t)given->groups, matrix = (int64_t)s.depth * n;
  p.call = call;
  p.chunk = given->chunk;
  p.batch_axes = 2;
  p.batch_dims[0] = groups, p.batch_dims[1] = (int64_t)s.phases;
  if (given->for_weights) {
    p.a = (clc_factor){in[IN].stored, 0, 1, FAR, {(int64_t)s.channels}};
    p.b = (clc_factor){in[OTHER].stored, 0, 1, groups * n, {n}};
  } else {
    p.a = (clc_factor){in[IN].stored, 0, FAR, 1, {(int64_t)s.channels}};
    p.b = (clc_factor){in[OTHER].stored, 0, 1, n, {matrix, groups * matrix}};
  }
  return clc_product_launch(&p);
}

static bool has_epilogue(const clc_array *node) {
  (void)node;
  return true;
}

#define ATTRIBUTES                                                                                 \
  CLC_ATTRIBUTES(options, CLC_FIELD(options, counts), CLC_FIELD(options, strides),                 \
                 CLC_FIELD(options, groups), CLC_FIELD(options, chunk),                            \
                 CLC_FIELD(options, for_weights))

const clc_operation clc_window_product_operation = {"window_product", product_rule, ATTRIBUTES,
                                                    .launch = launch, .has_epilogue = has_epilogue};

/* The operation */

static clc_status rule(const clc_request *request, clc_array **out) {
  const options *given = request->attributes;
  const clc_array *in = request->inputs[IN];
  sizes s = measure_nodes(given, request->inputs);
  if (s.positions > INT32_MAX / 2 || s.depth > INT32_MAX / 2 || s.n > INT32_MAX / 2)
    return CLC_FAIL("a convolution may have at most 2^30 positions, or elements in a window");
  if (s.n < 2) return CLC_FAIL("an epilogue needs a last axis of at least 2");
  clc_result result = {in->type, shape_of(given, &s, in)};
  size_t count = 0;
  CLC_TRY(clc_shape_count(&result.shape, &count));
  CLC_TRY(clc_storage_check_size(in->engine->context, count * clc_dtypes[in->type].size));
  return clc_add_nodes(request, &result, out);
}

static clc_status route(const clc_array *node, clc_array **out) {
  options given = *(const options *)node->attributes;
  clc_dtype type = node->engine->cpu_shaped ? clc_dtype_widened(node->type) : node->type;
  sizes s = measure_nodes(&given, node->inputs);
  clc_product_kernel own;
  clc_product p = as_product(node->engine, type, &given, &s, &(clc_windows){0}, &own);
  given.chunk = clc_product_chunk(&p);
  CLC_AUTO clc_array *in = NULL;
  CLC_AUTO clc_array *other = NULL;
  CLC_AUTO clc_array *parts = NULL;
  CLC_AUTO clc_array *sum = NULL;
  CLC_TRY(clc_array_cast(node->inputs[IN], type, &in));
  CLC_TRY(clc_array_cast(node->inputs[OTHER], type, &other));
  CLC_TRY(
      clc_operate(&(clc_request){&clc_window_product_operation,
                                 (clc_array *[]){in, node->inputs[TAPS], other}, INPUTS, &given},
                  &parts));
  if (given.chunk < p.k)
    CLC_TRY(clc_operate_on(&clc_sum_operation, parts, &(clc_reduction){1}, &sum));
  return clc_array_cast(sum ? sum : parts, node->type, out);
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
  clc_dtype type = clc_dtype_widened(call->node->type);
  CLC_AUTO clc_array *dense_in = NULL;
  CLC_AUTO clc_array *dense_taps = NULL;
  CLC_AUTO clc_array *dense_other = NULL;
  CLC_AUTO clc_array *wide = NULL;
  CLC_TRY(clc_copy_on_host(call->inputs[IN], type, &dense_in));
  CLC_TRY(clc_copy_on_host(call->inputs[TAPS], CLC_INT, &dense_taps));
  CLC_TRY(clc_copy_on_host(call->inputs[OTHER], type, &dense_other));
  CLC_TRY(clc_begin_product(call, &wide));
  size_t size = clc_dtypes[type].size, line = s.n * size;
  const char *in = dense_in->host->data, *other = dense_other->host->data;
  const int32_t *taps = (const void *)dense_taps->host->data;
  const clc_typed_loops *loops = clc_host_loops(type);
  char *out = memset(wide ? wide->host->data : call->results[0], 0, call->node->count * size);
  for (size_t row = 0; row < s.phases * s.positions; row++)
    for (size_t tap = 0, phase = row / s.positions, at = row % s.positions; tap < s.taps; tap++) {
      int64_t place =
          find_tap(given, call->inputs[IN]->shape.dims, at, taps + 4 * (phase * s.taps + tap));
      for (size_t group = 0; place >= 0 && group < given->groups; group++) {
        const char *window = in + ((size_t)place + group * s.channels) * size;
        size_t matrix = phase * given->groups + group;
        size_t weights = (matrix * s.depth + tap * s.channels) * line;
        loops->multiply_rows(given->for_weights
                                 ? &(clc_host_product){s.channels, s.n, 1, window,
                                                       other + (at * given->groups + group) * line,
                                                       out + weights, 1, 1, (int64_t)s.n, 1, true}
                                 : &(clc_host_product){1, s.n, s.channels, window, other + weights,
                                                       out + (matrix * s.positions + at) * line, 0,
                                                       1, (int64_t)s.n, 1, true});
      }
    }
  return clc_end_product(call, wide);
}

static double host_work(const clc_array *node) {
  const options *given = node->attributes;
  sizes s = measure_nodes(given, node->inputs);
  double products = (double)(s.phases * s.positions) * (double)(s.taps * given->groups);
  return products * (256 + (double)s.channels * (double)clc_at_least(s.n, 16) / 2);
}

const clc_operation clc_convolution_operation = {
    "convolution", rule, ATTRIBUTES, .route = route, .compute = compute, .host_work = host_work};
