#include "array/evaluate.h"
#include "array/graph.h"
#include "array/reduce.h"
#include "array/tile.h"
#include "embedded.h"

#include <stdio.h>

enum { CPU_TILE = 16384, GPU_RUN = 4, GPU_LARGEST_GROUP = 1024 };

static void write_defines(clc_text *source, const void *data) {
  const clc_plan *plan = data;
  for (unsigned i = 0; i < plan->row_count; i++) {
    const clc_array *node = plan->steps[plan->row_steps[i]].node;
    clc_dtype type = node->inputs[0]->type;
    char name[24];
    snprintf(name, sizeof name, "clc_combine%u", plan->row_steps[i]);
    clc_generate_function(
        source,
        &(clc_function){
            name, clc_reductions[node->op].op, node->snippet, plan->lanes, 2, type, {type, type}});
  }
  clc_text_printf(source, "#define EACH_REDUCTION(F)");
  for (unsigned i = 0; i < plan->row_count; i++) {
    const clc_array *node = plan->steps[plan->row_steps[i]].node;
    clc_text_printf(source, " F(%u, %s, %s, %s, %d)", plan->row_steps[i],
                    clc_dtype_computed(node->inputs[0]->type)->name,
                    clc_dtype_mask(node->inputs[0]->type)->name,
                    clc_dtype_computed(node->type)->name, node->divisor != 0);
  }
  clc_text_printf(source, "\n");
}

/* A long row gets a large group, so that few rows compete for the cache at once. */
static clc_tiling tile_rows(clc_plan *plan) {
  size_t length = plan->lengths[CLC_X], width = length;
  if (!plan->engine->cpu_shaped) {
    const clc_device *device = plan->engine->device;
    size_t largest = device->platform->quirks.serial_context ? GPU_LARGEST_GROUP : 0;
    width = clc_divide_up(length, GPU_RUN);
    while (plan->group_size * plan->lanes < width && plan->group_size < largest)
      plan->group_size *= 2;
  }
  clc_tiling tiling = clc_tiling_make(plan, width, CPU_TILE);
  tiling.extent[CLC_X] = length;
  return tiling;
}

static void release_all(clc_array *(*arrays)[2 * CLC_MAX_ROW_STEPS]) {
  for (size_t i = 0; i < CLC_LENGTH(*arrays); i++)
    clc_release((*arrays)[i]);
}

clc_status clc_rows_step(clc_plan *plan, clc_array *value, clc_array **target, clc_array **needs) {
  clc_engine *engine = plan->engine;
  clc_plan_arrange(plan, (int)plan->rank - 1, -1);
  if (clc_plan_is_crosswise(plan)) {
    *needs = plan->steps[plan->row_steps[0]].node;
    return CLC_OK;
  }
  clc_plan_choose_access(plan, true);
  clc_tiling tiling = tile_rows(plan);
  CLC_AUTO clc_kernel *kernel = NULL;
  clc_tiled code = {plan, "rows", clc_embedded_rows_cl, value->type, write_defines, plan, {0}};
  CLC_TRY(clc_tiled_kernel(&code, &kernel));

  __attribute__((cleanup(release_all))) clc_array *held[2 * CLC_MAX_ROW_STEPS] = {0};
  clc_array **nodes = held, **results = held + CLC_MAX_ROW_STEPS;
  clc_operand operands[2 * CLC_MAX_ROW_STEPS + 1];
  size_t count = 0;
  uint64_t changes = engine->changes;
  for (unsigned i = 0; i < plan->row_count; i++)
    nodes[i] = clc_retain(plan->steps[plan->row_steps[i]].node);
  for (unsigned i = 0; i < plan->row_count; i++) {
    CLC_TRY(clc_array_create(engine, nodes[i]->type, &nodes[i]->shape, &results[i]));
    operands[count++] = CLC_ARRAY_ARG(results[i]);
    operands[count++] = (clc_operand){.number = nodes[i]->number};
  }
  if (!*target) CLC_TRY(clc_array_create(engine, value->type, &value->shape, target));
  operands[count++] = CLC_ARRAY_ARG(*target);
  /* Allocating may run the script's finalisers, which may evaluate the plan's nodes. */
  if (changes != engine->changes) {
    *needs = value;
    return CLC_OK;
  }
  CLC_TRY(clc_tiled_launch(kernel, plan, &tiling, operands, count));
  for (unsigned i = 0; i < plan->row_count; i++)
    clc_node_become(nodes[i], results[i]);
  return CLC_OK;
}
