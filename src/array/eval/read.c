#include "array/eval/read.h"

#include "array/base/sizes.h"
#include "array/base/thresholds.h"
#include "array/eval/evaluate.h"
#include "array/eval/materialise.h"
#include "array/graph/node.h"
#include "array/graph/operation.h"
#include "array/host/compute.h"
#include "array/host/place.h"

clc_status clc_array_find_on_host(clc_array *array, const void **elements) {
  size_t offset = 0;
  CLC_TRY(clc_place_node(array));
  const clc_array *stored = clc_node_run(array, &offset);
  *elements = stored ? clc_array_window(stored, offset, array->count) : NULL;
  if (*elements) return CLC_OK;
  if (clc_is_for_host(array)) CLC_TRY(clc_compute_on_host(array));
  *elements = clc_array_on_host(array);
  return CLC_OK;
}

/* Moves `read->first` back, and gives the count that is to be read from there. */
static size_t widen(clc_read *read, size_t count) {
  const clc_array *source = read->source;
  size_t size = clc_dtypes[source->type].size, most = CLC_LARGEST_WINDOW_BYTES / size;
  if (count > most) return count;
  size_t paid = clc_at_most(++clc_record_of(source)->reads * (size_t)CLC_LARGEST_WINDOW_BYTES / 2,
                            CLC_LARGEST_COPY_BYTES);
  if (clc_array_bytes(source) <= paid) return read->first = 0, source->count;

  const clc_elements *old = source->host;
  bool goes_on = old && read->first + count + old->count > old->first &&
                 read->first < old->first + 2 * old->count;
  size_t wanted = goes_on ? CLC_WINDOW_GROWTH * old->count : CLC_FIRST_WINDOW_BYTES / size;
  wanted = clc_at_most(clc_at_least(clc_at_most(wanted, most), count), source->count);
  if (goes_on && read->first < old->first) read->first -= clc_at_most(wanted - count, read->first);
  read->first = clc_at_most(read->first, source->count - wanted);
  return wanted;
}

clc_status clc_array_read(clc_array *array, clc_read *read, clc_event **event) {
  /* A script that reads a second part of an array is likely to go on. */
  clc_array *whole = array->form == CLC_VIEW ? array->inputs[0] : array;
  CLC_TRY(clc_node_route(whole));
  if (whole->form >= CLC_PRIMITIVE ||
      (whole->form != CLC_STORED && clc_record_of(whole)->was_computed &&
       !clc_is_too_large_to_store(whole, false)))
    CLC_TRY(clc_array_evaluate_when_built(whole, event));
  if (!*event && !clc_node_run(array, &read->offset))
    CLC_TRY(clc_array_evaluate_when_built(array, event));
  if (*event) return CLC_OK;

  clc_read begun = {read->is_widened};
  CLC_AUTO clc_array *stored = begun.source = clc_retain(clc_node_run(array, &begun.offset));
  if (!stored) __builtin_unreachable();
  CLC_AUTO clc_host *host = NULL;
  clc_order order;
  begun.first = begun.offset;
  size_t count = read->is_widened ? widen(&begun, array->count) : array->count;
  CLC_TRY(clc_array_have_buffer(stored));
  CLC_TRY(clc_host_staging(array->engine->context, clc_dtype_stored(array->type), count, &host));
  CLC_TRY(clc_engine_order(array->engine, event, &order));
  CLC_TRY(clc_buffer_read(&order, stored->buffer, begun.first, count, host));
  begun.host = clc_retain(host);
  clc_retain(stored);
  *read = begun;
  return CLC_OK;
}

const void *clc_read_elements(const clc_read *read) {
  return (const char *)read->host->data + (read->offset - read->first) * read->host->type->size;
}

/* With no memory for it, nothing is kept. */
static void keep(clc_array *node, const void *data, size_t first, size_t count) {
  clc_elements *elements = NULL;
  size_t size = clc_dtypes[node->type].size;
  if (clc_array_on_host(node) ||
      clc_elements_take(node->object.runtime, &node->engine->host_pool, count, size, &elements))
    return;
  memcpy(elements->data, data, count * size);
  elements->first = first;
  clc_node_set_host(node, elements);
}

void clc_read_keep(const clc_read *read, clc_array *array) {
  size_t count = read->host->count, most = array->engine->host_elements;
  if (count > array->count || (count == read->source->count && count <= most))
    keep(read->source, read->host->data, read->first, count);
  if (array->count <= most) keep(array, clc_read_elements(read), 0, array->count);
}

void clc_read_free(clc_read *read) {
  clc_release(read->source);
  clc_release(read->host);
}
