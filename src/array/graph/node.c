#include "array/graph/node.h"

#include "array/base/thresholds.h"

/* The list of its first input's that a node is in, or NULL. */
static clc_list *use_list(const clc_array *node) {
  if (node->form == CLC_VIEW || node->form == CLC_GATHERED) return &node->inputs[0]->selections;
  return node->form == CLC_RESULT ? &node->inputs[0]->results : NULL;
}

static void drop_inputs(clc_array *node) {
  if (!node->input_count) return;
  clc_list_remove(&node->engine->pending, &clc_record_of(node)->link);
  if (use_list(node)) clc_list_remove(use_list(node), &node->use_link);
  while (node->input_count)
    clc_release(node->inputs[--node->input_count]);
  if (node->inputs != node->few_inputs) free((void *)node->inputs);
  clc_release(node->prepared);
  node->prepared = NULL;
}

static void destroy_array(void *object) {
  clc_array *array = object;
  drop_inputs(array);
  if (array->attributes) free(array->attributes);
  clc_release(array->snippet);
  clc_release(array->buffer);
  if (array->host) clc_node_set_host(array, NULL);
  clc_release(array->sums);
  clc_release(array->builds);
  clc_release(array->engine);
}

/* Most nodes are garbage by the next line. They weigh far more than they take, so that they are
 * collected while they are still in the processor's cache. */
static const clc_class array_class = {CLC_INTERNAL, sizeof(clc_array) + sizeof(clc_record),
                                      32 << 10,     destroy_array,
                                      NULL,         CLC_SPARE_NODES};

void clc_node_measure(clc_array *node) {
  if (node->form == CLC_STORED) return;
  unsigned deepest = 0, own = node->form != CLC_VIEW && node->input_count;
  size_t largest = 0;
  for (unsigned i = 0; i < node->input_count; i++) {
    const clc_array *input = node->inputs[i];
    const clc_record *known = clc_record_of(input);
    if (known->depth > deepest) deepest = known->depth;
    if (known->largest_source > largest) largest = known->largest_source;
    if (input->form == CLC_STORED && known->largest_source >= CLC_HEAVY_SOURCE_BYTES)
      own = CLC_HEAVY_SOURCE_DEPTH;
    if (node->form == CLC_VIEW && input->form == CLC_VIEW) own = 1;
  }
  clc_record_of(node)->depth = deepest + own;
  clc_record_of(node)->largest_source = largest;
}

clc_status clc_node_create(clc_engine *engine, clc_form form, clc_dtype type,
                           const clc_shape *shape, clc_array *const *inputs, size_t count,
                           clc_array **out) {
  size_t elements = 0;
  CLC_TRY(clc_shape_count(shape, &elements));
  for (size_t i = 0; i < count; i++)
    if (inputs[i]->engine != engine) return CLC_FAIL("the arrays belong to different contexts");
  if (!elements && form != CLC_STORED) form = CLC_CONSTANT, count = 0;
  CLC_AUTO clc_array *node = clc_new(engine->object.runtime, &array_class);
  if (!node) return CLC_NO_MEMORY;
  node->engine = clc_retain(engine);
  node->form = form;
  node->type = type;
  node->shape = *shape;
  node->count = elements;
  bool few = count <= CLC_LENGTH(node->few_inputs);
  node->inputs = few ? node->few_inputs : calloc(count, sizeof(clc_array *));
  if (!node->inputs) return CLC_FAIL_MEMORY();

  clc_record *record = clc_record_of(node);
  record->age = ++engine->serial;
  record->first_form = form;
  for (; node->input_count < count; node->input_count++) {
    clc_array *input = inputs[node->input_count];
    node->inputs[node->input_count] = clc_retain(input);
    if (clc_record_of(input)->loop > record->loop) record->loop = clc_record_of(input)->loop;
    input->consumers++;
  }
  if (count) clc_list_append(&engine->pending, &record->link);
  if (use_list(node)) clc_list_append(use_list(node), &node->use_link);
  clc_node_measure(node);
  return CLC_GIVE(out, node);
}

static void take_storage(clc_array *node, clc_buffer *buffer) {
  clc_record *record = clc_record_of(node);
  node->form = CLC_STORED;
  node->buffer = buffer;
  record->depth = 0;
  record->largest_source = buffer ? buffer->nbytes : clc_array_bytes(node);
  record->loop = CLC_NO_LOOP;
}

