#include "core/memory/rect.h"

#include "core/memory/chain.h"

static bool is_empty(const size_t region[3]) {
  return !region[0] || !region[1] || !region[2];
}

/* Sizes that overflow become SIZE_MAX, which no memory has. */
static size_t plus(size_t a, size_t b) {
  return __builtin_add_overflow(a, b, &a) ? SIZE_MAX : a;
}
static size_t times(size_t a, size_t b) {
  return __builtin_mul_overflow(a, b, &a) ? SIZE_MAX : a;
}

/* Fills in the pitches, and checks the bounds. */
static clc_status resolve(clc_rect *rect, const size_t region[3], size_t total, const char *what) {
  size_t ends[3];
  for (int i = 0; i < 3; i++)
    ends[i] = plus(rect->origin[i], region[i]);
  bool has_slices = ends[2] > 1, has_rows = has_slices || ends[1] > 1;
  if (!rect->row_pitch) rect->row_pitch = has_rows ? region[0] : ends[0];
  if (!rect->slice_pitch)
    rect->slice_pitch = times(rect->row_pitch, has_slices ? region[1] : ends[1]);
  size_t row = rect->row_pitch, slice = rect->slice_pitch;

  if (ends[0] > row)
    return CLC_FAIL("origin %zu and region %zu do not fit in the %s's row pitch of %zu",
                    rect->origin[0], region[0], what, row);
  size_t end = plus(ends[0], plus(times(ends[1] - 1, row), times(ends[2] - 1, slice)));
  if (end == SIZE_MAX) return CLC_FAIL("the region's place in the %s overflows", what);
  if (slice % row)
    return CLC_FAIL("the %s's slice pitch of %zu is not a multiple of its row pitch of %zu", what,
                    slice, row);
  if (ends[1] > slice / row)
    return CLC_FAIL("origin %zu and region %zu do not fit in the %zu rows of the %s's slice pitch",
                    rect->origin[1], region[1], slice / row, what);
  if (end > total)
    return CLC_FAIL("the region ends at element %zu, past the end of the %s, which has %zu", end,
                    what, total);

  /* A pitch that is never stepped over may be of any size, and must not reach the driver. */
  if (!has_rows) rect->row_pitch = ends[0];
  if (!has_slices) rect->slice_pitch = rect->row_pitch * ends[1];
  return CLC_OK;
}

clc_status clc_rect_measure(const clc_rect *rect, const size_t region[3], size_t total,
                            const char *what, size_t *count) {
  clc_rect resolved = *rect;
  if (!is_empty(region)) CLC_TRY(resolve(&resolved, region, total, what));
  *count = region[0] * region[1] * region[2];
  return CLC_OK;
}

/* As OpenCL wants them: the first coordinates and the pitches are in bytes. */
typedef struct {
  size_t region[3];
  clc_rect from, to;
} transfer;

typedef struct {
  const clc_rect *rect;
  const char *what;
  size_t nbytes;
  size_t start; /* of a buffer in its storage, in bytes */
} side;

static side side_of(const clc_buffer *buffer, const clc_rect *rect, const char *what) {
  return (side){rect, what, buffer->nbytes, buffer->origin};
}

static clc_status place(side where, const size_t region[3], size_t size, clc_rect *out) {
  *out = *where.rect;
  if (is_empty(region)) return CLC_OK;
  CLC_TRY(resolve(out, region, where.nbytes / size, where.what));
  out->origin[0] = where.start + out->origin[0] * size;
  out->row_pitch *= size;
  out->slice_pitch *= size;
  return CLC_OK;
}

static clc_status plan(const size_t region[3], size_t size, side from, side to, transfer *out) {
  *out = (transfer){.region = {times(region[0], size), region[1], region[2]}};
  CLC_TRY(place(from, region, size, &out->from));
  return place(to, region, size, &out->to);
}

/* One command's share of a transfer. A side that is the host array has no buffer. */
static clc_status issue_part(const clc_order *order, clc_command command, const transfer *with,
                             clc_buffer *from, clc_buffer *to) {
  command.nbytes = with->region[0] * with->region[1] * with->region[2];
  if (!command.nbytes) command.enqueue = NULL;
  void *objects[] = {from, to};
  command.objects = objects;
  command.object_count = CLC_LENGTH(objects);
  command.data = with;
  command.data_size = sizeof *with;
  return clc_command_issue(order, &command);
}

static size_t start_of(const clc_rect *rect) {
  return rect->origin[0] + rect->origin[1] * rect->row_pitch + rect->origin[2] * rect->slice_pitch;
}

/* Whether the buffer ends before the last slice that the region touches does. */
static bool is_ragged(const clc_rect *rect, const size_t region[3], const clc_buffer *buffer) {
  if (!buffer) return false;
  size_t end = plus(buffer->origin, times(rect->origin[2] + region[2], rect->slice_pitch));
  return end > buffer->memory.storage->nbytes;
}

/* The part of a side that begins `skip` slices and rows in, with pitches no larger than it needs.
 */
static clc_rect part_of(const clc_rect *rect, const size_t skip[3], const size_t region[3]) {
  size_t row = region[1] > 1 || region[2] > 1 ? rect->row_pitch : region[0];
  return (clc_rect){
      .origin = {start_of(rect) + skip[1] * rect->row_pitch + skip[2] * rect->slice_pitch},
      .row_pitch = row,
      .slice_pitch = region[2] > 1 ? rect->slice_pitch : row * region[1]};
}

