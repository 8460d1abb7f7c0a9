/* Finding out what has ended, and sleeping until something may have.
 *
 * clcore polls. A driver's wait or callback spins a core on NVIDIA, and the other drivers each
 * miss some callbacks. Polls are back to back at first, then ever further apart. */
#pragma once

#include "core/runtime/queue.h"

/* Flushes, retires what has ended, sends what was held, and frees what was deferred. Never waits.
 */
void clc_progress(clc_runtime *runtime);

/* Sleeps until it is time to poll again, at most until `deadline` (of clc_clock) or a signal. */
void clc_progress_sleep(clc_runtime *runtime, double deadline);

/* Blocks until `event` has ended. For the rare wait that cannot be handed to the binding. */
clc_status clc_progress_block(clc_event *event);
