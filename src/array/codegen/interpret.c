/* Kernels that read their arithmetic from a list. A loop of a script leaves stretches of any
 * length, and one that branches leaves a new one each time, so to build a kernel for each would
 * take far longer than to run them in this way. The results are the same to the bit.
 *
 * An instruction is 16 bytes: a case, the registers of the result and of three operands, and in the
 * second half a number. The registers are an array for each type. */
#include "array/codegen/writer.h"

enum { MOST_ACCESSES = 16, INSTRUCTION_BYTES = 16, END = 255, FEWEST_REGISTERS = 16 };

bool clc_plan_can_be_interpreted(const clc_plan *plan) {
  unsigned others = 0, arithmetic = 0;
  for (const clc_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
    if (step->kind == CLC_STEP_FOLD || step->kind == CLC_STEP_LOOKUP || step->input_count > 3)
      return false;
    others += step->kind > CLC_STEP_AXIS && !clc_step_is_arithmetic(step);
    arithmetic += clc_step_is_arithmetic(step);
  }
  return others <= MOST_ACCESSES && others + arithmetic < END;
}

typedef struct {
  uint8_t of_step[CLC_MAX_STEPS];
  unsigned last_use[CLC_MAX_STEPS], count;
  bool taken[END];
} registers;

static void take_register(registers *all, unsigned step) {
  uint8_t free = 0;
  while (all->taken[free])
    free++;
  all->taken[free] = true;
  all->of_step[step] = free;
  if (free >= all->count) all->count = free + 1U;
}

static bool is_given(const clc_step *step) {
  return step->kind >= CLC_STEP_LOAD && step->kind != CLC_STEP_STORE &&
         !clc_step_is_arithmetic(step);
}

static const char *bank(clc_dtype type) {
  return clc_dtype_computed(type)->name;
}

/* Cases below 16 load a number of that type. The others are those of the functions. */
static void add_instruction(clc_writer *w, const registers *all, unsigned i) {
  const clc_step *step = &w->plan->steps[i];
  clc_dtype type = (clc_dtype)clc_dtypes[step->type].computed;
  uint8_t bytes[INSTRUCTION_BYTES] = {
      (uint8_t)(step->input_count ? 16 + w->function[i] : (unsigned)type), all->of_step[i]};
  for (unsigned k = 0; k < step->input_count; k++)
    bytes[2 + k] = all->of_step[step->inputs[k]];
  if (!step->input_count)
    clc_writer_blank(w, (clc_blank){step->slot, w->code->program.size + 8, type, false, true, 0});
  clc_text_add(&w->code->program, bytes, sizeof bytes);
}

/* The list ends with the registers of the results, after END. */
static void write_program(clc_writer *w, registers *all) {
  const clc_plan *plan = w->plan;
  for (unsigned i = 0; i < plan->step_count; i++) {
    for (unsigned k = 0; k < plan->steps[i].input_count; k++) {
      unsigned *last = &all->last_use[plan->steps[i].inputs[k]];
      if (*last != CLC_MAX_STEPS) *last = plan->steps[i].kind == CLC_STEP_STORE ? CLC_MAX_STEPS : i;
    }
    if (is_given(&plan->steps[i])) take_register(all, i);
  }
  uint8_t results[1 + MOST_ACCESSES + INSTRUCTION_BYTES] = {END};
  for (unsigned i = 0, stores = 0; i < plan->step_count; i++) {
    const clc_step *step = &plan->steps[i];
    if (step->kind == CLC_STEP_STORE) results[++stores] = all->of_step[step->inputs[0]];
    if (!clc_step_is_arithmetic(step)) continue;
    for (unsigned k = 0; k < step->input_count; k++)
      if (all->last_use[step->inputs[k]] == i) all->taken[all->of_step[step->inputs[k]]] = false;
    take_register(all, i);
    add_instruction(w, all, i);
  }
  clc_text_add(&w->code->program, results, sizeof results);
}

static void write_cases(clc_writer *w, unsigned types) {
  for (clc_dtype type = 0; type < CLC_SCALAR_COUNT; type++)
    if (types >> type & 1)
      EMIT(w, "case %d: r_%s[code.s1] = (%s)*(global const %s *)(next + 1); break;\n", type,
           bank(type), clc_writer_type(w, type).text, bank(type));
  for (unsigned function = 0; function < w->plan->step_count; function++) {
    const clc_step *step = w->plan->steps, *end = step + w->plan->step_count;
    while (step < end &&
           (step->kind != CLC_STEP_APPLY || w->function[step - w->plan->steps] != function))
      step++;
    if (step == end) break;
    EMIT(w, "case %u: r_%s[code.s1] = clc_op%u(", 16 + function, bank(step->type), function);
    for (unsigned k = 0; k < step->input_count; k++)
      EMIT(w, "%sr_%s[code.s%u]", k ? ", " : "", bank(w->plan->steps[step->inputs[k]].type), 2 + k);
    EMIT(w, "); break;\n");
  }
}

void clc_write_interpreter(clc_writer *w) {
  const clc_plan *plan = w->plan;
  registers all = {.count = FEWEST_REGISTERS};
  write_program(w, &all);
  unsigned types = 0, size = FEWEST_REGISTERS;
  while (size < all.count)
    size *= 2;
  for (unsigned i = 0; i < plan->step_count; i++)
    if (plan->steps[i].kind >= CLC_STEP_LOAD)
      types |= 1U << clc_dtypes[plan->steps[i].type].computed;
  for (clc_dtype type = 0; type < CLC_SCALAR_COUNT; type++)
    if (types >> type & 1)
      EMIT(w, "%s r_%s[%u];\n", clc_writer_type(w, type).text, bank(type), size);
  for (unsigned i = 0; i < plan->step_count; i++)
    if (is_given(&plan->steps[i]))
      EMIT(w, "r_%s[%u] = v%u;\n", bank(plan->steps[i].type), all.of_step[i], w->numbers[i]);

  EMIT(w,
       "global const uchar8 *next = program;\n"
       "for (uchar8 code; (code = *next).s0 != %d; next += 2) switch (code.s0) {\n",
       END);
  write_cases(w, types);
  EMIT(w, "}\n");
  bool chosen[CLC_MAX_STEPS] = {0};
  for (unsigned i = 0, stores = 0; i < plan->step_count; i++) {
    const clc_step *step = &plan->steps[i];
    chosen[i] = step->kind == CLC_STEP_STORE;
    if (chosen[i])
      EMIT(w, "const %s v%u = r_%s[((global const uchar *)next)[%u]];\n",
           clc_writer_type(w, step->type).text, w->numbers[i], bank(step->type), ++stores);
  }
  clc_write_stores(w, chosen);
}
