/* Where the wall time of one thread went, by line of the script. With no memory for an entry, its
 * time is left out. */
#pragma once

#include <stddef.h>

typedef enum {
  CLC_IN_KERNELS,
  CLC_IN_COMPILER,
  CLC_IN_LIBRARIES,
  CLC_IN_FILES,
  CLC_IN_CLCORE,
  CLC_IN_LUA,
  CLC_WAITING,
  CLC_ACTIVITY_COUNT
} clc_activity;

typedef struct {
  char *name;
  double seconds[CLC_ACTIVITY_COUNT]; /* but for waits, which are spans */
} clc_timed_line;

/* A wait of the thread's, or the work of another thread. Times are clc_clock's. */
typedef struct {
  clc_activity activity;
  double start, end;
  size_t line; /* of a wait */
} clc_span;

typedef struct {
  double charged; /* the time at which it began, and all the seconds that it has been given */
  clc_timed_line *lines;
  clc_span *spans;
  size_t line_count, span_count;
} clc_timeline;

void clc_timeline_charge(clc_timeline *self, const char *line, clc_activity activity,
                         double seconds);

/* The sleeps of one wait become one span, with the polls between them. */
void clc_timeline_wait(clc_timeline *self, const char *line, double start, double end);

void clc_timeline_job(clc_timeline *self, clc_activity activity, double start, double end);

void clc_timeline_free(clc_timeline *self);
