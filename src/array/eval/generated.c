#include "array/eval/generated.h"

enum { MOST_PLANS = 512 };

static void destroy_generated(void *object) {
  clc_generated *generated = object;
  clc_code_free(&generated->code);
  clc_release(generated->kernels);
}

static const clc_class generated_class = {CLC_INTERNAL, sizeof(clc_generated), 0, destroy_generated,
                                          NULL};

static void add_instr(const clc_plan *plan, const clc_instr *instr, clc_text *key) {
  const clc_array *array = clc_instr_is_access(instr) ? plan->entries[instr->slot].node : NULL;
  const int64_t fields[] = {
      instr->kind | instr->from_origin << 8 | instr->per_result << 9 | instr->wide << 10 |
          instr->input_count << 16 | (int64_t)instr->position.count << 32,
      instr->type | (array ? array->type : 0) << 16 | (int64_t)instr->slot << 32,
      instr->axes | (int64_t)instr->sweep << 32,
      (int64_t)(intptr_t)instr->operation,
      (int64_t)instr->length,
      instr->position.offset,
      array ? (int64_t)array->count : 0};
  clc_text_add(key, fields, sizeof fields);
  clc_text_add(key, instr->inputs, instr->input_count * sizeof *instr->inputs);
  for (const clc_term *term = instr->position.terms;
       term < instr->position.terms + instr->position.count; term++)
    clc_text_add(key, (const int64_t[]){term->stride, term->length, term->variable},
                 3 * sizeof(int64_t));
}

/* All that the code depends on. It is empty for a plan with the script's own code, which is long.
 */
static void make_key(const clc_plan *plan, bool interprets, clc_text *key) {
  CLC_EACH_INSTR (instr, plan)
    if (instr->kind != CLC_IR_UNUSED && instr->snippet) return;
  const unsigned fields[] = {interprets, plan->rank, plan->reduced, plan->is_epilogue};
  clc_text_add(key, fields, sizeof fields);
  clc_text_add(key, plan->dims, plan->rank * sizeof *plan->dims);
  clc_text_add(key, &plan->loops, sizeof plan->loops);
  clc_text_add(key, &plan->tiling, sizeof plan->tiling);
  CLC_EACH_INSTR (instr, plan)
    if (instr->kind == CLC_IR_UNUSED)
      clc_text_add(key, "", 1);
    else
      add_instr(plan, instr, key);
}

clc_status clc_generated_get(const clc_plan *plan, bool interprets, clc_generated **out) {
  clc_engine *engine = plan->engine;
  CLC_TEXT(key);
  make_key(plan, interprets, &key);
  CLC_TRY(clc_text_check(&key));
  const clc_generated *known =
      key.size ? clc_lru_find(&engine->generated, key.data, key.size) : NULL;
  if (known && !(known->kernels && known->kernels->build->state == CLC_FAILED))
    return CLC_GIVE(out, known);

  CLC_AUTO clc_generated *generated = clc_new(engine->object.runtime, &generated_class);
  if (!generated) return CLC_NO_MEMORY;
  clc_code *code = &generated->code;
  CLC_TRY(clc_code_generate(plan, interprets, code));
  if (!plan->is_epilogue) {
    CLC_TRY(
        clc_kernels_get(engine,
                        &(clc_kernel_source){code->source.data, NULL, code->name, code->group_size,
                                             CLC_SMALLER_GROUPS, !code->is_plain},
                        &generated->kernels));
    clc_text_free(&code->source);
  }
  if (key.size) CLC_TRY(clc_lru_add(&engine->generated, key.data, key.size, generated, MOST_PLANS));
  return CLC_GIVE(out, generated);
}
