/* Kernels that read their arithmetic from bytecode. A loop of a script leaves stretches of any
 * length, and one that branches leaves a new one each time, so to build a kernel for each would
 * take far longer than to run them in this way. The results are the same to the bit.
 *
 * An instruction is 16 bytes: a case, the registers of the result and of three operands, and in the
 * second half a number. The registers are an array for each type. Loading from a view is an
 * instruction too, whose number is the offset, so one kernel serves any choice of rows. */
#include "array/codegen/writer.h"

enum { MOST_ACCESSES = 16, INSTRUCTION_BYTES = 16, FEWEST_REGISTERS = 16 };

/* The cases. Those below FIRST_LOAD give a number of that type. */
enum { FIRST_LOAD = 16, FIRST_FUNCTION = FIRST_LOAD + MOST_ACCESSES, END = 255 };

static bool loads_from_view(const clc_instr *instr) {
  return instr->kind == CLC_IR_LOAD && instr->from_origin;
}

static bool differ_only_in_offset(const clc_instr *a, const clc_instr *b) {
  clc_position moved = a->position;
  moved.offset = b->position.offset;
  return a->slot == b->slot && a->wide == b->wide && clc_position_equal(&moved, &b->position);
}

/* The loads from views that have a case of their own. */
typedef struct {
  unsigned instrs[MOST_ACCESSES + 1], count;
} load_cases;

/* Returns the place of the case that serves instruction `i`, which it adds if there is none. */
static unsigned find_load_case(const clc_plan *plan, load_cases *cases, unsigned i) {
  unsigned k = 0;
  while (k < cases->count &&
         !differ_only_in_offset(&plan->instrs[cases->instrs[k]], &plan->instrs[i]))
    k++;
  if (k == cases->count) cases->instrs[cases->count++] = i;
  return k;
}

bool clc_plan_can_be_interpreted(const clc_plan *plan) {
  unsigned others = 0, instructions = 0, functions = 0;
  load_cases loads = {0};
  CLC_EACH_ID (i, plan) {
    const clc_instr *instr = &plan->instrs[i];
    if (instr->kind == CLC_IR_FOLD || instr->kind == CLC_IR_LOOKUP || instr->kind == CLC_IR_CALL ||
        instr->input_count > 3)
      return false;
    if (loads_from_view(instr)) find_load_case(plan, &loads, i);
    others += instr->kind > CLC_IR_AXIS && !clc_instr_is_bytecode(instr);
    instructions += clc_instr_is_bytecode(instr);
    functions += instr->kind == CLC_IR_APPLY;
    if (others + loads.count > MOST_ACCESSES) return false;
  }
  return others + instructions < END && FIRST_FUNCTION + functions <= END;
}

typedef struct {
  uint8_t of_instr[CLC_MAX_INSTRS];
  unsigned last_use[CLC_MAX_INSTRS], count;
  bool taken[END];
} registers;

static void take_register(registers *all, unsigned instr) {
  uint8_t free = 0;
  while (all->taken[free])
    free++;
  all->taken[free] = true;
  all->of_instr[instr] = free;
  if (free >= all->count) all->count = free + 1U;
}

static bool is_given(const clc_instr *instr) {
  return instr->kind >= CLC_IR_LOAD && instr->kind != CLC_IR_STORE && !clc_instr_is_bytecode(instr);
}

static const char *bank(clc_dtype type) {
  return clc_dtype_computed(type)->name;
}

static void add_instruction(clc_writer *w, const registers *all, load_cases *loads, unsigned i) {
  const clc_instr *instr = &w->plan->instrs[i];
  clc_dtype type = (clc_dtype)clc_dtypes[instr->type].computed;
  uint8_t bytes[INSTRUCTION_BYTES] = {(uint8_t)type, all->of_instr[i]};
  size_t number_at = w->code->bytecode.size + INSTRUCTION_BYTES / 2;
  if (instr->kind == CLC_IR_APPLY) {
    bytes[0] = (uint8_t)(FIRST_FUNCTION + w->function[i]);
  } else if (instr->kind == CLC_IR_LOAD) {
    bytes[0] = (uint8_t)(FIRST_LOAD + find_load_case(w->plan, loads, i));
    clc_writer_late_value(w, (clc_late_value){i, number_at, CLC_LONG, true, true});
  } else {
    clc_writer_late_value(w, (clc_late_value){i, number_at, type, false, true});
  }
  for (unsigned k = 0; k < instr->input_count; k++)
    bytes[2 + k] = all->of_instr[instr->inputs[k]];
  clc_text_add(&w->code->bytecode, bytes, sizeof bytes);
}

