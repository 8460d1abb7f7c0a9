#include "array/products/product.h"

#include "embedded.h"

enum {
  SMALL_RESULT = 256, /* elements of a matrix, too few for a group */
  LONGEST_UNSPLIT = 1024,
  SHORTEST_CHUNK = 256,
  LONGEST_CHUNK = 8192, /* rounding piles up along it */
  CHUNK_UNIT = 32
};

static size_t count_tiles(const clc_product *p, const clc_product_kernel *kernel) {
  return p->batch * clc_divide_up(p->m, kernel->rows) * clc_divide_up(p->n, kernel->columns);
}

static void choose_direct(const clc_product *p, clc_product_kernel *out) {
  const clc_engine *engine = p->engine;
  size_t rows = engine->cpu_shaped ? 4
                : p->m > 8         ? 2
                                   : 1,
         columns = engine->cpu_shaped && p->n > 8 ? 16 : 4;
  /* Two more roundings would show in so short a sum, and the work hides behind the memory. */
  bool compensates = !engine->cpu_shaped && p->k <= 8 && p->type == CLC_FLOAT;
  *out = (clc_product_kernel){
      clc_embedded_product_direct_cl,
      "matmul_direct",
      rows,
      columns,
      engine->group_size,
      true,
      (size_t)engine->device->compute_units * (engine->cpu_shaped ? 8 : 1024),
      {{"TILES_AT_ONCE", engine->cpu_shaped ? 64 : 1}, {"COMPENSATED", compensates}}};
}

static void define_tiled(clc_product_kernel *out, size_t across, size_t quads, size_t depth,
                         bool one_stretch) {
  const clc_product_kernel with = {
      .defines = {
          {"WIDEST", across}, {"QUADS", quads}, {"DEPTH", depth}, {"ONE_STRETCH", one_stretch}}};
  memcpy(out->defines, with.defines, sizeof with.defines);
}

static void choose_tiled(const clc_product *p, clc_product_kernel *out) {
  size_t units = p->engine->device->compute_units, across = p->n <= 16   ? 4
                                                            : p->n <= 32 ? 8
                                                            : p->m <= 32 ? 32
                                                                         : 16;
  *out = (clc_product_kernel){clc_embedded_product_tiled_cl, "matmul_tiled", 128,      128,
                              p->engine->group_size,         false,          2 * units};
  bool is_large = across == 16 && p->m > 64 && p->n > 64 && count_tiles(p, out) >= units &&
                  clc_dtype_computed(p->type)->size <= 4;
  size_t down = CLC_GROUP / across, depth = clc_dtypes[p->type].size == 8 || across < 8 ? 8 : 16;
  while (!is_large && down * across > CLC_GROUP / 4 && 2 * down >= p->m)
    down /= 2;
  if (!is_large) out->rows = down * 4, out->columns = across * 4;
  out->group = clc_at_most(out->group, down * across);
  define_tiled(out, across, is_large ? 2 : 1, depth, p->k <= depth);
}

/* The tiled kernel, on the tiles of NVIDIA's. Their sides are powers of two from 32. */
static void choose_stand_in(const clc_product *p, const clc_product_kernel *nvidia,
                            clc_product_kernel *out) {
  bool is_double = p->type == CLC_DOUBLE;
  size_t quads = !is_double && nvidia->rows > 64 && nvidia->columns > 32 ? 2 : 1;
  size_t across = clc_at_most(nvidia->columns / 4 / quads, 16);
  *out = (clc_product_kernel){
      clc_embedded_product_tiled_cl, "matmul_tiled", nvidia->rows, nvidia->columns,
      clc_at_most(nvidia->rows / 4 / quads * across, p->engine->group_size)};
  define_tiled(out, across, quads, is_double ? 8 : 16, false);
}

/* Gives how many there are. Each stands in for the one before, if that fails to build. */
static size_t choose_kernels(const clc_product *p, clc_product_kernel out[CLC_MOST_SOURCES]) {
  size_t count = p->kernel ? 0 : clc_choose_nvidia_products(p, out);
  bool is_small = p->m * p->n <= SMALL_RESULT || p->engine->group_size < 16;
  if (p->kernel)
    *out = *p->kernel;
  else if (count)
    choose_stand_in(p, out, &out[count]);
  else
    (is_small && !p->windows ? choose_direct : choose_tiled)(p, out);
  return count + 1;
}

