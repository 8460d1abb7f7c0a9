/* From nodes to instructions. A node is lowered at a position, which is row-major in its own shape.
 */
#include "array/codegen/plan.h"

#include "array/graph/elementwise.h"
#include "array/graph/node.h"

enum { FAILED = -1 };

static int need(clc_plan *plan, const clc_array *node) {
  plan->needs = (int)clc_index_of(node);
  return FAILED;
}

static int too_large(clc_plan *plan) {
  plan->needs = -1;
  return FAILED;
}

void clc_plan_derive(clc_plan *plan, unsigned i) {
  clc_instr *instr = &plan->instrs[i];
  instr->axes = instr->kind == CLC_IR_AXIS ? 1U << i : 0;
  instr->sweep = 0;
  for (unsigned k = 0; k < instr->input_count + instr->position.count; k++) {
    const clc_instr *from =
        &plan->instrs[k < instr->input_count
                          ? instr->inputs[k]
                          : instr->position.terms[k - instr->input_count].variable];
    instr->axes |= from->axes;
    if (from->sweep > instr->sweep) instr->sweep = from->sweep;
  }
  if (instr->kind == CLC_IR_FOLD || instr->kind == CLC_IR_RESULT)
    instr->axes = ((1U << plan->rank) - 1) & ~plan->reduced;
  instr->sweep += instr->kind == CLC_IR_FOLD;
}

static bool same_instr(const clc_instr *a, const clc_instr *b) {
  return a->kind == b->kind && a->slot == b->slot && a->operation == b->operation &&
         a->type == b->type && a->length == b->length && a->from_origin == b->from_origin &&
         a->snippet == b->snippet && a->input_count == b->input_count &&
         !memcmp(a->inputs, b->inputs, a->input_count * sizeof *a->inputs) &&
         clc_position_equal(&a->position, &b->position);
}

/* Gives an equal instruction if there is one. */
static int add(clc_plan *plan, const clc_instr *instr) {
  for (unsigned i = plan->instr_count; i-- > CLC_MAX_RANK;)
    if (same_instr(&plan->instrs[i], instr)) return (int)i;
  if (plan->instr_count == CLC_MAX_INSTRS) return too_large(plan);
  plan->instrs[plan->instr_count] = *instr;
  clc_plan_derive(plan, plan->instr_count);
  return (int)plan->instr_count++;
}

static int apply(clc_plan *plan, clc_op op, clc_dtype type, const clc_snippet *snippet,
                 const int *inputs, unsigned count) {
  clc_instr instr = {CLC_IR_APPLY, type, clc_op_row(op), snippet, .input_count = count};
  for (unsigned i = 0; i < count; i++) {
    if (inputs[i] == FAILED) return FAILED;
    instr.inputs[i] = (uint16_t)inputs[i];
  }
  return add(plan, &instr);
}

static int lower(clc_plan *plan, const clc_array *node, const clc_position *at, bool own);

/* The position of each point of the space in a row-major array of the axes that are not `without`.
 */
static clc_position dense_position(const clc_plan *plan, unsigned without) {
  clc_position at = {0};
  int64_t stride = 1;
  for (unsigned axis = plan->rank; axis--;) {
    if (without >> axis & 1) continue;
    if ((int)axis == plan->unrolled_axis)
      at.offset = plan->unrolled_at * stride;
    else
      clc_position_add_term(&at, (clc_term){stride, (int64_t)plan->dims[axis], axis});
    stride *= (int64_t)plan->dims[axis];
  }
  return at;
}

static int lower_view(clc_plan *plan, const clc_array *node, const clc_position *at) {
  const clc_array *base = node->inputs[0];
  clc_position inner;
  if (!clc_position_through(at, &node->layout, &node->shape, &inner)) return need(plan, node);
  if (base->form != CLC_STORED) return lower(plan, base, &inner, false);
  inner.offset -= plan->entries[clc_index_of(base)].origin;
  return add(plan, &(clc_instr){CLC_IR_LOAD, node->type, .slot = clc_index_of(base),
                                .from_origin = true, .position = inner});
}

