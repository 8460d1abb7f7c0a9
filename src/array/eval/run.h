/* Running a schedule. */
#pragma once

#include "array/eval/schedule.h"

/* Issues the commands, and makes the nodes stored that are to be kept. Finalisers may run inside.
 */
clc_status clc_schedule_run(const clc_schedule *schedule, const clc_subgraph *graph);
