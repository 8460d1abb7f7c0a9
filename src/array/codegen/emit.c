/* Putting a kernel together. Its loops come from a frame, which is a .cl file, and each step is
 * written in the outermost place where all that it needs is in scope. */
#include "array/codegen/writer.h"

#include "array/codegen/function.h"
#include "array/graph/reduce.h"
#include "array/base/sizes.h"
#include "array/graph/snippet.h"
#include "embedded.h"

#include <stdlib.h>
#include <string.h>

enum { NAMED_OPS = 4, UNROLLED_STEPS = 16, CPU_COLUMNS = 256 };

/* Functions */

static bool is_search(const clc_step *step) {
  return step->kind == CLC_STEP_FOLD && step->input_count > 2;
}

static bool function_of(const clc_plan *plan, const clc_step *step, clc_function *out) {
  bool folds = step->kind == CLC_STEP_FOLD;
  if (step->kind != CLC_STEP_APPLY && (!folds || is_search(step))) return false;
  *out = (clc_function){NULL,
                        step->snippet,
                        folds ? clc_reductions[step->op].op : (clc_op)step->op,
                        plan->tiling.lanes,
                        step->input_count,
                        step->type,
                        {0}};
  for (unsigned k = 0; k < step->input_count; k++)
    out->operands[k] = plan->steps[step->inputs[k]].type;
  return true;
}

/* An order that does not depend on where the functions are used. */
static int compare_functions(const void *left, const void *right) {
  const clc_function *a = left, *b = right;
  if (a->op != b->op) return (int)a->op - (int)b->op;
  if (a->type != b->type) return a->type - b->type;
  int order = memcmp(a->operands, b->operands, sizeof a->operands);
  return order || !a->snippet ? order : strcmp(a->snippet->tail.data, b->snippet->tail.data);
}

static void write_functions(clc_writer *w) {
  const clc_plan *plan = w->plan;
  clc_function all[CLC_MAX_STEPS], wanted;
  unsigned count = 0, distinct = 0;
  CLC_EACH_PLACE (i, plan)
    count += function_of(plan, &plan->steps[i], &all[count]);
  qsort(all, count, sizeof *all, compare_functions);
  clc_text_printf(&w->functions, "%s", "");
  for (unsigned i = 0; i < count; i++) {
    if (distinct && !compare_functions(&all[distinct - 1], &all[i])) continue;
    clc_phrase name = clc_phrase_of("clc_op%u", distinct);
    all[distinct] = all[i];
    all[distinct].name = name.text;
    w->code->is_plain &= !all[i].snippet || all[i].snippet->is_plain;
    clc_generate_function(&w->functions, plan->engine, &all[distinct++]);
  }
  CLC_EACH_PLACE (i, plan) {
    if (plan->steps[i].kind == CLC_STEP_RESULT && clc_dtypes[plan->steps[i].type].narrow_code)
      clc_generate_function(
          &w->functions, plan->engine,
          &(clc_function){
              "clc_round_result", NULL, CLC_OP_CAST, plan->tiling.lanes, 1, plan->steps[i].type, {CLC_FLOAT}});
    if (function_of(plan, &plan->steps[i], &wanted))
      w->function[i] = (unsigned)((clc_function *)bsearch(&wanted, all, distinct, sizeof *all,
                                                          compare_functions) -
                                  all);
  }
}

static void choose_name(clc_writer *w) {
  const clc_plan *plan = w->plan;
  const char *verb = NULL;
  CLC_EACH_PLACE (i, plan)
    if (plan->steps[i].kind == CLC_STEP_FOLD && !verb)
      verb = clc_reductions[plan->steps[i].op].name;
  char *end = w->code->name;
  if (w->kind == CLC_AS_INTERPRETER) {
    clc_put_string(end, "steps_of_a_loop");
    return;
  }
  end = clc_plan_passes(plan) > 1 ? clc_put_string(end, "rows")
        : verb                    ? clc_put_string(clc_put_string(end, verb), "_of")
                                  : clc_put_string(end, "store");
  int named[NAMED_OPS];
  unsigned count = 0;
  for (unsigned i = plan->step_count; i-- && count < NAMED_OPS;) {
    bool fresh = plan->steps[i].kind == CLC_STEP_APPLY;
    for (unsigned k = 0; k < count; k++)
      fresh &= named[k] != plan->steps[i].op;
    if (!fresh) continue;
    named[count++] = plan->steps[i].op;
    end = clc_put_string(clc_put_string(end, "_"), clc_ops[plan->steps[i].op].name);
  }
  if (!count) clc_put_string(end, "_array");
}

