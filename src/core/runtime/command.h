/* The life of a command: it is sent or held, and in the end retired. Callers use issue.h.
 *
 * A command goes to the driver at once if it can. It is held on the host while it waits for a user
 * event or a build, or while the driver would block the calling thread. So the driver never sees a
 * failed user event: a command that comes after a failed event is replaced by a marker, and fails.
 */
#pragma once

#include "core/runtime/host.h"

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
  cl_mem faults; /* for a command that `checks` */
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
  bool storage_barrier;       /* every later command on the storage, on any queue, comes after it */
  bool borrows_memory;        /* if held, retains no memory: `data` has the handles */
  bool is_repeatable;         /* see below */
  bool may_compile;           /* a launch with a new shape */
  bool checks;                /* a launch that may report a fault; see faults.h */
  bool keeps_fault;           /* to its event, so that no wait for the queue raises it */
  bool awaits_checks;         /* is held until the launches that check, among `after`, have ended */
  bool after_all, before_all; /* in an out-of-order queue: markers and barriers */
} clc_command;

/* A command that `is_repeatable` is one that the driver has no reason to refuse if it has used its
 * memory before. Its `enqueue` may be called on the runtime's worker (base/worker.h), and then has
 * only `data` and the first of `objects`, which is not retained. Every other command, and so every
 * poll, waits until the worker has sent those before it. */

/* For a command's initialiser: {.name = "fill", CLC_OBJECTS(buffer), CLC_DATA(pattern)} */
#define CLC_OBJECTS(...)                                                                           \
  .objects = (void *[]){__VA_ARGS__}, .object_count = CLC_LENGTH(((void *[]){__VA_ARGS__}))
#define CLC_DATA(value) .data = &(value), .data_size = sizeof(value)

/* Commands between two polls that nobody asked for. */
enum { CLC_POLL_EVERY = 256 };

/* Sends or holds a command that issue.c has checked, and gives its number in the queue. If it gets
 * an event, that takes over the list. */
clc_status clc_command_submit(const clc_order *order, const clc_command *command,
                              clc_dependencies *list, uint64_t *number);

/* If the queue's latest commands have no event, adds a marker whose event stands for them. */
clc_status clc_command_fence(clc_queue *queue);

/* Sends the queue's held commands that can now go. Returns whether any went. */
bool clc_command_send_held(clc_queue *queue);

/* Takes a command out of flight if it has ended, and says whether it did. With `complete`, the
 * driver is not asked. */
bool clc_command_retire(clc_event *event, bool complete);
