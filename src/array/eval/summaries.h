/* A lazy array keeps alive the arrays that it is computed from. A summary is one that is much
 * smaller than those, such as the sum or the row that a loop logs in each iteration. This evaluates
 * summaries before the script reads them, so that the large arrays can go. */
#pragma once

#include "array/graph/subgraph.h"

/* Adds, as roots, the unread summaries of the subgraph's lazy nodes. Evaluated together, they need
 * none of those nodes to be kept. */
clc_status clc_subgraph_add_summaries(clc_subgraph *graph);

/* Whether several large arrays in it have uses that are not in it. */
bool clc_subgraph_retains_much(const clc_subgraph *graph);

/* To be called after the collector has had its chance. If it has run and memory has grown all the
 * same, evaluates the summaries that alone keep stored arrays alive. One that cannot be evaluated
 * is left for its reader to hear of. Finalisers may run inside. */
void clc_engine_store_summaries(clc_engine *engine);

/* The same for an array that is about to be written, in a loop that is known to log summaries. Left
 * lazy, they would make each write copy the array. */
void clc_array_store_summaries(const clc_array *written);
