/* Computing the nodes that have been placed on the host, at once. No finaliser runs inside. */
#pragma once

#include "array/graph/operation.h"
#include "array/host/source.h"

/* What a row's `compute` gets. The inputs are on the host: as sources or views of those if the row
 * has a `route`, and else row-major. */
typedef struct clc_host_call {
  const clc_array *node;
  const void *attributes;
  clc_array *const *inputs;
  /* Uninitialised, unless it updates. One after the first is NULL if nothing wants it. */
  char *const *results;
} clc_host_call;

static inline clc_number clc_element_of(const clc_array *stored, size_t i) {
  return clc_number_load(stored->type, stored->host->data + i * clc_dtypes[stored->type].size);
}

static inline const void *clc_host_input(const clc_host_call *call, unsigned i) {
  return i < call->node->input_count ? call->inputs[i]->host->data : NULL;
}

static inline void clc_set_result(const clc_host_call *call, size_t i, clc_number number) {
  clc_dtype type = call->node->type;
  clc_number_store(type, number, call->results[0] + i * clc_dtypes[type].size);
}

/* Makes it stored, with all its elements on the host. */
clc_status clc_compute_on_host(clc_array *node);

/* Writes `value`, which is not computed from those elements, to `layout` in `to`. */
clc_status clc_write_on_host(clc_array *value, char *to, const clc_layout *layout);

/* A new stored array with the value of a node in another type, or in the same. */
clc_status clc_copy_on_host(clc_array *value, clc_dtype type, clc_array **out);
