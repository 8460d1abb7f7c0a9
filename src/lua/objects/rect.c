#include "core/memory/rect.h"

#include "lua/objects/classes.h"
#include "lua/objects/transfer.h"
#include "lua/support/value.h"

/* The options that place the region on one side of a transfer. */
typedef struct {
  const char *origin, *row_pitch, *slice_pitch;
} side;

#define SIDE(prefix) ((side){prefix "origin", prefix "row_pitch", prefix "slice_pitch"})
#define NAMES(prefix) " " prefix "origin " prefix "row_pitch " prefix "slice_pitch"

static clc_rect opt_rect(lua_State *L, int options, side names) {
  clc_rect rect = {.row_pitch = opt_count(L, options, names.row_pitch, 0),
                   .slice_pitch = opt_count(L, options, names.slice_pitch, 0)};
  opt_coordinates(L, options, names.origin, 0, rect.origin);
  return rect;
}

static void check_region(lua_State *L, int options, size_t region[3]) {
  if (!opt_coordinates(L, options, "region", 1, region)) fail(L, "the option region is needed");
}

/* q:read_rect(buf, options) -> event */
static int queue_read_rect(lua_State *L) {
  request call = queue_request(L);
  clc_buffer *buffer = check_object(L, 2, CLC_BUFFER);
  read_command_options(L, &call, 3, "region" NAMES("") NAMES("host_") " as into");
  size_t region[3], count;
  check_region(L, 3, region);
  clc_rect from = opt_rect(L, 3, SIDE("")), to = opt_rect(L, 3, SIDE("host_"));
  check(L, clc_rect_measure(&from, region, buffer->count, "buffer", &count));
  bool placed = to.row_pitch || to.slice_pitch || to.origin[0] || to.origin[1] || to.origin[2];
  if (placed && !push_option(L, 3, "into"))
    fail(L, "host_origin and the host's pitches need a host array to read into");
  result_form form;
  clc_host *into = read_destination(L, &call, 3, buffer->type, count, &form);
  check(L, clc_rect_read(&call.order, region, buffer, &from, into, &to));
  return finish_command(L, &call, into, form);
}

/* q:write_rect(buf, data, options) -> event */
static int queue_write_rect(lua_State *L) {
  request call = queue_request(L);
  clc_buffer *buffer = check_object(L, 2, CLC_BUFFER);
  read_command_options(L, &call, 4, "region" NAMES("") NAMES("host_"));
  size_t region[3];
  check_region(L, 4, region);
  clc_rect from = opt_rect(L, 4, SIDE("host_")), to = opt_rect(L, 4, SIDE(""));
  clc_host *data = check_data(L, 3, buffer->memory.context, buffer->type);
  check(L, clc_rect_write(&call.order, region, data, &from, buffer, &to));
  return finish_command(L, &call, NULL, AS_NOTHING);
}

/* q:copy_rect(src, dst, options) -> event */
static int queue_copy_rect(lua_State *L) {
  request call = queue_request(L);
  clc_buffer *source = check_object(L, 2, CLC_BUFFER), *target = check_object(L, 3, CLC_BUFFER);
  read_command_options(L, &call, 4, "region" NAMES("src_") NAMES("dst_"));
  size_t region[3];
  check_region(L, 4, region);
  clc_rect from = opt_rect(L, 4, SIDE("src_")), to = opt_rect(L, 4, SIDE("dst_"));
  check(L, clc_rect_copy(&call.order, region, source, &from, target, &to));
  return finish_command(L, &call, NULL, AS_NOTHING);
}

static const entry queue_methods[] = {
    {"read_rect", queue_read_rect, 3},
    {"write_rect", queue_write_rect, 4},
    {"copy_rect", queue_copy_rect, 4},
    {0},
};

void open_rect(lua_State *L) {
  extend_class(L, &(handle_class){.kind = CLC_QUEUE, .methods = queue_methods});
}
