/* Giving things back to the driver without ever waiting for the device.
 *
 * Unreferenced storage is "doomed" until the commands that use it have ended. Where a release
 * would wait for every running kernel, it and all else stay until the context is idle. Storage
 * made for arrays goes to a pool instead. The context owns all of these. */
#pragma once

#include "core/runtime/context.h"

/* Calls release(handle) now, or once that will not block. Does nothing for a NULL handle. */
void clc_discard(clc_context *context, void (*release)(void *handle), void *handle);

/* The same on every driver: for what a command in flight may still read. */
void clc_discard_when_idle(clc_context *context, void (*release)(void *handle), void *handle);

/* clc_discard for a cl_mem. */
void clc_discard_mem(clc_context *context, cl_mem handle);

/* Takes over storage whose last reference is gone, and gives one such back. */
void clc_sweep_take(clc_storage *storage);
void clc_sweep_revive(clc_storage *storage);

/* Rounds up to a size class. */
size_t clc_pool_round(size_t nbytes);

/* Pooled storage of that class, revived, or NULL. */
clc_storage *clc_pool_take(clc_context *context, size_t nbytes);
void clc_pool_empty(clc_context *context);

/* Frees what can be freed: a few milliseconds' worth, or with `all` everything. */
void clc_sweep(clc_context *context, bool all);

/* Frees all that a dying context has left. */
void clc_sweep_close(clc_context *context);

/* Whether so much waits to be freed that the context is being left to run dry. */
bool clc_context_draining(const clc_context *context);

/* Whether new commands must be held back, so that the driver is not blocked on. */
bool clc_context_paused(const clc_context *context);

/* How many doomed bytes are too many. */
#define CLC_DOOMED_LIMIT ((size_t)256 << 20)