/* Folds. The value of fold N is the part fN, and the index that a search has found is gN. */

static bool folds_in(const clc_step *step, unsigned pass) {
  return step->kind == CLC_STEP_FOLD && step->pass == pass + 1;
}

/* A row that is one block loses nothing between blocks, and on a CPU the attempt doubles its time.
 */
static bool keeps_losses(const clc_plan *plan, const clc_step *step) {
  const clc_tiling *tiling = &plan->tiling;
  bool is_one_block = plan->engine->cpu_shaped && tiling->along && tiling->axis_count[CLC_Z] &&
                      !tiling->axis_count[CLC_Y] &&
                      tiling->length[CLC_X] <= (size_t)tiling->block * tiling->lanes;
  return step->op == CLC_REDUCE_sum && clc_dtype_is_float(step->type) && !is_one_block;
}

static clc_dtype folded_type(const clc_plan *plan, const clc_step *fold) {
  return plan->steps[fold->inputs[0]].type;
}

/* `a` and `b` are the prefixes of two sets of parts. */
static void write_absorb(clc_writer *w, unsigned i, const char *a, const char *b) {
  const clc_step *step = &w->plan->steps[i];
  unsigned n = w->numbers[i];
  if (!is_search(step)) {
    EMIT(w, " %sf%u = clc_op%u(%sf%u, %sf%u);", a, n, w->function[i], a, n, b, n);
    return;
  }
  clc_dtype mask = (clc_dtype)clc_dtype_mask(folded_type(w->plan, step))->scalar;
  EMIT(w, " SEARCH(%sf%u, %sg%u, %sf%u, %sg%u, %c, %s, convert_%s, convert_%s)", a, n, a, n, b, n,
       b, n, step->op == CLC_REDUCE_argmin ? '<' : '>', clc_dtypes[mask].name,
       clc_writer_type(w, mask).text, clc_writer_type(w, step->type).text);
}

/* What fold.cl needs for one pass. Returns the number of parts, which counts on from `parts`. */
static unsigned define_pass(clc_writer *w, unsigned pass, unsigned parts) {
  const clc_plan *plan = w->plan;
  unsigned before = parts;
  EMIT(w, "#define PARTS%u(F, with)", pass);
  CLC_EACH_PLACE (i, plan) {
    const clc_step *step = &plan->steps[i];
    if (!folds_in(step, pass)) continue;
    EMIT(w, " F(f%u, %s, v%u, with)", w->numbers[i],
         clc_dtype_computed(folded_type(plan, step))->name, w->numbers[step->inputs[1]]);
    if (is_search(step))
      EMIT(w, " F(g%u, %s, (%s)(%s), with)", w->numbers[i], clc_dtypes[step->type].name,
           clc_writer_type(w, step->type).text, step->type == CLC_INT ? "INT_MAX" : "LONG_MAX");
  }
  EMIT(w, "\n#define ABSORB%u(a, b)", pass);
  CLC_EACH_PLACE (i, plan)
    if (folds_in(&plan->steps[i], pass)) write_absorb(w, i, "a##", "b##");
  EMIT(w, "\n#define ACCUMULATE%u", pass);
  CLC_EACH_PLACE (i, plan) {
    if (!folds_in(&plan->steps[i], pass)) continue;
    if (keeps_losses(plan, &plan->steps[i]))
      EMIT(w, " ADD_KEEPING(%s, f%u)", clc_dtypes[plan->steps[i].type].name, w->numbers[i]);
    else
      write_absorb(w, i, "total_", "block_");
  }
  EMIT(w, "\n#define SETTLE%u", pass);
  CLC_EACH_PLACE (i, plan)
    if (folds_in(&plan->steps[i], pass) && keeps_losses(plan, &plan->steps[i]))
      EMIT(w, " ADD_LOST(f%u)", w->numbers[i]);
  CLC_EACH_PLACE (i, plan) {
    if (!folds_in(&plan->steps[i], pass)) continue;
    EMIT(w, "\n#define REGION_f%u %u", w->numbers[i], parts++);
    if (is_search(&plan->steps[i])) EMIT(w, "\n#define REGION_g%u %u", w->numbers[i], parts++);
  }
  EMIT(w, "\n#define FOLDS%u %d\n", pass, parts > before);
  return parts;
}