void clc_node_uncount(clc_array *view) {
  if (!clc_record_of(view)->is_uncounted) view->inputs[0]->consumers--;
  clc_record_of(view)->is_uncounted = true;
}

void clc_node_become(clc_array *node, const clc_array *result) {
  if (node->form == CLC_STORED) return;
  clc_record *record = clc_record_of(node);
  if (record->eviction.is_planned) {
    record->eviction.form = node->form;
    record->eviction.input_count = node->input_count;
    node->input_count = 0;
  }
  for (unsigned i = 0; !record->is_uncounted && i < node->input_count; i++)
    node->inputs[i]->consumers--;
  /* The result may be an input that nothing else holds. */
  CLC_AUTO clc_array *held = clc_retain(result);
  drop_inputs(node);
  take_storage(node, clc_retain(held->buffer));
  node->builds = clc_retain(held->builds);
}

void clc_node_set_host(clc_array *node, clc_elements *elements) {
  clc_elements_give_back(node->object.runtime, &node->engine->host_pool, node->host);
  node->host = elements;
}

void clc_node_store_on_host(clc_array *node, clc_elements *elements) {
  for (unsigned i = 0; !clc_record_of(node)->is_uncounted && i < node->input_count; i++)
    node->inputs[i]->consumers--;
  drop_inputs(node);
  take_storage(node, NULL);
  clc_node_set_host(node, elements);
}

void clc_node_forget(clc_array *node) {
  node->index_bound = 0;
  node->fits_float = false;
  clc_record_of(node)->first_form = CLC_STORED;
  clc_record_of(node)->copied = 0;
  clc_release(node->sums);
  node->sums = NULL;
  node->tally = 0;
}

void clc_node_set_input(clc_array *node, unsigned i, clc_array *input) {
  clc_array *old = node->inputs[i];
  node->inputs[i] = clc_retain(input);
  input->consumers++;
  old->consumers--;
  clc_release(old);
}

void clc_node_evict(clc_array *node, bool stays_stored) {
  clc_record *record = clc_record_of(node);
  record->eviction.is_planned = false;
  if (!record->eviction.input_count) return;
  const clc_array result = {.buffer = node->buffer, .builds = node->builds};
  node->form = record->eviction.form;
  node->input_count = record->eviction.input_count;
  record->eviction.input_count = 0;
  node->buffer = NULL;
  node->builds = NULL;
  if (stays_stored) clc_node_become(node, &result);
  clc_release(result.buffer);
  clc_release(result.builds);
  clc_node_measure(node);
}

void clc_node_swap(clc_array *node, clc_array *other) {
  enum { FIRST = offsetof(clc_array, form), SIZE = offsetof(clc_array, buffer) - FIRST };
  char own[SIZE];
  memcpy(own, (char *)node + FIRST, SIZE);
  memcpy((char *)node + FIRST, (char *)other + FIRST, SIZE);
  memcpy((char *)other + FIRST, own, SIZE);
  if (node->inputs == other->few_inputs) node->inputs = node->few_inputs;
  if (other->inputs == node->few_inputs) other->inputs = other->few_inputs;
  clc_node_measure(node);
}

bool clc_node_depends_on_order(const clc_array *node) {
  return node->form == CLC_REDUCED && (node->snippet || clc_dtype_is_float(node->type));
}

clc_status clc_array_create(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                            clc_array **out) {
  CLC_AUTO clc_array *array = NULL;
  clc_buffer *buffer = NULL;
  CLC_TRY(clc_engine_supports(engine, type));
  CLC_TRY(clc_node_create(engine, CLC_STORED, type, shape, NULL, 0, &array));
  CLC_TRY(clc_buffer_pooled(engine->context, clc_dtype_stored(type), array->count, &buffer));
  take_storage(array, buffer);
  engine->allocated += buffer->nbytes;
  return CLC_GIVE(out, array);
}

clc_status clc_array_create_on_host(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                                    clc_array **out) {
  CLC_AUTO clc_array *array = NULL;
  CLC_TRY(clc_engine_supports(engine, type));
  CLC_TRY(clc_node_create(engine, CLC_STORED, type, shape, NULL, 0, &array));
  CLC_TRY(clc_elements_take(engine->object.runtime, &engine->host_pool, array->count,
                            clc_dtypes[type].size, &array->host));
  take_storage(array, NULL);
  return CLC_GIVE(out, array);
}

