#include "array/evaluate.h"
#include "array/graph.h"
#include "array/layout.h"
#include "array/reduce.h"
#include "array/snippet.h"
#include "array/tile.h"
#include "embedded.h"

#include <string.h>

enum {
  MAX_RUN = 256, /* vectors that one work-item combines, which bounds its rounding error */
  MIN_RUN = 16,  /* and below which more groups are not worth another launch */
  GROUPS_PER_UNIT = 16,
  UNROLLED_STEPS = 16,
  CPU_TILE = 16384,
  CPU_COLUMNS = 256, /* vectors */
  GPU_ROW_WIDTH = 256,
  LINE_WIDTH = 32,
  LONG_AXIS = 1024
};

/* One launch of a reduction. */
typedef struct {
  const clc_array *node;
  clc_plan plan;
  clc_tiling tiling;
  bool along, is_final;
  size_t splits, outputs; /* the shape of its results */
  clc_dtype type;         /* and their type */
} stage;

/* The results' places, in which the reduced axes have stride 0. */
static clc_layout target_layout(const clc_array *node) {
  if (node->axis == CLC_ALL_AXES) return (clc_layout){0};
  clc_shape kept = node->inputs[0]->shape;
  kept.dims[node->axis] = 1;
  return clc_layout_dense(&kept);
}

/* The axis that this launch reduces; -1 if it has length 1. When all are to be reduced, the
 * others are left to the next launch. */
static int choose_axis(clc_plan *plan, bool all) {
  int inner = (int)plan->rank - 1, axis = inner;
  if (!all) {
    while (axis >= 0 && plan->target.strides[axis])
      axis--;
    return axis;
  }
  if (inner > 0 && plan->lengths[inner] < LONG_AXIS) axis = clc_plan_longest(plan, -1);
  int64_t stride = 1;
  for (int other = inner; other >= 0; other--) {
    if (other == axis) continue;
    plan->target.strides[other] = stride;
    stride *= (int64_t)plan->lengths[other];
  }
  return axis;
}

/* Lanes go along the innermost axis, unless it is too short to fill them. */
static void arrange(stage *s) {
  clc_plan *plan = &s->plan;
  int inner = (int)plan->rank - 1, axis = choose_axis(plan, s->node->axis == CLC_ALL_AXES),
      x = inner;
  if (inner > 0 && plan->lengths[inner] < plan->lanes) x = clc_plan_longest(plan, -1);
  s->along = axis < 0 || axis == x;
  if (s->along)
    clc_plan_arrange(plan, axis, -1);
  else
    clc_plan_arrange(plan, x, axis);
  clc_plan_choose_access(plan, false);
}

static void tile_for_cpu(stage *s) {
  const clc_plan *plan = &s->plan;
  size_t most = (size_t)(s->along ? MAX_RUN : CPU_COLUMNS) * plan->lanes;
  s->tiling = clc_tiling_make(plan, most, CPU_TILE);
  size_t *extent = s->tiling.extent;
  extent[CLC_X] = clc_at_most(extent[CLC_X], most);
  if (!s->along) extent[CLC_Y] = MAX_RUN;
}

/* A GPU needs several loads in flight from each work-item, which a large expression has anyway. */
static unsigned unrolling(const clc_plan *plan) {
  if (plan->engine->cpu_shaped || plan->step_count > UNROLLED_STEPS) return 1;
  return plan->step_count > UNROLLED_STEPS / 2 ? 2 : 4;
}

/* Wide enough for neighbours to read whole cache lines, and no more work-items to one result than
 * can each be given a good run. */
static size_t gpu_width(const stage *s) {
  const clc_plan *plan = &s->plan;
  size_t length = plan->lengths[s->along ? CLC_X : CLC_Y], shares = clc_divide_up(length, MIN_RUN);
  size_t width =
      s->along ? clc_at_least(shares, clc_at_most(clc_divide_up(length, plan->lanes), LINE_WIDTH))
               : clc_at_least(plan->group_size * plan->lanes / shares, GPU_ROW_WIDTH);
  return clc_plan_is_crosswise(plan) ? clc_at_most(width, LINE_WIDTH) : width;
}

/* Work-items take longer runs until there are just enough groups to fill the device. */
static void tile_for_gpu(stage *s) {
  const clc_plan *plan = &s->plan;
  clc_tiling *tiling = &s->tiling;
  *tiling = clc_tiling_make(plan, gpu_width(s), 0);

  unsigned axis = s->along ? CLC_X : CLC_Y;
  size_t longest = clc_tiles(tiling, axis);
  size_t others = clc_tiles(tiling, s->along ? CLC_Y : CLC_X) * clc_tiles(tiling, CLC_Z);
  size_t wanted = (size_t)plan->engine->device->compute_units * GROUPS_PER_UNIT / unrolling(plan);
  size_t run = clc_divide_up(longest, others < wanted ? wanted / others : 1);
  tiling->extent[axis] *= clc_at_least(MIN_RUN, clc_at_most(run, MAX_RUN));
}

