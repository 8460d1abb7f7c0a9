#include "array/evaluate.h"
#include "array/graph.h"
#include "array/layout.h"
#include "array/tile.h"
#include "embedded.h"

enum { CPU_TILE = 16384, CPU_CROSSWISE_WIDTH = 16, GPU_CROSSWISE_WIDTH = 32 };

/* An axis along which some input is consecutive, other than `x`; or -1. */
static int other_unit_axis(const clc_plan *plan, int x) {
  for (const clc_pattern *p = plan->patterns; p < plan->patterns + plan->pattern_count; p++)
    for (int axis = 0; p->in_memory && axis < (int)plan->rank; axis++)
      if (axis != x && llabs(p->strides[axis]) == 1 && llabs(p->strides[x]) > 1) return axis;
  return -1;
}

static clc_tiling arrange(clc_plan *plan) {
  int inner = (int)plan->rank - 1, longest = clc_plan_longest(plan, -1);
  bool too_short = longest != inner && plan->lengths[inner] < plan->lanes;
  if (too_short)
    clc_plan_arrange(plan, longest, inner);
  else
    clc_plan_arrange(plan, inner, other_unit_axis(plan, inner));
  clc_plan_choose_access(plan, true);

  size_t width = plan->engine->cpu_shaped ? CPU_CROSSWISE_WIDTH : GPU_CROSSWISE_WIDTH;
  return clc_tiling_make(plan, too_short || clc_plan_is_crosswise(plan) ? width : CPU_TILE,
                         CPU_TILE);
}

/* A fill or a copy needs no kernel to be built. */
static bool is_transfer(const clc_array *value, const clc_layout *layout) {
  size_t offset = 0;
  return !value->count || (clc_layout_is_dense(layout, &value->shape) &&
                           (value->form == CLC_CONSTANT || clc_node_run(value, &offset)));
}

static clc_status transfer(const clc_array *value, size_t to, clc_array *target) {
  if (!value->count) return CLC_OK;
  clc_order order;
  size_t from = 0;
  CLC_TRY(clc_engine_order(value->engine, NULL, &order));
  const clc_array *stored = clc_node_run(value, &from);
  if (stored)
    return clc_buffer_copy(&order, stored->buffer, from, target->buffer, to, value->count);
  unsigned char element[sizeof value->number];
  clc_number_store(value->type, value->number, element);
  return clc_buffer_fill(&order, target->buffer, to, value->count, element);
}

clc_status clc_store_step(clc_array *value, const clc_layout *layout, clc_array **target,
                          clc_array **needs) {
  clc_engine *engine = value->engine;
  if (is_transfer(value, layout)) {
    if (!*target) CLC_TRY(clc_array_create(engine, value->type, &value->shape, target));
    return transfer(value, (size_t)layout->offset, *target);
  }

  /* A result that cannot be had is refused before its kernel is built. */
  size_t nbytes = value->count * clc_dtypes[value->type].size;
  if (!*target) CLC_TRY(clc_storage_check_size(engine->context, nbytes));

  clc_plan plan;
  if (!clc_plan_make(&plan, value, &value, 1, layout, *target ? (*target)->count : 0,
                     CLC_PLAN_ROWS)) {
    *needs = plan.needs;
    return CLC_OK;
  }
  if (plan.row_count) return clc_rows_step(&plan, value, target, needs);
  clc_tiling tiling = arrange(&plan);
  CLC_AUTO clc_kernel *kernel = NULL;
  clc_tiled code = {
      .plan = &plan, .verb = "store", .body = clc_embedded_store_cl, .type = value->type};
  CLC_TRY(clc_tiled_kernel(&code, &kernel));

  /* Allocating may run the script's finalisers, which may evaluate the plan's nodes. */
  uint64_t changes = engine->changes;
  if (!*target) CLC_TRY(clc_array_create(engine, value->type, &value->shape, target));
  if (changes == engine->changes)
    return clc_tiled_launch(kernel, &plan, &tiling, &CLC_ARRAY_ARG(*target), 1);
  *needs = value;
  return CLC_OK;
}
