/* The cost model: which nodes are materialised in memory, and which are computed again wherever
 * they are used. */
#pragma once

#include "array/codegen/plan.h"

/* Fills in a zeroed decision for each entry. */
clc_status clc_materialise(const clc_subgraph *graph, clc_decision *decisions);

/* The work that is lost by computing again the element-wise nodes that have other uses, in place of
 * reading them. */
double clc_cost_of_recomputing(const clc_subgraph *graph);

/* Whether storing it would take far more memory than the arrays that it is computed from, as
 * storing all the differences of two lists would. */
bool clc_is_too_large_to_store(const clc_array *node, bool is_costly);
