/* The bell that wakes a runtime's thread, and the thread that polls for an event loop.
 *
 * The watcher knows only raw events. It rings the bell when one of them ends, and
 * then rests until it is armed again. */
#pragma once

#include "core/runtime/runtime.h"

/* Makes runtime->bell. That waits for first use, so that forked children do not share one. */
clc_status clc_wake_open(clc_runtime *runtime);

/* After clearing, the runtime's thread must call clc_progress. */
void clc_wake_clear(clc_runtime *runtime);

clc_status clc_watcher_start(clc_runtime *runtime);
void clc_watcher_stop(clc_runtime *runtime);

/* Both do nothing unless it has started. One gives it the events whose end matters next; the
 * other rings the bell if some event is ready. */
void clc_watcher_arm(clc_runtime *runtime);
void clc_watcher_announce(clc_runtime *runtime);