size_t clc_product_chunk(const clc_product *p) {
  if (p->k <= LONGEST_UNSPLIT || (!p->windows && clc_blas_takes(p))) return p->k;
  clc_product_kernel choices[CLC_MOST_SOURCES];
  choose_kernels(p, choices);
  size_t parts = choices->fill / count_tiles(p, choices);
  /* The parts may take as much memory as the operands do. */
  size_t for_accuracy =
      clc_at_most(clc_divide_up(p->k, LONGEST_CHUNK), p->k / clc_at_most(p->m, p->n));
  size_t chunk = clc_divide_up(p->k, clc_at_least(clc_at_least(parts, for_accuracy), 1));
  chunk = clc_at_most(clc_at_least(chunk, SHORTEST_CHUNK), p->engine->longest_run / 16);
  return clc_round_up(chunk, CHUNK_UNIT);
}

static clc_product sizes_of(clc_engine *engine, clc_dtype type, const clc_shape *a,
                            const clc_shape *b) {
  unsigned last = a->rank - 1;
  return (clc_product){engine,        type,          a->dims[last - 1],
                       b->dims[last], a->dims[last], clc_shape_span(a, 0, last - 1)};
}

static clc_status rule(const clc_request *request, clc_array **out) {
  clc_result result = {request->inputs[0]->type, request->inputs[0]->shape};
  clc_shape *shape = &result.shape;
  size_t k = shape->dims[shape->rank - 1], chunk = *(const size_t *)request->attributes;
  shape->dims[shape->rank - 1] = request->inputs[1]->shape.dims[shape->rank - 1];
  if (chunk < k) {
    memmove(shape->dims + 1, shape->dims, shape->rank++ * sizeof *shape->dims);
    shape->dims[0] = clc_divide_up(k, chunk);
    result.type = clc_dtype_widened(result.type);
  }
  return clc_add_nodes(request, &result, out);
}

static bool has_epilogue(const clc_array *node) {
  clc_product p = sizes_of(node->engine, node->inputs[0]->type, &node->inputs[0]->shape,
                           &node->inputs[1]->shape);
  return !clc_blas_takes(&p);
}

static bool reads_view(const clc_array *node, const clc_array *view) {
  return has_epilogue(node) || clc_blas_reads(view);
}

/* Leading axes whose strides allow it become one, and so does the last of them with the rows, if
 * all its matrices are multiplied by the same one. */
static void find_strides(clc_product *p, const clc_input *a, const clc_input *b) {
  unsigned last = a->shape.rank - 1;
  p->a = (clc_factor){
      a->stored, a->layout.offset, a->layout.strides[last - 1], a->layout.strides[last], {0}};
  p->b = (clc_factor){
      b->stored, b->layout.offset, b->layout.strides[last], b->layout.strides[last - 1], {0}};
  for (unsigned axis = last - 1; axis--;) {
    int64_t length = (int64_t)a->shape.dims[axis], a_stride = a->layout.strides[axis],
            b_stride = b->layout.strides[axis];
    unsigned top = p->batch_axes - 1;
    if (length == 1) continue;
    if (!p->batch_axes && !b_stride && a_stride == p->a.outer_stride * (int64_t)p->m &&
        p->m * (size_t)length < INT32_MAX) {
      p->m *= (size_t)length;
      p->batch /= (size_t)length;
    } else if (p->batch_axes && a_stride == p->a.batch_strides[top] * p->batch_dims[top] &&
               b_stride == p->b.batch_strides[top] * p->batch_dims[top]) {
      p->batch_dims[top] *= length;
    } else {
      p->a.batch_strides[p->batch_axes] = a_stride;
      p->b.batch_strides[p->batch_axes] = b_stride;
      p->batch_dims[p->batch_axes++] = length;
    }
  }
}

void clc_define_factors(clc_text *out, clc_dtype type) {
  const clc_dtype_info *info = &clc_dtypes[type];
  bool is_real = clc_dtype_is_float(type);
  /* Integers are taken as unsigned, where overflow is defined. */
  clc_text_printf(out, "#define IN %s\n#define T %s\n#define SIZE %u\n",
                  is_real ? clc_dtype_stored(type)->name : clc_bits_name(type),
                  is_real ? clc_dtype_computed(type)->name : clc_bits_name(type), info->size);
  if (info->narrow_code)
    clc_text_printf(out, "%s#define NARROW(name) %s_##name\n#define FETCH(from) %s_LOAD(from, 0)\n",
                    info->narrow_code, info->name, info->name);
  else
    clc_text_printf(out, "#define FETCH(from) *(from)\n");
}

