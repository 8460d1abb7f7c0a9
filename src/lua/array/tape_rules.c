/* The rules of the operations that most programs are made of. The others are in lib/gradients. */
#include "array/graph/rearrange.h"
#include "array/graph/reduce.h"
#include "lua/array/tape_pass.h"

/* Element-wise operations */

static unsigned formula_keeps(const taping *all, const clc_operation *operation, size_t i) {
  const tape_formula *formula = all->formulas[operation->op][i];
  return formula ? formula->keeps : 0;
}

/* Gives the operands the type of the result. */
static clc_status load_operands(taping *all, const tape_formula *formula, const tape_entry *entry,
                                tracked *values) {
  const clc_array *g = values[0].array;
  for (size_t i = 0; i < entry->input_count; i++) {
    if (!(formula->keeps >> i & 1)) continue;
    tracked *operand = &values[1 + i];
    CLC_TRY(renew(&entry->inputs[i].kept, operand));
    if (!operand->array && !(formula->takes_numbers >> i & 1))
      CLC_TRY(clc_array_constant(g->engine, g->type, NULL, (clc_number){.real = operand->number},
                                 &operand->array));
    if (operand->array && operand->array->type != g->type && entry->operation->op != CLC_OP_where)
      CLC_TRY(change(all, &clc_cast_operation, &g->type, operand));
  }
  return formula->keeps & KEEPS_RESULT ? renew(&entry->result, &values[FORMULA_RESULT]) : CLC_OK;
}

static clc_status share_by_formula(tape_pass *pass, const tape_entry *entry, size_t i, tracked *g) {
  const tape_formula *formula = pass->all->formulas[entry->operation->op][i];
  if (!formula) clear_tracked(g);
  if (!formula || !formula->result) return CLC_OK;
  size_t count = FORMULA_ARGUMENTS + formula->count;
  tracked values[count];
  memset(values, 0, sizeof values);
  values[0] = *g;
  clc_status status = load_operands(pass->all, formula, entry, values);
  for (unsigned k = 0; !status && k < formula->count; k++) {
    const uint8_t op = formula->instrs[k].op, *places = formula->instrs[k].operands;
    const tracked operands[] = {values[places[0]], values[places[1]], values[places[2]]};
    tracked *result = &values[FORMULA_ARGUMENTS + k];
    result->number = formula->instrs[k].number;
    if (op != FORMULA_NUMBER) status = combine(pass->all, op, operands, result);
  }
  *g = retain_tracked(&values[formula->result]);
  while (count)
    clc_release(values[--count].array);
  return status;
}

/* Slices. A stride of 0 stands for a plain index. */

static size_t pack_slices(const clc_request *request, int64_t *words) {
  const clc_slices *slices = request->attributes;
  for (const clc_slice *slice = slices->each; words && slice < slices->each + slices->count;
       slice++) {
    *words++ = (int64_t)slice->start;
    *words++ = (int64_t)slice->count;
    *words++ = slice->drop ? 0 : slice->stride;
  }
  return 3 * (size_t)slices->count;
}

static void unpack_slices(const tape_entry *entry, clc_slices *slices) {
  slices->count = 0;
  for (const int64_t *word = entry->words; word < entry->words + entry->word_count; word += 3)
    slices->each[slices->count++] =
        (clc_slice){(size_t)word[0], (size_t)word[1], word[2] ? word[2] : 1, !word[2]};
}

/* A large slice is padded with zeros, which fuses. A small one is added in place, so that a loop
 * over the rows does not make a whole array for each. */
static clc_status share_slice(tape_pass *pass, const tape_entry *entry, size_t i, tracked *g) {
  const tape_source *source = &entry->inputs[i].source;
  clc_slices slices;
  unpack_slices(entry, &slices);
  TRACKED part = *g;
  *g = (tracked){0};
  if (!part.array->count) return CLC_OK;
  if (2 * part.array->count <= clc_shape_span(&source->shape, 0, source->shape.rank))
    return add_piece(pass, source, &slices, &part);
  CLC_TRY(zeros_for(source, part.array->engine, g));
  return assign_slices(pass->all, g, &slices, &part);
}

