#include "array/eval/generated.h"

enum { MOST_PLANS = 512 };

static void destroy_generated(void *object) {
  clc_generated *generated = object;
  clc_code_free(&generated->code);
  clc_release(generated->kernels);
}

static const clc_class generated_class = {CLC_INTERNAL, sizeof(clc_generated), 0, destroy_generated,
                                          NULL};

clc_status clc_generated_get(const clc_plan *plan, bool interprets, clc_generated **out) {
  clc_engine *engine = plan->engine;
  CLC_TEXT(key);
  clc_code_key(plan, interprets, &key);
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
    CLC_TRY(clc_kernels_get(engine,
                            &(clc_kernel_source){code->source.data, NULL, code->name,
                                                 plan->tiling.group_size, CLC_SMALLER_GROUPS,
                                                 !code->is_plain},
                            &generated->kernels));
    clc_text_free(&code->source);
  }
  if (key.size) CLC_TRY(clc_lru_add(&engine->generated, key.data, key.size, generated, MOST_PLANS));
  return CLC_GIVE(out, generated);
}
