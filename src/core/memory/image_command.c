#include "core/memory/image_command.h"

#include "core/memory/chain.h"
#include "core/memory/map.h"
#include "core/memory/transfer.h"

clc_box clc_image_whole(const clc_image *image) {
  return (clc_box){.region = {image->extent[0], image->extent[1], image->extent[2]}};
}

clc_status clc_image_measure(const clc_image *image, const clc_box *box, size_t *values) {
  const clc_image_kind *kind = clc_image_kind_of(image->type);
  *values = image->format.pixel->width;
  for (unsigned i = 0; i < 3; i++) {
    size_t origin = box->origin[i], size = box->region[i], extent = image->extent[i];
    if (origin <= extent && size <= extent - origin) {
      *values *= size;
    } else if (i < kind->rank) {
      return CLC_FAIL("origin %zu and region %zu do not fit in the image's %s of %zu", origin, size,
                      clc_axis_names[kind->coordinates[i].axis], extent);
    } else {
      return CLC_FAIL("%s has no coordinate %u: its origin can only be 0, and its region 1",
                      kind->words, i + 1);
    }
  }
  return CLC_OK;
}

/* The data of every command here. */
typedef struct {
  clc_box box;
  size_t to_origin[3];
  size_t offset; /* in the buffer's storage, in bytes */
  cl_map_flags access;
} parameters;

static cl_mem handle_at(const clc_command *command, size_t i) {
  return ((const clc_memory *)command->objects[i])->handle;
}

/* Drivers refuse an empty region, so that becomes a command with nothing to do. */
static clc_status issue(const clc_order *order, clc_command command, const parameters *with,
                        clc_image *image, void *other) {
  const size_t *region = with->box.region;
  command.nbytes = region[0] * region[1] * region[2] * image->format.pixel->size;
  if (!command.nbytes) command.enqueue = NULL;
  if (command.host && command.host == image->memory.storage->shared)
    return CLC_FAIL("the host array shares the memory under the image");
  void *objects[] = {image, other};
  command.objects = objects;
  command.object_count = CLC_LENGTH(objects);
  command.data = with;
  command.data_size = sizeof *with;
  return clc_command_issue(order, &command);
}

static clc_status enqueue_read(const clc_command *command, const clc_slot *slot) {
  const clc_box *box = &((const parameters *)command->data)->box;
  return CLC_CL(clEnqueueReadImage(slot->queue, handle_at(command, 0), CL_FALSE, box->origin,
                                   box->region, 0, 0, command->host->data, CLC_WAITS(slot)),
                "cannot read the image");
}

clc_status clc_image_read(const clc_order *order, clc_image *image, const clc_box *box,
                          clc_host *into) {
  size_t values, size = image->format.value->size;
  CLC_TRY(clc_image_measure(image, box, &values));
  if (into->nbytes / size < values)
    return CLC_FAIL("the host array has room for %zu values, but the region has %zu",
                    into->nbytes / size, values);
  clc_command read = {.name = "read", .enqueue = enqueue_read, .host = into, .fills_host = true};
  return issue(order, read, &(parameters){.box = *box}, image, NULL);
}

static clc_status enqueue_write(const clc_command *command, const clc_slot *slot) {
  const clc_box *box = &((const parameters *)command->data)->box;
  return CLC_CL(clEnqueueWriteImage(slot->queue, handle_at(command, 0), CL_FALSE, box->origin,
                                    box->region, 0, 0, command->host->data, CLC_WAITS(slot)),
                "cannot write the image");
}

clc_status clc_image_write(const clc_order *order, clc_image *image, const clc_box *box,
                           clc_host *from) {
  size_t values, size = image->format.value->size, channels = image->format.pixel->width;
  CLC_TRY(clc_image_measure(image, box, &values));
  if (from->nbytes != values * size)
    return CLC_FAIL("the data has %zu values, but needs %zu: %zu for each of %zu pixels",
                    from->nbytes / size, values, channels, values / channels);
  clc_command write = {.name = "write", .enqueue = enqueue_write, .host = from};
  return issue(order, write, &(parameters){.box = *box}, image, NULL);
}

