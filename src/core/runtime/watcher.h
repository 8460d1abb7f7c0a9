/* Waking a runtime's thread. For an event loop, a watcher thread polls in its place.
 *
 * The watcher knows only raw events. It signals runtime->wakeup when one of them ends, and
 * then rests until it is armed again. */
#pragma once

#include "core/runtime/runtime.h"

/* Makes runtime->wakeup. That waits for first use, so that forked children do not share one. */
clc_status clc_runtime_open_wakeup(clc_runtime *runtime);

/* After clearing, the runtime's thread must call clc_progress. */
void clc_runtime_clear_wakeup(clc_runtime *runtime);

/* It is armed by the next clc_progress. */
clc_status clc_watcher_start(clc_runtime *runtime);
void clc_watcher_stop(clc_runtime *runtime);

/* If it has started, gives it the events whose end matters next. */
void clc_watcher_arm(clc_runtime *runtime);

/* The pause between polls when nothing has happened for `idle` seconds; 0 means spin. */
double clc_poll_interval(double idle, bool on_cpu);