static bool can_share_kernel(const clc_snippet *earlier, const clc_snippet *later) {
  return !earlier->vector_count == !later->vector_count && !(earlier->checks && later->may_loop);
}

/* `inputs` are its operands. */
static int lower_call(clc_plan *plan, const clc_array *node, const int *inputs) {
  if (plan->is_epilogue) return need(plan, node);
  clc_instr call = {CLC_IR_CALL, node->snippet->type, node->operation, node->snippet,
                    .input_count = node->input_count};
  for (unsigned i = 0; i < node->input_count; i++) {
    const clc_array *input = node->inputs[i];
    int instr = i < clc_node_operands(node) ? inputs[i] : FAILED;
    if (instr == FAILED) {
      if (clc_node_is_reshape(input)) input = input->inputs[0];
      if (!plan->decisions[clc_index_of(input)].done) return need(plan, input);
      instr = add(plan, &(clc_instr){CLC_IR_ADDRESS, input->type, .slot = clc_index_of(input)});
    }
    if (instr == FAILED) return FAILED;
    call.inputs[i] = (uint16_t)instr;
  }
  int first = add(plan, &call);
  for (int other = 0; other < first; other++) {
    const clc_instr *instr = &plan->instrs[other];
    if (instr->kind != CLC_IR_CALL || can_share_kernel(instr->snippet, node->snippet)) continue;
    for (unsigned i = 0; i < node->input_count; i++)
      if (!plan->decisions[clc_index_of(node->inputs[i])].done && node->inputs[i]->input_count)
        return need(plan, node->inputs[i]);
    return need(plan, node);
  }
  if (first == FAILED || !node->result) return first;
  return add(plan, &(clc_instr){CLC_IR_PART, node->type, .length = node->result, .input_count = 1,
                                .inputs = {(uint16_t)first}});
}

static int lower_applied(clc_plan *plan, const clc_array *node, const clc_position *at) {
  int inputs[CLC_MAX_OPERANDS] = {0};
  for (unsigned i = 0; i < clc_node_operands(node); i++) {
    const clc_array *input = node->inputs[i];
    clc_position inner = input->count == 1 ? (clc_position){0} : *at;
    if (input->count != node->count && input->count > 1 && input->form != CLC_CONSTANT) {
      clc_layout broadcast = clc_layout_broadcast(&input->shape, &node->shape);
      if (!clc_position_through(at, &broadcast, &node->shape, &inner)) return need(plan, node);
    }
    inputs[i] = lower(plan, input, &inner, false);
    if (inputs[i] == FAILED) return FAILED;
  }
  if (node->snippet && node->snippet->is_call) return lower_call(plan, node, inputs);
  return apply(plan, node->operation->op, node->type, node->snippet, inputs, node->input_count);
}

/* Adds a new variable to a position. */
static bool add_variable(clc_plan *plan, const clc_instr *variable, int64_t stride,
                         clc_position *to) {
  int instr = add(plan, variable);
  if (instr == FAILED) return false;
  if (clc_position_add_term(to, (clc_term){stride, (int64_t)variable->length, (unsigned)instr}))
    return true;
  too_large(plan);
  return false;
}

/* Moves a position `by` places up the axis of a roll, and wraps it around. */
static bool wrap(clc_plan *plan, const clc_array *node, size_t by, clc_position *at) {
  int64_t length = (int64_t)node->shape.dims[node->axis], least = 0, most = 0;
  int64_t stride = (int64_t)clc_shape_span(&node->shape, node->axis + 1, node->shape.rank);
  clc_position from;
  if (!clc_position_along(at, &node->shape, node->axis, &from)) return need(plan, node), false;
  clc_position_add(at, &from, -stride);
  from.offset += (int64_t)by;
  clc_position_range(&from, &least, &most);
  if (least >= length) from.offset -= length;
  if (least >= length || most < length) return clc_position_add(at, &from, stride), true;
  return add_variable(plan, &(clc_instr){CLC_IR_WRAP, .position = from, .length = (size_t)length},
                      stride, at);
}

