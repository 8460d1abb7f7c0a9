#include "array/host/expression.h"

#include "array/graph/mixed.h"
#include "array/graph/operation.h"

unsigned clc_lane_size(clc_lane lane) {
  return lane == CLC_LONG_DOUBLE_LANE ? sizeof(long double)
         : lane == CLC_BOOL_LANE      ? 1
                                      : clc_dtypes[lane].size;
}

clc_lane clc_computed_lane(clc_dtype type) {
  if (type == CLC_BOOL) return CLC_BOOL_LANE;
  if (type == CLC_UINT) return CLC_LONG;
  return clc_dtype_is_float(type)    ? clc_dtype_widened(type)
         : clc_dtypes[type].size < 4 ? CLC_INT
                                     : type;
}

clc_lane clc_mixed_lane(const clc_array *node) {
  bool has_float = clc_dtype_is_float(node->type), has_integer = false, is_long = false;
  for (unsigned i = 0; i < node->input_count; i++) {
    clc_dtype type = node->inputs[i]->type;
    *(clc_dtype_is_float(type) ? &has_float : &has_integer) = true;
    is_long |= i < node->operation->arity && clc_dtypes[type].size == 8;
  }
  if (!has_float || !has_integer || !clc_op_needs_exact_operands(node->operation->op))
    return CLC_LANE_COUNT;
  return is_long || node->type == CLC_DOUBLE ? CLC_LONG_DOUBLE_LANE : CLC_DOUBLE;
}

static unsigned add_loop(clc_expression *self, clc_host_loop *loop, clc_lane lane,
                         const unsigned *inputs, unsigned count) {
  clc_host_instr *instr = &self->instrs[self->count];
  instr->node = NULL;
  instr->paired = CLC_OP_COUNT;
  instr->is_dead = false;
  instr->lane = lane;
  instr->size = clc_lane_size(lane);
  instr->loop = loop;
  for (unsigned i = 0; i < 3; i++)
    instr->inputs[i] = inputs[i < count ? i : 0];
  instr->fraction_bits = self->instrs[inputs[0]].fraction_bits;
  return self->count++;
}

unsigned clc_expression_cast(clc_expression *self, unsigned instr, clc_lane lane) {
  clc_lane from = self->instrs[instr].lane;
  if (from == lane) return instr;
  if (!clc_host_loops(from)->casts[lane])
    instr = clc_expression_cast(self, instr, from = CLC_DOUBLE);
  return add_loop(self, clc_host_loops(from)->casts[lane], lane, &instr, 1);
}

static unsigned cast_to_type(clc_expression *self, unsigned instr, clc_dtype type) {
  if (!clc_dtypes[type].narrow_code) return clc_expression_cast(self, instr, clc_lane_of(type));
  /* A kernel takes an integer through float, which rounds a large one. */
  clc_lane from = self->instrs[instr].lane;
  if (from >= CLC_INT && from <= CLC_ULONG) instr = clc_expression_cast(self, instr, CLC_FLOAT);
  instr = clc_expression_cast(self, instr, CLC_DOUBLE);
  instr = add_loop(self, clc_encode_narrow, CLC_HALF, &instr, 1);
  self->instrs[instr].fraction_bits = clc_dtypes[type].fraction_bits;
  return instr;
}

static unsigned add_source(clc_expression *self, const clc_array *node) {
  unsigned index = self->count++, missing = self->shape.rank - node->shape.rank;
  clc_host_instr *instr = &self->instrs[index];
  instr->node = NULL;
  instr->paired = CLC_OP_COUNT;
  instr->is_dead = false;
  instr->loop = NULL;
  instr->source = clc_source_of(node, &instr->constant);
  instr->lane = instr->source.data ? clc_lane_of(node->type) : CLC_LONG;
  instr->size = instr->source.size;
  instr->fraction_bits = clc_dtypes[node->type].fraction_bits;
  int64_t *strides = instr->source.layout.strides;
  for (unsigned axis = self->shape.rank; axis--;)
    strides[axis] =
        axis >= missing && node->shape.dims[axis - missing] > 1 ? strides[axis - missing] : 0;
  return instr->source.data ? index : cast_to_type(self, index, node->type);
}