/* `out` points into `head`. */
static clc_status write_source(const clc_product *p, const clc_product_kernel *kernel,
                               clc_text *head, clc_kernel_source *out) {
  const clc_epilogue *epilogue = p->call->epilogue;
  clc_text_put(head, epilogue->source);
  clc_define_factors(head, p->type);
  clc_text_printf(
      head,
      "#define RESULT %s\n#define KIND '%c'\n#define BATCH_AXES %u\n#define WINDOWS %d\n"
      "#define ROWS %zu\n#define COLUMNS %zu\n"
      "#define A_INNER_MAJOR %d\n#define B_INNER_MAJOR %d\n",
      clc_dtype_computed(p->type)->name, clc_dtypes[p->type].kind, p->batch_axes,
      p->windows != NULL, kernel->rows, kernel->columns, clc_factor_is_inner_major(&p->a),
      clc_factor_is_inner_major(&p->b));
  for (size_t i = 0; i < CLC_LENGTH(kernel->defines) && kernel->defines[i].name; i++)
    clc_text_printf(head, "#define %s %zu\n", kernel->defines[i].name, kernel->defines[i].value);
  clc_text_put(head, clc_embedded_product_cl);
  if (p->windows) clc_text_put(head, clc_embedded_product_windows_cl);
  for (size_t i = 0; i < CLC_LENGTH(kernel->needs) && kernel->needs[i]; i++)
    clc_text_put(head, kernel->needs[i]);
  *out = (clc_kernel_source){head->data,
                             kernel->source,
                             kernel->name,
                             kernel->group,
                             kernel->tile_for_each_item ? CLC_MORE_GROUPS : CLC_SMALLER_GROUPS,
                             epilogue->has_unknown_code,
                             kernel->hopper_bytes};
  return clc_text_check(head);
}

static clc_status get_kernels(const clc_product *p, const clc_product_kernel *choices, size_t count,
                              clc_kernels **out) {
  clc_text heads[CLC_MOST_SOURCES] = {0};
  clc_kernel_source sources[CLC_MOST_SOURCES];
  clc_status status = CLC_OK;
  for (size_t i = 0; !status && i < count; i++) {
    status = write_source(p, &choices[i], &heads[i], &sources[i]);
    if (i) sources[i - 1].next = &sources[i];
  }
  if (!status) status = clc_kernels_get(p->engine, sources, out);
  for (size_t i = 0; i < count; i++)
    clc_text_free(&heads[i]);
  return status;
}

clc_status clc_product_launch(const clc_product *p) {
  const clc_epilogue *epilogue = p->call->epilogue;
  clc_product_kernel choices[CLC_MOST_SOURCES];
  size_t count = choose_kernels(p, choices);
  if (!*epilogue->kernels) CLC_TRY(get_kernels(p, choices, count, epilogue->kernels));
  size_t tiles = count_tiles(p, choices) * clc_divide_up(p->k, p->chunk);
  const size_t sizes[8] = {p->m, p->n, p->k, p->chunk, p->batch, tiles};
  const int64_t strides[8] = {p->a.offset, p->a.outer_stride, p->a.inner_stride, 0,
                              p->b.offset, p->b.outer_stride, p->b.inner_stride};
  const void *const vectors[] = {sizes, strides, p->batch_dims, p->a.batch_strides,
                                 p->b.batch_strides};
  clc_arg args[5 + CLC_LENGTH(vectors) + epilogue->count], *arg = args;
  *arg++ = CLC_READS(p->a.stored);
  *arg++ = CLC_READS(p->b.stored);
  for (size_t i = 0; i < (p->batch_axes ? CLC_LENGTH(vectors) : 2); i++)
    *arg++ = (clc_arg){.size = sizeof strides, .bytes = vectors[i]};
  if (p->windows) {
    *arg++ = CLC_READS(p->windows->taps);
    *arg++ = CLC_VECTOR_ARG(p->windows->geometry);
    *arg++ = CLC_VECTOR_ARG(p->windows->reciprocals);
  }
  arg = clc_put(arg, epilogue->args, epilogue->count * sizeof *arg);
  size_t each = !choices->tile_for_each_item ? 1 : p->engine->cpu_shaped ? 64 : choices->group;
  return clc_launch(p->engine, *epilogue->kernels, NULL, clc_divide_up(tiles, each), args,
                    (size_t)(arg - args));
}

static clc_status launch(const clc_call *call) {
  const clc_input *a = &call->inputs[0], *b = &call->inputs[1];
  clc_product p = sizes_of(call->engine, a->stored->type, &a->shape, &b->shape);
  p.chunk = *(const size_t *)call->attributes;
  p.call = call;
  find_strides(&p, a, b);
  return call->epilogue ? clc_product_launch(&p) : clc_blas_multiply(&p);
}

const clc_operation clc_product_operation = {"product",
                                             rule,
                                             CLC_ATTRIBUTE(size_t, chunk),
                                             .launch = launch,
                                             .reads_view = reads_view,
                                             .has_epilogue = has_epilogue};
