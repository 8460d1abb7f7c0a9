/* Choosing the axis that vectors lie along, the order of the others, and how memory is accessed. */
#include "array/codegen/plan.h"

#include "array/base/sizes.h"
#include "array/base/thresholds.h"

#include <math.h>

/* How far an access moves for a step along the axis: 0 for not at all, -1 for unevenly. A roll or a
 * join moves as its argument does, except where it jumps, which sets `*has_seam`. */
static int64_t stride_along(const clc_plan *plan, const clc_position *at, unsigned axis,
                            bool *has_jump) {
  int64_t stride = 0;
  for (const clc_term *term = at->terms; term < at->terms + at->count; term++) {
    const clc_instr *variable = &plan->instrs[term->variable];
    if (!(variable->axes >> axis & 1)) continue;
    if (stride || variable->kind == CLC_IR_LOOKUP) return -1;
    stride = llabs(term->stride);
    if (variable->kind == CLC_IR_AXIS) continue;
    *has_jump = true;
    if (stride_along(plan, &variable->position, axis, has_jump) != 1) return -1;
  }
  return stride;
}

bool clc_plan_is_consecutive(const clc_plan *plan, const clc_position *at, unsigned axis) {
  const clc_instr *found = NULL;
  for (const clc_term *term = at->terms; term < at->terms + at->count; term++) {
    if (!(plan->instrs[term->variable].axes >> axis & 1)) continue;
    if (found || term->stride != 1) return false;
    found = &plan->instrs[term->variable];
  }
  return found &&
         (found->kind == CLC_IR_AXIS || clc_plan_is_consecutive(plan, &found->position, axis));
}

static double span(const clc_plan *plan, unsigned axes) {
  double product = 1;
  for (unsigned axis = 0; axis < plan->rank; axis++)
    if (axes >> axis & 1 && clc_plan_has_axis(plan, axis))
      product *= (double)plan->instrs[axis].length;
  return product;
}

/* The work of the whole plan with its lanes along `x`. An instruction runs in the outermost loop
 * that has all its axes, and an access that is not consecutive goes lane by lane. */
static double cost_along(const clc_plan *plan, unsigned x, unsigned lanes) {
  bool cpu = plan->engine->cpu_shaped, along = clc_plan_reduces(plan, x);
  unsigned y = plan->reduced & ~(1U << x);
  double vectors = (double)clc_divide_up(plan->instrs[x].length, lanes);
  double outer = span(plan, ~plan->reduced & ~(1U << x)), all = outer * vectors * span(plan, y);
  double cost = along ? outer * 12 : 0;
  CLC_EACH_INSTR (instr, plan) {
    if (instr->kind <= CLC_IR_AXIS) continue;
    bool on_x = instr->axes >> x & 1, on_y = instr->axes & y, has_jump = false;
    double trips = (along ? on_x : on_y) ? all
                   : on_x                ? outer * vectors
                   : on_y                ? all / vectors
                                         : outer;
    int64_t stride =
        clc_instr_is_access(instr) ? stride_along(plan, &instr->position, x, &has_jump) : 0;
    bool gathers = (stride != 0 && stride != 1) || (cpu && has_jump && y && !along);
    double each = !gathers ? 1 : cpu ? 16 : 8;
    cost += trips * (instr->kind == CLC_IR_STORE ? 1.5 * each : each);
  }
  return cost;
}

static int choose_x(const clc_plan *plan, bool among_reduced, double *least) {
  int best = -1;
  *least = INFINITY;
  for (unsigned axis = plan->rank; axis--;) {
    if (!clc_plan_has_axis(plan, axis) || (among_reduced && !clc_plan_reduces(plan, axis)))
      continue;
    if (plan->is_epilogue) return (int)axis;
    double cost = cost_along(plan, axis, plan->engine->cpu_shaped ? CLC_CPU_LANES : CLC_GPU_LANES);
    if (cost < 0.9 * *least) *least = cost, best = (int)axis;
  }
  return best;
}

double clc_plan_cost(const clc_plan *plan, bool among_reduced) {
  double cost = 0;
  choose_x(plan, among_reduced, &cost);
  return cost;
}

static int64_t shortest_stride(const clc_plan *plan, unsigned axis) {
  int64_t least = INT64_MAX;
  CLC_EACH_INSTR (instr, plan) {
    bool has_jump = false;
    if (!clc_instr_is_access(instr) || !(instr->axes & ~(1U << axis))) continue;
    int64_t stride = stride_along(plan, &instr->position, axis, &has_jump);
    if (stride > 0 && stride < least) least = stride;
  }
  return least;
}

