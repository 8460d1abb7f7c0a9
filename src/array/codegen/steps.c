/* The code of each kind of step. Step N is the value vN; or the variable cN, whose lanes, if they
 * differ, are lN. */
#include "array/codegen/writer.h"

#include "array/base/sizes.h"
#include "core/base/vector.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

clc_phrase clc_phrase_of(const char *format, ...) {
  clc_phrase phrase;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
  va_end(arguments);
  return phrase;
}

clc_phrase clc_writer_type(const clc_writer *w, clc_dtype type) {
  unsigned lanes = w->plan->tiling.lanes;
  return clc_phrase_of(lanes > 1 ? "%s%u" : "%s", clc_dtype_computed(type)->name, lanes);
}

/* Parameters */

enum { OTHER_PARAMETER_BYTES = 256 };

/* Leaves room to round up to whole tiles. */
#define MAX_INT_INDEX ((size_t)INT32_MAX / 2 - (1 << 24))

bool clc_plan_needs_long_indices(const clc_plan *plan) {
  size_t points = 1;
  for (unsigned axis = 0; axis < plan->rank; axis++)
    points *= plan->dims[axis];
  CLC_EACH_PLACE (i, plan) {
    const clc_step *step = &plan->steps[i];
    int64_t least = 0, most = 0;
    if (step->kind == CLC_STEP_POSITION) clc_position_range(&step->position, &least, &most);
    size_t reach = clc_step_is_access(step) ? plan->entries[step->slot].node->count : (size_t)most;
    points = clc_at_least(points, clc_at_least(reach, step->length));
  }
  return points > MAX_INT_INDEX;
}

bool clc_plan_fits_parameters(const clc_plan *plan) {
  size_t bytes = OTHER_PARAMETER_BYTES, word = clc_plan_needs_long_indices(plan) ? 8 : 4;
  CLC_EACH_PLACE (i, plan) {
    const clc_step *step = &plan->steps[i];
    if (step->kind == CLC_STEP_NUMBER) bytes += clc_dtypes[step->type].size == 8 ? 12 : 4;
    if (step->kind == CLC_STEP_UNUSED || clc_step_is_arithmetic(step)) continue;
    bool new_slot = clc_step_is_access(step);
    unsigned known = 0;
    for (const clc_step *other = plan->steps; other < step; other++) {
      new_slot &= !clc_step_is_access(other) || other->slot != step->slot;
      for (unsigned k = 0; k < step->position.count; k++) {
        const clc_term *term = &step->position.terms[k];
        known |= (unsigned)(clc_position_stride(&other->position, term->variable) == term->stride)
                 << k;
      }
    }
    bytes += (new_slot ? 8 : 0) + word * (1 + (step->length != 0) + step->position.count -
                                          (size_t)__builtin_popcount(known));
  }
  return bytes <= plan->engine->parameter_bytes;
}

static clc_dtype index_type(const clc_writer *w) {
  return w->long_indices ? CLC_LONG : CLC_INT;
}

/* Returns where it is. */
static size_t add_word(clc_writer *w, clc_dtype type, clc_number number) {
  clc_text *words = &w->code->words;
  unsigned char bytes[8] = {0};
  size_t size = clc_dtypes[type].size == 8 ? 8 : 4;
  if (words->size % size) clc_text_add(words, bytes, 4);
  clc_number_store(type, number, bytes);
  clc_text_add(words, bytes, size);
  return words->size - size;
}

static clc_phrase read_word(size_t at, clc_dtype type) {
  size_t pack = at / CLC_PACK_BYTES, lane = at % CLC_PACK_BYTES / 4;
  const char *name = clc_dtypes[type].name;
  if (clc_dtypes[type].size == 8)
    return clc_phrase_of("as_%s(w%zu.s%zx%zx)", name, pack, lane, lane + 1);
  return clc_phrase_of(type == CLC_FLOAT ? "as_%s(w%zu.s%zx)" : "(%s)w%zu.s%zx", name, pack, lane);
}

