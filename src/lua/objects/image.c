#include "core/memory/image_command.h"
#include "lua/objects/classes.h"
#include "lua/objects/transfer.h"
#include "lua/support/value.h"
#include "lua/support/work.h"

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

/* `source` is the option that has a PNG file, or NULL. */
static clc_image_options check_image_options(lua_State *L, int index, const char *source) {
  clc_image_options options = {.access = opt_kernel_access(L, index)};
  for (clc_axis axis = 0; axis < CLC_AXIS_COUNT; axis++) {
    const char *name = clc_axis_names[axis];
    if (source) refuse_both(L, index, source, name);
    options.sizes[axis] = opt_count(L, index, name, 0);
    if (!opt_count(L, index, name, 1)) fail(L, "%s must be at least 1", name);
  }
  if (source) refuse_both(L, index, source, "data");
  if (source) refuse_both(L, index, source, "buffer");
  refuse_both(L, index, "file", "encoded");
  refuse_both(L, index, "data", "buffer");
  options.buffer = opt_object(L, index, "buffer", CLC_BUFFER);
  options.format.image_channel_order =
      clc_channel_orders[opt_choice(L, index, "order", clc_channel_orders, 0)].id;
  int type = opt_choice(L, index, "type", clc_channel_types, source ? -1 : 0);
  if (type >= 0) options.format.image_channel_data_type = clc_channel_types[type].id;
  return options;
}

static int return_new_image(lua_State *L) {
  release_handle(L, lua_gettop(L));
  lua_pop(L, 1);
  return throttle(L, NULL, 1);
}

/* The image's handle is at `result`. */
static int initialize(lua_State *L, int result, clc_host *data, double deadline) {
  lua_pushvalue(L, result);
  check(L, clc_image_initialize(peek_object(L, result), data, new_handle(L, CLC_EVENT)));
  /* The command holds the pixels now, so they need not wait for the collector. */
  for (int i = result; i < lua_gettop(L); i++)
    if (handle_kind(L, i) == CLC_INTERNAL) release_handle(L, i);
  return wait_for(L, deadline, return_new_image);
}

/* Loading. The stack is the context, the options and this. */
enum { LOADING = 3 };
typedef struct {
  work base;
  clc_input input;
  clc_picture_limits limits;
  bool orient;
  clc_image_options options;
  char *path;
  void *pixels;
} loading;

static void destroy_loading(void *object) {
  loading *self = object;
  free(self->path);
  free(self->pixels);
}

static clc_status decode(void *data) {
  loading *self = data;
  return clc_image_decode(&self->input, &self->limits, self->orient, &self->options, &self->pixels);
}

static int return_loaded(lua_State *L) {
  loading *self = work_at(L, LOADING);
  clc_context *context = check_object(L, 1, CLC_CONTEXT);
  clc_image **image = new_handle(L, CLC_IMAGE);
  check(L, clc_image_create(context, &self->options, image));
  clc_host **pixels = new_handle(L, CLC_INTERNAL);
  check(L, clc_host_take_over(get_runtime(L), (*image)->format.pixel,
                              (*image)->extent[0] * (*image)->extent[1], self->pixels, self->pixels,
                              clc_host_free_block, pixels));
  self->pixels = NULL;
  return initialize(L, lua_gettop(L) - 1, *pixels, self->base.deadline);
}

static int load_image(lua_State *L, const clc_context *context, const char *source) {
  static const clc_class loading_class = {CLC_INTERNAL, sizeof(loading), 0, destroy_loading};
  lua_settop(L, 2);
  loading *self = push_work(L, &loading_class, opt_deadline(L, 2));
  self->options = check_image_options(L, 2, source);
  self->orient = opt_boolean(L, 2, "orient", true);
  check(L, clc_image_limits(context, &self->limits));
  self->limits.bytes = opt_limit(L, 2, self->limits.bytes);
  const char *path = opt_text(L, 2, "file");
  if (path) check(L, clc_copy_text(path, SIZE_MAX, &self->path));
  if (!path && !push_option(L, 2, "encoded")) lua_pushnil(L);
  self->input = path ? (clc_input){self->path} : lend_bytes(L, LOADING, lua_gettop(L), "encoded");
  return await_work(L, LOADING, decode, return_loaded);
}

