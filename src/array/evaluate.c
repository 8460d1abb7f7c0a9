#include "array/evaluate.h"

#include "array/graph.h"
#include "array/layout.h"

static clc_status take_step(clc_array *node, clc_array **needs) {
  if (node->form == CLC_REDUCED) return clc_fold_step(node, needs);
  CLC_AUTO clc_array *result = NULL;
  clc_layout dense = clc_layout_dense(&node->shape);
  CLC_TRY(clc_store_step(node, &dense, &result, needs));
  if (!*needs) clc_node_become(node, result);
  return CLC_OK;
}

/* A loop, since plans are too large for the stack to hold one for each level of a graph. */
clc_status clc_evaluate_part(clc_array *array) {
  clc_array *next = array;
  while (array->form != CLC_STORED) {
    CLC_AUTO clc_array *node = clc_retain(next);
    clc_array *needs = NULL;
    CLC_TRY(take_step(node, &needs));
    next = needs && needs != node ? needs : array;
  }
  return CLC_OK;
}

clc_status clc_store(clc_array *value, const clc_layout *layout, clc_array **target) {
  for (;;) {
    clc_array *needs = NULL;
    CLC_TRY(clc_store_step(value, layout, target, &needs));
    if (!needs) return CLC_OK;
    CLC_AUTO clc_array *part = clc_retain(needs);
    CLC_TRY(clc_evaluate_part(part));
  }
}

clc_status clc_array_evaluate(clc_array *array) {
  if (clc_array_buffer(array)) return CLC_OK;
  /* A reshape shares the storage of what it shows. */
  bool reshapes = array->form == CLC_VIEW && array->count == array->inputs[0]->count &&
                  clc_layout_is_dense(&array->layout, &array->shape);
  CLC_AUTO clc_array *whole = clc_retain(reshapes ? array->inputs[0] : array);
  CLC_TRY(clc_evaluate_part(whole));
  array->engine->evaluation++;
  return CLC_OK;
}

clc_status clc_array_compute(clc_array *array) {
  if (array->form == CLC_VIEW && array->inputs[0]->form == CLC_STORED) return CLC_OK;
  return clc_array_evaluate(array);
}
