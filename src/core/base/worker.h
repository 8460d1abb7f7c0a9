/* A thread that makes short calls for one other thread, its owner, in the order they were posted.
 * A GPU's driver takes longer to accept a launch than the engine takes to prepare one, so this lets
 * the two overlap.
 *
 * It runs only while calls come in quick succession, and sleeps otherwise. Only the owner calls
 * these functions. */
#pragma once

#include <stddef.h>

typedef struct clc_worker clc_worker;

/* Room for the data of a call, which is then to be posted. NULL means that the owner should drain
 * the worker and make the call itself. `*worker` begins as NULL. */
void *clc_worker_reserve(clc_worker **worker, size_t size);
void clc_worker_post(clc_worker *worker, void (*call)(void *data));

/* Returns once every call has been made, and makes them itself if the thread does not get to. */
void clc_worker_drain(clc_worker *worker);

/* Drains it, ends its thread, and sets it to NULL. */
void clc_worker_stop(clc_worker **worker);
