#include "core/memory/native.h"

/* The driver copies it, and puts addresses in place of the handles. PoCL 3 does that in the order
 * in which the buffers were made, whatever order they come in, and mishandles one that comes twice.
 */
typedef struct {
  void *distinct[CLC_MOST_NATIVE_BUFFERS];
  unsigned count, places[CLC_MOST_NATIVE_BUFFERS];
  void (*function)(void *const *addresses, const void *data);
  max_align_t data[];
} block;

static void CL_CALLBACK run(void *data) {
  const block *call = data;
  void *addresses[CLC_MOST_NATIVE_BUFFERS];
  for (size_t i = 0; i < CLC_MOST_NATIVE_BUFFERS; i++)
    addresses[i] = call->distinct[call->places[i]];
  call->function(addresses, call->data);
}

static clc_status enqueue(const clc_command *command, const clc_slot *slot) {
  block *call = (block *)command->data;
  const void *places[CLC_MOST_NATIVE_BUFFERS];
  for (size_t i = 0; i < call->count; i++)
    places[i] = (const void *)&call->distinct[i];
  return CLC_CL(clEnqueueNativeKernel(slot->queue, run, call, command->data_size, call->count,
                                      (const cl_mem *)call->distinct, places, CLC_WAITS(slot)),
                "cannot enqueue %s", command->label);
}

static void add_storages(block *out, clc_buffer *const *buffers, size_t count) {
  for (uint64_t done = 0;; out->count++) {
    const clc_storage *next = NULL;
    for (size_t i = 0; i < count; i++) {
      const clc_storage *storage = buffers[i]->memory.storage;
      if (storage->serial > done && (!next || storage->serial < next->serial)) next = storage;
    }
    if (!next) return;
    for (size_t i = 0; i < count; i++)
      if (buffers[i]->memory.storage == next) out->places[i] = out->count;
    out->distinct[out->count] = next->handle;
    done = next->serial;
  }
}

clc_status clc_native_run(const clc_order *order, const clc_native_call *call) {
  _Alignas(block) char bytes[sizeof(block) + call->data_size];
  block *own = memset(bytes, 0, sizeof *own);
  size_t count = 0;
  while (count < CLC_MOST_NATIVE_BUFFERS && call->buffers[count])
    count++;
  add_storages(own, call->buffers, count);
  own->function = call->function;
  memcpy(own->data, call->data, call->data_size);
  /* As with a kernel that is being compiled, the process must not end under it. */
  return clc_command_issue(order, &(clc_command){.name = "launch",
                                                 .label = call->label,
                                                 .enqueue = enqueue,
                                                 .objects = (void *const *)call->buffers,
                                                 .object_count = count,
                                                 .data = own,
                                                 .data_size = sizeof bytes,
                                                 .borrows_memory = true,
                                                 .may_compile = true});
}