/* Takes the current point into the block. Along X, the lanes past the end count for nothing. */
static void write_fold_term(clc_writer *w, unsigned i) {
  const clc_step *step = &w->plan->steps[i];
  unsigned n = w->numbers[i];
  clc_dtype type = folded_type(w->plan, step);
  EMIT(w, "const %s next_f%u = ", clc_writer_type(w, type).text, n);
  if (w->plan->tiling.along && w->plan->tiling.lanes > 1)
    EMIT(w, "convert_%s(LANE_NUMBERS > last) ? v%u : ",
         clc_writer_type(w, (clc_dtype)clc_dtype_mask(type)->scalar).text,
         w->numbers[step->inputs[1]]);
  EMIT(w, "v%u;\n", w->numbers[step->inputs[0]]);
  if (is_search(step))
    EMIT(w, "const %s next_g%u = v%u;\n", clc_writer_type(w, step->type).text, n,
         w->numbers[step->inputs[2]]);
  write_absorb(w, i, "block_", "next_");
  EMIT(w, "\n");
}

/* The frame */

typedef enum { ANYTHING, THE_PASS, THE_FINISH } goal;

static bool is_goal(const clc_writer *w, const clc_step *step, goal aim) {
  if (step->kind == CLC_STEP_FOLD)
    return aim == ANYTHING || (aim == THE_PASS && folds_in(step, w->pass));
  if (step->kind != CLC_STEP_STORE) return false;
  return aim == ANYTHING ||
         (step->per_result ? aim == THE_FINISH : aim == THE_PASS && step->pass == w->pass);
}

static bool is_ready(const clc_writer *w, const clc_step *step) {
  for (unsigned k = 0; k < step->input_count; k++)
    if (!w->written_at[step->inputs[k]]) return false;
  for (unsigned k = 0; k < step->position.count; k++)
    if (!w->written_at[step->position.terms[k].variable]) return false;
  return true;
}

/* Writes the steps that the goal needs, and that can be had here. */
static void write_ready(clc_writer *w, goal aim) {
  const clc_plan *plan = w->plan;
  bool needed[CLC_MAX_STEPS] = {0};
  for (unsigned i = plan->step_count; i--;) {
    const clc_step *step = &plan->steps[i];
    if (!is_goal(w, step, aim) && (!needed[i] || step->kind == CLC_STEP_FOLD)) continue;
    clc_step_mark_needs(step, needed);
  }
  CLC_EACH_PLACE (i, plan) {
    const clc_step *step = &plan->steps[i];
    if (needed[i] && !w->written_at[i] && step->kind != CLC_STEP_AXIS &&
        step->kind != CLC_STEP_FOLD &&
        !(w->kind == CLC_AS_INTERPRETER && clc_step_is_instruction(step)) && is_ready(w, step))
      clc_write_step(w, i);
  }
}

/* Declares the axes that x, y or z stands for. */
static void write_axes(clc_writer *w, unsigned role) {
  const clc_tiling *tiling = &w->plan->tiling;
  clc_phrase rest = clc_phrase_of("%c", "xyz"[role]);
  for (unsigned k = 0; k < tiling->axis_count[role]; k++) {
    unsigned axis = tiling->axes[role][k], n = w->numbers[axis];
    w->written_at[axis] = w->depth;
    if (k + 1 == tiling->axis_count[role]) {
      EMIT(w, "const clc_index c%u = %s;\n", n, rest.text);
      break;
    }
    clc_phrase length = clc_writer_length(w, axis);
    EMIT(w, "const clc_index q%u = (clc_count)%s / (clc_count)%s, c%u = %s - q%u * %s;\n", n,
         rest.text, length.text, n, rest.text, n, length.text);
    rest = clc_phrase_of("q%u", n);
  }
  if (role != CLC_X || !tiling->axis_count[CLC_X]) return;
  EMIT(w, "int last = LAST_LANE(x);\nconst VECTOR(clc_index) l0 = "
          "x + (LESSER(LANE_NUMBERS, (VECTOR(clc_index))last) << lane_shift);\n");
}

