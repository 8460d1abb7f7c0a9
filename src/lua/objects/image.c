#include "core/memory/image_command.h"
#include "lua/objects/classes.h"
#include "lua/objects/transfer.h"
#include "lua/support/value.h"
#include "lua/support/wait.h"

#include <math.h>

static clc_image *check_image(lua_State *L) {
  return check_object(L, 1, CLC_IMAGE);
}

static void refuse_both(lua_State *L, int options, const char *one, const char *other) {
  int top = lua_gettop(L);
  if (push_option(L, options, one) && push_option(L, options, other))
    fail(L, "give either %s or %s, not both", one, other);
  lua_settop(L, top);
}

static clc_image_options check_image_options(lua_State *L, int index, bool from_file) {
  clc_image_options options = {.access = opt_kernel_access(L, index)};
  for (clc_axis axis = 0; axis < CLC_AXIS_COUNT; axis++) {
    const char *name = clc_axis_names[axis];
    refuse_both(L, index, "file", name);
    options.sizes[axis] = opt_count(L, index, name, 0);
    if (!opt_count(L, index, name, 1)) fail(L, "%s must be at least 1", name);
  }
  refuse_both(L, index, "file", "data");
  refuse_both(L, index, "file", "buffer");
  refuse_both(L, index, "data", "buffer");
  options.buffer = opt_object(L, index, "buffer", CLC_BUFFER);
  options.format.image_channel_order =
      clc_channel_orders[opt_choice(L, index, "order", clc_channel_orders, 0)].id;
  int type = opt_choice(L, index, "type", clc_channel_types, from_file ? -1 : 0);
  if (type >= 0) options.format.image_channel_data_type = clc_channel_types[type].id;
  return options;
}

static int return_new_image(lua_State *L) {
  release_handle(L, lua_gettop(L));
  lua_pop(L, 1);
  return throttle(L, NULL, 1);
}

/* ctx:image(options) -> image */
static int context_image(lua_State *L) {
  clc_context *context = check_object(L, 1, CLC_CONTEXT);
  check_options(L, 2, "width height depth layers order type data kernel_access file orient buffer");
  const char *path = opt_text(L, 2, "file");
  clc_image_options options = check_image_options(L, 2, path);
  clc_image **image = new_handle(L, CLC_IMAGE);
  int result = lua_gettop(L);
  clc_host *data = NULL;
  if (path) {
    clc_host **pixels = new_handle(L, CLC_INTERNAL);
    check(L,
          clc_image_load(context, path, opt_boolean(L, 2, "orient", true), options, pixels, image));
    data = *pixels;
  } else {
    if (push_option(L, 2, "orient")) fail(L, "orient goes only with file");
    check(L, clc_image_create(context, &options, image));
    if (options.buffer) return 1;
    if (push_option(L, 2, "data"))
      data = check_data(L, lua_gettop(L), context, (*image)->format.value);
  }
  lua_pushvalue(L, result);
  check(L, clc_image_initialize(*image, data, new_handle(L, CLC_EVENT)));
  /* The command holds the pixels now, so they need not wait for the collector. */
  for (int i = result; i < lua_gettop(L); i++)
    if (handle_kind(L, i) == CLC_INTERNAL) release_handle(L, i);
  return wait_for(L, INFINITY, return_new_image);
}