/* Issues all but the last slice, then all but the last row of that, then the row. */
static clc_status issue_in_parts(const clc_order *order, clc_command command, const transfer *with,
                                 clc_buffer *from, clc_buffer *to) {
  const size_t *size = with->region;
  const size_t regions[][3] = {
      {size[0], size[1], size[2] - 1}, {size[0], size[1] - 1, 1}, {size[0], 1, 1}};
  const size_t skips[][3] = {{0, 0, 0}, {0, 0, size[2] - 1}, {0, size[1] - 1, size[2] - 1}};
  CLC_SCOPED(clc_chain, slices);
  CLC_SCOPED(clc_chain, rows);
  clc_chain_split(&slices, order);
  clc_chain_split(&rows, &slices.second);
  const clc_order *orders[] = {&slices.first, &rows.first, &rows.second};
  for (size_t i = 0; i < CLC_LENGTH(orders); i++) {
    transfer part = {{regions[i][0], regions[i][1], regions[i][2]},
                     part_of(&with->from, skips[i], regions[i]),
                     part_of(&with->to, skips[i], regions[i])};
    CLC_TRY(issue_part(orders[i], command, &part, from, to));
  }
  return CLC_OK;
}

static clc_status issue(const clc_order *order, clc_command command, const transfer *with,
                        clc_buffer *from, clc_buffer *to) {
  if (command.host && command.host == (from ? from : to)->memory.storage->shared)
    return CLC_FAIL("the host array shares the buffer's memory: use copy_rect");
  /* OpenCL lets a buffer end with the region's last element, but NVIDIA wants whole rows. */
  bool ragged = !is_empty(with->region) && (is_ragged(&with->from, with->region, from) ||
                                            is_ragged(&with->to, with->region, to));
  return (ragged ? issue_in_parts : issue_part)(order, command, with, from, to);
}

#define PITCHES(rect) (rect).row_pitch, (rect).slice_pitch

static clc_status enqueue_read(const clc_command *command, const clc_slot *slot) {
  const transfer *with = command->data;
  return CLC_CL(clEnqueueReadBufferRect(slot->queue, clc_storage_handle(command, 0), CL_FALSE,
                                        with->from.origin, with->to.origin, with->region,
                                        PITCHES(with->from), PITCHES(with->to), command->host->data,
                                        CLC_WAITS(slot)),
                "cannot read the region");
}

clc_status clc_rect_read(const clc_order *order, const size_t region[3], clc_buffer *from,
                         const clc_rect *from_rect, clc_host *to, const clc_rect *to_rect) {
  transfer with;
  CLC_TRY(plan(region, from->type->size, side_of(from, from_rect, "buffer"),
               (side){to_rect, "host array", to->nbytes, 0}, &with));
  clc_command read = {.name = "read", .enqueue = enqueue_read, .host = to, .fills_host = true};
  return issue(order, read, &with, from, NULL);
}

static clc_status enqueue_write(const clc_command *command, const clc_slot *slot) {
  const transfer *with = command->data;
  return CLC_CL(clEnqueueWriteBufferRect(slot->queue, clc_storage_handle(command, 1), CL_FALSE,
                                         with->to.origin, with->from.origin, with->region,
                                         PITCHES(with->to), PITCHES(with->from),
                                         command->host->data, CLC_WAITS(slot)),
                "cannot write the region");
}

clc_status clc_rect_write(const clc_order *order, const size_t region[3], clc_host *from,
                          const clc_rect *from_rect, clc_buffer *to, const clc_rect *to_rect) {
  transfer with;
  CLC_TRY(plan(region, to->type->size, (side){from_rect, "data", from->nbytes, 0},
               side_of(to, to_rect, "buffer"), &with));
  clc_command write = {.name = "write", .enqueue = enqueue_write, .host = from};
  return issue(order, write, &with, NULL, to);
}

static clc_status enqueue_copy(const clc_command *command, const clc_slot *slot) {
  const transfer *with = command->data;
  return CLC_CL(clEnqueueCopyBufferRect(slot->queue, clc_storage_handle(command, 0),
                                        clc_storage_handle(command, 1), with->from.origin,
                                        with->to.origin, with->region, PITCHES(with->from),
                                        PITCHES(with->to), CLC_WAITS(slot)),
                "cannot copy the region");
}

clc_status clc_rect_copy(const clc_order *order, const size_t region[3], clc_buffer *from,
                         const clc_rect *from_rect, clc_buffer *to, const clc_rect *to_rect) {
  if (clc_type_match(from->type, to->type, to->nbytes) || from->type->size != to->type->size)
    return CLC_FAIL("the source is a buffer of %s, but the destination is a buffer of %s",
                    from->type->name, to->type->name);
  size_t size = from->type->size;
  side source = side_of(from, from_rect, "source"), target = side_of(to, to_rect, "destination");
  clc_command copy = {.name = "copy", .enqueue = enqueue_copy};
  transfer with;
  CLC_TRY(plan(region, size, source, target, &with));
  if (from->memory.storage != to->memory.storage || is_empty(region))
    return issue(order, copy, &with, from, to);

  /* Within one buffer OpenCL refuses an overlap, and also pitches that differ. */
  CLC_SCOPED(clc_chain, chain);
  CLC_TRY(clc_chain_begin(&chain, order, from->type, region[0] * region[1] * region[2]));
  side scratch = side_of(chain.scratch, &(clc_rect){.row_pitch = 0}, "scratch buffer");
  CLC_TRY(plan(region, size, source, scratch, &with));
  CLC_TRY(issue(&chain.first, copy, &with, from, chain.scratch));
  CLC_TRY(plan(region, size, scratch, target, &with));
  return issue(&chain.second, copy, &with, chain.scratch, to);
}