static void write_goal(clc_writer *w, goal aim) {
  const clc_plan *plan = w->plan;
  write_ready(w, aim);
  if (w->kind == CLC_AS_INTERPRETER) {
    clc_write_interpreter(w);
    return;
  }
  bool chosen[CLC_MAX_STEPS] = {0};
  CLC_EACH_PLACE (i, plan) {
    const clc_step *step = &plan->steps[i];
    if (!is_goal(w, step, aim)) continue;
    chosen[i] = step->kind == CLC_STEP_STORE;
    if (chosen[i])
      EMIT(w, "const %s v%u = v%u;\n", clc_writer_type(w, step->type).text, w->numbers[i],
           w->numbers[step->inputs[0]]);
    else
      write_fold_term(w, i);
  }
  clc_write_stores(w, chosen);
}

static void write_results(clc_writer *w) {
  CLC_EACH_PLACE (i, w->plan) {
    const clc_step *step = &w->plan->steps[i];
    if (!folds_in(step, w->pass)) continue;
    EMIT(w, "const %s v%u = total_%c%u;\n", clc_writer_type(w, step->type).text, w->numbers[i],
         is_search(step) ? 'g' : 'f', w->numbers[i]);
    w->written_at[i] = w->depth;
  }
  if (w->pass + 1 < clc_plan_passes(w->plan)) write_ready(w, ANYTHING);
}

static bool begins(const char *line, const char *word) {
  return !strncmp(line, word, strlen(word));
}

/* `line` is what follows the @. The axes of the finish are followed by its results. */
static void write_marker(clc_writer *w, const char *line) {
  if (begins(line, "kernel")) {
    EMIT(w, "KERNEL %s(PARAMETERS) {\n", w->code->name);
  } else if (begins(line, "function")) {
    clc_dtype type = w->plan->steps[CLC_MAX_RANK].type;
    EMIT(w, "INLINE void finish(clc_index x, clc_index z, %s result FINISH_PARAMETERS) {\n",
         clc_writer_type(w, type).text);
  } else if (begins(line, "results")) {
    write_results(w);
  } else if (begins(line, "body") || begins(line, "finish")) {
    write_goal(w, *line == 'b' ? THE_PASS : THE_FINISH);
  } else {
    const char *after = strchr(line, '\n');
    if (*line != 's') write_axes(w, (unsigned)(*line - 'x'));
    if (!begins(after + strspn(after, " \n"), "@results"))
      write_ready(w, *line == 'x' || *line == 'y' ? THE_PASS : ANYTHING);
  }
}

/* Steps go out of scope with their braces. */
static void follow_braces(clc_writer *w, const char *line, const char *end) {
  for (; line < end; line++) {
    w->depth += *line == '{';
    if (*line != '}') continue;
    w->depth--;
    CLC_EACH_PLACE (i, w->plan)
      if (w->written_at[i] > w->depth) w->written_at[i] = 0;
  }
}

static void write_frame(clc_writer *w, const char *frame) {
  const char *repeated = NULL;
  for (const char *line = strstr(frame, "*/\n") + 3, *end; *line; line = end) {
    line += strspn(line, " ");
    end = strchr(line, '\n') + 1;
    if (begins(line, "@each_pass")) {
      repeated = end;
    } else if (begins(line, "@end_pass")) {
      w->pass = (w->pass + 1) % clc_plan_passes(w->plan);
      if (w->pass && repeated) end = repeated;
    } else if (*line == '@') {
      write_marker(w, line + 1);
      follow_braces(w, line, end);
    } else {
      size_t start = w->out->size;
      clc_text_add(w->out, line, (size_t)(end - line));
      for (char *at = w->out->failed ? NULL : w->out->data + start; at && (at = strchr(at, '$'));)
        *at = (char)('0' + w->pass);
      follow_braces(w, line, end);
    }
  }
}

/* The whole */

static void number_steps(clc_writer *w) {
  const clc_plan *plan = w->plan;
  unsigned next = 0;
  for (unsigned role = 0; role < 3; role++)
    for (unsigned k = 0; k < plan->tiling.axis_count[role]; k++)
      w->numbers[plan->tiling.axes[role][k]] = next++;
  CLC_EACH_PLACE (i, plan)
    if (plan->steps[i].kind > CLC_STEP_AXIS &&
        !(w->kind == CLC_AS_INTERPRETER && clc_step_is_instruction(&plan->steps[i])))
      w->numbers[i] = next++;
}

/* What is not known at build time becomes a word. */
static void define_size(clc_writer *w, const char *name, bool is_known, size_t value) {
  EMIT(w, "#define %s %s\n", name,
       is_known ? clc_phrase_of("%zu", value).text : clc_writer_index(w, (int64_t)value).text);
}