static void assign_axes(clc_plan *plan, int x) {
  clc_loops *loops = &plan->loops;
  for (unsigned axis = plan->rank; axis--;) {
    if (!clc_plan_has_axis(plan, axis)) continue;
    unsigned loop = (int)axis == x ? CLC_X : clc_plan_reduces(plan, axis) ? CLC_Y : CLC_Z;
    unsigned *axes = loops->axes[loop], at = loops->axis_count[loop]++;
    for (; at && !plan->is_epilogue &&
           shortest_stride(plan, axes[at - 1]) > shortest_stride(plan, axis);
         at--)
      axes[at] = axes[at - 1];
    axes[at] = axis;
    loops->length[loop] *= plan->instrs[axis].length;
  }
  loops->along = x >= 0 && clc_plan_reduces(plan, (unsigned)x);
}

bool clc_plan_transposes(const clc_plan *plan) {
  const clc_loops *loops = &plan->loops;
  unsigned next = loops->axis_count[CLC_Y] ? CLC_Y : CLC_Z;
  if (!loops->axis_count[next]) return false;
  CLC_EACH_INSTR (instr, plan) {
    bool has_jump = false;
    if (!clc_instr_is_access(instr)) continue;
    int64_t near = stride_along(plan, &instr->position, loops->axes[next][0], &has_jump);
    if (near > 0 && near < stride_along(plan, &instr->position, loops->axes[CLC_X][0], &has_jump))
      return true;
  }
  return false;
}

/* Whether each vector of an access that is consecutive along X starts at a multiple of the lanes.
 */
static bool is_aligned(const clc_plan *plan, const clc_instr *instr, unsigned x) {
  int64_t bits =
      instr->position.offset + (instr->from_origin ? plan->entries[instr->slot].origin : 0);
  for (unsigned i = 0; i < instr->position.count; i++)
    if (instr->position.terms[i].variable != x) bits |= instr->position.terms[i].stride;
  return bits % plan->loops.lanes == 0;
}

/* A CPU reads whole vectors even past the end of an array, for which its storage leaves room. */
static void choose_access(clc_plan *plan, int x) {
  const clc_engine *engine = plan->engine;
  bool may_stop = engine->cpu_shaped && !clc_plan_call(plan) && !plan->is_epilogue &&
                  (!plan->reduced || plan->loops.along);
  bool any_wide = false, any_narrow = false;
  CLC_EACH_INSTR (instr, plan) {
    if (x < 0 || !clc_plan_is_consecutive(plan, &instr->position, (unsigned)x)) continue;
    bool is_even = clc_position_stride(&instr->position, (unsigned)x) == 1;
    plan->loops.stops_at_jumps |= may_stop && clc_instr_is_variable(instr);
    if (!clc_instr_is_access(instr)) continue;
    if (engine->cpu_shaped)
      instr->wide =
          (is_even || may_stop) &&
          clc_buffer_has_slack(engine->context, clc_array_bytes(plan->entries[instr->slot].node));
    else
      instr->wide = is_even && is_aligned(plan, instr, (unsigned)x);
    any_wide |= instr->wide;
    any_narrow |= !instr->wide && clc_dtypes[instr->type].size > 1;
  }
  plan->loops.adjacent = engine->cpu_shaped || plan->is_epilogue || (any_wide && !any_narrow);
  CLC_EACH_INSTR (instr, plan)
    instr->wide &= plan->loops.adjacent && plan->loops.lanes > 1;
}

void clc_plan_vectorise(clc_plan *plan) {
  const clc_snippet *call = clc_plan_call(plan);
  unsigned lanes = call && !call->vector_count                      ? 1
                   : plan->engine->cpu_shaped && !plan->is_epilogue ? CLC_CPU_LANES
                   : clc_plan_size(plan) > CLC_MOST_VECTOR_INSTRS   ? 1
                                                                    : CLC_GPU_LANES;
  plan->loops = (clc_loops){.length = {1, 1, 1}, .lanes = lanes};
  double cost = 0;
  /* Several sweeps are over a row that stays in the cache, so the vectors lie along that. */
  int x = choose_x(plan, clc_plan_sweeps(plan) > 1, &cost);
  assign_axes(plan, x);
  choose_access(plan, x);
}