static int lower_rolled(clc_plan *plan, const clc_array *node, const clc_position *at) {
  clc_position inner = *at;
  if (!wrap(plan, node, node->shape.dims[node->axis] - node->shift, &inner)) return FAILED;
  return lower(plan, node->inputs[0], &inner, false);
}

typedef enum { NOWHERE, EVERYWHERE, IN_PLACES, UNKNOWN } coverage;

/* How much of the points at `at` in `node` a part covers that begins at `corner`. Gives where they
 * are in the part and, if it covers only some, the instruction that says which. */
static coverage find_in_part(clc_plan *plan, const clc_array *node, const clc_position *at,
                             const clc_array *part, const size_t *corner, clc_position *inner,
                             int *inside) {
  clc_position along[CLC_MAX_RANK];
  clc_layout dense = clc_layout_dense(&part->shape);
  for (unsigned axis = 0; axis < node->shape.rank; axis++) {
    int64_t least = 0, most = 0;
    if (!clc_position_along(at, &node->shape, axis, &along[axis])) return need(plan, node), UNKNOWN;
    along[axis].offset -= (int64_t)corner[axis];
    clc_position_range(&along[axis], &least, &most);
    if (most < 0 || least >= (int64_t)part->shape.dims[axis]) return NOWHERE;
  }
  *inner = (clc_position){0};
  *inside = FAILED;
  for (unsigned axis = 0; axis < node->shape.rank; axis++) {
    int64_t least = 0, most = 0;
    clc_instr instr = {CLC_IR_CLAMP, .position = along[axis], .length = part->shape.dims[axis]};
    clc_position_range(&along[axis], &least, &most);
    if (least >= 0 && most < (int64_t)instr.length) {
      if (!clc_position_add(inner, &along[axis], dense.strides[axis]))
        return too_large(plan), UNKNOWN;
      continue;
    }
    if (!add_variable(plan, &instr, dense.strides[axis], inner)) return UNKNOWN;
    instr.kind = CLC_IR_INSIDE;
    instr.type = CLC_BOOL;
    int here = add(plan, &instr);
    *inside = *inside == FAILED
                  ? here
                  : apply(plan, CLC_OP_logical_and, CLC_BOOL, NULL, (int[]){*inside, here}, 2);
    if (*inside == FAILED) return UNKNOWN;
  }
  return *inside == FAILED ? EVERYWHERE : IN_PLACES;
}

/* Each part is computed at every point, and the one that covers it is chosen. */
static int lower_joined(clc_plan *plan, const clc_array *node, const clc_position *at) {
  size_t corner[CLC_MAX_RANK] = {0};
  int value = FAILED;
  for (unsigned i = 0; i < node->input_count; i++) {
    const clc_array *part = node->inputs[i];
    clc_position inner;
    int inside = FAILED;
    coverage covers = find_in_part(plan, node, at, part, corner, &inner, &inside);
    corner[node->axis] += part->shape.dims[node->axis];
    if (covers == UNKNOWN) return FAILED;
    if (covers == NOWHERE) continue;
    int own = lower(plan, part, &inner, false);
    value = value == FAILED
                ? own
                : apply(plan, CLC_OP_where, node->type, NULL, (int[]){inside, own, value}, 3);
    if (value == FAILED) return FAILED;
  }
  return value;
}

static int lower_patched(clc_plan *plan, const clc_array *node, const clc_position *at) {
  clc_position inner;
  int inside = FAILED;
  coverage covers = find_in_part(plan, node, at, node->inputs[1], node->corner, &inner, &inside);
  if (covers == UNKNOWN) return FAILED;
  if (covers == NOWHERE) return lower(plan, node->inputs[0], at, false);
  int patch = lower(plan, node->inputs[1], &inner, false);
  if (covers == EVERYWHERE || patch == FAILED) return patch;
  int rest = lower(plan, node->inputs[0], at, false);
  return apply(plan, CLC_OP_where, node->type, NULL, (int[]){inside, patch, rest}, 3);
}