static void define_folds(clc_writer *w, size_t outer, size_t splits, size_t tiles_x) {
  const clc_plan *plan = w->plan;
  const clc_tiling *tiling = &plan->tiling;
  unsigned passes = clc_plan_passes(plan), parts = 0, steps = 0;
  for (unsigned pass = 0; pass < passes; pass++)
    parts = define_pass(w, pass, parts);
  CLC_EACH_PLACE (i, plan)
    steps += plan->steps[i].kind > CLC_STEP_AXIS && plan->steps[i].axes & plan->reduced;
  /* A GPU needs several loads in flight from each work-item, which a long body has anyway. */
  bool unrolls = !plan->engine->cpu_shaped && steps <= UNROLLED_STEPS && passes == 1;
  EMIT(w, "#define PASSES %u\n#define COLUMNS %u\n#define UNROLL _Pragma(\"unroll %d\")\n", passes,
       plan->engine->cpu_shaped ? CPU_COLUMNS / (parts ? parts : 1) : 1,
       !unrolls                      ? 1
       : steps <= UNROLLED_STEPS / 2 ? 4
                                     : 2);

  size_t region =
      tiling->length[CLC_Z] * splits * (tiling->along ? 1 : tiles_x * tiling->extent[CLC_X]);
  if (splits == 1) region = 0;
  define_size(w, "BLOCK", !plan->engine->cpu_shaped || tiling->along, tiling->block);
  define_size(w, "SPLITS", passes > 1 || (splits == 1 && !plan->engine->cpu_shaped), splits);
  EMIT(w, "#define HELD_ROUNDS %u\n", tiling->held_rounds);
  define_size(w, "REGION_SIZE", false, region);
  w->code->folds = true;
  w->code->finishing_groups = splits > 1 ? outer : 0;
  w->code->partial_bytes = parts * region * sizeof(uint64_t);
  EMIT(w, "%s", clc_embedded_fold_cl);
}

static void define_tiling(clc_writer *w) {
  const clc_plan *plan = w->plan;
  const clc_tiling *tiling = &plan->tiling;
  bool cpu = plan->engine->cpu_shaped, has_y = tiling->axis_count[CLC_Y],
       has_z = tiling->axis_count[CLC_Z];
  size_t tiles[3];
  define_size(w, "LENGTH_X", false, tiling->length[CLC_X]);
  if (w->kind == CLC_AS_FINISH) return;
  for (unsigned role = 0; role < 3; role++) {
    bool absent = role != CLC_X && !tiling->axis_count[role];
    tiles[role] = clc_divide_up(tiling->length[role], tiling->extent[role]);
    if (role != CLC_X)
      define_size(w, clc_phrase_of("LENGTH_%c", "XYZ"[role]).text, absent, tiling->length[role]);
    define_size(w, clc_phrase_of("EXTENT_%c", "XYZ"[role]).text, absent,
                absent ? 1 : tiling->extent[role]);
  }
  size_t splits = tiles[CLC_Y] * (tiling->along ? tiles[CLC_X] : 1);
  size_t outer = tiles[CLC_Z] * (tiling->along ? 1 : tiles[CLC_X]);
  EMIT(w, "#define ALONG %d\n#define HAS_Y %d\n#define HAS_Z %d\n", tiling->along, has_y, has_z);
  define_size(w, "SHIFT_X", cpu || (!has_y && !has_z) || tiling->held_rounds, tiling->shift[CLC_X]);
  define_size(w, "SHIFT_Y", cpu || !has_y, tiling->shift[CLC_Y]);
  define_size(w, "TILES_X", false, tiles[CLC_X]);
  define_size(w, "OUTER_TILES", tiling->along && !has_z, outer);
  w->code->groups = outer * splits;
  w->code->group_size = tiling->group_size;
  if (plan->reduced)
    define_folds(w, outer, splits, tiles[CLC_X]);
  else
    EMIT(w, "#define SPLITS 1\n");
}

/* With `typed`, their declarations. Oclgrind cannot run an inlined function with a restrict
 * pointer. */