/* For an image over a buffer, PoCL 3 crashes in the image copies and in the fill. */
static clc_status enqueue_linear(const clc_command *command, const clc_slot *slot, bool to_image) {
  const parameters *with = command->data;
  const clc_image *image = command->objects[0];
  cl_mem handles[] = {image->backing, clc_storage_handle(command, 1)};
  size_t offsets[] = {with->box.origin[0] * image->format.pixel->size, with->offset};
  return CLC_CL(clEnqueueCopyBuffer(slot->queue, handles[to_image], handles[!to_image],
                                    offsets[to_image], offsets[!to_image], command->nbytes,
                                    CLC_WAITS(slot)),
                "cannot copy between the image and the buffer");
}

static bool is_linear(const clc_image *image) {
  return image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

static clc_status enqueue_to_buffer(const clc_command *command, const clc_slot *slot) {
  if (is_linear(command->objects[0])) return enqueue_linear(command, slot, false);
  const parameters *with = command->data;
  return CLC_CL(clEnqueueCopyImageToBuffer(slot->queue, handle_at(command, 0),
                                           clc_storage_handle(command, 1), with->box.origin,
                                           with->box.region, with->offset, CLC_WAITS(slot)),
                "cannot copy the image to the buffer");
}

static clc_status enqueue_from_buffer(const clc_command *command, const clc_slot *slot) {
  if (is_linear(command->objects[0])) return enqueue_linear(command, slot, true);
  const parameters *with = command->data;
  return CLC_CL(clEnqueueCopyBufferToImage(slot->queue, clc_storage_handle(command, 1),
                                           handle_at(command, 0), with->offset, with->box.origin,
                                           with->box.region, CLC_WAITS(slot)),
                "cannot copy the buffer to the image");
}

static clc_status enqueue_buffer_side(const clc_command *command, const clc_slot *slot) {
  size_t offset = ((const parameters *)command->data)->offset;
  void *data = command->host->data;
  return CLC_CL(command->fills_host
                    ? clEnqueueReadBuffer(slot->queue, clc_storage_handle(command, 1), CL_FALSE,
                                          offset, command->nbytes, data, CLC_WAITS(slot))
                    : clEnqueueWriteBuffer(slot->queue, clc_storage_handle(command, 1), CL_FALSE,
                                           offset, command->nbytes, data, CLC_WAITS(slot)),
                "cannot copy between the image and the buffer");
}

/* NVIDIA refuses to copy between a buffer and an array of 1-D images. The host memory is pinned
 * because that driver may take unpinned data at the enqueue, before the read has filled it. */
static clc_status exchange_by_host(const clc_order *order, clc_command copy, const parameters *with,
                                   clc_image *image, clc_buffer *buffer, size_t values) {
  CLC_AUTO clc_host *host = NULL;
  CLC_TRY(clc_host_create(image->memory.object.runtime, image->memory.context, image->format.value,
                          values, &host));
  host->staging = host->object.hidden = true;
  bool to_image = copy.enqueue == enqueue_from_buffer;
  clc_command read = {.name = copy.name, .host = host, .fills_host = true};
  clc_command write = {.name = copy.name, .host = host};
  read.enqueue = to_image ? enqueue_buffer_side : enqueue_read;
  write.enqueue = to_image ? enqueue_write : enqueue_buffer_side;
  CLC_SCOPED(clc_chain, chain);
  clc_chain_split(&chain, order);
  CLC_TRY(issue(&chain.first, read, with, image, buffer));
  return issue(&chain.second, write, with, image, buffer);
}

/* To the start of a scratch buffer, and from there to byte `at` of the buffer's storage. */
static clc_status copy_by_scratch(const clc_order *order, clc_image *image, const clc_box *box,
                                  size_t values, clc_buffer *buffer, size_t at) {
  CLC_TRY(clc_context_same(order->queue->context, image->memory.context, "image"));
  CLC_TRY(clc_context_same(order->queue->context, buffer->memory.context, "buffer"));
  CLC_SCOPED(clc_chain, chain);
  CLC_TRY(clc_chain_begin(&chain, order, image->format.value, values));
  CLC_TRY(clc_image_to_buffer(&chain.first, image, box, chain.scratch, 0));
  return clc_buffer_copy_bytes(&chain.second, chain.scratch, 0, buffer, at, chain.scratch->nbytes);
}

static clc_status exchange(const clc_order *order, clc_command copy, clc_image *image,
                           const clc_box *box, clc_buffer *buffer, size_t offset) {
  size_t values;
  CLC_TRY(clc_image_measure(image, box, &values));
  CLC_TRY(clc_format_check_buffer(&image->format, buffer->type, buffer->nbytes));
  size_t count = (values + buffer->type->width - 1) / buffer->type->width;
  CLC_TRY(clc_check_span(offset, count, buffer->count, "buffer"));
  if (image->memory.storage == buffer->memory.storage)
    return CLC_FAIL("the image is over the same memory as the buffer: copy within the buffer");
  parameters with = {.box = *box, .offset = buffer->origin + offset * buffer->type->size};
  if (values && image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
    return exchange_by_host(order, copy, &with, image, buffer, values);
  if (values && with.offset && copy.enqueue == enqueue_to_buffer && !is_linear(image) &&
      image->memory.context->quirks.scales_buffer_offset)
    return copy_by_scratch(order, image, box, values, buffer, with.offset);
  return issue(order, copy, &with, image, buffer);
}

clc_status clc_image_to_buffer(const clc_order *order, clc_image *from, const clc_box *box,
                               clc_buffer *to, size_t offset) {
  clc_command copy = {.name = "copy", .enqueue = enqueue_to_buffer};
  return exchange(order, copy, from, box, to, offset);
}

clc_status clc_image_from_buffer(const clc_order *order, clc_buffer *from, size_t offset,
                                 clc_image *to, const clc_box *box) {
  clc_command copy = {.name = "copy", .enqueue = enqueue_from_buffer};
  return exchange(order, copy, to, box, from, offset);
}

static clc_status enqueue_copy(const clc_command *command, const clc_slot *slot) {
  const parameters *with = command->data;
  return CLC_CL(clEnqueueCopyImage(slot->queue, handle_at(command, 0), handle_at(command, 1),
                                   with->box.origin, with->to_origin, with->box.region,
                                   CLC_WAITS(slot)),
                "cannot copy the image");
}

clc_status clc_image_copy(const clc_order *order, clc_image *from, const clc_box *box,
                          clc_image *to, const size_t to_origin[3]) {
  CLC_TRY(clc_context_same(order->queue->context, from->memory.context, "image"));
  CLC_TRY(clc_context_same(order->queue->context, to->memory.context, "image"));
  if (memcmp(&from->format.cl, &to->format.cl, sizeof from->format.cl) != 0)
    return CLC_FAIL("the images' formats differ: %s %s and %s %s", from->format.order,
                    from->format.type, to->format.order, to->format.type);
  clc_box target = *box;
  memcpy(target.origin, to_origin, sizeof target.origin);
  size_t values;
  CLC_TRY(clc_image_measure(from, box, &values));
  CLC_TRY(clc_image_measure(to, &target, &values));

  /* OpenCL forbids an overlap, and drivers disagree on how the coordinates of two kinds pair up. */
  bool direct = from->memory.storage != to->memory.storage && from->type == to->type;
  if (values && (!direct || is_linear(from))) {
    CLC_SCOPED(clc_chain, chain);
    CLC_TRY(clc_chain_begin(&chain, order, from->format.value, values));
    CLC_TRY(clc_image_to_buffer(&chain.first, from, box, chain.scratch, 0));
    return clc_image_from_buffer(&chain.second, chain.scratch, 0, to, &target);
  }
  parameters with = {.box = *box};
  memcpy(with.to_origin, to_origin, sizeof with.to_origin);
  return issue(order, (clc_command){.name = "copy", .enqueue = enqueue_copy}, &with, from, to);
}

static const cl_uint4 zeros;

static clc_status enqueue_clear(const clc_command *command, const clc_slot *slot) {
  const clc_box *box = &((const parameters *)command->data)->box;
  return CLC_CL(clEnqueueFillImage(slot->queue, handle_at(command, 0), &zeros, box->origin,
                                   box->region, CLC_WAITS(slot)),
                "cannot fill the image");
}

/* OpenCL's fill takes a colour, which cannot name every stored value, and which drivers round
 * differently. Only zero is safe from that, so any other pixel is copied from a buffer. */
clc_status clc_image_fill(const clc_order *order, clc_image *image, const clc_box *box,
                          const void *pixel) {
  const clc_type *type = image->format.pixel;
  size_t values;
  CLC_TRY(clc_image_measure(image, box, &values));
  if (!values || (!memcmp(pixel, &zeros, type->size) && !is_linear(image))) {
    clc_command clear = {.name = "fill", .enqueue = enqueue_clear};
    return issue(order, clear, &(parameters){.box = *box}, image, NULL);
  }
  CLC_SCOPED(clc_chain, chain);
  CLC_TRY(clc_chain_begin(&chain, order, type, values / type->width));
  CLC_TRY(clc_buffer_fill(&chain.first, chain.scratch, 0, chain.scratch->count, pixel));
  clc_command fill = {.name = "fill", .enqueue = enqueue_from_buffer};
  return exchange(&chain.second, fill, image, box, chain.scratch, 0);
}

static clc_status enqueue_map(const clc_command *command, const clc_slot *slot) {
  const parameters *with = command->data;
  const clc_image *image = command->objects[0];
  const size_t *region = with->box.region;
  size_t row_pitch = 0, slice_pitch = 0;
  cl_int code;
  void *data =
      clEnqueueMapImage(slot->queue, image->memory.handle, CL_FALSE, with->access, with->box.origin,
                        region, &row_pitch, &slice_pitch, CLC_WAITS(slot), &code);
  CLC_TRY_CL(code, "cannot map the image");

  /* Here the pitches are the steps of the second and third coordinates, whatever the kind. */
  unsigned rank = clc_image_kind_of(image->type)->rank;
  size_t row = region[0] * image->format.pixel->size;
  clc_host *host = command->host;
  host->data = data;
  memcpy(host->map_origin, with->box.origin, sizeof host->map_origin);
  memcpy(host->map_region, region, sizeof host->map_region);
  host->row_pitch = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? slice_pitch : row_pitch;
  if (rank < 2) host->row_pitch = row;
  host->slice_pitch = rank < 3 ? host->row_pitch * region[1] : slice_pitch;
  host->nbytes = (region[2] - 1) * host->slice_pitch + (region[1] - 1) * host->row_pitch + row;
  host->count = host->nbytes / host->type->size;
  return CLC_OK;
}

clc_status clc_image_map(const clc_order *order, clc_image *image, const clc_box *box,
                         cl_map_flags access) {
  size_t values;
  CLC_TRY(clc_image_measure(image, box, &values));
  CLC_TRY(clc_mapping_write_back(image->memory.storage, 0, image->memory.storage->nbytes));
  parameters with = {.box = *box, .access = access};
  clc_command map = {.name = "map", .enqueue = enqueue_map, CLC_OBJECTS(image), CLC_DATA(with)};
  return clc_mapping_issue(order, map, &image->memory, image->format.value, values, access);
}

clc_status clc_image_initialize(clc_image *image, clc_host *data, clc_event **ready) {
  clc_order order = {.event = ready};
  CLC_TRY(clc_context_setup_queue(image->memory.context, &order.queue));
  clc_box box = clc_image_whole(image);
  if (data) return clc_image_write(&order, image, &box, data);
  return clc_image_fill(&order, image, &box, &(cl_uint4){{0}});
}
