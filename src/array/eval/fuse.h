/* Fusion: deciding what goes into one kernel, by lowering outputs into the scheduler's plan. */
#pragma once

#include "array/eval/outputs.h"

/* Begins the plan with an output. On failure, gives a node that has to be stored first. */
bool clc_fuse_first(clc_scheduler *s, const clc_output *output, unsigned *needs);

/* Adds the outputs that gain from sharing a kernel with the first, and stores what later kernels
 * should not have to compute again. Takes and finishes all those outputs. */
void clc_fuse_rest(clc_scheduler *s, clc_output *first);
