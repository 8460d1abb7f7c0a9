#include "array/generate.h"

#include "array/snippet.h"

#include <stdio.h>
#include <string.h>

enum { TARGET = CLC_MAX_PATTERNS, NAMED_OPS = 4 };

/* What the code knows of a stride. Only ANY is a parameter. */
typedef enum { ZERO, ONE, ANY } stride_kind;

static const clc_pattern *pattern_at(const clc_plan *plan, unsigned pattern) {
  return pattern == TARGET ? &plan->target : &plan->patterns[pattern];
}

static stride_kind kind_of(const clc_plan *plan, unsigned pattern, unsigned axis) {
  int64_t stride = pattern_at(plan, pattern)->strides[axis];
  if (stride == 1 && axis == CLC_X) return ONE;
  return stride ? ANY : ZERO;
}

/* The result of a row is a parameter too, which the kernel itself overwrites. */
static bool is_uniform(const clc_array *node) {
  return node->form == CLC_CONSTANT || node->form == CLC_REDUCED;
}

/* Receives each parameter: its value for a launch, or its declaration and name for the source. */
typedef struct {
  clc_operand *operands;
  size_t count;
  clc_text *declarations, *names;
} parameter_sink;

static void parameter(parameter_sink *sink, const char *type, char role, unsigned number,
                      clc_operand value) {
  if (sink->operands) {
    sink->operands[sink->count++] = value;
    return;
  }
  clc_text_printf(sink->declarations, value.array ? ", global const %s *CLC_RESTRICT" : ", %s",
                  type);
  clc_text_printf(sink->declarations, " clc_%c%u", role, number);
  clc_text_printf(sink->names, ", clc_%c%u", role, number);
}

/* n: a length, s: a stride, o: an offset, p: a pointer, k: a constant. */
static void list_parameters(const clc_plan *plan, parameter_sink *sink) {
  const char *index = plan->long_indices ? "long" : "int";
  for (unsigned axis = 0; axis < plan->rank; axis++) {
    parameter(sink, index, 'n', axis, CLC_INTEGER_ARG(plan->lengths[axis]));
    for (unsigned i = 0; i <= plan->pattern_count; i++) {
      unsigned pattern = i < plan->pattern_count ? i : TARGET;
      if (kind_of(plan, pattern, axis) == ANY)
        parameter(sink, index, 's', pattern * CLC_MAX_AXES + axis,
                  CLC_INTEGER_ARG(pattern_at(plan, pattern)->strides[axis]));
    }
  }
  parameter(sink, index, 'o', CLC_MAX_STEPS, CLC_INTEGER_ARG(plan->target_offset));
  for (unsigned i = 0; i < plan->step_count; i++) {
    const clc_step *step = &plan->steps[i];
    const clc_array *node = step->node;
    if (node->form == CLC_STORED)
      parameter(sink, clc_dtype_stored(node->type)->name, 'p', i, CLC_ARRAY_ARG(node));
    if (clc_step_is_leaf(step))
      parameter(sink, index, 'o', i, CLC_INTEGER_ARG(step->layout.offset));
    if (is_uniform(node))
      parameter(sink, clc_dtype_computed(node->type)->name, 'k', i,
                (clc_operand){.number = node->number});
  }
}

size_t clc_generate_operands(const clc_plan *plan, clc_operand *operands) {
  parameter_sink sink = {.operands = operands};
  list_parameters(plan, &sink);
  return sink.count;
}

