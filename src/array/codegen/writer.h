/* What the files of the code generator share while they write one kernel. */
#pragma once

#include "array/codegen/code.h"

typedef struct {
  const clc_plan *plan;
  clc_code_kind kind;
  clc_code *code;
  clc_text functions, body; /* the source is put together from these at the end */
  clc_text *out;
  clc_status status;
  bool long_indices;

  unsigned numbers[CLC_MAX_STEPS];    /* in the names of a step's variables */
  unsigned function[CLC_MAX_STEPS];   /* of a step that applies or folds: the first with the same */
  unsigned depth, pass;               /* of braces, and the one being written */
  unsigned written_at[CLC_MAX_STEPS]; /* the depth at which a step is in scope, or 0 */
  struct {
    unsigned variable;
    int64_t stride;
    size_t at;
  } strides[CLC_MAX_STEPS]; /* that have a word */
  unsigned stride_count;
  struct {
    size_t offset, length; /* where its words are, and 1; or 0 */
  } words[CLC_MAX_STEPS];
} clc_writer;

#define EMIT(w, ...) clc_text_printf((w)->out, __VA_ARGS__)

typedef struct {
  char text[48];
} clc_phrase;

clc_phrase clc_phrase_of(const char *format, ...) CLC_PRINTF(1);

/* "float4" for what a step computes in. */
clc_phrase clc_writer_type(const clc_writer *w, clc_dtype type);

/* steps.c */

bool clc_plan_needs_long_indices(const clc_plan *plan);

/* An index that is a parameter of the kernel, as an expression. */
clc_phrase clc_writer_index(clc_writer *w, int64_t value);

/* The same for the length of a variable. */
clc_phrase clc_writer_length(clc_writer *w, unsigned step);

/* Notes a number for the launch to fill in. */
void clc_writer_blank(clc_writer *w, clc_blank blank);

/* Writes a step whose inputs are in scope. */
void clc_write_step(clc_writer *w, unsigned i);

/* Writes the stores whose steps are `chosen`. The value of each is in scope, as that of its own
 * step. */
void clc_write_stores(clc_writer *w, const bool *chosen);

/* interpret.c: the arithmetic and the stores, once the other steps are in scope. */
void clc_write_interpreter(clc_writer *w);

static inline bool clc_step_is_arithmetic(const clc_step *step) {
  return step->kind == CLC_STEP_APPLY || step->kind == CLC_STEP_NUMBER;
}

/* Whether interpreted code reads it from its list. */
static inline bool clc_step_is_instruction(const clc_step *step) {
  return clc_step_is_arithmetic(step) || (step->kind == CLC_STEP_LOAD && step->from_origin);
}

/* Whether the lanes of a step differ. */
static inline bool clc_step_has_lanes(const clc_plan *plan, const clc_step *step) {
  return plan->tiling.axis_count[CLC_X] && step->axes >> plan->tiling.axes[CLC_X][0] & 1;
}
