/* Dead code elimination, and merging the axes of a plan. */
#include "array/codegen/plan.h"

static void drop_unused(clc_plan *plan) {
  bool used[CLC_MAX_INSTRS] = {0};
  unsigned folds = 0;
  for (unsigned i = plan->instr_count; i-- > CLC_MAX_RANK;) {
    clc_instr *instr = &plan->instrs[i];
    if (!used[i] && instr->kind != CLC_IR_STORE) {
      *instr = (clc_instr){CLC_IR_UNUSED};
      continue;
    }
    clc_instr_mark_inputs(instr, used);
    folds += instr->kind == CLC_IR_FOLD;
  }
  if (!folds) plan->reduced = 0;
}

bool clc_plan_axes_merge(const clc_plan *plan, unsigned a, unsigned b) {
  if (a == b || !clc_plan_has_axis(plan, a) || !clc_plan_has_axis(plan, b) ||
      clc_plan_reduces(plan, a) != clc_plan_reduces(plan, b))
    return false;
  if (plan->is_epilogue && (b + 1 == plan->rank || b < a)) return false;
  CLC_EACH_INSTR (instr, plan)
    if (clc_position_stride(&instr->position, a) !=
        clc_position_stride(&instr->position, b) * (int64_t)plan->instrs[b].length)
      return false;
  return true;
}

/* Axis `b` becomes as long as both, and `a` goes. */
static void merge(clc_plan *plan, unsigned a, unsigned b) {
  clc_instr *outer = &plan->instrs[a];
  plan->instrs[b].length *= outer->length;
  CLC_EACH_INSTR (instr, plan)
    clc_position_add_term(&instr->position, (clc_term){-clc_position_stride(&instr->position, a),
                                                       (int64_t)outer->length, a});
  *outer = (clc_instr){CLC_IR_UNUSED};
}

void clc_plan_simplify(clc_plan *plan) {
  drop_unused(plan);
  for (bool merged = true; merged;) {
    merged = false;
    for (unsigned a = 0; a < plan->rank; a++)
      for (unsigned b = 0; b < plan->rank; b++)
        if (clc_plan_axes_merge(plan, a, b)) merge(plan, a, b), merged = true;
  }
  for (unsigned i = 0; i < plan->instr_count; i++)
    clc_plan_derive(plan, i);
}