static void divide_work(stage *s) {
  arrange(s);
  (s->plan.engine->cpu_shaped ? tile_for_cpu : tile_for_gpu)(s);
  unsigned axis = s->along ? CLC_X : CLC_Y;
  s->splits = clc_tiles(&s->tiling, axis);
  s->outputs = s->node->inputs[0]->count / s->tiling.length[axis];
  s->is_final = s->splits * s->outputs == s->node->count;
  s->type = s->is_final ? s->node->type : s->node->inputs[0]->type;
  s->plan.target.strides[axis] = (int64_t)s->outputs;
}

/* A mean's earlier launches divide by 1, so that they can share a kernel with its last. */
static bool divides(const stage *s) {
  return s->node->divisor && clc_dtype_is_float(s->type);
}

static void write_defines(clc_text *source, const void *data) {
  const stage *s = data;
  const clc_array *node = s->node;
  clc_dtype type = node->inputs[0]->type;
  clc_op op = clc_reductions[node->op].op;
  const char *index = node->input_count > 1 ? clc_dtypes[node->inputs[1]->type].name : NULL;
  if (index) {
    clc_text_printf(source, "#define INDEX %s\n#define BETTER %c\n#define IS_FINAL %d\n", index,
                    op == CLC_OP_lt ? '<' : '>', s->is_final);
  } else {
    clc_function combine = {"clc_combine", op, node->snippet, s->plan.lanes, 2, type, {type, type}};
    clc_generate_function(source, &combine);
  }
  clc_text_printf(
      source,
      "#define INDEX_OR_INT %s\n#define ACCUMULATOR %s\n#define MASK %s\n"
      "#define ALONG %d\n#define DIVIDES %d\n#define MAX_COLUMNS %d\n#define UNROLL %u\n",
      index ? index : "int", clc_dtype_computed(type)->name, clc_dtype_mask(type)->name, s->along,
      divides(s), CPU_COLUMNS, unrolling(&s->plan));
}

static clc_status find_kernel(const stage *s, clc_kernel **out) {
  const clc_array *node = s->node;
  char verb[16];
  stpcpy(stpcpy(verb, clc_reductions[node->op].name), "_of");
  clc_tiled code = {&s->plan, verb, clc_embedded_fold_cl, s->type, write_defines, s, {0}};
  const char flags[] = {(char)s->along, (char)(node->input_count > 1 && s->is_final)};
  clc_text_add(&code.key, flags, sizeof flags);
  if (node->snippet)
    clc_text_add(&code.key, node->snippet->tail.data, node->snippet->tail.size + 1);
  return clc_tiled_kernel(&code, out);
}

clc_status clc_fold_step(clc_array *node, clc_array **needs) {
  clc_engine *engine = node->engine;
  clc_layout target = target_layout(node);
  stage s;
  s.node = node;
  if (!clc_plan_make(&s.plan, node, node->inputs, node->input_count, &target, 0,
                     CLC_PLAN_ANY_ORDER)) {
    *needs = s.plan.needs;
    return CLC_OK;
  }
  divide_work(&s);
  CLC_AUTO clc_kernel *kernel = NULL;
  CLC_TRY(find_kernel(&s, &kernel));

  CLC_AUTO clc_array *values = NULL;
  CLC_AUTO clc_array *indices = NULL;
  clc_shape shape = {2, {s.splits, s.outputs}};
  clc_dtype index_type = node->input_count > 1 ? node->inputs[1]->type : CLC_NO_DTYPE;
  uint64_t changes = engine->changes;
  CLC_TRY(clc_array_create(engine, s.type, &shape, &values));
  if (index_type != CLC_NO_DTYPE && !s.is_final)
    CLC_TRY(clc_array_create(engine, index_type, &shape, &indices));
  /* Allocating may run the script's finalisers, which may evaluate the plan's nodes. */
  if (changes != engine->changes) return CLC_OK;

  double divisor = s.is_final ? (double)node->divisor : 1;
  const clc_operand operands[] = {CLC_ARRAY_ARG(values),
                                  CLC_ARRAY_ARG(indices),
                                  {.number = node->number},
                                  CLC_REAL_ARG(divisor)};
  CLC_TRY(clc_tiled_launch(kernel, &s.plan, &s.tiling, operands, CLC_LENGTH(operands)));
  if (s.is_final) {
    clc_node_become(node, values);
    return CLC_OK;
  }
  clc_node_clear(node);
  clc_node_add_input(node, values);
  if (indices) clc_node_add_input(node, indices);
  if (node->axis != CLC_ALL_AXES) node->axis = 0;
  engine->changes++;
  return CLC_OK;
}
