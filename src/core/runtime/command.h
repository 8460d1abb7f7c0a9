/* The one way to the driver's queues.
 *
 * A command goes to the driver at once if it can. It is held on the host while it waits for a user
 * event or a build, or while the driver would block the calling thread. So the driver never sees a
 * failed user event: a command that comes after a failed event is replaced by a marker, and fails.
 */
#pragma once

#include "core/runtime/event.h"
#include "core/runtime/queue.h"

/* Where and when a command runs. */
typedef struct {
  clc_queue *queue;
  clc_event *const *after;
  size_t after_count;
  bool safe;           /* also after every earlier command on the same storage, on any queue */
  clc_event **event;   /* receives a reference; NULL if nobody wants the event */
  bool borrows_memory; /* for a copy or a fill; see clc_command */
} clc_order;

/* The arguments that every clEnqueue call ends with, and its queue. */
typedef struct {
  cl_command_queue queue;
  cl_uint count;
  const cl_event *list;
  cl_event *event;
} clc_slot;

#define CLC_WAITS(slot) (slot)->count, (slot)->list, (slot)->event

/* A held command is a copy of this struct, of `objects` (retained) and of `data`. So `data` may
 * point into those objects, but not into itself. */
typedef struct clc_command {
  const char *name;  /* static */
  const char *label; /* for the profile, such as a kernel's name; optional, and part of an object */
  /* Makes the driver's call. NULL stands for a command with nothing to do. */
  clc_status (*enqueue)(const struct clc_command *command, const clc_slot *slot);
  void *const *objects; /* what it needs; may hold NULLs. Storage among them is tracked */
  size_t object_count;
  const void *data;
  size_t data_size;

  clc_event *ready; /* a job that must have ended, well or not, before `enqueue` is called */
  clc_host *host;   /* read, or with `fills_host` written, until the command ends */
  bool fills_host;
  size_t nbytes;              /* that it moves, for the profile */
  clc_storage *overwrites;    /* replaced whole, so it need not be zero-filled first */
  bool may_be_mapped;         /* allowed on mapped storage */
  bool gate;                  /* every later command on the storage, on any queue, comes after it */
  bool borrows_memory;        /* while held too, so `data` has the handles and `objects` NULLs */
  bool may_compile;           /* a launch with a new shape */
  bool after_all, before_all; /* in an out-of-order queue: markers and barriers */
} clc_command;

/* Checks contexts and mappings, orders the command, and enqueues or holds it. */
clc_status clc_command_issue(const clc_order *order, const clc_command *command);

clc_status clc_command_marker(const clc_order *order);
clc_status clc_command_barrier(const clc_order *order);

/* Gives the queue's bare launches an event to be waited for by. */
clc_status clc_command_fence(clc_queue *queue);

/* Sends the queue's held commands that can now go. Returns whether any went. */
bool clc_command_send_held(clc_queue *queue);

/* Takes a command out of flight if it has ended, and says whether it did. With `complete`, the
 * driver is not asked. */
bool clc_command_retire(clc_event *event, bool complete);
