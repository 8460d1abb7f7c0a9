/* Putting instructions into loops. The loops themselves are plain OpenCL C, in store.cl, along.cl,
 * across.cl and epilogue.cl. They use a macro wherever instructions may go, and this defines those
 * macros. Each instruction goes into the outermost one in which its inputs are in scope. */
#include "array/codegen/writer.h"

#include "embedded.h"

/* The folds, stores or loads that instructions are written for. */
typedef enum { FOR_ALL, FOR_THE_SWEEP, FOR_RESULTS, FOR_LOADS } purpose;

static bool serves(const clc_writer *w, const clc_instr *instr, purpose wanted) {
  if (wanted == FOR_LOADS) return instr->kind == CLC_IR_LOAD;
  if (instr->kind != CLC_IR_FOLD && instr->kind != CLC_IR_STORE) return false;
  if (wanted != FOR_THE_SWEEP) return wanted == FOR_ALL || instr->per_result;
  return instr->kind == CLC_IR_FOLD ? clc_instr_folds_in(instr, w->sweep)
                                    : !instr->per_result && instr->sweep == w->sweep;
}

static bool is_ready(const clc_writer *w, const clc_instr *instr) {
  for (unsigned k = 0; k < instr->input_count; k++)
    if (!w->written_at[instr->inputs[k]]) return false;
  for (unsigned k = 0; k < instr->position.count; k++)
    if (!w->written_at[instr->position.terms[k].variable]) return false;
  return true;
}

/* Writes those that are needed for the purpose, and whose inputs are in scope. */
static void write_ready(clc_writer *w, purpose wanted) {
  const clc_plan *plan = w->plan;
  bool needed[CLC_MAX_INSTRS] = {0};
  for (unsigned i = plan->instr_count; i--;) {
    const clc_instr *instr = &plan->instrs[i];
    needed[i] |= wanted == FOR_LOADS && serves(w, instr, wanted);
    if (serves(w, instr, wanted) || (needed[i] && instr->kind != CLC_IR_FOLD))
      clc_instr_mark_inputs(instr, needed);
  }
  CLC_EACH_ID (i, plan) {
    const clc_instr *instr = &plan->instrs[i];
    if (needed[i] && !w->written_at[i] && instr->kind != CLC_IR_AXIS &&
        instr->kind != CLC_IR_FOLD && !(w->interprets && clc_instr_is_bytecode(instr)) &&
        is_ready(w, instr))
      clc_write_instr(w, i);
  }
}

/* Declares the axes of a loop, from its variable x, y or z. */
static void write_axes(clc_writer *w, unsigned loop) {
  const clc_loops *loops = &w->plan->loops;
  clc_phrase rest = clc_phrase_of("%c", "xyz"[loop]);
  for (unsigned k = 0; k < loops->axis_count[loop]; k++) {
    unsigned axis = loops->axes[loop][k], n = w->numbers[axis];
    w->written_at[axis] = w->depth;
    if (k + 1 == loops->axis_count[loop]) {
      EMIT(w, "const clc_index c%u = %s;\n", n, rest.text);
      break;
    }
    clc_phrase length = clc_writer_length(w, axis);
    EMIT(w, "const clc_index q%u = (clc_count)%s / (clc_count)%s, c%u = %s - q%u * %s;\n", n,
         rest.text, length.text, n, rest.text, n, length.text);
    rest = clc_phrase_of("q%u", n);
  }
  if (loop != CLC_X || !loops->axis_count[CLC_X]) return;
  EMIT(w, "int last = LAST_LANE(x);\nconst VECTOR(clc_index) l0 = "
          "x + (LESSER(LANE_NUMBERS, (VECTOR(clc_index))last) << lane_shift);\n");
}

