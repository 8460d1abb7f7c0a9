/* Making and rewriting the nodes of the lazy graph. */
#pragma once

#include "array/graph/array.h"

/* A node of these inputs, which must be of its engine. */
clc_status clc_node_create(clc_engine *engine, clc_form form, clc_dtype type,
                           const clc_shape *shape, clc_array *const *inputs, size_t count,
                           clc_array **out);

/* Makes a node stored, in the storage of `result`, which nobody else will write to. */
void clc_node_become(clc_array *node, const clc_array *result);

/* If `loan.is_wanted` was set when it became stored, it only put its inputs aside. This makes it
 * lazy again, so that its memory is free at once, though garbage refers to it. */
void clc_node_end_loan(clc_array *node);

/* The elements of `base` at `layout`, which the caller has checked. */
clc_status clc_node_view(clc_array *base, const clc_shape *shape, const clc_layout *layout,
                         clc_array **out);

/* The stored array in which the elements are consecutive from `*offset`, or NULL. */
clc_array *clc_node_run(const clc_array *node, size_t *offset);

/* Whether it is a view of all the elements of its input, in their order. */
bool clc_node_is_reshape(const clc_array *node);

/* Works out `depth` and `reach` again from those of the inputs. */
void clc_node_measure(clc_array *node);

/* Puts it in engine->holders if it is small and keeps something large alive, or takes it out. */
void clc_node_list_holder(clc_array *node);
void clc_node_unlist_holder(clc_array *node);