/* ctx:image_formats([options]) -> { { order =, type = }, ... } */
static int context_image_formats(lua_State *L) {
  clc_context *context = check_object(L, 1, CLC_CONTEXT);
  check_options(L, 2, "kind kernel_access");
  int kind = opt_choice(L, 2, "kind", clc_image_kinds, -1);
  cl_mem_object_type type = kind < 0 ? CL_MEM_OBJECT_IMAGE2D : clc_image_kinds[kind].type;
  clc_format *formats = new_scratch(L, CLC_MAX_FORMATS * sizeof *formats);
  size_t count;
  check(L, clc_image_formats(context, type, opt_kernel_access(L, 2), formats, &count));
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    lua_createtable(L, 0, 2);
    set_text(L, "order", formats[i].order);
    set_text(L, "type", formats[i].type);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

/* What saving needs once the pixels have come: by then the image may have been released. */
typedef struct {
  clc_format format;
  size_t width, height;
  const clc_host *pixels;
} snapshot;

enum { SAVE_PATH = 2, SAVE_OPTIONS, SAVE_SNAPSHOT };

static int write_picture(lua_State *L) {
  const snapshot *shot = lua_touserdata(L, SAVE_SNAPSHOT);
  check(L, clc_format_save(&shot->format, shot->pixels->data, shot->width, shot->height,
                           lua_tostring(L, SAVE_PATH)));
  lua_pushboolean(L, true);
  return throttle(L, NULL, 1);
}

static int save_by(lua_State *L, double deadline);

/* The stack has the arguments, the deadline and an event. */
static int save_again(lua_State *L) {
  double deadline = lua_tonumber(L, -2);
  lua_pop(L, 2);
  return save_by(L, deadline);
}

/* img:save(path [, options]) -> true */
static int image_save(lua_State *L) {
  check_image(L);
  check_options(L, SAVE_OPTIONS, "after timeout");
  return save_by(L, opt_deadline(L, SAVE_OPTIONS));
}

static int save_by(lua_State *L, double deadline) {
  clc_image *image = check_image(L);
  check_text(L, SAVE_PATH, "the path");
  if (image->sizes[CLC_DEPTH] || image->sizes[CLC_LAYERS])
    fail(L, "a PNG file cannot hold %s", clc_image_kind_of(image->type)->words);
  check(L, clc_format_check_picture(&image->format));
  if (push_abandoned_read(L, image->memory.context->default_queues[0], deadline)) {
    lua_pushnumber(L, deadline);
    lua_insert(L, -2);
    return wait_for_end(L, deadline, save_again);
  }
  snapshot *shot = new_scratch(L, sizeof *shot);
  *shot = (snapshot){image->format, image->extent[0], image->extent[1], NULL};
  clc_order order = {.safe = true};
  opt_after(L, SAVE_OPTIONS, &order);

  clc_context *context = image->memory.context;
  clc_host **pixels = new_handle(L, CLC_INTERNAL);
  order.event = new_handle(L, CLC_EVENT);
  check(L, clc_host_staging(context, image->format.pixel, shot->width * shot->height, pixels));
  shot->pixels = *pixels;
  check(L, clc_context_queue(context, NULL, &order.queue));
  clc_box box = clc_image_whole(image);
  check(L, clc_image_read(&order, image, &box, *pixels));
  return wait_for_read(L, deadline, write_picture);
}

static int image_width(lua_State *L) {
  return return_size(L, check_image(L)->sizes[CLC_WIDTH]);
}

static int image_height(lua_State *L) {
  return return_size(L, check_image(L)->sizes[CLC_HEIGHT]);
}

static int image_depth(lua_State *L) {
  return return_size(L, check_image(L)->sizes[CLC_DEPTH]);
}

static int image_layers(lua_State *L) {
  return return_size(L, check_image(L)->sizes[CLC_LAYERS]);
}

static int image_channels(lua_State *L) {
  return return_size(L, check_image(L)->format.pixel->width);
}

static int image_nbytes(lua_State *L) {
  const clc_image *image = check_image(L);
  const size_t *extent = image->extent;
  return return_size(L, extent[0] * extent[1] * extent[2] * image->format.pixel->size);
}

static int image_kind(lua_State *L) {
  lua_pushstring(L, clc_image_kind_of(check_image(L)->type)->name);
  return 1;
}

/* image2d<rgba, unorm_int8>[640 x 480] on NVIDIA H100 */
static int image_tostring(lua_State *L) {
  const clc_image *image = check_image(L);
  const clc_image_kind *kind = clc_image_kind_of(image->type);
  lua_pushfstring(L, "image%s<%s, %s>[", kind->name, image->format.order, image->format.type);
  for (unsigned i = 0; i < kind->rank; i++)
    lua_pushfstring(L, i ? " x %I" : "%I", (lua_Integer)image->extent[i]);
  lua_pushfstring(L, "] on %s", image->memory.context->devices[0]->name);
  lua_concat(L, (int)kind->rank + 2);
  return 1;
}

const handle_class image_class = {
    .kind = CLC_IMAGE,
    .methods = ENTRIES({"save", image_save, 3}),
    .properties = ENTRIES(
        {"width", image_width, 1}, {"height", image_height, 1}, {"depth", image_depth, 1},
        {"layers", image_layers, 1}, {"channels", image_channels, 1}, {"nbytes", image_nbytes, 1},
        {"kind", image_kind, 1}, MEMBER("order", clc_image, format.order),
        MEMBER("type", clc_image, format.type), MEMBER("value_type", clc_image, format.value),
        MEMBER("context", clc_image, memory.context), MEMBER("buffer", clc_image, buffer)),
    .context_methods =
        ENTRIES({"image", context_image, 2}, {"image_formats", context_image_formats, 2}),
    .tostring = image_tostring,
};