static unsigned add_rest(clc_expression *self, unsigned operand, const clc_array *rest) {
  clc_lane lane = self->instrs[operand].lane;
  unsigned pair[] = {operand, clc_expression_add(self, rest)};
  pair[1] =
      add_loop(self, clc_host_loops(CLC_REST_LANE)->casts[CLC_DOUBLE], CLC_DOUBLE, &pair[1], 1);
  pair[1] = clc_expression_cast(self, pair[1], lane);
  return add_loop(self, clc_host_loops(lane)->ops[CLC_OP_add], lane, pair, 2);
}

/* Two operations in one loop spare a store and a load. */
static unsigned add_arithmetic(clc_expression *self, clc_op op, clc_lane lane, unsigned *operands) {
  const clc_typed_loops *loops = clc_host_loops(lane);
  for (unsigned i = 0; i < 2 && operands[0] != operands[1]; i++) {
    clc_host_instr *first = &self->instrs[operands[i]];
    if (first->paired == CLC_OP_COUNT) continue;
    first->is_dead = true;
    first->node = NULL;
    return add_loop(self,
                    loops->pairs[first->paired][i && op == CLC_OP_subtract ? CLC_PAIRED_OPS : op],
                    lane, (unsigned[]){first->inputs[0], first->inputs[1], operands[!i]}, 3);
  }
  unsigned result = add_loop(self, loops->ops[op], lane, operands, 2);
  self->instrs[result].paired = op;
  return result;
}

static unsigned add_op(clc_expression *self, const clc_array *node) {
  const clc_operation *row = node->operation;
  if (row->op == CLC_OP_CAST)
    return cast_to_type(self, clc_expression_add(self, node->inputs[0]), node->type);
  clc_lane lane = clc_mixed_lane(node);
  if (lane == CLC_LANE_COUNT) lane = clc_computed_lane(node->inputs[row->arity - 1]->type);
  unsigned operands[3] = {0};
  for (unsigned i = 0, rest = row->arity; i < row->arity; i++) {
    operands[i] = clc_expression_add(self, node->inputs[i]);
    if (i || row->type_rule != CLC_RULE_SELECT)
      operands[i] = clc_expression_cast(self, operands[i], lane);
    if (rest < node->input_count && clc_dtype_is_float(node->inputs[i]->type))
      operands[i] = add_rest(self, operands[i], node->inputs[rest++]);
  }
  clc_op op = row->op == CLC_OP_square ? CLC_OP_multiply : row->op;
  if (row->op == CLC_OP_square) operands[1] = operands[0];
  if ((lane == CLC_FLOAT || lane == CLC_DOUBLE) && (unsigned)op < CLC_PAIRED_OPS)
    return cast_to_type(self, add_arithmetic(self, op, lane, operands), node->type);
  unsigned result =
      add_loop(self, clc_host_loops(lane)->ops[row->op],
               row->type_rule == CLC_RULE_COMPARE ? CLC_BOOL_LANE : lane, operands, row->arity);
  return cast_to_type(self, result, node->type);
}

unsigned clc_expression_add(clc_expression *self, const clc_array *root) {
  for (unsigned i = 0; i < self->count; i++) {
    if (self->instrs[i].node != root) continue;
    self->instrs[i].paired = CLC_OP_COUNT; /* it has several uses */
    return i;
  }
  bool is_lazy = root->form == CLC_APPLIED && !clc_array_on_host(root);
  unsigned instr = is_lazy ? add_op(self, root) : add_source(self, root);
  self->instrs[instr].node = root;
  clc_record_of(root)->was_computed |= is_lazy;
  return instr;
}