static void write_parameters(clc_writer *w, const char *name, bool typed) {
  const clc_code *code = w->code;
  bool is_kernel = w->kind != CLC_AS_FINISH;
  EMIT(w, "#define %s ", name);
  for (size_t i = 0; i < code->pointer_count; i++) {
    const clc_array *node = w->plan->entries[code->pointers[i].slot].node;
    EMIT(w, "%s", i || !is_kernel ? ", " : "");
    if (typed)
      EMIT(w, "global %s%s *%s", code->pointers[i].written ? "" : "const ",
           clc_dtype_stored(node->type)->name, is_kernel ? "restrict " : "");
    EMIT(w, "p%zu", i);
  }
  for (size_t i = 0; i < code->words.size / CLC_PACK_BYTES; i++)
    EMIT(w, typed ? ", uint16 w%zu" : ", w%zu", i);
  if (code->folds) EMIT(w, ", global ulong *partials, global uint *tickets, int stage");
  if (w->kind == CLC_AS_INTERPRETER) EMIT(w, ", global const uchar8 *restrict program");
  EMIT(w, "\n");
}

/* Whether a GPU folds rows of whole vectors. With no lanes to mask it needs fewer registers, and
 * so runs more groups at once. A list has one kernel for all lengths. */
static bool has_whole_rows(const clc_plan *plan) {
  const clc_tiling *tiling = &plan->tiling;
  return !plan->engine->cpu_shaped && tiling->along && tiling->adjacent &&
         tiling->axis_count[CLC_Z] && tiling->length[CLC_X] % tiling->lanes == 0;
}

static void write_source(clc_writer *w) {
  static const char padding[CLC_PACK_BYTES];
  const clc_plan *plan = w->plan;
  clc_code *code = w->code;
  clc_text_add(&code->words, padding, -code->words.size % CLC_PACK_BYTES);
  w->out = &code->source;
  const char *index = w->long_indices ? "long" : "int";
  const clc_tiling *tiling = &plan->tiling;
  EMIT(w, "#define clc_index %s\n#define clc_count u%s\n#define LANES %u\n#define ADJACENT %d\n",
       index, index, tiling->lanes, tiling->adjacent);
  EMIT(w, "#define SEAMS %d\n#define WHOLE_ROWS %d\n#define LOOKS_AHEAD %d\n%s", tiling->seams,
       has_whole_rows(plan), tiling->looks_ahead, clc_embedded_lanes_cl);
  write_parameters(w, w->kind == CLC_AS_FINISH ? "FINISH_PARAMETERS" : "PARAMETERS", true);
  if (w->kind == CLC_AS_FINISH) write_parameters(w, "FINISH_ARGUMENTS", false);
  clc_text_add(w->out, w->body.data, w->body.size);
}

clc_status clc_code_generate(const clc_plan *plan, clc_code_kind kind, clc_code *out) {
  CLC_AUTO_FREE clc_writer *w = calloc(1, sizeof *w);
  if (!w) return CLC_FAIL_MEMORY();
  *w = (clc_writer){
      .plan = plan, .kind = kind, .code = out, .long_indices = clc_plan_needs_long_indices(plan)};
  out->is_plain = true;
  number_steps(w);
  choose_name(w);
  write_functions(w);

  for (clc_dtype type = 0; type < clc_dtype_count; type++) {
    bool is_used = false;
    CLC_EACH_STEP (step, plan)
      is_used |= step->type == type;
    if (is_used && clc_dtypes[type].narrow_code)
      clc_text_printf(&out->source, "%s", clc_dtypes[type].narrow_code);
  }
  /* The script's code comes first, so that no macro of the frames can be in its way. */
  if (!w->functions.failed)
    clc_generate_math(&out->source, plan->engine, plan->tiling.lanes, w->functions.data);
  clc_text_add(&out->source, w->functions.data, w->functions.size);
  w->out = &w->body;
  define_tiling(w);
  write_frame(w, kind == CLC_AS_FINISH ? clc_embedded_finish_cl
                 : !plan->reduced      ? clc_embedded_store_cl
                 : plan->tiling.along  ? clc_embedded_along_cl
                                       : clc_embedded_across_cl);
  write_source(w);
  out->source.failed |=
      w->functions.failed || w->body.failed || out->words.failed || out->program.failed;
  clc_text_free(&w->functions);
  clc_text_free(&w->body);
  return w->status ? w->status : clc_text_check(&out->source);
}

void clc_code_free(clc_code *code) {
  clc_text_free(&code->source);
  clc_text_free(&code->words);
  clc_text_free(&code->program);
  free(code->pointers);
  free(code->blanks);
  *code = (clc_code){0};
}