clc_phrase clc_writer_index(clc_writer *w, int64_t value) {
  return read_word(add_word(w, index_type(w), (clc_number){value}), index_type(w));
}

clc_phrase clc_writer_length(clc_writer *w, unsigned step) {
  size_t *word = &w->words[step].length;
  if (!*word)
    *word = 1 + add_word(w, index_type(w), (clc_number){(int64_t)w->plan->steps[step].length});
  return read_word(*word - 1, index_type(w));
}

void clc_writer_blank(clc_writer *w, clc_blank blank) {
  clc_blank *added = CLC_APPEND(w->code->blanks, w->code->blank_count);
  if (added)
    *added = blank;
  else
    w->status = CLC_NO_MEMORY;
}

/* A step's own word: the offset of its position, or its number. */
static clc_phrase own_word(clc_writer *w, unsigned i) {
  const clc_step *step = &w->plan->steps[i];
  if (w->kind == CLC_AS_INTERPRETER && clc_step_is_instruction(step))
    return clc_phrase_of("(clc_index)*(global const long *)(next + 1)");
  bool is_number = step->kind == CLC_STEP_NUMBER;
  clc_dtype type = is_number ? (clc_dtype)clc_dtypes[step->type].computed : index_type(w);
  size_t *word = &w->words[i].offset;
  if (!*word) {
    *word = 1 + add_word(w, type, (clc_number){step->position.offset});
    if (is_number || step->from_origin)
      clc_writer_blank(
          w, (clc_blank){step->slot, *word - 1, type, !is_number, false, step->position.offset});
  }
  return read_word(*word - 1, type);
}

/* Equal strides of one variable share a word, so that the compiler sees what they have in common. A
 * stride of 1 is spelt out only along X, where it decides how memory is read. */
static clc_phrase stride_of(clc_writer *w, const clc_term *term) {
  if (term->stride == 1 && clc_step_has_lanes(w->plan, &w->plan->steps[term->variable]))
    return clc_phrase_of("1");
  unsigned i = 0;
  while (i < w->stride_count &&
         (w->strides[i].variable != term->variable || w->strides[i].stride != term->stride))
    i++;
  if (i == CLC_LENGTH(w->strides)) return clc_writer_index(w, term->stride);
  if (i == w->stride_count) {
    w->strides[i].variable = term->variable;
    w->strides[i].stride = term->stride;
    w->strides[w->stride_count++].at = add_word(w, index_type(w), (clc_number){term->stride});
  }
  return read_word(w->strides[i].at, index_type(w));
}

static unsigned pointer_of(clc_writer *w, const clc_step *step) {
  clc_code *code = w->code;
  for (unsigned i = 0; i < code->pointer_count; i++)
    if (code->pointers[i].slot == step->slot) return i;
  clc_pointer *added = CLC_APPEND(code->pointers, code->pointer_count);
  if (!added) return w->status = CLC_NO_MEMORY, 0;
  *added = (clc_pointer){step->slot, step->kind == CLC_STEP_STORE};
  return (unsigned)code->pointer_count - 1;
}

/* Positions */

typedef enum { FIRST_LANE, ALL_LANES } lanes_wanted;

static void write_position(clc_writer *w, unsigned i, lanes_wanted wanted) {
  const clc_position *position = &w->plan->steps[i].position;
  EMIT(w, wanted == ALL_LANES ? "((VECTOR(clc_index))(%s" : "((%s", own_word(w, i).text);
  for (int in_lanes = 0; in_lanes <= 1; in_lanes++) {
    for (const clc_term *term = position->terms; term < position->terms + position->count; term++)
      if (clc_step_has_lanes(w->plan, &w->plan->steps[term->variable]) == in_lanes)
        EMIT(w, " + %c%u * %s", in_lanes && wanted == ALL_LANES ? 'l' : 'c',
             w->numbers[term->variable], stride_of(w, term).text);
    if (!in_lanes) EMIT(w, ")");
  }
  EMIT(w, ")");
}

