/* Everything that one Lua state knows of OpenCL. Runtimes share nothing, and each is used by one
 * thread at a time. It outlives its objects. lifecycle.h opens and closes it. */
#pragma once

#include "core/base/list.h"
#include "core/base/system.h"
#include "core/base/vector.h"

typedef struct clc_runtime clc_runtime;
typedef struct clc_platform clc_platform;
typedef struct clc_device clc_device;
typedef struct clc_context clc_context;
typedef struct clc_queue clc_queue;
typedef struct clc_event clc_event;
typedef struct clc_storage clc_storage;
typedef struct clc_host clc_host;
typedef struct clc_watcher clc_watcher;

typedef enum {
  CLC_PLATFORM,
  CLC_DEVICE,
  CLC_CONTEXT,
  CLC_QUEUE,
  CLC_BUFFER,
  CLC_IMAGE,
  CLC_PIPE,
  CLC_HOST,
  CLC_SAMPLER,
  CLC_PROGRAM,
  CLC_KERNEL,
  CLC_EVENT,
  CLC_ARRAY,
  CLC_STRUCT,
  CLC_INTERNAL, /* never seen by users */
  CLC_STORAGE,  /* likewise */
  CLC_KIND_COUNT
} clc_kind;

enum { CLC_SPARE_NODES = 1, CLC_SPARE_VARIABLES, CLC_SPARE_BUFFERS, CLC_SPARE_LISTS };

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

  size_t weight;         /* bytes outside Lua that a collection might free */
  size_t device_bytes;   /* in live storage */
  size_t host_bytes;     /* in live host arrays */
  size_t pooled_bytes;   /* unreferenced, and kept for reuse */
  size_t deferred_bytes; /* unreferenced, and freed once the device is done with them */
  size_t slack;          /* of `weight`, that the collector is being let run behind */
  size_t wanted_again;   /* that the pools gave up, and that were then asked for */
  size_t working_set;    /* that the latest piece of work took and gave back, and may want again */
  clc_list pooled;       /* the storage of every pool, oldest first */
  size_t allocated;      /* by the current call */

  /* Called when an allocation has failed: collects the script's garbage. */
  void (*collect)(void *data);
  /* Called between the parts of a long piece of work: collects if memory has grown enough. */
  void (*pace)(void *data);
  uint64_t collections; /* how often the pacing has run the collector */
  /* Called while the core itself has to block: true gives up the wait. */
  bool (*interrupted)(void *data);
  void *hook_data;

  clc_list busy;      /* queues with commands that have not ended; with a reference to each */
  clc_list foreign;   /* unfinished events that other code may finish; likewise */
  clc_list jobs;      /* see job.h */
  clc_list ready;     /* watched events that have ended; likewise */
  clc_list deferring; /* contexts with deferred releases; see discard.h */
  size_t user_events; /* that have not ended */
  uint64_t failures;  /* counts the events that have failed */
  unsigned unpolled;  /* commands since the last clc_progress */
  double last_activity;
  bool in_progress; /* inside clc_progress */
  bool has_news;    /* a command was sent, or an event has ended, since the last clc_progress */

  clc_wakeup *wakeup; /* see watcher.h; NULL until it is needed */
  clc_watcher *watcher;
  struct clc_worker *worker; /* see command.h; likewise */
  bool rearm;                /* what the watcher should look at may have changed */
  bool dispatching;          /* the binding is emptying `ready` */
  struct clc_profile *profile;
  uint64_t next_record;
};
