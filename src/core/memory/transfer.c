#include "core/memory/transfer.h"

#include "core/memory/chain.h"
#include "core/memory/map.h"

/* A part of the whole storage, in bytes. */
typedef struct {
  size_t at, nbytes;
  size_t from;           /* of a copy */
  cl_mem target, source; /* of a copy or a fill */
  size_t pattern_size;
  unsigned char pattern[CLC_LARGEST_PATTERN];
} extent;

static clc_status locate(const clc_buffer *buffer, size_t offset, size_t count, const char *what,
                         extent *out) {
  CLC_TRY(clc_check_span(offset, count, buffer->count, what));
  out->at = buffer->origin + offset * buffer->type->size;
  out->nbytes = count * buffer->type->size;
  return CLC_OK;
}

/* Issues a command on `where` in the first of its objects. PoCL refuses an empty transfer. */
static clc_status issue(const clc_order *order, clc_command command, const extent *where,
                        bool writes) {
  clc_storage *storage = clc_storage_of(command.objects[0]);
  command.data = where;
  command.data_size = sizeof *where;
  command.nbytes = where->nbytes;
  if (!where->nbytes) command.enqueue = NULL;
  if (writes && where->nbytes == storage->nbytes) command.overwrites = storage;
  return clc_command_issue(order, &command);
}

static clc_status enqueue_transfer(const clc_command *command, const clc_slot *slot) {
  const extent *where = command->data;
  void *data = command->host->data;
  if (command->fills_host)
    return CLC_CL(clEnqueueReadBuffer(slot->queue, clc_storage_handle(command, 0), CL_FALSE,
                                      where->at, where->nbytes, data, CLC_WAITS(slot)),
                  "cannot read the buffer");
  return CLC_CL(clEnqueueWriteBuffer(slot->queue, clc_storage_handle(command, 0), CL_FALSE,
                                     where->at, where->nbytes, data, CLC_WAITS(slot)),
                "cannot write the buffer");
}

static clc_status transfer(const clc_order *order, clc_buffer *buffer, size_t offset, size_t count,
                           clc_host *host, bool reads) {
  extent where = {0};
  CLC_TRY(locate(buffer, offset, count, "buffer", &where));
  if (where.nbytes > host->nbytes)
    return CLC_FAIL("the host array has %zu elements, too few for %zu", host->count, count);
  clc_storage *storage = buffer->memory.storage;
  if (host->mapped && host->mapped->storage == storage)
    return CLC_FAIL("the host array is a mapping of the same buffer");
  if (reads && storage->mappings.count)
    CLC_TRY(clc_mapping_write_back(storage, where.at, where.nbytes));
  clc_command command = {.name = reads ? "read" : "write",
                         .enqueue = enqueue_transfer,
                         CLC_OBJECTS(buffer),
                         .host = host,
                         .fills_host = reads,
                         .may_be_mapped = reads};
  if (host == storage->shared) {
    if (where.at) return CLC_FAIL("the host array shares the buffer's memory, at another offset");
    command.enqueue = NULL; /* the two are kept the same */
    command.host = NULL;
  }
  return issue(order, command, &where, !reads);
}

clc_status clc_buffer_read(const clc_order *order, clc_buffer *buffer, size_t offset, size_t count,
                           clc_host *into) {
  return transfer(order, buffer, offset, count, into, true);
}

clc_status clc_buffer_write(const clc_order *order, clc_buffer *buffer, size_t offset, size_t count,
                            clc_host *from) {
  return transfer(order, buffer, offset, count, from, false);
}

clc_status clc_buffer_from_host(clc_context *context, const clc_type *type, size_t count,
                                clc_buffer_options options, clc_event **upload, clc_buffer **out) {
  clc_host *data = options.initial;
  CLC_TRY(clc_host_access(data, false));
  /* On NVIDIA the first use of a buffer made with a copy blocks behind every running kernel. */
  if (options.share || (context->unified_memory && !options.svm))
    return clc_buffer_create(context, type, count, &options, out);
  options.initial = NULL;
  options.uninitialized = true;
  CLC_AUTO clc_buffer *buffer = NULL;
  CLC_TRY(clc_buffer_create(context, type, count, &options, &buffer));
  if (count) {
    clc_order order = {.event = upload};
    CLC_TRY(clc_context_setup_queue(context, &order.queue));
    CLC_TRY(clc_buffer_write(&order, buffer, 0, count, data));
  }
  return CLC_GIVE(out, buffer);
}

static clc_status enqueue_copy(const clc_command *command, const clc_slot *slot) {
  const extent *where = command->data;
  return CLC_CL(clEnqueueCopyBuffer(slot->queue, where->source, where->target, where->from,
                                    where->at, where->nbytes, CLC_WAITS(slot)),
                "cannot copy the buffer");
}

clc_status clc_buffer_copy_bytes(const clc_order *order, clc_buffer *from, size_t from_at,
                                 clc_buffer *to, size_t to_at, size_t nbytes) {
  return issue(
      order,
      (clc_command){.name = "copy",
                    .enqueue = enqueue_copy,
                    CLC_OBJECTS(to, from),
                    .borrows_memory = order->borrows_memory,
                    .is_repeatable = order->borrows_memory},
      &(extent){to_at, nbytes, from_at, to->memory.storage->handle, from->memory.storage->handle},
      true);
}

