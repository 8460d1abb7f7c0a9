#include "core/memory/map.h"

#include "core/memory/image.h"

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
  host->free = clc_mapping_end;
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
  host->free = NULL;
  host->map_queue = NULL;
  host->data = NULL;
  host->count = host->nbytes = 0;
  clc_list_remove(&memory->storage->mappings, &host->map_link);
  if (!data) return;

  /* Every queue will wait for this, so it must not get stuck behind a user event. */
  clc_order order = {.queue = map_queue};
  if (clc_queue_may_stall(map_queue)) (void)clc_context_setup_queue(memory->context, &order.queue);
  /* A release cannot fail, so the next wait on the queue reports it. */
  if (clc_command_issue(&order, &(clc_command){.name = "unmap",
                                               .enqueue = enqueue_unmap,
                                               CLC_OBJECTS(memory),
                                               CLC_DATA(data),
                                               .may_be_mapped = true,
                                               .storage_barrier = true}))
    clc_queue_note_error(map_queue, clc_error_message());
}

/* A mapping's memory, and where it belongs. */
typedef struct {
  const char *data;
  size_t at, nbytes;
  size_t origin[3], region[3], row_pitch, slice_pitch;
} mapped_part;

static clc_status enqueue_write_back(const clc_command *command, const clc_slot *slot) {
  const mapped_part *part = command->data;
  const clc_memory *memory = command->objects[0];
  return CLC_CL(memory->object.cls->kind == CLC_BUFFER
                    ? clEnqueueWriteBuffer(slot->queue, memory->storage->handle, CL_FALSE, part->at,
                                           part->nbytes, part->data, CLC_WAITS(slot))
                    : clEnqueueWriteImage(slot->queue, memory->handle, CL_FALSE, part->origin,
                                          part->region, part->row_pitch, part->slice_pitch,
                                          part->data, CLC_WAITS(slot)),
                "cannot update the mapped memory");
}

/* What a mapping has of the bytes from `at` to `end`; of an image's, all. */
static mapped_part part_within(const clc_host *host, size_t at, size_t end) {
  mapped_part part = {.data = host->data, .nbytes = host->nbytes};
  if (host->mapped->object.cls->kind == CLC_IMAGE) {
    cl_mem_object_type type = ((const clc_image *)host->mapped)->type;
    memcpy(part.origin, host->map_origin, sizeof part.origin);
    memcpy(part.region, host->map_region, sizeof part.region);
    part.row_pitch = host->row_pitch;
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) part.slice_pitch = host->row_pitch;
    if (clc_image_kind_of(type)->rank == 3) part.slice_pitch = host->slice_pitch;
    return part;
  }
  part.at = at > host->map_offset ? at : host->map_offset;
  if (end > host->map_offset + host->nbytes) end = host->map_offset + host->nbytes;
  part.nbytes = end > part.at ? end - part.at : 0;
  if (part.nbytes) part.data += part.at - host->map_offset;
  return part;
}

clc_status clc_mapping_write_back(clc_storage *storage, size_t at, size_t nbytes) {
  /* Issuing may end mappings, so the search starts again each time. */
  uint64_t call = ++storage->object.runtime->serial;
  for (clc_link *link = storage->mappings.first; link;) {
    clc_host *host = CLC_OWNER(link, clc_host, map_link);
    link = link->next;
    if (!host->data || host->writers || host->read_only || host->written_back == call) continue;
    host->written_back = call;
    mapped_part part = part_within(host, at, at + nbytes);
    if (!part.nbytes) continue;
    CLC_AUTO clc_host *kept = clc_retain(host);
    clc_order order = {0};
    CLC_TRY(clc_context_setup_queue(storage->context, &order.queue));
    CLC_TRY(clc_command_issue(&order, &(clc_command){.name = "write",
                                                     .enqueue = enqueue_write_back,
                                                     CLC_OBJECTS(kept->mapped),
                                                     CLC_DATA(part),
                                                     .nbytes = part.nbytes,
                                                     .may_be_mapped = true,
                                                     .storage_barrier = true}));
    link = storage->mappings.first;
  }
  return CLC_OK;
}

typedef struct {
  size_t at;
  cl_map_flags access;
} map_arguments;

static clc_status enqueue_map(const clc_command *command, const clc_slot *slot) {
  const map_arguments *map = command->data;
  cl_int code = CL_SUCCESS;
  command->host->map_offset = map->at;
  command->host->data =
      clEnqueueMapBuffer(slot->queue, clc_storage_handle(command, 0), CL_FALSE, map->access,
                         map->at, command->host->nbytes, CLC_WAITS(slot), &code);
  return CLC_CL(code, "cannot map the buffer");
}

clc_status clc_buffer_map(const clc_order *order, clc_buffer *buffer, size_t offset, size_t count,
                          cl_map_flags access) {
  CLC_TRY(clc_check_span(offset, count, buffer->count, "buffer"));
  map_arguments map = {buffer->origin + offset * buffer->type->size, access};
  CLC_TRY(clc_mapping_write_back(buffer->memory.storage, map.at, count * buffer->type->size));
  clc_command command = {.name = "map", .enqueue = enqueue_map, CLC_OBJECTS(buffer), CLC_DATA(map)};
  return clc_mapping_issue(order, command, &buffer->memory, buffer->type, count, access);
}