static clc_status share_assign(tape_pass *pass, const tape_entry *entry, size_t i, tracked *g) {
  clc_slices slices;
  unpack_slices(entry, &slices);
  if (i) return change(pass->all, &clc_slice_operation, &slices, g);
  clc_shape shape;
  clc_layout layout;
  clc_slice_region(&g->array->shape, &slices, &shape, &layout);
  if (clc_shape_span(&shape, 0, shape.rank) == g->array->count) return clear_tracked(g), CLC_OK;
  return assign_slices(pass->all, g, &slices, &(tracked){.number = 0});
}

/* The axis, and where each part begins and the last one ends */
static size_t pack_concatenate(const clc_request *request, int64_t *words) {
  const clc_concatenate *how = request->attributes;
  if (words) words[0] = how->axis, words[1] = 0;
  for (size_t i = 0; words && i < request->input_count; i++)
    words[i + 2] =
        words[i + 1] + (how->each ? 1 : (int64_t)request->inputs[i]->shape.dims[how->axis]);
  return request->input_count + 2;
}

static clc_status share_concatenate(tape_pass *pass, const tape_entry *entry, size_t i,
                                    tracked *g) {
  const int64_t *bounds = entry->words + 1 + i;
  clc_slices slices = {0};
  for (; slices.count < entry->words[0]; slices.count++)
    slices.each[slices.count] = (clc_slice){0, g->array->shape.dims[slices.count], 1};
  slices.each[slices.count++] = (clc_slice){(size_t)bounds[0], (size_t)(bounds[1] - bounds[0]), 1};
  CLC_TRY(change(pass->all, &clc_slice_operation, &slices, g));
  return change(pass->all, &clc_reshape_operation, &entry->inputs[i].source.shape, g);
}

/* Shapes */

static clc_status share_reshape(tape_pass *pass, const tape_entry *entry, size_t i, tracked *g) {
  return change(pass->all, &clc_reshape_operation, &entry->inputs[i].source.shape, g);
}

static size_t pack_transpose(const clc_request *request, int64_t *words) {
  unsigned rank = request->inputs[0]->shape.rank;
  for (unsigned axis = 0; words && axis < rank; axis++)
    words[((const clc_permutation *)request->attributes)->from[axis]] = axis;
  return rank;
}

static clc_status share_transpose(tape_pass *pass, const tape_entry *entry, size_t i, tracked *g) {
  clc_permutation back;
  for (i = 0; i < entry->word_count; i++)
    back.from[i] = (unsigned)entry->words[i];
  return change(pass->all, &clc_transpose_operation, &back, g);
}

/* Reductions and products */

static size_t pack_axes(const clc_request *request, int64_t *words) {
  if (words) *words = ((const clc_reduction *)request->attributes)->axes;
  return 1;
}

/* Gives it back the axes that were reduced. It serves for the result too. */
static clc_status share_sum(tape_pass *pass, const tape_entry *entry, size_t i, tracked *g) {
  clc_shape shape = entry->inputs[i].source.shape;
  for (unsigned axis = 0; axis < shape.rank; axis++)
    if (*entry->words >> axis & 1) shape.dims[axis] = 1;
  return change(pass->all, &clc_reshape_operation, &shape, g);
}

clc_status share_evenly(taping *all, const tracked *a, const tracked *result, unsigned axes,
                        tracked *g) {
  TRACKED is_equal = {0};
  TRACKED counts = {0};
  clc_dtype wide = clc_dtype_widened(g->array->type);
  CLC_TRY(combine(all, CLC_OP_same, (tracked[]){*a, *result}, &is_equal));
  CLC_TRY(operate_tracked(all, &clc_cast_operation, &is_equal, 1, &wide, &counts));
  CLC_TRY(change(all, &clc_sum_operation, &(clc_reduction){axes, true}, &counts));
  CLC_TRY(combine(all, CLC_OP_divide, (tracked[]){*g, counts}, g));
  return combine(all, CLC_OP_where, (tracked[]){is_equal, *g, {.number = 0}}, g);
}

