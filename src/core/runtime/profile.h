/* For cl.profile: the device times of all commands, and where the wall time went. Profiles nest,
 * and share their records.
 *
 * A queue gets profiling only when it is made. So while a profile is on, the commands of any other
 * queue go to a second queue of the driver's that has it. At each switch between the two, a
 * barrier keeps the commands in order. */
#pragma once

#include "core/base/timeline.h"
#include "core/runtime/queue.h"

typedef struct {
  char *name;       /* of the kernel, or of the command */
  const char *kind; /* "launch", "read", ... */
  char *device;
  char *lines; /* of the script, as the event's origin has them */
  uint64_t queue;
  size_t nbytes;
  double sent;       /* by clc_clock */
  cl_ulong times[4]; /* see clc_event_times */
  double compiling;  /* the seconds before its start that the driver spent on that */
  bool timed;
} clc_record;

typedef struct clc_profile {
  clc_record *records;
  size_t count, depth;
  clc_timeline timeline;
  double compile_time;   /* seconds in which a build was running, or a launch compiling */
  double compiled_until; /* builds side by side count once */
  uint64_t base; /* event->record is this plus the index, so an older profile's never matches */
} clc_profile;

clc_status clc_profile_begin(clc_runtime *runtime);
void clc_profile_end(clc_runtime *runtime);

/* The event of a command in flight among the first `count` records, borrowed, or NULL. */
clc_event *clc_profile_pending(clc_runtime *runtime, size_t count);

/* A command gets its record when it goes to the driver. So this is to be waited for first:
 * while a command that was issued up to `serial` is held, an event that will end by itself and
 * bring it nearer to being sent. Borrowed. */
clc_event *clc_profile_held(clc_runtime *runtime, uint64_t serial);

/* For job.c: a job ran from `start` to `end`, by clc_clock. */
void clc_profile_job(clc_runtime *runtime, clc_activity activity, double start, double end);

/* While a profile is on: the host has done a kernel's work, from `start` until now. */
void clc_profile_computed(clc_runtime *runtime, const char *name, const char *lines, double start);

/* For command.c. */
clc_status clc_profile_route(clc_queue *queue, bool profiled);
void clc_profile_sent(clc_event *event, const char *label, size_t nbytes);
void clc_profile_ended(const clc_event *event);
