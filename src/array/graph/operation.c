#include "array/graph/operation.h"

#include "array/graph/node.h"

enum { MOST_NODES_OF_A_ROUTE = 16 };

/* A result that cannot be had is refused at the line that asks for it. */
static clc_status check_result(const clc_request *request, const clc_result *result,
                               size_t *count) {
  const clc_engine *engine = request->inputs[0]->engine;
  CLC_TRY(clc_engine_supports(engine, result->type));
  CLC_TRY(clc_shape_count(&result->shape, count));
  if (request->operation->route) return CLC_OK;
  return clc_storage_check_size(engine->context, *count * clc_dtypes[result->type].size);
}

/* A view that a primitive may read in place is made again, so that no read of the script's can turn
 * it into a stored array; see clc_node_depends_on_order. */
static clc_status take_input(const clc_operation *operation, clc_array *given, clc_array **out) {
  if (!operation->reads_view || given->form != CLC_VIEW ||
      clc_layout_is_dense(&given->layout, &given->shape))
    return CLC_GIVE(out, given);
  CLC_TRY(
      clc_node_create(given->engine, CLC_VIEW, given->type, &given->shape, given->inputs, 1, out));
  (*out)->layout = given->layout;
  clc_record_of(*out)->is_private = true;
  if (given->consumers <= 1) clc_node_uncount(given);
  return CLC_OK;
}

static clc_status add_first_node(const clc_request *request, const clc_result *result,
                                 clc_array **out) {
  const clc_operation *operation = request->operation;
  clc_engine *engine = request->inputs[0]->engine;
  clc_array *inputs[request->input_count + 1];
  clc_status status = CLC_OK;
  size_t count = 0;
  while (count < request->input_count &&
         !(status = take_input(operation, request->inputs[count], &inputs[count])))
    count++;
  /* This leaves ages for the nodes of its route, which come between it and its inputs. */
  if (operation->route) engine->serial += MOST_NODES_OF_A_ROUTE;
  if (!status)
    status = clc_node_create(engine, operation->route ? CLC_UNROUTED : CLC_PRIMITIVE, result->type,
                             &result->shape, inputs, count, out);
  while (count)
    clc_release(inputs[--count]);
  return status;
}

static clc_status copy_attributes(const clc_request *request, clc_array *node) {
  const clc_operation *operation = node->operation = request->operation;
  node->prepared = clc_retain(request->prepared);
  if (!operation->attributes) return CLC_OK;
  if (!(node->attributes = malloc(operation->attribute_bytes))) return CLC_FAIL_MEMORY();
  memcpy(node->attributes, request->attributes, operation->attribute_bytes);
  for (const clc_attribute *field = operation->attributes; field->name; field++)
    if (field->kind == CLC_CODE_ATTRIBUTE)
      node->snippet = clc_retain(*(clc_snippet **)((char *)node->attributes + field->offset));
  return CLC_OK;
}

clc_status clc_add_nodes(const clc_request *request, const clc_result *described,
                         clc_array **results) {
  clc_engine *engine = request->inputs[0]->engine;
  unsigned total = 1 + request->operation->more_results;
  size_t first_count = 0;
  for (unsigned i = total; i--;)
    CLC_TRY(check_result(request, &described[i], &first_count));
  for (unsigned i = 0; i < total; i++) {
    const clc_result *result = &described[i];
    if (!first_count) {
      CLC_TRY(
          clc_array_constant(engine, result->type, &result->shape, (clc_number){0}, &results[i]));
    } else if (!i) {
      CLC_TRY(add_first_node(request, result, results));
      CLC_TRY(copy_attributes(request, *results));
    } else {
      CLC_TRY(clc_node_create(engine, CLC_RESULT, result->type, &result->shape, results, 1,
                              &results[i]));
      if (results[i]->count) results[i]->result = i;
    }
    results[i]->index_bound = result->index_bound;
  }
  return CLC_OK;
}

/* Makes the nodes after `last` in the engine's list look as if they had been made with `node`. */
static void backdate(clc_array *node, const clc_link *last) {
  clc_list *pending = &node->engine->pending;
  for (clc_link *link; (link = last->next);) {
    clc_object *object = &clc_pending_node(link)->object;
    CLC_OWNER(link, clc_record, link)->place = CLC_ON_DEVICE;
    clc_list_remove(pending, link);
    clc_list_insert(pending, link, &clc_record_of(node)->link);
    free(object->origin);
    object->origin = node->object.origin ? strdup(node->object.origin) : NULL;
  }
}

clc_status clc_node_route(clc_array *node) {
  if (node->form != CLC_UNROUTED) return CLC_OK;
  clc_engine *engine = node->engine;
  const clc_link *last = engine->pending.last;
  uint64_t serial = engine->serial;
  CLC_AUTO clc_array *route = NULL;
  engine->serial = clc_record_of(node)->age - MOST_NODES_OF_A_ROUTE - 1;
  clc_status status = node->operation->route(node, &route);
  engine->serial = serial;
  CLC_TRY(status);
  backdate(node, last);
  for (unsigned i = 0; i < node->input_count; i++)
    node->inputs[i]->consumers--;
  clc_node_swap(node, clc_node_is_reshape(route) ? route->inputs[0] : route);
  return CLC_OK;
}