/* Steps */

static void write_seamed(clc_writer *w, unsigned i) {
  const clc_step *step = &w->plan->steps[i];
  unsigned n = w->numbers[i];
  clc_phrase length = clc_writer_length(w, i);
  bool wraps = step->kind == CLC_STEP_WRAP;
  for (int lanes = 0; lanes <= clc_step_has_lanes(w->plan, step); lanes++) {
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
  if (!w->plan->tiling.seams ||
      !clc_plan_is_consecutive(w->plan, &step->position, w->plan->tiling.axes[CLC_X][0]))
    return;
  if (wraps)
    EMIT(w, "last = LESSER(last, %s - 1 - c%u);\n", length.text, n);
  else
    EMIT(w, "last = LESSER((clc_count)last, (clc_count)~c%u_);\n", n);
}

/* Lanes past the end hold anything, so it is kept in range even though the indices are valid. */
static void write_lookup(clc_writer *w, unsigned i) {
  const clc_step *step = &w->plan->steps[i];
  unsigned n = w->numbers[i];
  clc_phrase type = clc_writer_type(w, index_type(w));
  EMIT(w, "const %s l%u_ = convert_%s(v%u);\n", type.text, n, type.text,
       w->numbers[step->inputs[0]]);
  EMIT(w,
       "const %s l%u = l%u_ >= 0 && l%u_ < %s ? l%u_ : (%s)0;\nconst clc_index c%u = FIRST(l%u);\n",
       type.text, n, n, n, clc_writer_length(w, i).text, n, type.text, n, n);
}

/* The name of a macro of lanes.cl, or of a narrow float's own. */
static clc_phrase macro_for(const clc_step *step, const char *name) {
  const clc_dtype_info *type = &clc_dtypes[step->type];
  return type->narrow_code ? clc_phrase_of("%s_%s", type->name, name) : clc_phrase_of("%s", name);
}

static void write_load(clc_writer *w, unsigned i) {
  const clc_plan *plan = w->plan;
  const clc_step *step = &plan->steps[i];
  const clc_phrase macro = macro_for(step, "LOAD");
  const char *load = macro.text, *lane = clc_dtype_computed(step->type)->name;
  unsigned n = w->numbers[i], pointer = pointer_of(w, step);
  clc_phrase type = clc_writer_type(w, step->type);
  if (!clc_step_has_lanes(plan, step)) {
    EMIT(w, "const %s v%u = (%s)%s(p%u, ", type.text, n, type.text, load, pointer);
    write_position(w, i, FIRST_LANE);
    EMIT(w, ");\n");
  } else if (step->wide) {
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
    for (unsigned i = 0; i < plan->step_count; i++) {
      const clc_step *step = &plan->steps[i];
      if (!chosen[i] || step->wide != wide || !clc_step_has_lanes(plan, step)) continue;
      unsigned n = w->numbers[i], x = plan->tiling.axes[CLC_X][0];
      clc_term along = {clc_position_stride(&step->position, x), 0, x};
      bool wraps = !along.stride;
      if (!in_loop)
        EMIT(w, "LANES_OF(%s, lanes%u, v%u)\n", clc_dtype_computed(step->type)->name, n, n);
      if (!in_loop && wraps && !wide) {
        EMIT(w, "LANES_OF(clc_index, places%u, ", n);
        write_position(w, i, ALL_LANES);
        EMIT(w, ")\n");
      }
      if (!in_loop) continue;
      EMIT(w, "%s(lanes%u.each[lane], ", macro_for(step, "STORE").text, n);
      if (wraps && !wide)
        EMIT(w, "p%u, places%u.each[lane]);\n", pointer_of(w, step), n);
      else
        EMIT(w, "to%u, (lane << lane_shift) * %s);\n", n, wide ? "1" : stride_of(w, &along).text);
    }
  }
  EMIT(w, "}}\n");
}

/* They share their branches, which are what PoCL is slow to compile. */
void clc_write_stores(clc_writer *w, const bool *chosen) {
  const clc_plan *plan = w->plan;
  EMIT(w, "if (inside) {\n");
  for (unsigned i = 0; i < plan->step_count; i++) {
    const clc_step *step = &plan->steps[i];
    unsigned n = w->numbers[i];
    if (!chosen[i]) continue;
    EMIT(w, "global %s *to%u = p%u + ", clc_dtype_stored(step->type)->name, n, pointer_of(w, step));
    write_position(w, i, FIRST_LANE);
    EMIT(w, ";\n");
    if (!clc_step_has_lanes(plan, step))
      EMIT(w, "%s(FIRST(v%u), to%u, 0);\n", macro_for(step, "STORE").text, n, n);
  }
  bool has_lanes = false, wraps = false;
  for (unsigned i = 0; i < plan->step_count; i++) {
    if (!chosen[i] || !clc_step_has_lanes(plan, &plan->steps[i])) continue;
    has_lanes = true;
    wraps |= !clc_position_stride(&plan->steps[i].position, plan->tiling.axes[CLC_X][0]);
  }
  if (has_lanes) {
    EMIT(w, "if (%s) {\n", wraps ? "last == LANES - 1" : "IS_WHOLE");
    for (unsigned i = 0; i < plan->step_count; i++)
      if (chosen[i] && plan->steps[i].wide)
        EMIT(w, "%s_ALL(%s, v%u, to%u);\n", macro_for(&plan->steps[i], "STORE").text,
             clc_dtype_computed(plan->steps[i].type)->name, w->numbers[i], w->numbers[i]);
    EMIT(w, "} else ");
    write_lane_by_lane(w, chosen, true);
    write_lane_by_lane(w, chosen, false);
  }
  EMIT(w, "}\n");
}

static void write_value(clc_writer *w, unsigned i) {
  const clc_step *step = &w->plan->steps[i];
  unsigned n = w->numbers[i];
  clc_phrase type = clc_writer_type(w, step->type);
  if (step->kind == CLC_STEP_POSITION || step->kind == CLC_STEP_INSIDE) {
    EMIT(w, "const VECTOR(clc_index) at%u = ", n);
    write_position(w, i, ALL_LANES);
    EMIT(w, ";\n");
  }
  EMIT(w, "const %s v%u = ", type.text, n);
  if (step->kind == CLC_STEP_NUMBER) {
    EMIT(w, "(%s)(%s);\n", type.text, own_word(w, i).text);
  } else if (step->kind == CLC_STEP_POSITION) {
    EMIT(w, "convert_%s(at%u);\n", type.text, n);
  } else if (step->kind == CLC_STEP_INSIDE) {
    EMIT(w, "convert_%s(at%u >= 0 && at%u < %s) & (%s)1;\n", type.text, n, n,
         clc_writer_length(w, i).text, type.text);
  } else if (step->kind == CLC_STEP_RESULT) {
    EMIT(w, clc_dtypes[step->type].narrow_code ? "clc_round_result(result);\n" : "result;\n");
  } else {
    EMIT(w, "clc_op%u(", w->function[i]);
    for (unsigned k = 0; k < step->input_count; k++)
      EMIT(w, "%sv%u", k ? ", " : "", w->numbers[step->inputs[k]]);
    EMIT(w, ");\n");
  }
}

void clc_write_step(clc_writer *w, unsigned i) {
  clc_step_kind kind = w->plan->steps[i].kind;
  (kind == CLC_STEP_LOOKUP                           ? write_lookup
   : kind == CLC_STEP_WRAP || kind == CLC_STEP_CLAMP ? write_seamed
   : kind == CLC_STEP_LOAD                           ? write_load
                                                     : write_value)(w, i);
  w->written_at[i] = w->depth;
}