/* The bytecode ends with the registers of the results, after END. */
static void write_bytecode(clc_writer *w, registers *all, load_cases *loads) {
  const clc_plan *plan = w->plan;
  for (unsigned i = 0; i < plan->instr_count; i++) {
    for (unsigned k = 0; k < plan->instrs[i].input_count; k++) {
      unsigned *last = &all->last_use[plan->instrs[i].inputs[k]];
      if (*last != CLC_MAX_INSTRS)
        *last = plan->instrs[i].kind == CLC_IR_STORE ? CLC_MAX_INSTRS : i;
    }
    if (is_given(&plan->instrs[i])) take_register(all, i);
  }
  uint8_t results[1 + MOST_ACCESSES + INSTRUCTION_BYTES] = {END};
  for (unsigned i = 0, stores = 0; i < plan->instr_count; i++) {
    const clc_instr *instr = &plan->instrs[i];
    if (instr->kind == CLC_IR_STORE) results[++stores] = all->of_instr[instr->inputs[0]];
    if (!clc_instr_is_bytecode(instr)) continue;
    for (unsigned k = 0; k < instr->input_count; k++)
      if (all->last_use[instr->inputs[k]] == i) all->taken[all->of_instr[instr->inputs[k]]] = false;
    take_register(all, i);
    add_instruction(w, all, loads, i);
  }
  clc_text_add(&w->code->bytecode, results, sizeof results);
}

static void write_cases(clc_writer *w, const load_cases *loads, unsigned types) {
  for (clc_dtype type = 0; type < CLC_SCALAR_COUNT; type++)
    if (types >> type & 1)
      EMIT(w, "case %d: r_%s[code.s1] = (%s)*(global const %s *)(next + 1); break;\n", type,
           bank(type), clc_writer_type(w, type).text, bank(type));
  for (unsigned k = 0; k < loads->count; k++) {
    unsigned i = loads->instrs[k];
    EMIT(w, "case %u: {\n", FIRST_LOAD + k);
    clc_write_instr(w, i);
    EMIT(w, "r_%s[code.s1] = v%u;\n} break;\n", bank(w->plan->instrs[i].type), w->numbers[i]);
  }
  for (unsigned function = 0; function < w->plan->instr_count; function++) {
    const clc_instr *instr = w->plan->instrs, *end = instr + w->plan->instr_count;
    while (instr < end &&
           (instr->kind != CLC_IR_APPLY || w->function[instr - w->plan->instrs] != function))
      instr++;
    if (instr == end) break;
    EMIT(w, "case %u: r_%s[code.s1] = clc_op%u(", FIRST_FUNCTION + function, bank(instr->type),
         function);
    for (unsigned k = 0; k < instr->input_count; k++)
      EMIT(w, "%sr_%s[code.s%u]", k ? ", " : "", bank(w->plan->instrs[instr->inputs[k]].type),
           2 + k);
    EMIT(w, "); break;\n");
  }
}

void clc_write_interpreter(clc_writer *w) {
  const clc_plan *plan = w->plan;
  registers all = {.count = FEWEST_REGISTERS};
  load_cases loads = {0};
  write_bytecode(w, &all, &loads);
  unsigned types = 0, size = FEWEST_REGISTERS;
  while (size < all.count)
    size *= 2;
  for (unsigned i = 0; i < plan->instr_count; i++)
    if (plan->instrs[i].kind >= CLC_IR_LOAD)
      types |= 1U << clc_dtypes[plan->instrs[i].type].computed;
  for (clc_dtype type = 0; type < CLC_SCALAR_COUNT; type++)
    if (types >> type & 1)
      EMIT(w, "%s r_%s[%u];\n", clc_writer_type(w, type).text, bank(type), size);
  for (unsigned i = 0; i < plan->instr_count; i++)
    if (is_given(&plan->instrs[i]))
      EMIT(w, "r_%s[%u] = v%u;\n", bank(plan->instrs[i].type), all.of_instr[i], w->numbers[i]);

  EMIT(w,
       "global const uchar8 *next = bytecode;\n"
       "for (uchar8 code; (code = *next).s0 != %d; next += 2) switch (code.s0) {\n",
       END);
  write_cases(w, &loads, types);
  EMIT(w, "}\n");
  bool chosen[CLC_MAX_INSTRS] = {0};
  for (unsigned i = 0, stores = 0; i < plan->instr_count; i++) {
    const clc_instr *instr = &plan->instrs[i];
    chosen[i] = instr->kind == CLC_IR_STORE;
    if (chosen[i])
      EMIT(w, "const %s v%u = r_%s[((global const uchar *)next)[%u]];\n",
           clc_writer_type(w, instr->type).text, w->numbers[i], bank(instr->type), ++stores);
  }
  clc_write_stores(w, chosen);
}
