#include "array/template.h"

#include "array/evaluate.h"
#include "array/generate.h"
#include "array/kernels.h"
#include "array/layout.h"

#include <string.h>

typedef struct {
  const clc_template *code;
  clc_plan plan; /* of its input */
} instance;

static clc_status plan_input(clc_plan *plan, clc_array *input) {
  clc_layout dense = clc_layout_dense(&input->shape);
  if (!input->count) CLC_TRY(clc_evaluate_part(input));
  while (!clc_plan_make(plan, input, &input, 1, &dense, 0, CLC_PLAN_ELEMENTS)) {
    CLC_AUTO clc_array *part = clc_retain(plan->needs);
    CLC_TRY(clc_evaluate_part(part));
  }
  clc_plan_arrange(plan, (int)plan->rank - 1, -1);
  plan->lanes = 1;
  return CLC_OK;
}

static void write_source(clc_text *source, const void *data) {
  static const char *const points[] = {
      "(clc_index)(i), 0, 0",
      "(clc_index)(i) % clc_n0, (clc_index)(i) / clc_n0, 0",
      "(clc_index)(i) % clc_n0, (clc_index)(i) / clc_n0 % clc_n1, (clc_index)(i) / clc_n0 / clc_n1",
  };
  const instance *self = data;
  const clc_template *code = self->code;
  if (code->input) {
    clc_generate(source, &self->plan);
    clc_text_printf(source,
                    "#define INPUT_TYPE %s\n#define INPUT_PARAMETERS CLC_PARAMETERS\n"
                    "#define INPUT(i) clc_value(%s, 1, 0 CLC_ARGUMENTS)\n",
                    clc_dtype_computed(code->input->type)->name,
                    points[self->plan.rank < 3 ? self->plan.rank - 1 : 2]);
  }
  clc_text_printf(source, "%s\n%s", code->defines ? code->defines : "", code->source);
}

static clc_status find_kernel(clc_engine *engine, instance *self, clc_kernel **out) {
  const clc_template *code = self->code;
  const char *defines = code->defines ? code->defines : "";
  CLC_TEXT(key);
  clc_text_add(&key, "template", sizeof "template");
  clc_text_add(&key, (const void *)&code->source, sizeof code->source);
  clc_text_add(&key, defines, strlen(defines) + 1);
  if (code->input) {
    CLC_TRY(plan_input(&self->plan, code->input));
    clc_generate_key(&key, &self->plan);
  }
  return clc_kernels_get(engine, &(clc_kernel_recipe){&key, write_source, self}, code->name, out);
}

clc_status clc_template_launch(clc_engine *engine, const clc_template *code, size_t groups,
                               size_t group_size, const clc_operand *operands, size_t count) {
  if (!groups) return CLC_OK;
  instance self;
  self.code = code;
  clc_kernel *kernel = NULL;
  CLC_TRY(find_kernel(engine, &self, &kernel));
  if (!code->input) return clc_launch(engine, kernel, groups, group_size, operands, count);

  clc_operand all[CLC_MAX_OPERANDS];
  memcpy(all, operands, count * sizeof *operands);
  count += clc_generate_operands(&self.plan, all + count);
  clc_plan_commit(&self.plan);
  engine->evaluation++;
  return clc_launch(engine, kernel, groups, group_size, all, count);
}
