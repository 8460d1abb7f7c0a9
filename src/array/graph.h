/* Making and rewriting the nodes of the lazy graph. */
#pragma once

#include "array/array.h"

/* The number of elements, or an error if it is past all reason. */
clc_status clc_shape_count(const clc_shape *shape, size_t *count);

/* A node with no inputs yet. */
clc_status clc_node_create(clc_engine *engine, clc_form form, clc_dtype type,
                           const clc_shape *shape, clc_array **out);

void clc_node_add_input(clc_array *node, clc_array *input);

/* Lets go of the inputs, before the node is given another form. */
void clc_node_clear(clc_array *node);

/* Makes a node stored, in the storage of `result`, which nobody else will use. */
void clc_node_become(clc_array *node, clc_array *result);

/* The elements of `base` at `layout`, which the caller has checked. */
clc_status clc_node_view(clc_array *base, const clc_shape *shape, const clc_layout *layout,
                         clc_array **out);

/* The stored array in which the elements are consecutive from `*offset`, or NULL. */
const clc_array *clc_node_run(const clc_array *node, size_t *offset);

/* Whether reading an element takes no computation. */
bool clc_node_is_plain(const clc_array *node);
