/* What the arrays of one context share: the device's traits and the compiled kernels. Arrays hold
 * the engine, which holds the context. All work goes, `safe`, to the first device's default queue.
 *
 * Nothing in src/array blocks. A function marked "may wait" returns CLC_WAIT when it needs a build
 * or a read to end. Its callers pass that up like an error; the binding waits for engine->awaited
 * and then calls the whole operation again. So an operation changes nothing that a script can see
 * before its last wait, and keeps in a clc_memo what it must not do twice. */
#pragma once

#include "array/dtype.h"
#include "core/command.h"
#include "core/context.h"

enum { CLC_WAIT = 3 };

typedef struct clc_array clc_array;

typedef struct clc_engine {
  clc_object object;
  clc_context *context;
  clc_device *device;
  bool cpu_shaped;   /* wants long runs in groups of one work-item, and no barriers */
  size_t group_size; /* 1 if cpu_shaped, else a power of two up to 256 */
  bool has_double;
  size_t parameter_bytes; /* that a kernel may take */
  const char *build_options;
  clc_event *awaited; /* set along with CLC_WAIT */
  struct clc_kernel_cache *kernels;
  uint64_t serial;       /* source of ages and marks for arrays */
  uint64_t evaluation;   /* counts those that have been completed, from 1 */
  uint64_t changes;      /* counts the arrays that were rewritten in place */
  uint64_t collected_at; /* for the binding: `serial` when it last ran the collector */
} clc_engine;

/* The context's engine, which is made if it has none. */
clc_status clc_engine_get(clc_context *context, clc_engine **out);

/* An error if the device cannot compute in `type`. */
clc_status clc_engine_supports(const clc_engine *engine, clc_dtype type);

/* return clc_engine_await(engine, event); */
clc_status clc_engine_await(clc_engine *engine, clc_event *event);

/* The order of every array command. `event` may be NULL. */
clc_status clc_engine_order(clc_engine *engine, clc_event **event, clc_order *out);

/* What one operation keeps across its waits; it owns what is stored in it, and starts zeroed.
 * Other tasks may assign to the script's arrays during a wait, so an operation that acts on what
 * it has read keeps its inputs here too. */
typedef struct {
  clc_object object;
  clc_array *arrays[12];
  clc_event *reads[4];
} clc_memo;

clc_status clc_memo_create(clc_runtime *runtime, clc_memo **out);
