/* What the files that write one kernel share. Instruction N is the value vN; or the variable cN,
 * whose lanes, if they differ, are lN. */
#pragma once

#include "array/codegen/code.h"

typedef struct {
  const clc_plan *plan;
  clc_code *code;
  clc_text *out;
  clc_status status;
  bool interprets, long_indices;
  unsigned numbers[CLC_MAX_INSTRS];  /* in the names of an instruction's variables */
  unsigned function[CLC_MAX_INSTRS]; /* the clc_opN that an instruction calls */

  /* nest.c's */
  unsigned depth, sweep;               /* of the scope that is being written */
  unsigned written_at[CLC_MAX_INSTRS]; /* the depth at which an instruction is in scope, or 0 */

  /* arguments.c's: the scalars that have been given a place */
  struct {
    unsigned variable;
    int64_t stride;
    size_t at;
  } strides[CLC_MAX_INSTRS];
  unsigned stride_count;
  struct {
    size_t offset, length; /* one more than the place of each, or 0 */
  } scalars[CLC_MAX_INSTRS];
} clc_writer;

#define EMIT(w, ...) clc_text_printf((w)->out, __VA_ARGS__)

typedef struct {
  char text[48];
} clc_phrase;

static inline bool clc_instr_is_arithmetic(const clc_instr *instr) {
  return instr->kind == CLC_IR_APPLY || instr->kind == CLC_IR_NUMBER;
}

/* Whether an interpreter reads it from its bytecode. */
static inline bool clc_instr_is_bytecode(const clc_instr *instr) {
  return clc_instr_is_arithmetic(instr) || (instr->kind == CLC_IR_LOAD && instr->from_origin);
}

/* Whether its lanes differ. */
static inline bool clc_instr_has_lanes(const clc_plan *plan, const clc_instr *instr) {
  return plan->loops.axis_count[CLC_X] && instr->axes >> plan->loops.axes[CLC_X][0] & 1;
}

static inline bool clc_instr_folds_in(const clc_instr *instr, unsigned sweep) {
  return instr->kind == CLC_IR_FOLD && instr->sweep == sweep + 1;
}

static inline clc_dtype clc_writer_index_type(const clc_writer *w) {
  return w->long_indices ? CLC_LONG : CLC_INT;
}

/* arguments.c. A phrase is the expression that reads the argument. */

clc_phrase clc_phrase_of(const char *format, ...) CLC_PRINTF(1);
bool clc_plan_needs_long_indices(const clc_plan *plan);
clc_phrase clc_writer_length(clc_writer *w, unsigned variable);
clc_phrase clc_writer_stride(clc_writer *w, const clc_term *term);
/* The offset of instruction i's position, or its number. */
clc_phrase clc_writer_scalar(clc_writer *w, unsigned i);
/* The N of the pointer pN. */
unsigned clc_writer_pointer(clc_writer *w, const clc_instr *access);
void clc_writer_late_value(clc_writer *w, clc_late_value late);
/* Defines a macro for an index that is either a constant or an argument. The field of an argument
 * must lie inside the plan, and so must the term of a stride. */
void clc_define_size(clc_writer *w, const char *name, bool is_fixed, const size_t *field);
/* Defines a macro for all the parameters, with their types or without. */
void clc_define_parameters(clc_writer *w, const char *name, bool typed);

/* instrs.c */

/* "float4" for what a type is computed in. */
clc_phrase clc_writer_type(const clc_writer *w, clc_dtype type);
/* Its inputs are in scope. */
void clc_write_instr(clc_writer *w, unsigned i);
/* The value of each chosen store is in scope, under the store's own number. */
void clc_write_stores(clc_writer *w, const bool *chosen);

/* interpret.c: the arithmetic and the stores, once the other instructions are in scope. */
void clc_write_interpreter(clc_writer *w);

/* folds.c: the macros that fold.cl asks for, and what takes the current point into fold i. */
void clc_define_folds(clc_writer *w);
void clc_write_fold_term(clc_writer *w, unsigned i);

/* nest.c: the loops, with the instructions in them. */
void clc_write_nest(clc_writer *w);
