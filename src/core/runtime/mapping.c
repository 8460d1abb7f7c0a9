#include "core/runtime/mapping.h"

#include "core/runtime/runtime.h"

clc_status clc_mapping_issue(const clc_order *order, clc_command command, clc_memory *memory,
                             const clc_type *type, size_t count, cl_map_flags access) {
  CLC_AUTO clc_host *host = NULL;
  CLC_TRY(clc_host_new(memory->object.runtime, type, count, &host));
  command.host = host;
  command.fills_host = command.may_be_mapped = true;
  if (!count) command.enqueue = NULL;
  CLC_TRY(clc_command_issue(order, &command));

  clc_event *event = *order->event;
  event->result = clc_retain(host);
  if (event->state == CLC_FAILED && !host->data) return CLC_OK;
  host->read_only = access == CL_MAP_READ;
  host->mapped = clc_retain(memory);
  host->map_queue = clc_retain(order->queue);
  clc_list_append(&memory->storage->mappings, &host->map_link);
  return CLC_OK;
}

static clc_status enqueue_unmap(const clc_command *command, const clc_slot *slot) {
  const clc_memory *memory = command->objects[0];
  cl_mem mapped = memory->object.cls->kind == CLC_BUFFER ? memory->storage->handle : memory->handle;
  return CLC_CL(
      clEnqueueUnmapMemObject(slot->queue, mapped, *(void *const *)command->data, CLC_WAITS(slot)),
      "cannot unmap the memory");
}

void clc_mapping_end(clc_host *host) {
  if (!host->mapped) return;
  host->unmap_wanted = host->readers || host->writers;
  if (host->unmap_wanted) return;
  CLC_AUTO clc_memory *memory = host->mapped;
  CLC_AUTO clc_queue *map_queue = host->map_queue;
  void *data = host->data;
  host->mapped = NULL;
  host->map_queue = NULL;
  host->data = NULL;
  host->count = host->nbytes = 0;
  clc_list_remove(&memory->storage->mappings, &host->map_link);
  if (!data) return;

  /* Every queue will wait for this, so it must not get stuck behind a user event. */
  clc_order order = {.queue = map_queue};
  if (clc_queue_may_stall(map_queue)) (void)clc_context_setup_queue(memory->context, &order.queue);
  void *objects[] = {memory};
  /* A release cannot fail, so the next wait on the queue reports it. */
  if (clc_command_issue(&order, &(clc_command){.name = "unmap",
                                               .enqueue = enqueue_unmap,
                                               .objects = objects,
                                               .object_count = 1,
                                               .data = &data,
                                               .data_size = sizeof data,
                                               .may_be_mapped = true,
                                               .gate = true}))
    clc_queue_note_error(map_queue, clc_error_message());
}
