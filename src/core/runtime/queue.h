/* A command queue, and the record of its commands that have not ended.
 *
 * A command is first "held" on the host if it cannot go to the driver yet (see command.h), and
 * then "in flight". The queue retains the events of both, and numbers them in order. A command that
 * was sent with no event shares the number of the next event.
 *
 * A reference to a queue also counts as one to its context (`owner` in object.h), which lets a
 * context keep its default queues without a cycle of references. */
#pragma once

#include "core/runtime/context.h"
#include "core/runtime/event.h"

struct clc_queue {
  clc_object object;
  cl_command_queue handle;
  clc_context *context;
  clc_device *device;
  size_t device_index; /* in the context */
  uint64_t id;
  bool profiling, out_of_order;
  bool shared;                      /* other code has its handle, and may enqueue too */
  cl_command_queue profiled_handle; /* see profile.h */
  cl_command_queue target;          /* the one of the two handles that commands go to */

  clc_list held, in_flight; /* events, oldest first */
  clc_list unblocked;       /* those of `held` that are to be looked at again; only out of order */
  uint64_t failures;        /* runtime->failures when all of `held` were last looked at */
  clc_event *barrier;       /* the latest that is held; only out of order */
  clc_event **by_number;    /* a hash table of both lists */
  size_t bucket_count;
  uint64_t next_number; /* of its next event */
  size_t eventless;     /* commands sent with no event since the last event */
  size_t last_run;      /* how many there were the last time, if any */
  size_t load;          /* of the commands in flight, in units of one with no event */
  size_t staged;        /* unpinned bytes that those commands transfer */
  bool active;          /* it has commands in the driver */
  bool busy;            /* it is active, or holds commands back */
  bool unflushed;
  bool is_broken;     /* by a failure, so that it needs clc_queue_renew */
  clc_link link;      /* in runtime->busy */
  uint64_t abandoned; /* the number of the latest read whose caller ran out of time */
  char *error;        /* of a command that has no event of the user's; raised by the next wait */
  char *worker_error; /* the same from the worker's thread, until the next event */
  struct clc_faults *faults; /* an object; see faults.h */
  bool has_unread_faults;
};

clc_status clc_queue_create(clc_context *context, clc_device *device, bool profiling,
                            bool out_of_order, clc_queue **out);

/* For clc_adopt: a new object for other code's queue, with a reference of its own. */
clc_status clc_queue_adopt(clc_context *context, cl_command_queue handle, clc_queue **out);

/* A driver's queue like this one, with profiling or without. */
clc_status clc_queue_open(const clc_queue *queue, bool profiling, cl_command_queue *out);

/* Gives it a new queue of the driver's, unless other code has the old one. */
void clc_queue_renew(clc_queue *queue);

/* clFlush of the queue that commands go to. */
cl_int clc_queue_flush(const clc_queue *queue);

/* Brings `busy` and `active` up to date. Going idle drops the runtime's reference to the queue. */
void clc_queue_update_state(clc_queue *queue);

/* The busy queue with this id, or NULL. */
clc_queue *clc_queue_find(clc_runtime *runtime, uint64_t id);

/* Gives an event the next number, and takes it out again when it leaves the lists. */
void clc_queue_enlist(clc_queue *queue, clc_event *event);
void clc_queue_delist(clc_queue *queue, clc_event *event);

/* Whether the command with this number may still be running, and the event to wait for if so. One
 * that was sent with no event has one only after clc_command_fence. */
bool clc_queue_pending(const clc_queue *queue, uint64_t number);
clc_event *clc_queue_event_at(const clc_queue *queue, uint64_t number);

/* A read that nobody will look at, if one is pending on an in-order queue; borrowed. Another read
 * would end no sooner, and so it need not take its memory until this one has. */
clc_event *clc_queue_abandoned(const clc_queue *queue);

/* Remembers, and reports once, that a command with no event has failed. */
void clc_queue_note_error(clc_queue *queue, const char *error);
clc_status clc_queue_take_error(clc_queue *queue);

/* The load of a command with an event, and that at which a queue takes no more. */
enum { CLC_EVENT_LOAD = 3 };
static inline size_t clc_queue_capacity(const clc_queue *queue) {
  return queue->context->quirks.short_queue ? 900 : 6144;
}

/* Whether a new command might have to wait for a user event, ours or other code's. */
bool clc_queue_may_stall(const clc_queue *queue);

/* The default queue of a device (NULL for the first), borrowed, and made on first use. */
clc_status clc_context_queue(clc_context *context, clc_device *device, clc_queue **out);
clc_status clc_context_setup_queue(clc_context *context, clc_queue **out);
void clc_context_set_queue(clc_context *context, clc_queue *queue);

/* If `queue` is a default queue, the next use makes a new one. */
void clc_context_forget_queue(clc_context *context, clc_queue *queue);

/* For a context that is being destroyed. */
void clc_context_drop_queues(clc_context *context);