/* ctx:image(options) -> image */
static int context_image(lua_State *L) {
  clc_context *context = check_object(L, 1, CLC_CONTEXT);
  check_options(L, 2,
                "width height depth layers order type data kernel_access "
                "file encoded orient max_bytes buffer timeout");
  if (push_option(L, 2, "file")) return load_image(L, context, "file");
  if (push_option(L, 2, "encoded")) return load_image(L, context, "encoded");
  if (push_option(L, 2, "orient")) fail(L, "orient goes only with file or encoded");
  if (push_option(L, 2, "max_bytes")) fail(L, "max_bytes goes only with file or encoded");
  double deadline = opt_deadline(L, 2);
  clc_image_options options = check_image_options(L, 2, NULL);
  clc_image **image = new_handle(L, CLC_IMAGE);
  int result = lua_gettop(L);
  check(L, clc_image_create(context, &options, image));
  if (options.buffer) return 1;
  clc_host *data = push_option(L, 2, "data")
                       ? check_data(L, lua_gettop(L), context, (*image)->format.value)
                       : NULL;
  return initialize(L, result, data, deadline);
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

/* Saving. The stack is the image, the path or the format, the options and this. The image may be
 * released before its pixels have come. */
enum { TARGET = 2, SAVE_OPTIONS, SAVING };
typedef struct {
  work base;
  char *path; /* NULL to encode */
  clc_format format;
  size_t width, height;
  clc_host *pixels;
  clc_sink sink;
} saving;

static void destroy_saving(void *object) {
  saving *self = object;
  free(self->path);
  clc_release(self->pixels);
  clc_text_free(&self->sink.bytes);
}

static clc_status encode(void *data) {
  saving *self = data;
  CLC_TRY(clc_sink_open(self->path, 0666, &self->sink));
  return clc_sink_close(&self->sink, clc_format_encode(&self->format, self->pixels->data,
                                                       self->width, self->height, &self->sink));
}

static int return_saved(lua_State *L) {
  const saving *self = work_at(L, SAVING);
  if (!self->path) return return_bytes(L, SAVING, self->sink.bytes.data, self->sink.bytes.size);
  lua_pushboolean(L, true);
  return throttle(L, NULL, 1);
}

static int after_pixels(lua_State *L) {
  recycle_handle(L);
  return await_work(L, SAVING, encode, return_saved);
}

static int read_pixels(lua_State *L) {
  saving *self = work_at(L, SAVING);
  clc_image *image = check_image(L);
  clc_context *context = image->memory.context;
  lua_settop(L, SAVING);
  if (push_abandoned_read(L, context->default_queues[0], self->base.deadline))
    return wait_for_end(L, self->base.deadline, read_pixels);
  clc_order order = {.safe = true};
  opt_after(L, SAVE_OPTIONS, &order);
  order.event = new_handle(L, CLC_EVENT);
  check(L,
        clc_host_staging(context, image->format.pixel, self->width * self->height, &self->pixels));
  check(L, clc_context_queue(context, NULL, &order.queue));
  clc_box box = clc_image_whole(image);
  check(L, clc_image_read(&order, image, &box, self->pixels));
  return wait_for_read(L, self->base.deadline, after_pixels);
}

static int save_to(lua_State *L, const clc_image *image, const char *path) {
  static const clc_class saving_class = {CLC_INTERNAL, sizeof(saving), 0, destroy_saving};
  check_options(L, SAVE_OPTIONS, "after timeout");
  if (image->sizes[CLC_DEPTH] || image->sizes[CLC_LAYERS])
    fail(L, "a PNG file cannot hold %s", clc_image_kind_of(image->type)->words);
  check(L, clc_format_check_picture(&image->format));
  saving *self = push_work(L, &saving_class, opt_deadline(L, SAVE_OPTIONS));
  if (path) check(L, clc_copy_text(path, SIZE_MAX, &self->path));
  self->format = image->format;
  self->width = image->extent[0];
  self->height = image->extent[1];
  return read_pixels(L);
}

/* img:save(path [, options]) -> true */
static int image_save(lua_State *L) {
  const clc_image *image = check_image(L);
  return save_to(L, image, check_text(L, TARGET, "the path"));
}

/* img:encode("png" [, options]) -> bytes */
static int image_encode(lua_State *L) {
  static const char *const formats[] = {"png", NULL};
  const clc_image *image = check_image(L);
  check_choice(L, TARGET, "the format", formats);
  return save_to(L, image, NULL);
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
    .methods = ENTRIES({"save", image_save, 3}, {"encode", image_encode, 3}),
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
