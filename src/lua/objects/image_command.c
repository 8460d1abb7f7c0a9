/* The image forms of the commands of transfer.h. */
#include "core/memory/image_command.h"

#include "lua/objects/transfer.h"
#include "lua/support/value.h"

/* With no region, the box reaches from its origin to the image's far corner. */
static clc_box opt_box(lua_State *L, int options, const char *origin, const clc_image *image) {
  clc_box box = clc_image_whole(image);
  if (!opt_coordinates(L, options, origin, 0, box.origin))
    opt_coordinates(L, options, "origin", 0, box.origin);
  if (!opt_coordinates(L, options, "region", 1, box.region))
    for (int i = 0; i < 3; i++)
      box.region[i] -= box.origin[i] < box.region[i] ? box.origin[i] : box.region[i];
  return box;
}

/* Reads the options of a command on one image, and gives that. */
static clc_image *read_box(lua_State *L, request *call, int options, const char *names,
                           clc_box *box) {
  clc_image *image = check_object(L, call->at, CLC_IMAGE);
  read_command_options(L, call, options, names);
  *box = opt_box(L, options, "origin", image);
  return image;
}

/* read(image [, options]) */
int image_read(lua_State *L, request *call) {
  clc_box box;
  clc_image *image = read_box(L, call, call->at + 1, "origin region as into", &box);
  size_t values;
  check(L, clc_image_measure(image, &box, &values));
  result_form form;
  clc_host *into = read_destination(L, call, call->at + 1, image->format.value, values, &form);
  check(L, clc_image_read(&call->order, image, &box, into));
  return finish_command(L, call, into, form);
}

/* write(image, data [, options]) */
int image_write(lua_State *L, request *call) {
  clc_box box;
  clc_image *image = read_box(L, call, call->at + 2, "origin region", &box);
  /* A flat list of channel values, their bytes, or a host array of them or of whole pixels. */
  clc_host *data = check_data(L, call->at + 1, image->memory.context, image->format.value);
  check(L, clc_image_write(&call->order, image, &box, data));
  return finish_command(L, call, NULL, AS_NOTHING);
}

/* A list of one pixel's channel values, or a number for all of them. */
static void check_pixel(lua_State *L, int index, const clc_format *format, void *out) {
  size_t channels = format->pixel->width, size = format->value->size;
  if (lua_istable(L, index)) {
    size_t count = check_list(L, index, "the pixel");
    if (count != channels)
      fail(L, "a pixel of order '%s' has %zu value%s, got %zu", format->order, channels,
           channels == 1 ? "" : "s", count);
    to_elements(L, index, format->value, count, out);
    return;
  }
  if (to_value(L, index, format->value, out)) fail(L, "the pixel %s", clc_error_message());
  for (size_t i = 1; i < channels; i++)
    memcpy((char *)out + i * size, out, size);
}

/* fill(image, pixel [, options]) */
int image_fill(lua_State *L, request *call) {
  clc_box box;
  clc_image *image = read_box(L, call, call->at + 2, "origin region", &box);
  cl_uint4 pixel;
  check_pixel(L, call->at + 1, &image->format, &pixel);
  check(L, clc_image_fill(&call->order, image, &box, &pixel));
  return finish_command(L, call, NULL, AS_NOTHING);
}

/* map(image [, options]) */
int image_map(lua_State *L, request *call) {
  clc_box box;
  clc_image *image = read_box(L, call, call->at + 1, "origin region access", &box);
  check(L, clc_image_map(&call->order, image, &box, opt_map_access(L, call->at + 1)));
  return finish_command(L, call, NULL, AS_HOST);
}

/* copy(source, destination [, options]) */
int image_copy(lua_State *L, request *call) {
  int source = call->at, destination = call->at + 1, options = call->at + 2;
  clc_image *from = test_object(L, source, CLC_IMAGE), *to = test_object(L, destination, CLC_IMAGE);
  if (from && to) {
    read_command_options(L, call, options, "origin src_origin dst_origin region");
    clc_box box = opt_box(L, options, "src_origin", from);
    clc_box target = opt_box(L, options, "dst_origin", to);
    check(L, clc_image_copy(&call->order, from, &box, to, target.origin));
  } else if (from) {
    clc_buffer *buffer = check_object(L, destination, CLC_BUFFER);
    read_command_options(L, call, options, "origin src_origin region dst_offset");
    clc_box box = opt_box(L, options, "src_origin", from);
    size_t offset = opt_count(L, options, "dst_offset", 0);
    check(L, clc_image_to_buffer(&call->order, from, &box, buffer, offset));
  } else {
    clc_buffer *buffer = check_object(L, source, CLC_BUFFER);
    to = check_object(L, destination, CLC_IMAGE);
    read_command_options(L, call, options, "origin dst_origin region src_offset");
    clc_box box = opt_box(L, options, "dst_origin", to);
    size_t offset = opt_count(L, options, "src_offset", 0);
    check(L, clc_image_from_buffer(&call->order, buffer, offset, to, &box));
  }
  return finish_command(L, call, NULL, AS_NOTHING);
}
