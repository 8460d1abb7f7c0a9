/* Everything that one Lua state knows of OpenCL. Runtimes share nothing, and each is used by one
 * thread at a time. It outlives its objects. */
#pragma once

#include "core/base/clock.h"
#include "core/base/system.h"
#include "core/runtime/object.h"

typedef struct clc_watcher clc_watcher;

struct clc_runtime {
  clc_list objects[CLC_KIND_COUNT];
  clc_list spares[CLC_SPARE_LISTS]; /* the memory of objects that have gone */
  uint64_t serial;                  /* source of ids that are never used again */
  bool debug, closed;
  char origin[512]; /* when debugging or profiling, the line of the script that is calling */
  clc_link link;    /* among the closed runtimes whose work has not ended */

  bool discovered, driver_failed;
  clc_platform **platforms;
  clc_device **devices; /* usable ones, best first */
  size_t platform_count, device_count;

  size_t array_programs; /* that the arrays have built and keep; a transform's plan counts as one */

  size_t weight;       /* bytes outside Lua that a collection might free */
  size_t device_bytes; /* in live storage */
  size_t host_bytes;   /* in live host arrays */
  size_t pooled_bytes; /* unreferenced, and kept for reuse */
  size_t doomed_bytes; /* unreferenced, and freed once the device is done with them */
  size_t slack;        /* of `weight`, that the collector is being let run behind */
  size_t working_set;  /* that the latest piece of work took and gave back, and may want again */
  clc_list pooled;     /* the storage of every pool, oldest first */
  size_t allocated;    /* by the current call */

  /* Called when an allocation has failed: collects the script's garbage. */
  void (*collect)(void *data);
  /* Called between the parts of a long piece of work: collects if memory has grown enough. */
  void (*pace)(void *data);
  uint64_t collections; /* counts those that were made because it had */
  /* Called while the core itself has to block: true gives up the wait. */
  bool (*interrupted)(void *data);
  void *hook_data;

  clc_list busy;      /* queues with commands that have not ended; holds a reference to each */
  clc_list foreign;   /* unfinished events that other code may finish; likewise */
  clc_list jobs;      /* see job.h */
  clc_list ready;     /* watched events that have ended; likewise */
  clc_list untidy;    /* contexts with something to sweep */
  size_t user_events; /* that have not ended */
  uint64_t failures;  /* counts the events that have failed */
  unsigned unpolled;  /* commands since the last clc_progress */
  double last_activity;
  bool in_progress, stirred; /* inside clc_progress; a command has come or gone since the last */

  clc_bell *bell; /* see watcher.h; NULL until it is needed */
  clc_watcher *watcher;
  bool rearm;       /* what the watcher should look at may have changed */
  bool dispatching; /* the binding is emptying `ready` */
  struct clc_profile *profile;
  uint64_t next_record;
};

clc_status clc_runtime_open(clc_runtime **out);

/* Gives pending work a moment to end. What still runs then is freed by a later open or close. */
void clc_runtime_close(clc_runtime *runtime);

/* Whether a call that returned `status` should be tried again. If memory ran out, each further
 * call frees more of it: garbage and pools, then what pending commands hold. Start `*stage` at 0.
 * Finalisers run inside, so the caller's objects must be in a consistent state. */
bool clc_runtime_reclaim(clc_runtime *runtime, clc_status status, int *stage);