clc_status clc_buffer_copy(const clc_order *order, clc_buffer *from, size_t from_offset,
                           clc_buffer *to, size_t to_offset, size_t count) {
  extent source = {0};
  CLC_TRY(locate(from, from_offset, count, "source", &source));
  if (source.nbytes % to->type->size)
    return CLC_FAIL("%zu elements of %s are not a whole number of %s", count, from->type->name,
                    to->type->name);
  extent target = {0};
  CLC_TRY(locate(to, to_offset, source.nbytes / to->type->size, "destination", &target));
  size_t nbytes = source.nbytes;
  bool overlaps = from->memory.storage == to->memory.storage && source.at < target.at + nbytes &&
                  target.at < source.at + nbytes;
  if (!overlaps) return clc_buffer_copy_bytes(order, from, source.at, to, target.at, nbytes);

  /* OpenCL refuses an overlap. */
  CLC_SCOPED(clc_chain, chain);
  CLC_TRY(clc_chain_begin(&chain, order, from->type, count));
  CLC_TRY(clc_buffer_copy_bytes(&chain.first, from, source.at, chain.scratch, 0, nbytes));
  return clc_buffer_copy_bytes(&chain.second, chain.scratch, 0, to, target.at, nbytes);
}

static clc_status enqueue_fill(const clc_command *command, const clc_slot *slot) {
  const extent *where = command->data;
  return CLC_CL(clEnqueueFillBuffer(slot->queue, where->target, where->pattern, where->pattern_size,
                                    where->at, where->nbytes, CLC_WAITS(slot)),
                "cannot fill the buffer");
}

/* For what the driver cannot fill with: the element is written once, and then doubled. */
static clc_status fill_by_doubling(const clc_order *order, clc_buffer *buffer, size_t offset,
                                   const extent *where, const void *value) {
  CLC_AUTO clc_host *element = NULL;
  CLC_AUTO clc_event *previous = NULL;
  CLC_TRY(clc_host_staging(buffer->memory.context, buffer->type, 1, &element));
  memcpy(element->data, value, element->nbytes);
  clc_order first = *order;
  first.event = &previous;
  CLC_TRY(clc_buffer_write(&first, buffer, offset, 1, element));

  for (size_t done = element->nbytes; done < where->nbytes; done *= 2) {
    clc_event *next = NULL;
    clc_order step = {order->queue, &previous, 1, order->safe, &next};
    size_t left = where->nbytes - done;
    CLC_TRY(clc_buffer_copy_bytes(&step, buffer, where->at, buffer, where->at + done,
                                  left < done ? left : done));
    clc_release(previous);
    previous = next;
  }
  if (order->event) *order->event = clc_retain(previous);
  return CLC_OK;
}

clc_status clc_buffer_fill(const clc_order *order, clc_buffer *buffer, size_t offset, size_t count,
                           const void *value) {
  extent where = {0};
  CLC_TRY(locate(buffer, offset, count, "buffer", &where));
  size_t size = buffer->type->size;
  bool is_pattern = size <= CLC_LARGEST_PATTERN && !(size & (size - 1)) && where.at % size == 0;
  bool is_far = (where.at + where.nbytes) / size > CLC_MOST_PATTERNS;
  if ((!is_pattern || is_far) && count)
    return fill_by_doubling(order, buffer, offset, &where, value);
  if (is_pattern) memcpy(where.pattern, value, where.pattern_size = size);
  where.target = buffer->memory.storage->handle;
  return issue(order,
               (clc_command){.name = "fill",
                             .enqueue = enqueue_fill,
                             CLC_OBJECTS(buffer),
                             .borrows_memory = order->borrows_memory,
                             .is_repeatable = order->borrows_memory},
               &where, true);
}

/* Each storage goes once, and whole: so a part of one cannot give up its content. */
static clc_status enqueue_migration(const clc_command *command, const clc_slot *slot) {
  CLC_AUTO_FREE cl_mem *handles = CLC_TRY_ALLOC(calloc(command->object_count, sizeof(cl_mem)));
  cl_mem_migration_flags flags = *(const cl_mem_migration_flags *)command->data;
  cl_uint count = 0;
  for (size_t i = 0; i < command->object_count; i++) {
    cl_mem whole = clc_storage_handle(command, i);
    if (!whole) continue;
    if (whole != clc_object_handle(command->objects[i]))
      flags &= ~CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    cl_uint place = 0;
    while (place < count && handles[place] != whole)
      place++;
    if (place == count) handles[count++] = whole;
  }
  return CLC_CL(clEnqueueMigrateMemObjects(slot->queue, count, handles, flags, CLC_WAITS(slot)),
                "cannot migrate the memory");
}

clc_status clc_migrate(const clc_order *order, void *const *objects, size_t count,
                       cl_mem_migration_flags flags) {
  clc_command migrate = {
      .name = "migrate", .objects = objects, .object_count = count, CLC_DATA(flags)};
  for (size_t i = 0; i < count; i++)
    if (clc_storage_handle(&migrate, i)) migrate.enqueue = enqueue_migration;
  return clc_command_issue(order, &migrate);
}
