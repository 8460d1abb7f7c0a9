#include "array/graph.h"
#include "array/layout.h"

/* A graph's load counts its nodes. Large storage counts for more, so that a graph never keeps
 * many large arrays alive. */
enum { LARGE_BYTES = 16 << 20, LARGE_LOAD = 8 };

void clc_node_clear(clc_array *node) {
  if (node->form == CLC_VIEW && node->input_count)
    clc_list_remove(&node->inputs[0]->views, &node->view_link);
  while (node->input_count)
    clc_release(node->inputs[--node->input_count]);
  node->load = 1;
}

static void destroy_array(void *object) {
  clc_array *array = object;
  clc_node_clear(array);
  clc_release(array->snippet);
  clc_release(array->buffer);
  clc_release(array->engine);
}

static const clc_class array_class = {CLC_INTERNAL, sizeof(clc_array), sizeof(clc_array),
                                      destroy_array, NULL};

clc_status clc_node_create(clc_engine *engine, clc_form form, clc_dtype type,
                           const clc_shape *shape, clc_array **out) {
  size_t count = 0;
  CLC_TRY(clc_shape_count(shape, &count));
  clc_array *node = clc_new(engine->object.runtime, &array_class);
  if (!node) return CLC_NO_MEMORY;
  node->engine = clc_retain(engine);
  node->form = form;
  node->type = type;
  node->shape = *shape;
  node->count = count;
  node->load = 1;
  node->age = ++engine->serial;
  *out = node;
  return CLC_OK;
}

void clc_node_add_input(clc_array *node, clc_array *input) {
  node->inputs[node->input_count++] = clc_retain(input);
  node->load += input->load;
  if (input->reach > node->reach) node->reach = input->reach;
  if (node->form == CLC_REDUCED || node->reach > node->count) node->reach = node->count;
  if (node->form == CLC_VIEW) clc_list_append(&input->views, &node->view_link);
}

static void take_storage(clc_array *node, clc_buffer *buffer) {
  node->form = CLC_STORED;
  node->buffer = buffer;
  node->reach = node->count;
  node->load = buffer->nbytes >= LARGE_BYTES ? LARGE_LOAD : 1;
}

void clc_node_become(clc_array *node, clc_array *result) {
  if (node->form == CLC_STORED) return;
  clc_node_clear(node);
  take_storage(node, clc_retain(result->buffer));
  node->engine->changes++;
}

clc_status clc_array_create(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                            clc_array **out) {
  CLC_AUTO clc_array *array = NULL;
  clc_buffer *buffer = NULL;
  CLC_TRY(clc_engine_supports(engine, type));
  CLC_TRY(clc_node_create(engine, CLC_STORED, type, shape, &array));
  CLC_TRY(clc_buffer_pooled(engine->context, clc_dtype_stored(type), array->count, &buffer));
  take_storage(array, buffer);
  *out = clc_retain(array);
  return CLC_OK;
}

clc_status clc_array_upload(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                            clc_host *data, clc_array **out) {
  CLC_AUTO clc_array *array = NULL;
  clc_order order;
  CLC_TRY(clc_array_create(engine, type, shape, &array));
  CLC_TRY(clc_engine_order(engine, NULL, &order));
  if (array->count) CLC_TRY(clc_buffer_write(&order, array->buffer, 0, array->count, data));
  *out = clc_retain(array);
  return CLC_OK;
}

clc_status clc_array_constant(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                              clc_number number, clc_array **out) {
  unsigned char element[sizeof number];
  CLC_TRY(clc_node_create(engine, CLC_CONSTANT, type, shape ? shape : &(clc_shape){0}, out));
  clc_number_store(type, number, element);
  (*out)->number = clc_number_load(type, element);
  return CLC_OK;
}

clc_status clc_array_positions(clc_engine *engine, const clc_shape *shape, clc_array **out) {
  return clc_node_create(engine, CLC_POSITION, CLC_LONG, shape, out);
}

const clc_array *clc_node_run(const clc_array *node, size_t *offset) {
  *offset = 0;
  if (node->form == CLC_VIEW && clc_layout_is_dense(&node->layout, &node->shape)) {
    *offset = (size_t)node->layout.offset;
    node = node->inputs[0];
  }
  return node->form == CLC_STORED ? node : NULL;
}

bool clc_node_is_plain(const clc_array *node) {
  return !(node->form == CLC_VIEW ? node->inputs[0] : node)->input_count;
}

clc_buffer *clc_array_buffer(const clc_array *array) {
  size_t offset = 0;
  const clc_array *stored = clc_node_run(array, &offset);
  return stored && !offset ? stored->buffer : NULL;
}

static clc_status start_read(clc_array *array, clc_event **reading) {
  size_t offset = 0;
  if (!clc_node_run(array, &offset)) CLC_TRY(clc_array_evaluate(array));
  CLC_AUTO clc_host *host = NULL;
  clc_order order;
  CLC_TRY(
      clc_host_staging(array->engine->context, clc_dtype_stored(array->type), array->count, &host));
  CLC_TRY(clc_engine_order(array->engine, reading, &order));
  const clc_array *stored = clc_node_run(array, &offset);
  CLC_TRY(clc_buffer_read(&order, stored->buffer, offset, array->count, host));
  if (!(*reading)->result) (*reading)->result = clc_retain(host);
  return CLC_OK;
}

clc_status clc_array_read(clc_array *array, clc_event **reading, const void **data) {
  if (!*reading) CLC_TRY(start_read(array, reading));
  clc_event *event = *reading;
  if (event->state != CLC_COMPLETE) return clc_engine_await(event->context->engine, event);
  *data = ((clc_host *)event->result)->data;
  return CLC_OK;
}
