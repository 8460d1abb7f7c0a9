/* Choosing among the shapes of product_nvidia.cl and product_hopper.cl. */
#include "array/products/product.h"
#include "embedded.h"

enum {
  SHORTEST_FOR_FLOATS = 32, /* below which plain sums round less than the split does */
  SHORTEST = 16,
  SMALLEST_RESULT = 128,
  LONG_INNER_AXIS = 4096,
  SHORTEST_FOR_HOPPER = 256,
  SHORTEST_FOR_WIDEST = 1024, /* below which the epilogue must hide behind a second group */
  HOPPER_ROWS = 128
};

/* In blocks of 32 by 32. The stages of each fit in 48 KiB. */
typedef struct {
  unsigned warps_down, warps_across, blocks_down, blocks_across, slices, stages;
  unsigned resident; /* groups that one compute unit holds */
} shape;

/* By the size of an element. */
static const shape large[] = {
    [2] = {2, 2, 2, 2, 1, 3, 2}, [4] = {2, 2, 2, 1, 1, 4, 2}, [8] = {2, 4, 2, 1, 1, 3, 1}};
static const shape medium = {2, 2, 2, 1, 1, 4, 2}, small = {2, 2, 1, 1, 2, 3, 2};
static const shape tall = {4, 1, 1, 1, 1, 4, 4}, wide = {1, 4, 1, 1, 1, 4, 4},
                   sliced = {1, 1, 1, 1, 4, 3, 4}, single = {1, 1, 1, 1, 1, 3, 12};

static size_t count_groups(const clc_product *p, const shape *s) {
  return p->batch * clc_divide_up(p->m, (size_t)32 * s->warps_down * s->blocks_down) *
         clc_divide_up(p->n, (size_t)32 * s->warps_across * s->blocks_across);
}

static size_t enough_groups(const clc_product *p) {
  return p->engine->device->compute_units * 3 / 4;
}

/* A long inner axis is cut into parts, which have groups of their own. */
static size_t enough_tiles(const clc_product *p) {
  return clc_divide_up(enough_groups(p), clc_divide_up(p->k, LONG_INNER_AXIS));
}

static shape choose_shape(const clc_product *p) {
  size_t enough = enough_groups(p);
  if (p->m <= 32 || p->n <= 32) {
    const shape *narrow = p->m <= 32 ? &wide : &tall;
    if (clc_at_least(p->m, p->n) > 64 && count_groups(p, narrow) >= enough) return *narrow;
    return count_groups(p, &single) >= 4 * enough ? single : sliced;
  }
  enough = enough_tiles(p);
  const shape *largest = &large[clc_dtypes[p->type].size];
  if (p->m > 64 && p->n > 64 && count_groups(p, largest) >= enough) return *largest;
  if (p->m > 64 && count_groups(p, &medium) >= enough) return medium;
  return count_groups(p, &small) >= enough / 2 ? small : sliced;
}

/* Whether it can be copied in pieces of 16 bytes. */
static bool is_aligned(const clc_product *p, const clc_factor *factor) {
  bool inner_major = clc_factor_is_inner_major(factor);
  int64_t bits = factor->offset | (inner_major ? factor->outer_stride : factor->inner_stride);
  for (unsigned axis = 0; axis < p->batch_axes; axis++)
    bits |= factor->batch_strides[axis];
  return (inner_major ? factor->inner_stride : factor->outer_stride) == 1 &&
         bits * clc_dtypes[p->type].size % 16 == 0;
}

/* The columns of Hopper's tile, or 0 if its instruction does not serve. A tile takes time for its
 * columns, and for its rows as for 64 more. */
static unsigned choose_hopper_columns(const clc_product *p) {
  if (p->engine->ptx != CLC_PTX_HOPPER || p->type == CLC_DOUBLE || p->k < SHORTEST_FOR_HOPPER ||
      p->m <= 64 || p->n <= 32)
    return 0;
  /* Few floats come from memory at a time, which is too slow for an operand that is read once. */
  if (p->type == CLC_FLOAT && p->n <= 64 && !p->windows) return 0;
  unsigned best = 0;
  size_t least_time = SIZE_MAX;
  unsigned widest = p->type == CLC_FLOAT || p->k < SHORTEST_FOR_WIDEST ? 128 : 256;
  for (unsigned columns = 64; columns <= widest; columns *= 2) {
    size_t tiles = p->batch * clc_divide_up(p->m, HOPPER_ROWS) * clc_divide_up(p->n, columns);
    size_t groups = tiles * clc_divide_up(p->k, LONG_INNER_AXIS);
    size_t time = clc_divide_up(groups, p->engine->device->compute_units) * (columns + 64);
    if (tiles >= enough_tiles(p) && time <= least_time) best = columns, least_time = time;
  }
  return best;
}

static void describe(const clc_product *p, const shape *s, unsigned wide, clc_product_kernel *out) {
  *out = (clc_product_kernel){
      clc_embedded_product_nvidia_cl,
      "matmul_nvidia",
      (size_t)32 * s->warps_down * s->blocks_down,
      (size_t)32 * s->warps_across * s->blocks_across,
      (size_t)32 * s->warps_down * s->warps_across * s->slices,
      false,
      (size_t)p->engine->device->compute_units * s->resident,
      {{"DOWN", s->blocks_down},
       {"ACROSS", s->blocks_across},
       {"SLICES", s->slices},
       {"STAGES", s->stages},
       {"A_ALIGNED", is_aligned(p, &p->a)},
       {"B_ALIGNED", is_aligned(p, &p->b)},
       {"HOPPER", wide != 0},
       {"WIDE", wide}},
      {clc_embedded_matrix_cl, clc_embedded_ptx_cl, clc_embedded_product_tensor_cl}};
}

/* Hopper's kernel, and the older one on its tiles. */
static void describe_hopper(const clc_product *p, unsigned columns, clc_product_kernel *out) {
  bool is_float = p->type == CLC_FLOAT;
  unsigned blocks = !is_float && columns > 64 ? 2 : 1, lines = HOPPER_ROWS + columns;
  shape s = {2, columns / 32 / blocks, 2, blocks, 1, 48 * 1024 / (lines * 64), 1};
  describe(p, &s, 0, &out[1]);
  /* Floats have two stages, each of two parts. */
  s.stages = !is_float && columns == 128 ? 3 : 4;
  s.resident = !is_float && columns < 256 ? 2 : 1;
  describe(p, &s, columns, out);
  out->source = clc_embedded_product_hopper_cl;
  out->name = "matmul_hopper";
  out->group = CLC_GROUP;
  out->hopper_bytes = (size_t)s.stages * lines * 128;
}

size_t clc_choose_nvidia_products(const clc_product *p, clc_product_kernel *out) {
  if (p->engine->ptx < CLC_PTX_MATRICES || !clc_dtype_is_float(p->type) ||
      p->k < (p->type == CLC_FLOAT ? SHORTEST_FOR_FLOATS : SHORTEST) ||
      (p->m * p->n < SMALLEST_RESULT && p->k < SMALLEST_RESULT))
    return 0;
  unsigned columns = choose_hopper_columns(p);
  if (columns) {
    describe_hopper(p, columns, out);
    return 2;
  }
  shape s = choose_shape(p);
  describe(p, &s, 0, out);
  return 1;
}
