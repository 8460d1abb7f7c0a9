/* Which plans have the same code. Whatever the writer looks at in a plan has to be here, unless it
 * only passes that as an argument. */
#include "array/codegen/writer.h"

/* The distinct pairs so far: of a variable and its stride, or of NO_VARIABLE and a slot. */
typedef struct {
  unsigned count;
  struct {
    unsigned variable;
    int64_t value;
  } items[CLC_MAX_INSTRS * (CLC_MAX_TERMS + 1)];
} pairs;

enum { NO_VARIABLE = CLC_MAX_INSTRS };

/* Numbers them in the order in which they first come. */
static uint64_t number_of(pairs *seen, unsigned variable, int64_t value) {
  unsigned i = 0;
  seen->items[seen->count].variable = variable;
  seen->items[seen->count].value = value;
  while (seen->items[i].variable != variable || seen->items[i].value != value)
    i++;
  seen->count += i == seen->count;
  return i;
}

static void add_instr(const clc_plan *plan, const clc_instr *instr, pairs *seen, clc_text *key) {
  bool is_access = clc_instr_is_access(instr);
  uint64_t words[4 + CLC_MAX_TERMS];
  words[0] = instr->kind | instr->from_origin << 8 | instr->per_result << 9 | instr->wide << 10 |
             instr->input_count << 16 | instr->position.count << 24 | (uint64_t)instr->type << 32 |
             (uint64_t)(is_access ? plan->entries[instr->slot].node->type : 0) << 48;
  words[1] = instr->axes | (uint64_t)instr->sweep << 32;
  words[2] = (uintptr_t)instr->operation;
  words[3] = is_access ? number_of(seen, NO_VARIABLE, instr->slot) : 0;
  for (unsigned k = 0; k < instr->position.count; k++) {
    const clc_term *term = &instr->position.terms[k];
    words[4 + k] = term->variable | (term->stride == 1) << 16 |
                   number_of(seen, term->variable, term->stride) << 32;
  }
  clc_text_add(key, words, (4 + instr->position.count) * sizeof *words);
  clc_text_add(key, instr->inputs, instr->input_count * sizeof *instr->inputs);
}

static void add_loops(const clc_plan *plan, clc_text *key) {
  const clc_loops *loops = &plan->loops;
  const clc_tiling *tiling = &plan->tiling;
  const size_t fields[] = {plan->reduced,
                           plan->is_epilogue,
                           clc_plan_needs_long_indices(plan),
                           loops->lanes,
                           loops->along,
                           loops->adjacent,
                           loops->stops_at_jumps,
                           tiling->group_size,
                           tiling->is_one_round[CLC_X],
                           tiling->is_one_round[CLC_Z],
                           tiling->prefetches,
                           tiling->unroll,
                           tiling->register_rounds,
                           tiling->columns,
                           tiling->compensates,
                           tiling->whole_rows,
                           tiling->fixed_shift[CLC_X] ? tiling->shift[CLC_X] : SIZE_MAX,
                           tiling->fixed_shift[CLC_Y] ? tiling->shift[CLC_Y] : SIZE_MAX,
                           tiling->fixed_block ? tiling->block : SIZE_MAX,
                           tiling->fixed_splits ? tiling->splits : SIZE_MAX};
  clc_text_add(key, fields, sizeof fields);
  clc_text_add(key, loops->axes, sizeof loops->axes);
  clc_text_add(key, loops->axis_count, sizeof loops->axis_count);
}

void clc_code_key(const clc_plan *plan, bool interprets, clc_text *key) {
  CLC_EACH_INSTR (instr, plan)
    if (instr->kind != CLC_IR_UNUSED && instr->snippet) return;
  pairs seen;
  seen.count = 0;
  clc_text_add(key, &interprets, sizeof interprets);
  add_loops(plan, key);
  CLC_EACH_INSTR (instr, plan)
    if (instr->kind == CLC_IR_UNUSED)
      clc_text_add(key, "", 1);
    else
      add_instr(plan, instr, &seen, key);
}
