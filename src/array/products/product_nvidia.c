/* Choosing among the shapes of product_nvidia.cl. */
#include "array/products/product.h"
#include "embedded.h"

enum {
  FIRST_WITH_TF32 = 80,     /* and with copies that go straight to local memory */
  SHORTEST_FOR_FLOATS = 32, /* below which plain sums round less than the split does */
  SHORTEST = 16,
  SMALLEST_RESULT = 128,
  LONG_INNER_AXIS = 4096
};

/* In blocks of 32 by 32. The stages of each fit in 48 KiB. */
typedef struct {
  unsigned warps_down, warps_across, blocks_down, blocks_across, slices, stages;
  unsigned resident; /* groups that one compute unit holds */
} shape;

static const shape large[] = {[CLC_HALF] = {2, 2, 2, 2, 1, 3, 2},
                              [CLC_FLOAT] = {2, 2, 2, 1, 1, 4, 2},
                              [CLC_DOUBLE] = {2, 4, 2, 1, 1, 3, 1}};
static const shape medium = {2, 2, 2, 1, 1, 4, 2}, small = {2, 2, 1, 1, 2, 3, 2};
static const shape tall = {4, 1, 1, 1, 1, 4, 4}, wide = {1, 4, 1, 1, 1, 4, 4},
                   sliced = {1, 1, 1, 1, 4, 3, 4}, single = {1, 1, 1, 1, 1, 3, 12};

static size_t count_groups(const clc_product *p, const shape *s) {
  return p->batch * clc_divide_up(p->m, (size_t)32 * s->warps_down * s->blocks_down) *
         clc_divide_up(p->n, (size_t)32 * s->warps_across * s->blocks_across);
}

static shape choose_shape(const clc_product *p) {
  size_t enough = p->engine->device->compute_units * 3 / 4;
  if (p->m <= 32 || p->n <= 32) {
    const shape *narrow = p->m <= 32 ? &wide : &tall;
    if (clc_at_least(p->m, p->n) > 64 && count_groups(p, narrow) >= enough) return *narrow;
    return count_groups(p, &single) >= 4 * enough ? single : sliced;
  }
  /* A long inner axis is cut into parts, which have groups of their own. */
  enough = clc_divide_up(enough, clc_divide_up(p->k, LONG_INNER_AXIS));
  if (p->m > 64 && p->n > 64 && count_groups(p, &large[p->type]) >= enough) return large[p->type];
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

bool clc_choose_nvidia_product(const clc_product *p, clc_product_kernel *out) {
  if (p->engine->ptx < FIRST_WITH_TF32 || !clc_dtype_is_float(p->type) ||
      p->k < (p->type == CLC_FLOAT ? SHORTEST_FOR_FLOATS : SHORTEST) ||
      (p->m * p->n < SMALLEST_RESULT && p->k < SMALLEST_RESULT))
    return false;
  shape s = choose_shape(p);
  *out = (clc_product_kernel){clc_embedded_product_nvidia_cl,
                              "matmul_nvidia",
                              (size_t)32 * s.warps_down * s.blocks_down,
                              (size_t)32 * s.warps_across * s.blocks_across,
                              (size_t)32 * s.warps_down * s.warps_across * s.slices,
                              false,
                              (size_t)p->engine->device->compute_units * s.resident,
                              ""};
  snprintf(out->defines, sizeof out->defines,
           "#define DOWN %u\n#define ACROSS %u\n#define SLICES %u\n#define STAGES %u\n"
           "#define A_ALIGNED %d\n#define B_ALIGNED %d\n",
           s.blocks_down, s.blocks_across, s.slices, s.stages, is_aligned(p, &p->a),
           is_aligned(p, &p->b));
  return true;
}
