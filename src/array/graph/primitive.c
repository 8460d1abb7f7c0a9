#include "array/graph/primitive.h"

#include "array/base/layout.h"
#include "array/graph/node.h"

#include <string.h>

/* A result that cannot be had is refused at the line that asks for it. */
static clc_status check_results(const clc_engine *engine, const clc_results *results,
                                size_t *count) {
  for (unsigned i = results->count; i--;) {
    CLC_TRY(clc_engine_supports(engine, results->types[i]));
    CLC_TRY(clc_shape_count(&results->shapes[i], count));
    CLC_TRY(clc_storage_check_size(engine->context, *count * clc_dtypes[results->types[i]].size));
  }
  return CLC_OK;
}

/* Gives it views of its own, which no read of the script's can turn into stored arrays. */
static clc_status create_node(const clc_primitive *primitive, const clc_request *request,
                              const clc_results *results, clc_array **out) {
  clc_array *inputs[CLC_MAX_INPUTS] = {0};
  clc_status status = CLC_OK;
  size_t count = 0;
  for (; !status && count < CLC_MAX_INPUTS && request->inputs[count]; count++) {
    const clc_array *given = request->inputs[count];
    if (!primitive->reads_view || given->form != CLC_VIEW ||
        clc_layout_is_dense(&given->layout, &given->shape)) {
      inputs[count] = clc_retain(given);
      continue;
    }
    status = clc_node_create(given->engine, CLC_VIEW, given->type, &given->shape, given->inputs, 1,
                             &inputs[count]);
    if (status) continue;
    inputs[count]->layout = given->layout;
    inputs[count]->is_operand = true;
  }
  if (!status)
    status = clc_node_create(request->engine, CLC_PRIMITIVE, results->types[0], &results->shapes[0],
                             inputs, count, out);
  while (count)
    clc_release(inputs[--count]);
  return status;
}

clc_status clc_array_primitive(const clc_primitive *primitive, const clc_request *request,
                               clc_array *out[2]) {
  clc_engine *engine = request->engine;
  clc_results results = {1, {request->type, request->type}, {request->shape, request->shape}, 0};
  size_t count = 0;
  if (primitive->describe) CLC_TRY(primitive->describe(request, &results));
  CLC_TRY(check_results(engine, &results, &count));
  if (!count) {
    for (unsigned i = 0; i < results.count; i++)
      CLC_TRY(clc_array_constant(engine, results.types[i], &results.shapes[i], (clc_number){0},
                                 &out[i]));
    return CLC_OK;
  }

  CLC_TRY(create_node(primitive, request, &results, &out[0]));
  clc_array *node = out[0];
  node->primitive = primitive;
  node->index_bound = results.index_bound;
  node->op = (int)results.count;
  node->snippet = clc_retain(request->snippet);
  memcpy(node->parameters, request->parameters, sizeof node->parameters);
  if (results.count == 1) return CLC_OK;
  CLC_TRY(
      clc_node_create(engine, CLC_SECOND, results.types[1], &results.shapes[1], &node, 1, &out[1]));
  node->second = out[1];
  return CLC_OK;
}
