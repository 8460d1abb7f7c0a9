/* An event: of a command, of a job, of the user, or of other code.
 *
 * clcore keeps each event's state itself, since drivers disagree about failure. The state changes
 * only inside clc_progress and the calls below. A user event is unknown to the driver unless its
 * handle is asked for. An event retains its context, its queue and its result. */
#pragma once

#include "core/runtime/object.h"

typedef enum { CLC_PENDING, CLC_COMPLETE, CLC_FAILED } clc_state;

typedef struct {
  clc_event *event;
  bool inherits; /* its failure: true for `after`, false for an order that clcore added */
} clc_dependency;

/* The events that a command has to wait for. The list retains them. */
typedef struct {
  clc_dependency *items;
  size_t count;
  uint64_t failures; /* runtime->failures when it was last reviewed */
} clc_dependencies;

struct clc_event {
  clc_object object;
  cl_event handle; /* NULL until the driver knows of it, and again once command.c has released it */
  clc_context *context; /* NULL for a signal: a user event that no command can wait for */
  clc_queue *queue;     /* of a command */
  cl_event end_marker;  /* a marker after it, where asking about `handle` would block */
  const char *name;     /* static: "read", "launch", "build", "user" */
  clc_state state;
  char *error;
  void *result; /* an object: the host array of a read or map, the program of a build */
  int form;     /* for the binding: how to present the result */
  bool user, watched;
  bool foreign;                 /* other code may end it, so it is in runtime->foreign */
  bool awaited;                 /* foreign, and in the wait list of a command in flight */
  bool shared;                  /* other code has its handle */
  cl_command_type command_type; /* kept when `handle` is released */
  bool unobserved;              /* nobody has it, so its failure goes to its queue */
  bool checks, keeps_fault;     /* as its command; see faults.h */
  struct clc_fault *fault;      /* that `end_marker` reads */
  clc_link ready_link;
  clc_list blocked; /* held commands that cannot go until this has ended, or has a handle */

  /* While it is in one of its queue's lists. */
  bool listed;
  clc_link link;
  uint64_t number; /* see queue.h */
  clc_event *same_bucket;
  clc_list *parked_in; /* out of order: the `blocked` of a dependency, or its queue's `unblocked` */
  clc_link parked_link;
  clc_list *unblocks_to;    /* the latter of those */
  size_t load, staged;      /* its share of the queue's */
  struct clc_command *held; /* a copy of the command, while that is held */
  clc_dependencies dependencies;
  clc_host *host; /* that the transfer uses */
  bool fills_host;
  bool guarded; /* see process.h */
  unsigned failed_polls;
  uint64_t record, serial; /* see profile.h */
};

/* What to poll, and to wait for. */
static inline cl_event clc_event_end_handle(const clc_event *event) {
  return event->end_marker ? event->end_marker : event->handle;
}

/* A pending event of no queue. */
clc_status clc_event_create(clc_runtime *runtime, clc_context *context, const char *name,
                            clc_event **out);
clc_status clc_event_create_user(clc_runtime *runtime, clc_context *context, clc_event **out);

/* Ends a pending event: complete if `error` is NULL, else failed with a copy of it. */
void clc_event_end(clc_event *event, const char *error);

/* The same for a user event, whose waiting commands go at the next clc_progress. */
clc_status clc_event_finish_user(clc_event *event, const char *error);

/* Moves a held command to a list of those that wait, or with NULL takes it out of its list. */
void clc_event_park(clc_event *event, clc_list *list);
/* Moves the commands in its `blocked` to their queues' `unblocked`. */
void clc_event_unblock(clc_event *event);

/* The message of a failed event. */
const char *clc_event_error(const clc_event *event);

/* "queued", "submitted", "running", "complete" or "failed". */
const char *clc_event_status(const clc_event *event);

/* Queued, submitted, started and ended, in nanoseconds. False if the driver has no times. */
bool clc_event_times(const clc_event *event, cl_ulong times[4]);

/* A watched event goes to runtime->ready when it has ended. */
void clc_event_watch(clc_event *event);
void clc_event_unwatch(clc_event *event);

/* Signals the wakeup if an event is ready and an event loop is listening. */
void clc_event_announce_ready(clc_runtime *runtime);

/* Takes the oldest of runtime->ready, with its reference, or returns NULL. */
clc_event *clc_event_take_ready(clc_runtime *runtime);

/* Asks the driver. True if the event has ended there, with its status in `*code`. */
bool clc_event_poll(clc_event *event, cl_int *code);

/* From now on the driver decides when this event, which has a handle, ends. */
void clc_event_follow(clc_event *event);

/* For an event that is not a command's: the driver gets a user event that stands for it. */
clc_status clc_event_give_handle(clc_event *event);

/* Whether the command still has to wait for this one. */
static inline bool clc_dependency_is_open(clc_dependency dependency) {
  const clc_event *event = dependency.event;
  return dependency.inherits || !event->queue ? event->state == CLC_PENDING : event->listed;
}

/* One that the driver does not know yet, so that the command has to be held; or NULL. */
static inline clc_event *clc_dependencies_blocker(const clc_dependencies *list) {
  for (size_t i = 0; i < list->count; i++)
    if (clc_dependency_is_open(list->items[i]) && !list->items[i].event->handle)
      return list->items[i].event;
  return NULL;
}

/* An event whose failure the command inherits, or NULL. */
static inline const clc_event *clc_dependencies_failed(const clc_dependencies *list) {
  for (size_t i = 0; i < list->count; i++)
    if (list->items[i].inherits && list->items[i].event->state == CLC_FAILED)
      return list->items[i].event;
  return NULL;
}

static inline void clc_dependencies_clear(clc_dependencies *list) {
  if (!list->items) return;
  clc_dependencies gone = *list;
  *list = (clc_dependencies){0};
  for (size_t i = 0; i < gone.count; i++)
    clc_release(gone.items[i].event);
  free(gone.items);
}

/* As clc_dependencies_failed, for a held command that is looked at on every poll: it forgets those
 * at the front that have ended, so that a long list does not cost its length each time. */
static inline const clc_event *clc_dependencies_review(clc_dependencies *list,
                                                       const clc_runtime *runtime) {
  const clc_event *cause =
      list->failures == runtime->failures ? NULL : clc_dependencies_failed(list);
  list->failures = runtime->failures;
  while (!cause && list->count && !clc_dependency_is_open(list->items[0])) {
    clc_event *ended = list->items[0].event;
    list->items[0] = list->items[--list->count];
    clc_release(ended);
  }
  return cause;
}