static int lower_gathered(clc_plan *plan, const clc_array *node, const clc_position *at) {
  const clc_array *source = node->inputs[0];
  unsigned indexed = node->input_count - 1;
  clc_shape parts = {2, {node->inputs[1]->count, node->count / node->inputs[1]->count}};
  clc_layout dense = clc_layout_dense(&source->shape);
  clc_position pick, inner;
  if (!clc_position_along(at, &parts, 0, &pick) || !clc_position_along(at, &parts, 1, &inner))
    return need(plan, node);
  for (unsigned axis = 0; axis < indexed; axis++) {
    if (source->shape.dims[axis] == 1) continue;
    int index = lower(plan, node->inputs[1 + axis], &pick, false);
    clc_instr lookup = {CLC_IR_LOOKUP, .length = source->shape.dims[axis], .input_count = 1,
                        .inputs = {(uint16_t)index}};
    if (index == FAILED || !add_variable(plan, &lookup, dense.strides[axis], &inner)) return FAILED;
  }
  return lower(plan, source, &inner, false);
}

/* Terms `first` to `end` of a reduction, combined in pairs. `start` is where term 0 is. */
static int unroll(clc_plan *plan, const clc_array *node, const clc_position *start, size_t first,
                  size_t end) {
  const clc_array *input = node->inputs[0];
  if (end - first > 1) {
    size_t middle = (first + end + 1) / 2;
    int low = unroll(plan, node, start, first, middle);
    int high = low == FAILED ? FAILED : unroll(plan, node, start, middle, end);
    return apply(plan, node->operation->op, node->type, node->snippet, (int[]){low, high}, 2);
  }
  clc_position at = *start;
  int64_t stride = 1;
  for (unsigned axis = input->shape.rank; axis--;) {
    size_t length = input->shape.dims[axis];
    if (node->axes >> axis & 1) {
      at.offset += (int64_t)(first % length) * stride;
      first /= length;
    }
    stride *= (int64_t)length;
  }
  return lower(plan, input, &at, false);
}

static int lower_unrolled(clc_plan *plan, const clc_array *node, const clc_position *at) {
  clc_shape kept = node->inputs[0]->shape;
  clc_layout firsts = clc_layout_dense(&kept);
  for (unsigned axis = 0; axis < kept.rank; axis++)
    if (node->axes >> axis & 1) kept.dims[axis] = 1;
  clc_position start;
  if (!clc_position_through(at, &firsts, &kept, &start)) return need(plan, node);
  int value = unroll(plan, node, &start, 0, node->inputs[0]->count / node->count);
  /* Only the identity of a sum can show, in the sign of a zero. */
  if (value == FAILED || node->operation->op != CLC_OP_add || !clc_dtype_is_float(node->type))
    return value;
  int zero = add(plan, &(clc_instr){CLC_IR_NUMBER, node->type, .slot = clc_index_of(node)});
  return apply(plan, CLC_OP_add, node->type, NULL, (int[]){value, zero}, 2);
}

/* The bits of `axes`, once the axes of length 1 are left out. */
static unsigned squeeze(const clc_shape *shape, unsigned axes) {
  unsigned bits = 0, kept = 0;
  for (unsigned axis = 0; axis < shape->rank; axis++)
    if (shape->dims[axis] != 1) bits |= (axes >> axis & 1) << kept++;
  return bits;
}

static int lower_fold(clc_plan *plan, const clc_array *node, const clc_position *at) {
  const clc_array *input = node->inputs[0];
  clc_position own = dense_position(plan, plan->reduced), all = dense_position(plan, 0);
  if (!clc_plan_covers(plan, &input->shape, false) ||
      squeeze(&input->shape, node->axes) != plan->reduced || !clc_position_equal(at, &own))
    return need(plan, node);
  clc_instr fold = {CLC_IR_FOLD, node->type, node->operation, node->snippet,
                    .input_count = node->input_count + 1};
  for (unsigned i = 0; i < fold.input_count; i++) {
    int instr =
        i == 1 ? add(plan, &(clc_instr){CLC_IR_NUMBER, input->type, .slot = clc_index_of(node)})
               : lower(plan, node->inputs[i / 2], &all, false);
    if (instr == FAILED) return FAILED;
    fold.inputs[i] = (uint16_t)instr;
  }
  unsigned folds = 0;
  for (unsigned i = 0; i < plan->instr_count; i++)
    folds += plan->instrs[i].kind == CLC_IR_FOLD;
  return folds == CLC_MAX_FOLDS ? too_large(plan) : add(plan, &fold);
}

