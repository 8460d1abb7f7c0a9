/* Making and rewriting the nodes of the lazy graph. */
#pragma once

#include "array/graph/record.h"

/* A node of these inputs, which must be of its engine. If it has no elements it is a constant, so
 * that nothing ever has to compute an empty array. */
clc_status clc_node_create(clc_engine *engine, clc_form form, clc_dtype type,
                           const clc_shape *shape, clc_array *const *inputs, size_t count,
                           clc_array **out);

/* Makes a node stored, in the storage of `result`, which nobody else will write to. */
void clc_node_become(clc_array *node, const clc_array *result);

/* Makes a node stored on the host, in elements that it takes over. */
void clc_node_store_on_host(clc_array *node, clc_elements *elements);

/* For a stored node that is about to be written: forgets what was known about its elements. */
void clc_node_forget(clc_array *node);

/* Replaces what a node has on the host; `elements` may be NULL. */
void clc_node_set_host(clc_array *node, clc_elements *elements);

/* Replaces an input of an element-wise node with another node of the same value. */
void clc_node_set_input(clc_array *node, unsigned i, clc_array *input);

/* A node whose eviction was planned keeps its inputs when it becomes stored. This either makes it
 * lazy again, which frees its memory at once even though garbage refers to it, or with
 * `stays_stored` lets go of those inputs. */
void clc_node_evict(clc_array *node, bool stays_stored);

/* Makes `node` be computed in the way that `other` is, and the other way round. Neither is stored
 * or a selection, and they differ in shape only by axes of length 1. */
void clc_node_swap(clc_array *node, clc_array *other);

/* Whether the bits of a reduction depend on the order in which its terms are combined.
 *
 * An array has one value, however often it is computed. A kernel that folds chooses its order to
 * suit all that it does, so its result is always kept. A reduction that is unrolled has a fixed
 * order, so one that was computed and not kept is unrolled again. Likewise, the order of a product
 * depends on the layout of its operands, so it has private views of them, which it always reads in
 * the way that it first did. */
bool clc_node_depends_on_order(const clc_array *node);

/* The elements of `base` at `layout`, which the caller has checked. */
clc_status clc_node_view(clc_array *base, const clc_shape *shape, const clc_layout *layout,
                         clc_array **out);

/* For a view that another has taken the place of, so that its base does not look wanted elsewhere.
 */
void clc_node_uncount(clc_array *view);

/* The stored array in which the elements are consecutive from `*offset`, or NULL. */
clc_array *clc_node_run(const clc_array *node, size_t *offset);

/* Whether it is a view of all the elements of its input, in their order. */
bool clc_node_is_reshape(const clc_array *node);

/* Works out its record's `depth` and `largest_source` again from those of the inputs. */
void clc_node_measure(clc_array *node);
