#include "array/tile.h"

#include "array/kernels.h"
#include "embedded.h"

#include <string.h>

static size_t power_of_two_from(size_t least, size_t limit) {
  size_t power = 1;
  while (power < least && power < limit)
    power *= 2;
  return power;
}

static void spread_threads(clc_tiling *tiling, const clc_plan *plan, size_t width) {
  size_t left = plan->group_size, *threads = tiling->threads;
  size_t wanted[] = {clc_divide_up(clc_at_most(width, tiling->length[CLC_X]), plan->lanes),
                     tiling->length[CLC_Y], tiling->length[CLC_Z]};
  for (unsigned axis = 0; axis < 3; axis++) {
    threads[axis] = power_of_two_from(wanted[axis], left);
    left /= threads[axis];
  }
  threads[CLC_X] *= left;
  memcpy(tiling->extent, threads, sizeof tiling->extent);
  tiling->extent[CLC_X] *= plan->lanes;
}

static void fill_volume(clc_tiling *tiling, const clc_plan *plan, size_t width, size_t volume) {
  size_t *extent = tiling->extent;
  extent[CLC_X] =
      clc_divide_up(clc_at_most(width, tiling->length[CLC_X]), plan->lanes) * plan->lanes;
  size_t left = clc_divide_up(volume, clc_at_least(extent[CLC_X], 1));
  for (unsigned axis = CLC_Y; axis < 3; axis++) {
    extent[axis] = clc_at_most(left, tiling->length[axis]);
    if (extent[axis] > 1) left /= extent[axis];
  }
  extent[CLC_X] *= left;
}

clc_tiling clc_tiling_make(const clc_plan *plan, size_t width, size_t volume) {
  clc_tiling tiling = {.length = {1, 1, 1}, .threads = {1, 1, 1}};
  for (unsigned axis = 0; axis < plan->rank; axis++)
    tiling.length[clc_at_most(axis, CLC_Z)] *= plan->lengths[axis];
  if (plan->engine->cpu_shaped)
    fill_volume(&tiling, plan, width, volume);
  else
    spread_threads(&tiling, plan, width);
  return tiling;
}

bool clc_plan_is_crosswise(const clc_plan *plan) {
  for (const clc_pattern *p = plan->patterns; p < plan->patterns + plan->pattern_count; p++)
    if (p->in_memory && p->strides[CLC_Y] && llabs(p->strides[CLC_Y]) < llabs(p->strides[CLC_X]))
      return true;
  return false;
}

static void write_kernel(clc_text *source, const void *data) {
  const clc_tiled *code = data;
  const clc_plan *plan = code->plan;
  clc_generate(source, plan);
  if (code->prepare) code->prepare(source, code->data);
  clc_text_printf(source,
                  "#define NAME %s\n#define RANK %u\n#define LANES %u\n#define ADJACENT %d\n"
                  "#define CPU_SHAPED %d\n#define GROUP_SIZE %zu\n"
                  "#define TARGET %s\n#define TARGET_LANE %s\n#define TARGET_IS_HALF %d\n%s%s",
                  clc_generate_name(plan, code->verb).text, plan->rank, plan->lanes, plan->adjacent,
                  plan->engine->cpu_shaped, plan->group_size, clc_dtype_stored(code->type)->name,
                  clc_dtype_computed(code->type)->name, code->type == CLC_HALF,
                  clc_embedded_tile_cl, code->body);
}

clc_status clc_tiled_kernel(clc_tiled *code, clc_kernel **out) {
  CLC_TEXT(key);
  key = code->key;
  clc_text_add(&key, code->verb, strlen(code->verb) + 1);
  clc_text_add(&key, &code->type, sizeof code->type);
  clc_text_add(&key, &code->plan->group_size, sizeof code->plan->group_size);
  clc_generate_key(&key, code->plan);
  clc_kernel *kernel = NULL;
  CLC_TRY(clc_kernels_get(code->plan->engine, &(clc_kernel_recipe){&key, write_kernel, code},
                          clc_generate_name(code->plan, code->verb).text, &kernel));
  *out = clc_retain(kernel);
  return CLC_OK;
}

clc_status clc_tiled_launch(clc_kernel *kernel, const clc_plan *plan, const clc_tiling *tiling,
                            const clc_operand *operands, size_t count) {
  clc_operand all[CLC_MAX_OPERANDS];
  memcpy(all, operands, count * sizeof *operands);
  all[count++] = CLC_INTEGER_ARG(tiling->extent[CLC_X]);
  if (plan->rank > 1) {
    const size_t geometry[] = {tiling->extent[CLC_Y],
                               tiling->extent[CLC_Z],
                               tiling->length[CLC_Z],
                               clc_tiles(tiling, CLC_X),
                               clc_tiles(tiling, CLC_Y),
                               (size_t)__builtin_ctzll(tiling->threads[CLC_X]),
                               (size_t)__builtin_ctzll(tiling->threads[CLC_Y])};
    for (size_t i = 0; i < CLC_LENGTH(geometry); i++)
      all[count++] = CLC_INTEGER_ARG(geometry[i]);
  }
  count += clc_generate_operands(plan, all + count);
  clc_plan_commit(plan);
  size_t groups = clc_tiles(tiling, CLC_X) * clc_tiles(tiling, CLC_Y) * clc_tiles(tiling, CLC_Z);
  return clc_launch(plan->engine, kernel, groups, plan->group_size, all, count);
}
