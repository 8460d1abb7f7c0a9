/* What the arrays of one context share: the device's traits and the caches of compiled work. Arrays
 * hold the engine, which holds the context. All work goes, `safe`, to the first device's default
 * queue. Nothing in src/array waits, for the device or for the compiler. */
#pragma once

#include "array/base/elements.h"
#include "array/base/lru.h"
#include "core/memory/transfer.h"

typedef struct clc_array clc_array;

typedef struct clc_engine {
  clc_object object;
  clc_context *context;
  clc_device *device;
  clc_list *siblings; /* the engines of its Lua state */
  clc_link link;

  bool cpu_shaped;    /* wants long runs in groups of one work-item, and no barriers */
  unsigned ptx;       /* NVIDIA's compute capability, as 90, from 70 on; else 0 */
  size_t group_size;  /* 1 if cpu_shaped, else a power of two up to 256 */
  size_t longest_run; /* of elements that one work-item may walk through; counts are 32-bit */
  bool has_double, runs_native_code;
  size_t parameter_bytes; /* that a kernel may take */
  const char *build_options;
  size_t host_elements, host_work; /* the most for the host; see host/place.h */
  clc_elements_pool host_pool;
  void *host_scratch; /* of host/expression.c */

  clc_lru programs, generated, schedules, plans;
  clc_lru tables;      /* buffers of small arrays that are never written, by their bytes */
  clc_text key;        /* room to make a key in */
  clc_buffer *nothing; /* for a pointer that a kernel does not use: some drivers refuse null */
  clc_buffer *tickets; /* zeros, by which a reduction's groups find out which is last; or NULL */
  clc_list pending;    /* the nodes that have inputs, oldest first */
  size_t period;       /* the nodes in one iteration of the latest regular loop, and their hash */
  uint64_t period_hash;
  uint64_t trace_hash;        /* of the latest trace that was searched for a cut */
  uint64_t serial;            /* source of ages and marks for arrays */
  uint64_t allocated;         /* bytes of arrays, ever */
  uint64_t allocated_at_step; /* when a cut last made the collector take a step */
  uint64_t newest_evaluated;  /* the age of the newest node that an evaluation has reached */
  struct {
    uint64_t collections, serial; /* the runtime's and the engine's, at the latest search */
    size_t bytes;                 /* the least in use after a collection since then */
    bool has_found;               /* some summaries, in that search */
    bool searches_at_writes;      /* the same, but a search before a write counts too */
  } retention;                    /* see eval/summaries.h */
} clc_engine;

/* The context's engine among `engines`, which is made if it has none. */
clc_status clc_engine_get(clc_list *engines, clc_context *context, clc_engine **out);

/* An error if the device cannot compute in `type`. */
clc_status clc_engine_supports(const clc_engine *engine, clc_dtype type);

/* The order of every array command. `event` may be NULL. */
clc_status clc_engine_order(clc_engine *engine, clc_event **event, clc_order *out);