static int lower_form(clc_plan *plan, const clc_array *node, const clc_position *at) {
  switch (node->form) {
  case CLC_POSITION:
    return add(plan, &(clc_instr){CLC_IR_POSITION, node->type, .position = *at});
  case CLC_VIEW:
    return lower_view(plan, node, at);
  case CLC_ROLLED:
    return lower_rolled(plan, node, at);
  case CLC_JOINED:
    return lower_joined(plan, node, at);
  case CLC_PATCHED:
    return lower_patched(plan, node, at);
  case CLC_GATHERED:
    return lower_gathered(plan, node, at);
  case CLC_APPLIED:
    return lower_applied(plan, node, at);
  case CLC_REDUCED:
    return (plan->decisions[clc_index_of(node)].unrolled ? lower_unrolled : lower_fold)(plan, node,
                                                                                        at);
  default:
    return need(plan, node);
  }
}

static int remember(clc_plan *plan, unsigned entry, const clc_position *at, int instr) {
  if (instr == FAILED) return FAILED;
  if (plan->visit_count == CLC_MAX_VISITS) return too_large(plan);
  plan->visits[plan->visit_count].entry = entry;
  plan->visits[plan->visit_count].instr = (unsigned)instr;
  plan->visits[plan->visit_count].previous = plan->decisions[entry].visit;
  plan->visits[plan->visit_count].at = *at;
  plan->decisions[entry].visit = (int)plan->visit_count++;
  return instr;
}

static int lower(clc_plan *plan, const clc_array *node, const clc_position *at, bool own) {
  const clc_decision *decision = &plan->decisions[clc_index_of(node)];
  if (node->form == CLC_CONSTANT)
    return add(plan, &(clc_instr){CLC_IR_NUMBER, node->type, .slot = clc_index_of(node)});
  if (decision->done)
    return add(plan,
               &(clc_instr){CLC_IR_LOAD, node->type, .slot = clc_index_of(node), .position = *at});
  for (int i = decision->visit; i >= 0; i = plan->visits[i].previous)
    if (clc_position_equal(&plan->visits[i].at, at)) return (int)plan->visits[i].instr;
  if (decision->materialised && !own && node->form != CLC_POSITION) return need(plan, node);
  return remember(plan, clc_index_of(node), at, lower_form(plan, node, at));
}

clc_checkpoint clc_plan_checkpoint(const clc_plan *plan) {
  return (clc_checkpoint){plan->instr_count, plan->visit_count, plan->reduced};
}

void clc_plan_roll_back(clc_plan *plan, clc_checkpoint checkpoint) {
  for (; plan->visit_count > checkpoint.visit_count; plan->visit_count--)
    plan->decisions[plan->visits[plan->visit_count - 1].entry].visit =
        plan->visits[plan->visit_count - 1].previous;
  plan->instr_count = checkpoint.instr_count;
  plan->reduced = checkpoint.reduced;
}

void clc_plan_begin(clc_plan *plan, const clc_shape *shape, unsigned reduced, int unrolled_axis) {
  clc_plan_roll_back(plan, (clc_checkpoint){CLC_MAX_RANK, 0, squeeze(shape, reduced)});
  plan->unrolled_axis = unrolled_axis;
  plan->unrolled_at = 0;
  plan->is_epilogue = false;
  plan->rank = 0;
  for (unsigned axis = 0; axis < shape->rank; axis++)
    if (shape->dims[axis] != 1) plan->dims[plan->rank++] = shape->dims[axis];
  for (unsigned axis = 0; axis < CLC_MAX_RANK; axis++) {
    bool used = axis < plan->rank && (int)axis != unrolled_axis;
    plan->instrs[axis] =
        (clc_instr){used ? CLC_IR_AXIS : CLC_IR_UNUSED, .length = used ? plan->dims[axis] : 1};
    clc_plan_derive(plan, axis);
  }
}

