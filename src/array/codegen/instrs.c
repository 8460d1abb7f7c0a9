/* The code of each kind of instruction. */
#include "array/codegen/writer.h"

clc_phrase clc_writer_type(const clc_writer *w, clc_dtype type) {
  unsigned lanes = w->plan->loops.lanes;
  return clc_phrase_of(lanes > 1 ? "%s%u" : "%s", clc_dtype_computed(type)->name, lanes);
}

typedef enum { FIRST_LANE, ALL_LANES } lanes_wanted;

static void write_position(clc_writer *w, unsigned i, lanes_wanted wanted) {
  const clc_position *position = &w->plan->instrs[i].position;
  EMIT(w, wanted == ALL_LANES ? "((VECTOR(clc_index))(%s" : "((%s", clc_writer_scalar(w, i).text);
  for (int in_lanes = 0; in_lanes <= 1; in_lanes++) {
    for (const clc_term *term = position->terms; term < position->terms + position->count; term++)
      if (clc_instr_has_lanes(w->plan, &w->plan->instrs[term->variable]) == in_lanes)
        EMIT(w, " + %c%u * %s", in_lanes && wanted == ALL_LANES ? 'l' : 'c',
             w->numbers[term->variable], clc_writer_stride(w, term).text);
    if (!in_lanes) EMIT(w, ")");
  }
  EMIT(w, ")");
}

static void write_wrap_or_clamp(clc_writer *w, unsigned i) {
  const clc_instr *instr = &w->plan->instrs[i];
  unsigned n = w->numbers[i];
  clc_phrase length = clc_writer_length(w, i);
  bool wraps = instr->kind == CLC_IR_WRAP;
  for (int lanes = 0; lanes <= clc_instr_has_lanes(w->plan, instr); lanes++) {
    const char *type = lanes ? "VECTOR(clc_index)" : "clc_index";
    clc_phrase raw = clc_phrase_of("%c%u_", lanes ? 'l' : 'c', n);
    EMIT(w, "const %s %s = ", type, raw.text);
    write_position(w, i, lanes ? ALL_LANES : FIRST_LANE);
    EMIT(w, ", %.*s = ", (int)strlen(raw.text) - 1, raw.text);
    if (wraps)
      EMIT(w, "%s < %s ? %s : %s - %s;\n", raw.text, length.text, raw.text, raw.text, length.text);
    else
      EMIT(w, "GREATER(LESSER(%s, (%s)(%s - 1)), (%s)0);\n", raw.text, type, length.text, type);
  }
  if (!w->plan->loops.stops_at_jumps ||
      !clc_plan_is_consecutive(w->plan, &instr->position, w->plan->loops.axes[CLC_X][0]))
    return;
  if (wraps)
    EMIT(w, "last = LESSER(last, %s - 1 - c%u);\n", length.text, n);
  else
    EMIT(w, "last = LESSER((clc_count)last, (clc_count)~c%u_);\n", n);
}

/* Lanes past the end hold anything, so it is kept in range even though the indices are valid. */
static void write_lookup(clc_writer *w, unsigned i) {
  const clc_instr *instr = &w->plan->instrs[i];
  unsigned n = w->numbers[i];
  clc_phrase type = clc_writer_type(w, clc_writer_index_type(w));
  EMIT(w, "const %s l%u_ = convert_%s(v%u);\n", type.text, n, type.text,
       w->numbers[instr->inputs[0]]);
  EMIT(w,
       "const %s l%u = l%u_ >= 0 && l%u_ < %s ? l%u_ : (%s)0;\nconst clc_index c%u = FIRST(l%u);\n",
       type.text, n, n, n, clc_writer_length(w, i).text, n, type.text, n, n);
}

/* The name of a macro of lanes.cl, or of a narrow float's own. */
static clc_phrase macro_for(const clc_instr *instr, const char *name) {
  const clc_dtype_info *type = &clc_dtypes[instr->type];
  return type->narrow_code ? clc_phrase_of("%s_%s", type->name, name) : clc_phrase_of("%s", name);
}

