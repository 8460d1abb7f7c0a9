/* Putting a kernel's text together: its functions, its sizes, its parameters and then its loops. */
#include "array/codegen/writer.h"

#include "array/codegen/function.h"
#include "embedded.h"

enum { NAMED_OPS = 4 };

static bool function_of(const clc_plan *plan, const clc_instr *instr, clc_function *out) {
  if (!instr->operation || clc_instr_finds_index(instr)) return false;
  *out = (clc_function){NULL,
                        instr->snippet,
                        instr->operation->op,
                        plan->loops.lanes,
                        instr->input_count,
                        instr->type,
                        {0}};
  for (unsigned k = 0; k < instr->input_count; k++)
    out->operands[k] = plan->instrs[instr->inputs[k]].type;
  return true;
}

/* An order that does not depend on where the functions are used. */
static int compare_functions(const void *left, const void *right) {
  const clc_function *a = left, *b = right;
  if (a->op != b->op) return (int)a->op - (int)b->op;
  if (a->type != b->type) return a->type - b->type;
  int order = memcmp(a->operands, b->operands, sizeof a->operands);
  return order || !a->snippet || !b->snippet ? order
                                             : strcmp(a->snippet->tail.data, b->snippet->tail.data);
}

static void write_functions(clc_writer *w, clc_text *out) {
  const clc_plan *plan = w->plan;
  clc_function all[CLC_MAX_INSTRS], wanted;
  unsigned count = 0, distinct = 0;
  CLC_EACH_ID (i, plan)
    count += function_of(plan, &plan->instrs[i], &all[count]);
  qsort(all, count, sizeof *all, compare_functions);
  clc_text_put(out, "");
  for (unsigned i = 0; i < count; i++) {
    if (distinct && !compare_functions(&all[distinct - 1], &all[i])) continue;
    clc_phrase name = clc_phrase_of("clc_op%u", distinct);
    all[distinct] = all[i];
    all[distinct].name = name.text;
    w->code->is_plain &= !all[i].snippet || all[i].snippet->is_plain;
    clc_generate_function(out, plan->engine, &all[distinct++]);
  }
  CLC_EACH_ID (i, plan) {
    if (plan->instrs[i].kind == CLC_IR_RESULT && clc_dtypes[plan->instrs[i].type].narrow_code)
      clc_generate_function(out, plan->engine,
                            &(clc_function){"clc_round_result",
                                            NULL,
                                            CLC_OP_CAST,
                                            plan->loops.lanes,
                                            1,
                                            plan->instrs[i].type,
                                            {CLC_FLOAT}});
    if (function_of(plan, &plan->instrs[i], &wanted))
      w->function[i] = (unsigned)((clc_function *)bsearch(&wanted, all, distinct, sizeof *all,
                                                          compare_functions) -
                                  all);
  }
}

static void choose_name(clc_writer *w) {
  const clc_plan *plan = w->plan;
  const char *verb = NULL;
  CLC_EACH_ID (i, plan)
    if (plan->instrs[i].kind == CLC_IR_FOLD && !verb) verb = plan->instrs[i].operation->name;
  char *end = w->code->name;
  if (w->interprets) {
    clc_put_string(end, "steps_of_a_loop");
    return;
  }
  end = clc_plan_sweeps(plan) > 1 ? clc_put_string(end, "rows")
        : verb                    ? clc_put_string(clc_put_string(end, verb), "_of")
                                  : clc_put_string(end, "store");
  CLC_EACH_INSTR (instr, plan) {
    if (!instr->snippet || !*instr->snippet->name) continue;
    clc_put_string(clc_put_string(end, "_"), instr->snippet->name);
    return;
  }
  const clc_operation *named[NAMED_OPS];
  unsigned count = 0;
  for (unsigned i = plan->instr_count; i-- && count < NAMED_OPS;) {
    bool fresh = plan->instrs[i].kind == CLC_IR_APPLY;
    for (unsigned k = 0; k < count; k++)
      fresh &= named[k] != plan->instrs[i].operation;
    if (!fresh) continue;
    named[count++] = plan->instrs[i].operation;
    end = clc_put_string(clc_put_string(end, "_"), plan->instrs[i].operation->name);
  }
  if (!count) clc_put_string(end, "_array");
}

static void number_instrs(clc_writer *w) {
  const clc_plan *plan = w->plan;
  unsigned next = 0;
  for (unsigned loop = 0; loop < 3; loop++)
    for (unsigned k = 0; k < plan->loops.axis_count[loop]; k++)
      w->numbers[plan->loops.axes[loop][k]] = next++;
  CLC_EACH_ID (i, plan)
    if (plan->instrs[i].kind > CLC_IR_AXIS &&
        !(w->interprets && clc_instr_is_bytecode(&plan->instrs[i])))
      w->numbers[i] = next++;
}