bool clc_plan_covers(const clc_plan *plan, const clc_shape *shape, bool per_result) {
  unsigned axis = 0, skipped = per_result ? plan->reduced : 0;
  for (unsigned i = 0; i < shape->rank; i++) {
    if (shape->dims[i] == 1) continue;
    while (skipped >> axis & 1)
      axis++;
    if (axis == plan->rank || plan->dims[axis++] != shape->dims[i]) return false;
  }
  while (skipped >> axis & 1)
    axis++;
  return axis == plan->rank;
}

/* A roll of a result can be applied to the position of its store, in place of that of its loads.
 * Results that are rolled differently then share their work. This gives the node under the rolls
 * that `node` ends with, if that takes computing; else `node`. */
static const clc_array *under_rolls(const clc_plan *plan, const clc_array *node, bool own) {
  const clc_array *under = node;
  bool rolls = false;
  while ((!plan->decisions[clc_index_of(under)].materialised || (own && under == node)) &&
         (under->form == CLC_ROLLED ||
          (clc_node_is_reshape(under) && clc_plan_covers(plan, &under->inputs[0]->shape, false)))) {
    rolls |= under->form == CLC_ROLLED;
    under = under->inputs[0];
  }
  const clc_array *base = under->form == CLC_VIEW ? under->inputs[0] : under;
  bool moves = rolls && !plan->reduced && !plan->is_epilogue && base->input_count &&
               !plan->decisions[clc_index_of(base)].materialised &&
               !plan->decisions[clc_index_of(under)].materialised;
  return moves ? under : node;
}

bool clc_plan_store(clc_plan *plan, unsigned entry, bool own, const clc_location *target) {
  const clc_array *node = plan->entries[entry].node;
  /* A plan with no reduced axes yet takes those of the first reduction. */
  if (node->form == CLC_REDUCED && own && !plan->decisions[entry].unrolled && !plan->reduced)
    plan->reduced = squeeze(&node->inputs[0]->shape, node->axes);
  if (plan->unrolled_axis >= 0 && plan->reduced >> plan->unrolled_axis & 1)
    return need(plan, node), false;
  bool per_result = !clc_plan_covers(plan, &node->shape, false);
  const clc_array *source = under_rolls(plan, node, own);
  size_t copies = plan->unrolled_axis < 0 ? 1 : plan->dims[plan->unrolled_axis];
  for (plan->unrolled_at = 0; plan->unrolled_at < (int64_t)copies; plan->unrolled_at++) {
    clc_position at = dense_position(plan, per_result ? plan->reduced : 0);
    int value = lower(plan, source, &at, own);
    for (const clc_array *roll = node; roll != source && value != FAILED; roll = roll->inputs[0])
      if (roll->form == CLC_ROLLED && !wrap(plan, roll, roll->shift, &at)) return false;
    clc_instr store = {CLC_IR_STORE,
                       node->type,
                       .slot = target->slot,
                       .from_origin = target->from_origin,
                       .input_count = 1,
                       .inputs = {(uint16_t)value},
                       .per_result = per_result};
    if (value == FAILED) return false;
    clc_position_through(&at, &target->layout, &node->shape, &store.position);
    if (add(plan, &store) == FAILED) return false;
  }
  return true;
}

void clc_plan_take_result(clc_plan *plan, unsigned entry) {
  clc_position at = dense_position(plan, 0);
  plan->is_epilogue = true;
  remember(plan, entry, &at,
           add(plan, &(clc_instr){CLC_IR_RESULT, plan->entries[entry].node->type}));
}

unsigned clc_plan_sweeps(const clc_plan *plan) {
  unsigned sweeps = 1;
  for (const clc_instr *instr = plan->instrs; instr < plan->instrs + plan->instr_count; instr++) {
    unsigned needed = instr->kind == CLC_IR_FOLD                          ? instr->sweep
                      : instr->kind == CLC_IR_STORE && !instr->per_result ? instr->sweep + 1
                                                                          : 0;
    if (needed > sweeps) sweeps = needed;
  }
  return sweeps;
}
