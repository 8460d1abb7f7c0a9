/* Giving things back to the driver without ever waiting for the device.
 *
 * The release of unreferenced storage is deferred until the commands that use it have ended. Where
 * a release would wait for every running kernel, every release is deferred until the context is
 * idle. The context owns what waits. */
#pragma once

#include "core/runtime/storage.h"

/* Calls release(handle) now, or once that will not block. Does nothing for a NULL handle. */
void clc_discard(clc_context *context, void (*release)(void *handle), void *handle);

/* The same on every driver: for what a command in flight may still read. */
void clc_discard_when_idle(clc_context *context, void (*release)(void *handle), void *handle);

/* clc_discard for a cl_mem. */
void clc_discard_mem(clc_context *context, cl_mem handle);

/* For unreferenced storage. The first frees it now if it can; the last undoes a deferral. */
void clc_discard_storage(clc_storage *storage);
void clc_discard_storage_later(clc_storage *storage);
void clc_discard_cancel(clc_storage *storage);

/* Frees what was deferred and can go now: a few milliseconds' worth, or with `all` everything. */
void clc_discard_deferred(clc_context *context, bool all);

/* Frees all that a dying context has left. */
void clc_discard_everything(clc_context *context);

/* Whether so much waits to be freed that new commands are held until the context is idle. */
bool clc_context_draining(const clc_context *context);

/* Whether new commands must be held back, since an enqueue might block. */
static inline bool clc_context_paused(const clc_context *context) {
  if (context->exclusive_jobs) return true;
  return context->quirks.serial_context && (context->running_jobs || clc_context_draining(context));
}

/* How many deferred bytes are too many. */
#define CLC_DEFERRED_LIMIT ((size_t)256 << 20)