static void write_load(clc_writer *w, unsigned i) {
  const clc_plan *plan = w->plan;
  const clc_instr *instr = &plan->instrs[i];
  const clc_phrase macro = macro_for(instr, "LOAD");
  const char *load = macro.text, *lane = clc_dtype_computed(instr->type)->name;
  unsigned n = w->numbers[i], pointer = clc_writer_pointer(w, instr);
  clc_phrase type = clc_writer_type(w, instr->type);
  if (!clc_instr_has_lanes(plan, instr)) {
    EMIT(w, "const %s v%u = (%s)%s(p%u, ", type.text, n, type.text, load, pointer);
    write_position(w, i, FIRST_LANE);
    EMIT(w, ");\n");
  } else if (instr->wide) {
    EMIT(w, "const %s v%u = %s_ALL(%s, p%u + ", type.text, n, load, lane, pointer);
    write_position(w, i, FIRST_LANE);
    EMIT(w, ");\n");
  } else {
    EMIT(w, "const VECTOR(clc_index) at%u = ", n);
    write_position(w, i, ALL_LANES);
    EMIT(w, ";\nconst %s v%u = GATHER(%s, %s, p%u, at%u);\n", type.text, n, lane, load, pointer, n);
  }
}

static void write_lane_by_lane(clc_writer *w, const bool *chosen, bool wide) {
  const clc_plan *plan = w->plan;
  for (int in_loop = 0; in_loop < 2; in_loop++) {
    EMIT(w, in_loop ? "EACH_LANE {\n" : "{\n");
    for (unsigned i = 0; i < plan->instr_count; i++) {
      const clc_instr *instr = &plan->instrs[i];
      if (!chosen[i] || instr->wide != wide || !clc_instr_has_lanes(plan, instr)) continue;
      unsigned n = w->numbers[i], x = plan->loops.axes[CLC_X][0];
      const clc_term *along = clc_position_term(&instr->position, x);
      bool wraps = !along;
      if (!in_loop)
        EMIT(w, "LANES_OF(%s, lanes%u, v%u)\n", clc_dtype_computed(instr->type)->name, n, n);
      if (!in_loop && wraps && !wide) {
        EMIT(w, "LANES_OF(clc_index, places%u, ", n);
        write_position(w, i, ALL_LANES);
        EMIT(w, ")\n");
      }
      if (!in_loop) continue;
      EMIT(w, "%s(lanes%u.each[lane], ", macro_for(instr, "STORE").text, n);
      if (wraps && !wide)
        EMIT(w, "p%u, places%u.each[lane]);\n", clc_writer_pointer(w, instr), n);
      else
        EMIT(w, "to%u, (lane << lane_shift) * %s);\n", n,
             wide ? "1" : clc_writer_stride(w, along).text);
    }
  }
  EMIT(w, "}}\n");
}

/* The stores share their branches, since PoCL is slow to compile those. */
void clc_write_stores(clc_writer *w, const bool *chosen) {
  const clc_plan *plan = w->plan;
  EMIT(w, "if (inside) {\n");
  for (unsigned i = 0; i < plan->instr_count; i++) {
    const clc_instr *instr = &plan->instrs[i];
    unsigned n = w->numbers[i];
    if (!chosen[i]) continue;
    EMIT(w, "global %s *to%u = p%u + ", clc_dtype_stored(instr->type)->name, n,
         clc_writer_pointer(w, instr));
    write_position(w, i, FIRST_LANE);
    EMIT(w, ";\n");
    if (!clc_instr_has_lanes(plan, instr))
      EMIT(w, "%s(FIRST(v%u), to%u, 0);\n", macro_for(instr, "STORE").text, n, n);
  }
  bool has_lanes = false, wraps = false;
  for (unsigned i = 0; i < plan->instr_count; i++) {
    if (!chosen[i] || !clc_instr_has_lanes(plan, &plan->instrs[i])) continue;
    has_lanes = true;
    wraps |= !clc_position_stride(&plan->instrs[i].position, plan->loops.axes[CLC_X][0]);
  }
  if (has_lanes) {
    EMIT(w, "if (%s) {\n", wraps ? "last == LANES - 1" : "IS_WHOLE");
    for (unsigned i = 0; i < plan->instr_count; i++)
      if (chosen[i] && plan->instrs[i].wide)
        EMIT(w, "%s_ALL(%s, v%u, to%u);\n", macro_for(&plan->instrs[i], "STORE").text,
             clc_dtype_computed(plan->instrs[i].type)->name, w->numbers[i], w->numbers[i]);
    EMIT(w, "} else ");
    write_lane_by_lane(w, chosen, true);
    write_lane_by_lane(w, chosen, false);
  }
  EMIT(w, "}\n");
}