/* Gives it the buffer, with its elements, unless a finaliser gives it one meanwhile. */
static clc_status upload_into(clc_array *stored, clc_buffer *buffer) {
  CLC_AUTO clc_host *staging = NULL;
  clc_order order;
  CLC_TRY(clc_host_staging(stored->engine->context, buffer->type, buffer->count, &staging));
  if (stored->buffer) return CLC_OK;
  memcpy(staging->data, stored->host->data, staging->nbytes);
  CLC_TRY(clc_engine_order(stored->engine, NULL, &order));
  CLC_TRY(clc_buffer_write(&order, buffer, 0, buffer->count, staging));
  if (!stored->buffer) stored->buffer = clc_retain(buffer);
  return CLC_OK;
}

void clc_array_make_table(clc_array *array) {
  clc_record_of(array)->is_table = clc_array_bytes(array) <= CLC_LARGEST_TABLE_BYTES;
}

static clc_status upload_into_pool(clc_array *stored) {
  CLC_AUTO clc_array *twin = NULL;
  CLC_TRY(clc_array_create(stored->engine, stored->type, &stored->shape, &twin));
  return upload_into(stored, twin->buffer);
}

/* A table that changes at each call must not make a buffer each time. So one that is new is only
 * noted, with engine->nothing, and gets a buffer of its own when it comes again. */
static clc_status upload_table(clc_array *table) {
  clc_engine *engine = table->engine;
  size_t nbytes = clc_array_bytes(table);
  const clc_buffer *known = clc_lru_find(&engine->tables, table->host->data, nbytes);
  if (known && known != engine->nothing && known->count == table->count)
    return CLC_GIVE(&table->buffer, known);
  CLC_AUTO clc_buffer *own = NULL;
  if (known)
    CLC_TRY(
        clc_buffer_uncounted(engine->context, clc_dtype_stored(table->type), table->count, &own));
  CLC_TRY(own ? upload_into(table, own) : upload_into_pool(table));
  return clc_lru_add(&engine->tables, table->host->data, nbytes,
                     own ? table->buffer : engine->nothing, CLC_MOST_TABLES);
}

clc_status clc_array_have_buffer(clc_array *stored) {
  if (stored->buffer) return CLC_OK;
  CLC_AUTO clc_array *held = clc_retain(stored);
  return clc_record_of(held)->is_table ? upload_table(held) : upload_into_pool(held);
}

clc_status clc_array_upload(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                            clc_host *data, clc_array **out) {
  size_t count = 0;
  CLC_TRY(clc_shape_count(shape, &count));
  if (count && count <= engine->host_elements) {
    CLC_TRY(clc_array_create_on_host(engine, type, shape, out));
    memcpy((*out)->host->data, data->data, clc_array_bytes(*out));
    return CLC_OK;
  }
  CLC_AUTO clc_array *array = NULL;
  clc_order order;
  CLC_TRY(clc_array_create(engine, type, shape, &array));
  CLC_TRY(clc_engine_order(engine, NULL, &order));
  if (array->count) CLC_TRY(clc_buffer_write(&order, array->buffer, 0, array->count, data));
  return CLC_GIVE(out, array);
}

clc_status clc_array_constant(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                              clc_number number, clc_array **out) {
  unsigned char element[sizeof number];
  static const clc_shape single;
  CLC_TRY(clc_node_create(engine, CLC_CONSTANT, type, shape ? shape : &single, NULL, 0, out));
  clc_number_store(type, number, element);
  (*out)->number = clc_number_load(type, element);
  return CLC_OK;
}

clc_status clc_array_positions(clc_engine *engine, const clc_shape *shape, clc_array **out) {
  return clc_node_create(engine, CLC_POSITION, CLC_LONG, shape, NULL, 0, out);
}

clc_array *clc_node_run(const clc_array *node, size_t *offset) {
  *offset = 0;
  if (node->form == CLC_VIEW && clc_layout_is_dense(&node->layout, &node->shape)) {
    *offset = (size_t)node->layout.offset;
    node = node->inputs[0];
  }
  return node->form == CLC_STORED ? (clc_array *)node : NULL;
}

bool clc_node_is_reshape(const clc_array *node) {
  return node->form == CLC_VIEW && node->count == node->inputs[0]->count &&
         clc_layout_is_dense(&node->layout, &node->shape);
}

clc_array *clc_array_stored(const clc_array *array) {
  size_t offset = 0;
  clc_array *stored = clc_node_run(array, &offset);
  return offset ? NULL : stored;
}