static void define_sizes(clc_writer *w) {
  const clc_plan *plan = w->plan;
  const clc_loops *loops = &plan->loops;
  const clc_tiling *tiling = &plan->tiling;
  for (unsigned loop = 0; loop < 3; loop++) {
    bool absent = loop != CLC_X && !loops->axis_count[loop];
    clc_define_size(w, clc_phrase_of("LENGTH_%c", "XYZ"[loop]).text, absent, &loops->length[loop]);
    if (plan->is_epilogue) return;
    clc_define_size(w, clc_phrase_of("EXTENT_%c", "XYZ"[loop]).text, absent,
                    absent ? &(size_t){1} : &tiling->extent[loop]);
  }
  EMIT(w, "#define NAME %s\n#define ALONG %d\n#define HAS_Y %d\n#define HAS_Z %d\n", w->code->name,
       loops->along, loops->axis_count[CLC_Y] > 0, loops->axis_count[CLC_Z] > 0);
  clc_define_size(w, "SHIFT_X", tiling->fixed_shift[CLC_X], &tiling->shift[CLC_X]);
  clc_define_size(w, "SHIFT_Y", tiling->fixed_shift[CLC_Y], &tiling->shift[CLC_Y]);
  clc_define_size(w, "TILES_X", false, &tiling->count[CLC_X]);
  clc_define_size(w, "OUTER_TILES", loops->along && !loops->axis_count[CLC_Z],
                  &tiling->outer_tiles);
  if (plan->reduced)
    clc_define_folds(w);
  else
    EMIT(w, "#define SPLITS 1\n#define COVERS_X %zu\n#define COVERS_Z %zu\n",
         tiling->is_one_round[CLC_X] * tiling->group_size,
         tiling->is_one_round[CLC_Z] * tiling->group_size);
}

/* The script's code is among the functions, which come first so that no macro can be in its way. */
static void write_head(clc_writer *w, const char *functions) {
  const clc_plan *plan = w->plan;
  for (clc_dtype type = 0; type < clc_dtype_count; type++) {
    bool is_used = false;
    CLC_EACH_INSTR (instr, plan)
      is_used |= instr->type == type;
    if (is_used && clc_dtypes[type].narrow_code) clc_text_put(w->out, clc_dtypes[type].narrow_code);
  }
  clc_generate_math(w->out, plan->engine, plan->loops.lanes, functions);
  const char *index = clc_dtypes[clc_writer_index_type(w)].name;
  clc_text_put(w->out, functions);
  EMIT(w, "#define clc_index %s\n#define clc_count u%s\n#define LANES %u\n#define ADJACENT %d\n",
       index, index, plan->loops.lanes, plan->loops.adjacent);
  EMIT(w, "#define STOPS_AT_JUMPS %d\n#define WHOLE_ROWS %d\n#define PREFETCHES %d\n",
       plan->loops.stops_at_jumps, plan->tiling.whole_rows, plan->tiling.prefetches);
  clc_text_put(w->out, clc_embedded_lanes_cl);
  w->code->scalar_bytes += -w->code->scalar_bytes % CLC_PACK_BYTES;
  clc_define_parameters(w, plan->is_epilogue ? "EPILOGUE_PARAMETERS" : "PARAMETERS", true);
  if (!plan->is_epilogue) return;
  clc_define_parameters(w, "EPILOGUE_ARGUMENTS", false);
  EMIT(w, "#define EPILOGUE_TYPE %s\n", clc_writer_type(w, plan->instrs[CLC_MAX_RANK].type).text);
}

clc_status clc_code_generate(const clc_plan *plan, bool interprets, clc_code *out) {
  CLC_AUTO_FREE clc_writer *w = CLC_TRY_ALLOC(calloc(1, sizeof *w));
  CLC_TEXT(functions);
  CLC_TEXT(body);
  *w = (clc_writer){plan, out, &body, CLC_OK, interprets, clc_plan_needs_long_indices(plan)};
  out->is_plain = true;
  out->index_type = clc_writer_index_type(w);
  number_instrs(w);
  choose_name(w);
  write_functions(w, &functions);
  CLC_TRY(clc_text_check(&functions));
  /* The body goes last, but the parameters are known only once it has been written. */
  define_sizes(w);
  clc_write_nest(w);
  w->out = &out->source;
  write_head(w, functions.data);
  clc_text_add(w->out, body.data, body.size);
  out->source.failed |= body.failed || out->bytecode.failed;
  return w->status ? w->status : clc_text_check(&out->source);
}

void clc_code_free(clc_code *code) {
  clc_text_free(&code->source);
  clc_text_free(&code->bytecode);
  free(code->pointers);
  free(code->late_values);
  free(code->sizes);
  *code = (clc_code){0};
}