/* Writes the folds and stores themselves, after what they still need. */
static void write_body(clc_writer *w, purpose wanted) {
  const clc_plan *plan = w->plan;
  write_ready(w, wanted);
  if (w->interprets) {
    clc_write_interpreter(w);
    return;
  }
  bool chosen[CLC_MAX_INSTRS] = {0};
  CLC_EACH_ID (i, plan) {
    const clc_instr *instr = &plan->instrs[i];
    if (!serves(w, instr, wanted)) continue;
    chosen[i] = instr->kind == CLC_IR_STORE;
    if (chosen[i])
      EMIT(w, "const %s v%u = v%u;\n", clc_writer_type(w, instr->type).text, w->numbers[i],
           w->numbers[instr->inputs[0]]);
    else
      clc_write_fold_term(w, i);
  }
  clc_write_stores(w, chosen);
}

static void write_totals(clc_writer *w) {
  CLC_EACH_ID (i, w->plan) {
    const clc_instr *instr = &w->plan->instrs[i];
    if (!clc_instr_folds_in(instr, w->sweep)) continue;
    EMIT(w, "const %s v%u = total_%c%u;\n", clc_writer_type(w, instr->type).text, w->numbers[i],
         clc_instr_finds_index(instr) ? 'g' : 'f', w->numbers[i]);
    w->written_at[i] = w->depth;
  }
  if (w->sweep + 1 < clc_plan_sweeps(w->plan)) write_ready(w, FOR_ALL);
}

/* Each macro has the number of its sweep after its name. */
static size_t begin_macro(clc_writer *w, const char *name) {
  EMIT(w, "\n#define %s%u ", name, w->sweep);
  return w->out->size;
}

/* It has to be one line. */
static void end_macro(clc_writer *w, size_t start) {
  for (size_t at = start; at < w->out->size; at++)
    if (w->out->data[at] == '\n') w->out->data[at] = ' ';
}

#define DEFINE(w, name, ...)                                                                       \
  do {                                                                                             \
    size_t start = begin_macro(w, name);                                                           \
    __VA_ARGS__;                                                                                   \
    end_macro(w, start);                                                                           \
  } while (0)

/* Defines the macro that opens the body of a loop. */
static void enter(clc_writer *w, unsigned loop) {
  static const char *const names[] = {"ENTER_X", "ENTER_Y", "ENTER_Z"};
  w->depth++;
  purpose wanted = loop == CLC_Z ? FOR_ALL : w->plan->is_epilogue ? FOR_LOADS : FOR_THE_SWEEP;
  DEFINE(w, names[loop], write_axes(w, loop), write_ready(w, wanted));
}

/* What has been written in the innermost loops goes out of scope. */
static void leave(clc_writer *w, unsigned loops) {
  w->depth -= loops;
  CLC_EACH_ID (i, w->plan)
    if (w->written_at[i] > w->depth) w->written_at[i] = 0;
}

static void define_sweep(clc_writer *w, unsigned outer, unsigned inner) {
  enter(w, outer);
  enter(w, inner);
  DEFINE(w, "BODY", write_body(w, FOR_THE_SWEEP));
  leave(w, 2);
}

static const char *define_macros(clc_writer *w) {
  const clc_plan *plan = w->plan;
  w->depth = 1;
  DEFINE(w, "START", write_ready(w, FOR_ALL));
  enter(w, CLC_Z);
  if (!plan->reduced) {
    enter(w, CLC_X);
    DEFINE(w, "BODY", write_body(w, FOR_THE_SWEEP));
    return plan->is_epilogue ? clc_embedded_epilogue_cl : clc_embedded_store_cl;
  }
  if (!plan->loops.along) {
    define_sweep(w, CLC_X, CLC_Y);
    DEFINE(w, "STORE_RESULTS", write_axes(w, CLC_X), write_totals(w), write_body(w, FOR_RESULTS));
    return clc_embedded_across_cl;
  }
  for (; w->sweep < clc_plan_sweeps(plan); w->sweep++) {
    define_sweep(w, CLC_Y, CLC_X);
    DEFINE(w, "USE_TOTALS", write_totals(w));
  }
  w->sweep = 0;
  DEFINE(w, "STORE_RESULTS", write_body(w, FOR_RESULTS));
  return clc_embedded_along_cl;
}

void clc_write_nest(clc_writer *w) {
  const char *loops = define_macros(w);
  EMIT(w, "\n%s", loops);
}
