/* Finding out what has ended, and sleeping until something may have.
 *
 * clcore polls. A driver's wait or callback spins a core on NVIDIA, and the other drivers each
 * miss some callbacks. Polls are back to back at first, then ever further apart. */
#pragma once

#include "core/runtime/runtime.h"

/* Flushes, retires what has ended, sends what was held, and frees what was doomed. Never waits. */
void clc_progress(clc_runtime *runtime);

/* The event of some pending command, borrowed, or NULL if none is sure to end by itself. */
clc_event *clc_progress_any(clc_runtime *runtime);

/* Sleeps until it is time to poll again, at most until `deadline` (of clc_clock) or a signal. */
void clc_progress_sleep(clc_runtime *runtime, double deadline);

/* Blocks until `event` has ended. For the rare wait that cannot be handed to the binding. */
clc_status clc_progress_block(clc_event *event);

/* If too many commands or bytes are pending, an event to wait for before asking again; borrowed.
 * `queue` (or NULL) has just taken a command; `allocated` bytes have just been taken. */
clc_event *clc_progress_backlog(clc_runtime *runtime, clc_queue *queue, size_t allocated);

/* The pause between polls when nothing has happened for `quiet` seconds; 0 means spin. */
double clc_poll_interval(double quiet, bool on_cpu);