static unsigned keeps_both(const taping *all, const clc_operation *operation, size_t i) {
  (void)all, (void)operation, (void)i;
  return 1U | KEEPS_RESULT;
}

static clc_status share_extreme(tape_pass *pass, const tape_entry *entry, size_t i, tracked *g) {
  TRACKED result = retain_tracked(&entry->result);
  CLC_TRY(share_sum(pass, entry, i, &result));
  CLC_TRY(share_sum(pass, entry, i, g));
  return share_evenly(pass->all, &entry->inputs[i].kept, &result, (unsigned)*entry->words, g);
}

static unsigned keeps_other(const taping *all, const clc_operation *operation, size_t i) {
  (void)all, (void)operation;
  return 2U >> i;
}

/* Gives it a new axis of length 1, with `after` axes after that. */
static clc_status expand(taping *all, tracked *value, unsigned after) {
  clc_shape shape = value->array->shape;
  size_t *place = shape.dims + shape.rank++ - after;
  memmove(place + 1, place, after * sizeof *place);
  *place = 1;
  return change(all, &clc_reshape_operation, &shape, value);
}

/* Makes one matrix of the rows of a whole stack. */
static clc_status as_rows(taping *all, tracked *value) {
  const clc_shape *shape = &value->array->shape;
  clc_shape rows = {2, {clc_shape_span(shape, 0, shape->rank - 1), shape->dims[shape->rank - 1]}};
  return change(all, &clc_reshape_operation, &rows, value);
}

static clc_status share_matmul(tape_pass *pass, const tape_entry *entry, size_t i, tracked *g) {
  taping *all = pass->all;
  TRACKED other = retain_tracked(&entry->inputs[1 - i].kept);
  unsigned rank = entry->inputs[i].source.shape.rank, other_rank = other.array->shape.rank;
  /* A vector is a row on the left, and a column on the right. */
  if ((i ? rank : other_rank) == 1) CLC_TRY(expand(all, g, 0));
  if ((i ? other_rank : rank) == 1) CLC_TRY(expand(all, g, 1));
  if (other_rank == 1) CLC_TRY(expand(all, &other, (unsigned)i));
  /* One product sums over the whole stack. */
  if (i && rank <= 2) {
    CLC_TRY(as_rows(all, g));
    CLC_TRY(as_rows(all, &other));
  }
  clc_permutation axes;
  for (unsigned axis = 0, count = other.array->shape.rank; axis < count; axis++)
    axes.from[axis] = axis + 2 < count ? axis : 2 * count - 3 - axis;
  CLC_TRY(change(all, &clc_transpose_operation, &axes, &other));
  const tracked factors[] = {i ? other : *g, i ? *g : other};
  CLC_TRY(operate_tracked(all, &clc_matmul_operation, factors, 2, NULL, g));
  if (!i || rank > 1) return CLC_OK;
  return change(all, &clc_reshape_operation, &entry->inputs[i].source.shape, g);
}

const tape_rule *find_rule(const taping *all, const clc_operation *operation) {
  static const tape_rule by_formula = {share_by_formula, NULL, formula_keeps};
  static const struct {
    const clc_operation *operation;
    tape_rule rule;
  } rules[] = {{&clc_slice_operation, {share_slice, pack_slices}},
               {&clc_assign_operation, {share_assign, pack_slices}},
               {&clc_cast_operation},
               {&clc_broadcast_operation},
               {&clc_fit_operation},
               {&clc_reshape_operation, {share_reshape}},
               {&clc_transpose_operation, {share_transpose, pack_transpose}},
               {&clc_concatenate_operation, {share_concatenate, pack_concatenate}},
               {&clc_sum_operation, {share_sum, pack_axes}},
               {&clc_min_operation, {share_extreme, pack_axes, keeps_both}},
               {&clc_max_operation, {share_extreme, pack_axes, keeps_both}},
               {&clc_matmul_operation, {share_matmul, NULL, keeps_other}}};
  if (operation->arity) return all->has_formulas[operation->op] ? &by_formula : NULL;
  for (size_t i = 0; i < CLC_LENGTH(rules); i++)
    if (rules[i].operation == operation) return &rules[i].rule;
  return NULL;
}
