/* Finding the schedule for a subgraph, in the engine's cache or anew, and running it. */
#pragma once

#include "array/eval/schedule.h"

/* If `build` is not NULL and the schedule has a build that has not succeeded yet, this gives its
 * event and runs nothing. Finalisers may run inside. */
clc_status clc_execute(const clc_subgraph *graph, const clc_goal *goal, clc_event **build);