void clc_generate_key(clc_text *key, const clc_plan *plan) {
  uint8_t bytes[8 + (CLC_MAX_PATTERNS + 1) * CLC_MAX_AXES + CLC_MAX_STEPS * (4 + CLC_MAX_INPUTS)];
  uint8_t *at = bytes;
  const unsigned head[] = {plan->rank,         plan->lanes,      plan->adjacent,
                           plan->long_indices, plan->step_count, plan->pattern_count,
                           plan->results[0],   plan->results[1]};
  for (size_t i = 0; i < CLC_LENGTH(head); i++)
    *at++ = (uint8_t)head[i];
  for (unsigned axis = 0; axis < plan->rank; axis++) {
    for (unsigned i = 0; i < plan->pattern_count; i++)
      *at++ = kind_of(plan, i, axis);
    *at++ = kind_of(plan, TARGET, axis);
  }
  for (const clc_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
    const clc_array *node = step->node;
    *at++ = node->form;
    *at++ = (uint8_t)node->type;
    *at++ = node->input_count ? (uint8_t)node->op : step->pattern;
    *at++ = (uint8_t)node->input_count;
    for (unsigned i = 0; i < node->input_count; i++)
      *at++ = step->inputs[i];
  }
  clc_text_add(key, bytes, (size_t)(at - bytes));
  for (const clc_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
    if (step->node->input_count && step->node->snippet)
      clc_text_add(key, step->node->snippet->tail.data, step->node->snippet->tail.size + 1);
}

clc_kernel_name clc_generate_name(const clc_plan *plan, const char *verb) {
  clc_kernel_name name;
  int named[NAMED_OPS];
  unsigned count = 0;
  char *end = stpcpy(name.text, verb);
  for (unsigned i = plan->step_count; i-- && count < NAMED_OPS;) {
    const clc_array *node = plan->steps[i].node;
    bool fresh = node->form == CLC_APPLIED;
    for (unsigned j = 0; j < count; j++)
      fresh &= named[j] != node->op;
    if (!fresh) continue;
    named[count++] = node->op;
    *end++ = '_';
    end = stpcpy(end, clc_ops[node->op].name);
  }
  if (!count) stpcpy(end, "_array");
  return name;
}

/* The source being written for a plan. */
typedef struct {
  clc_text *out;
  const clc_plan *plan;
  char lanes[4]; /* as the suffix of a type */
} writer;

#define EMIT(w, ...) clc_text_printf((w)->out, __VA_ARGS__)

static void write_stride(const writer *w, unsigned pattern, unsigned axis) {
  stride_kind kind = kind_of(w->plan, pattern, axis);
  if (kind == ANY)
    EMIT(w, "clc_s%u", pattern * CLC_MAX_AXES + axis);
  else
    EMIT(w, "%d", kind == ONE);
}

/* Declares c0, c1... from x, y and z. */
static void write_coordinates(const writer *w) {
  EMIT(w, "  const clc_index c0 = x, c1 = y;\n");
  for (unsigned axis = CLC_Z; axis < w->plan->rank; axis++) {
    if (axis + 1 == w->plan->rank)
      EMIT(w, "  const clc_index c%u = z;\n", axis);
    else
      EMIT(w, "  const clc_index c%u = z %% clc_n%u;\n  z /= clc_n%u;\n", axis, axis, axis);
  }
}

static void write_position(const writer *w, unsigned offset, unsigned pattern) {
  EMIT(w, "clc_o%u", offset);
  for (unsigned axis = w->plan->rank; axis--;) {
    EMIT(w, " + c%u * ", axis);
    write_stride(w, pattern, axis);
  }
}

/* `lane` is C for the lane's number. */
static void write_lane(const writer *w, unsigned i, const char *lane) {
  const clc_step *step = &w->plan->steps[i];
  const clc_array *node = step->node;
  if (node->form == CLC_POSITION)
    EMIT(w, "((%s)(", clc_dtype_computed(node->type)->name);
  else
    EMIT(w, node->type == CLC_HALF ? "vload_half(0, clc_p%u + (" : "*(clc_p%u + (", i);
  EMIT(w, "at%u + %s * spacing * ", i, lane);
  write_stride(w, step->pattern, CLC_X);
  EMIT(w, "))");
}

/* One lane at a time. `clamped` is for a vector that reaches past the end of X. */
static void write_gather(const writer *w, unsigned i, bool clamped) {
  const clc_plan *plan = w->plan;
  const char *type = clc_dtype_computed(plan->steps[i].node->type)->name;
  unsigned lanes = kind_of(plan, plan->steps[i].pattern, CLC_X) == ZERO ? 1 : plan->lanes;
  /* Spelt out, a CPU's many lanes would take much of the time that the kernel takes to build. */
  if (clamped && lanes > 1 && plan->engine->cpu_shaped) {
    EMIT(w, "    union { %s%u all; %s each[%u]; } lanes%u;\n", type, lanes, type, lanes, i);
    EMIT(w, "#pragma unroll 1\n    for (int l = 0; l < %u; l++) lanes%u.each[l] = ", lanes, i);
    write_lane(w, i, "min(l, last)");
    EMIT(w, ";\n    v%u = lanes%u.all;\n", i, i);
    return;
  }
  EMIT(w, "    v%u = (%s%s)(", i, type, w->lanes);
  for (unsigned lane = 0; lane < lanes; lane++) {
    char number[32];
    snprintf(number, sizeof number, clamped ? "min(%u, last)" : "%u", lane);
    if (lane) EMIT(w, ", ");
    write_lane(w, i, number);
  }
  EMIT(w, ");\n");
}

/* PoCL's vload reads lane by lane, so a CPU reads a packed struct, which needs no alignment. */
static void write_load(const writer *w, unsigned i) {
  const clc_plan *plan = w->plan;
  const clc_array *node = plan->steps[i].node;
  const char *type = clc_dtype_stored(node->type)->name;
  bool wide = plan->adjacent && node->form == CLC_STORED &&
              kind_of(plan, plan->steps[i].pattern, CLC_X) == ONE;
  if (!wide)
    write_gather(w, i, false);
  else if (node->type == CLC_HALF)
    EMIT(w, "    v%u = vload_half%s(0, clc_p%u + at%u);\n", i, w->lanes, i, i);
  else
    EMIT(w, "    v%u = ((global const struct %s { %s%s all; } *)(clc_p%u + at%u))->all;\n", i,
         plan->engine->cpu_shaped ? "__attribute__((packed))" : "", type, w->lanes, i, i);
}

/* All loads come first, so that they are in flight together. */
static void write_loads(const writer *w) {
  const clc_plan *plan = w->plan;
  for (unsigned i = 0; i < plan->step_count; i++) {
    const clc_step *step = &plan->steps[i];
    EMIT(w, "  %s%s v%u;\n", clc_dtype_computed(step->node->type)->name, w->lanes, i);
    if (!clc_step_is_leaf(step)) continue;
    EMIT(w, "  const clc_index at%u = ", i);
    write_position(w, i, step->pattern);
    EMIT(w, ";\n");
  }
  EMIT(w, "  if (last == %u) {\n", plan->lanes - 1);
  for (unsigned i = 0; i < plan->step_count; i++)
    if (clc_step_is_leaf(&plan->steps[i])) write_load(w, i);
  EMIT(w, "  } else {\n");
  for (unsigned i = 0; i < plan->step_count; i++)
    if (clc_step_is_leaf(&plan->steps[i])) write_gather(w, i, true);
  EMIT(w, "  }\n");
}

static void write_arithmetic(const writer *w) {
  for (unsigned i = 0; i < w->plan->step_count; i++) {
    const clc_step *step = &w->plan->steps[i];
    const clc_array *node = step->node;
    if (is_uniform(node))
      EMIT(w, "  v%u = (%s%s)clc_k%u;\n", i, clc_dtype_computed(node->type)->name, w->lanes, i);
    if (node->form != CLC_APPLIED) continue;
    EMIT(w, "  v%u = clc_step%u(", i, i);
    for (unsigned j = 0; j < node->input_count; j++)
      EMIT(w, "%sv%u", j ? ", " : "", step->inputs[j]);
    EMIT(w, ");\n");
  }
}

static void write_functions(const writer *w) {
  for (unsigned i = 0; i < w->plan->step_count; i++) {
    const clc_array *node = w->plan->steps[i].node;
    if (node->form != CLC_APPLIED) continue;
    char name[24];
    snprintf(name, sizeof name, "clc_step%u", i);
    clc_function function = {name,       node->op, node->snippet, w->plan->lanes, node->input_count,
                             node->type, {0}};
    for (unsigned j = 0; j < node->input_count; j++)
      function.operands[j] = node->inputs[j]->type;
    clc_generate_function(w->out, &function);
  }
}

static void write_declarations(const writer *w) {
  const clc_plan *plan = w->plan;
  CLC_TEXT(names);
  EMIT(w, "typedef %s clc_index;\n#define CLC_PARAMETERS ", plan->long_indices ? "long" : "int");
  list_parameters(plan, &(parameter_sink){.declarations = w->out, .names = &names});
  w->out->failed |= names.failed;
  EMIT(w, "\n#define CLC_ARGUMENTS %s\n#define CLC_TARGET_STRIDE ", names.failed ? "" : names.data);
  write_stride(w, TARGET, CLC_X);
  EMIT(w, "\ntypedef struct {\n");
  for (unsigned i = 0; i < plan->result_count; i++)
    EMIT(w, "  %s%s %s;\n", clc_dtype_computed(plan->steps[plan->results[i]].node->type)->name,
         w->lanes, i ? "index" : "value");
  for (unsigned i = 0; i < plan->row_count; i++) {
    const clc_array *input = plan->steps[plan->row_steps[i]].node->inputs[0];
    EMIT(w, "  %s%s part%u;\n", clc_dtype_computed(input->type)->name, w->lanes,
         plan->row_steps[i]);
  }
  EMIT(w, "} clc_result;\n");
}

void clc_generate(clc_text *source, const clc_plan *plan) {
  static const char head[] = "static inline __attribute__((always_inline))";
  static const char point[] = "clc_index x, clc_index y, clc_index z";
  static const char lanes[] = "int spacing, int last CLC_PARAMETERS";
  writer state = {source, plan, ""}, *w = &state;
  if (plan->lanes > 1) snprintf(w->lanes, sizeof w->lanes, "%u", plan->lanes % 100);
  write_functions(w);
  write_declarations(w);

  /* Oclgrind cannot run an inlined function that returns a struct or takes a restrict pointer. */
  EMIT(w, "#define CLC_RESTRICT\n%s void clc_evaluate(clc_result *result, %s, %s) {\n", head, point,
       lanes);
  write_coordinates(w);
  write_loads(w);
  write_arithmetic(w);
  for (unsigned i = 0; i < plan->result_count; i++)
    EMIT(w, "  result->%s = v%u;\n", i ? "index" : "value", plan->results[i]);
  for (unsigned i = 0; i < plan->row_count; i++)
    EMIT(w, "  result->part%u = v%u;\n", plan->row_steps[i],
         plan->steps[plan->row_steps[i]].inputs[0]);
  EMIT(w, "}\n");

  EMIT(w, "%s %s%s clc_value(%s, %s) {\n", head,
       clc_dtype_computed(plan->steps[plan->results[0]].node->type)->name, w->lanes, point, lanes);
  EMIT(w, "  clc_result result;\n"
          "  clc_evaluate(&result, x, y, z, spacing, last CLC_ARGUMENTS);\n"
          "  return result.value;\n}\n");

  EMIT(w, "%s clc_index clc_target(%s CLC_PARAMETERS) {\n", head, point);
  write_coordinates(w);
  EMIT(w, "  return ");
  write_position(w, CLC_MAX_STEPS, TARGET);
  EMIT(w, ";\n}\n");
}
