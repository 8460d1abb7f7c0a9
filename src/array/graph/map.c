#include "array/graph/map.h"

#include "array/graph/mixed.h"
#include "array/graph/node.h"
#include "array/graph/operands.h"
#include "array/graph/plain_code.h"
#include "array/graph/snippet.h"

/* Sets the type that the code sees each operand in, and returns their promotion. */
static clc_dtype map_operand_types(clc_array *const *operands, unsigned count, clc_dtype *types) {
  clc_dtype common = clc_common_type(operands, count);
  for (unsigned i = 0; i < count; i++) {
    bool is_held = clc_dtype_is_float(common) ? !clc_rounds_integer(operands[i], common)
                                              : !clc_overflows(operands[i], common);
    types[i] = operands[i]->weak && is_held ? common : operands[i]->type;
  }
  return common;
}

clc_dtype clc_map_type(const char *code, const char *const *names, clc_array *const *operands,
                       unsigned count, bool *is_sure) {
  clc_dtype types[CLC_MAX_OPERANDS], common = map_operand_types(operands, count, types);
  *is_sure = true;
  if (clc_dtype_is_float(common) || !clc_code_may_be_float(code, names, count)) return common;
  clc_dtype own = clc_plain_code_type(code, names, types, count, operands[0]->engine->has_double);
  *is_sure = own != CLC_NO_DTYPE;
  return *is_sure && clc_dtype_is_float(own) ? CLC_FLOAT : common;
}

static clc_status map_rule(const clc_request *request, clc_array **out) {
  const clc_map *given = request->attributes;
  clc_array *const *operands = request->inputs;
  unsigned count = (unsigned)request->input_count;
  clc_dtype types[CLC_MAX_OPERANDS], common = map_operand_types(operands, count, types);
  clc_status ambiguity = clc_check_signs(operands, count);
  if (ambiguity && (clc_dtype_is_float(common) || !clc_code_ignores_signs(given->code)))
    return ambiguity;
  CLC_OPERANDS(typed);
  for (unsigned i = 0; i < count; i++)
    CLC_TRY(clc_array_cast(operands[i], types[i], &typed.items[i]));
  CLC_AUTO clc_array *result = NULL;
  CLC_TRY(clc_node_apply(&clc_map_operation, given->type, typed.items, count, &result));
  CLC_TRY(clc_snippet_create(result->engine, given->code, given->names, types, count, given->type,
                             &result->snippet));
  return CLC_GIVE(out, result);
}

const clc_operation clc_map_operation = {"map", map_rule,
                                         CLC_ATTRIBUTES(clc_map, CLC_FIELD(clc_map, code),
                                                        CLC_FIELD(clc_map, names),
                                                        CLC_FIELD(clc_map, type)),
                                         .op = CLC_OP_CODE};

/* The inputs are the operands, and then the whole arrays. Each result is a node of them all. */
static clc_status call_rule(const clc_request *request, clc_array **out) {
  clc_snippet *snippet = *(clc_snippet *const *)request->attributes;
  clc_shape shape = {0};
  for (size_t i = 0; i < request->input_count - snippet->whole_count; i++)
    CLC_TRY(clc_shape_broadcast(&shape, &request->inputs[i]->shape, &shape));
  for (unsigned i = 0; i <= snippet->more_results; i++) {
    clc_engine *engine = request->inputs[0]->engine;
    clc_dtype type = i ? snippet->more_types[i - 1] : snippet->type;
    CLC_TRY(clc_engine_supports(engine, type));
    CLC_TRY(clc_node_create(engine, CLC_APPLIED, type, &shape, request->inputs,
                            request->input_count, &out[i]));
    if (!out[i]->count) continue;
    out[i]->operation = &clc_call_operation;
    out[i]->snippet = clc_retain(snippet);
    out[i]->result = i;
  }
  return CLC_OK;
}

const clc_operation clc_call_operation = {"call", call_rule, CLC_ATTRIBUTE(clc_snippet *, code),
                                          .op = CLC_OP_CODE};