static void write_value(clc_writer *w, unsigned i) {
  const clc_instr *instr = &w->plan->instrs[i];
  unsigned n = w->numbers[i];
  clc_phrase type = clc_writer_type(w, instr->type);
  if (instr->kind == CLC_IR_POSITION || instr->kind == CLC_IR_INSIDE) {
    EMIT(w, "const VECTOR(clc_index) at%u = ", n);
    write_position(w, i, ALL_LANES);
    EMIT(w, ";\n");
  }
  EMIT(w, "const %s v%u = ", type.text, n);
  if (instr->kind == CLC_IR_NUMBER) {
    EMIT(w, "(%s)(%s);\n", type.text, clc_writer_scalar(w, i).text);
  } else if (instr->kind == CLC_IR_POSITION) {
    EMIT(w, "convert_%s(at%u);\n", type.text, n);
  } else if (instr->kind == CLC_IR_INSIDE) {
    EMIT(w, "convert_%s(at%u >= 0 && at%u < %s) & (%s)1;\n", type.text, n, n,
         clc_writer_length(w, i).text, type.text);
  } else if (instr->kind == CLC_IR_PART) {
    EMIT(w, "v%u_%zu;\n", w->numbers[instr->inputs[0]], instr->length);
  } else if (instr->kind == CLC_IR_RESULT) {
    EMIT(w, clc_dtypes[instr->type].narrow_code ? "clc_round_result(result);\n" : "result;\n");
  } else {
    EMIT(w, "clc_op%u(", w->function[i]);
    for (unsigned k = 0; k < instr->input_count; k++)
      EMIT(w, "%sv%u", k ? ", " : "", w->numbers[instr->inputs[k]]);
    EMIT(w, ");\n");
  }
}

/* Its later results are vN_1 and so on. */
static void write_call(clc_writer *w, unsigned i) {
  const clc_instr *instr = &w->plan->instrs[i];
  const clc_snippet *snippet = instr->snippet;
  unsigned n = w->numbers[i];
  for (unsigned k = 0; k < snippet->more_results; k++)
    EMIT(w, "%s v%u_%u;\n", clc_writer_type(w, snippet->more_types[k]).text, n, k + 1);
  EMIT(w, "const %s v%u = clc_op%u_lane(", clc_writer_type(w, instr->type).text, n, w->function[i]);
  for (unsigned k = 0; k < instr->input_count; k++) {
    bool is_number = k >= snippet->vector_count && k < instr->input_count - snippet->whole_count;
    EMIT(w, is_number ? "%sFIRST(v%u)" : "%sv%u", k ? ", " : "", w->numbers[instr->inputs[k]]);
  }
  for (unsigned k = 0; k < snippet->more_results; k++)
    EMIT(w, ", &v%u_%u", n, k + 1);
  if (snippet->vector_count)
    EMIT(w, clc_instr_has_lanes(w->plan, instr) ? ", last" : ", LANES - 1");
  EMIT(w, snippet->checks ? ", faults);\n" : ");\n");
  w->code->checks |= snippet->checks;
  w->code->may_loop |= snippet->may_loop;
}

static void write_address(clc_writer *w, unsigned i) {
  const clc_instr *instr = &w->plan->instrs[i];
  EMIT(w, "global const %s *v%u = p%u;\n", clc_dtype_stored(instr->type)->name, w->numbers[i],
       clc_writer_pointer(w, instr));
}

void clc_write_instr(clc_writer *w, unsigned i) {
  clc_instr_kind kind = w->plan->instrs[i].kind;
  (kind == CLC_IR_LOOKUP                         ? write_lookup
   : kind == CLC_IR_CALL                         ? write_call
   : kind == CLC_IR_ADDRESS                      ? write_address
   : kind == CLC_IR_WRAP || kind == CLC_IR_CLAMP ? write_wrap_or_clamp
   : kind == CLC_IR_LOAD                         ? write_load
                                                 : write_value)(w, i);
  w->written_at[i] = w->depth;
}
