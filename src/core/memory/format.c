#include "core/memory/format.h"

const clc_channel_order clc_channel_orders[] = {
    {"rgba", CL_RGBA, "rgba"},
    {"bgra", CL_BGRA, "bgra"},
    {"argb", CL_ARGB, "argb"},
    {"abgr", CL_ABGR, "abgr"},
    {"r", CL_R, "r"},
    {"a", CL_A, "a"},
    {"rg", CL_RG, "rg"},
    {"ra", CL_RA, "ra"},
    {"rgb", CL_RGB, "rgb"},
    {"rgbx", CL_RGBx, "rgb"},
    {"intensity", CL_INTENSITY, "y"},
    {"luminance", CL_LUMINANCE, "y"},
    {"depth", CL_DEPTH, "y"},
    {"srgba", CL_sRGBA, "rgba"},
    {"sbgra", CL_sBGRA, "bgra"},
    {0},
};

const clc_channel_type clc_channel_types[] = {
    {"unorm_int8", CL_UNORM_INT8, CLC_UCHAR, false},
    {"unorm_int16", CL_UNORM_INT16, CLC_USHORT, false},
    {"snorm_int8", CL_SNORM_INT8, CLC_CHAR, false},
    {"snorm_int16", CL_SNORM_INT16, CLC_SHORT, false},
    {"unsigned_int8", CL_UNSIGNED_INT8, CLC_UCHAR, false},
    {"unsigned_int16", CL_UNSIGNED_INT16, CLC_USHORT, false},
    {"unsigned_int32", CL_UNSIGNED_INT32, CLC_UINT, false},
    {"signed_int8", CL_SIGNED_INT8, CLC_CHAR, false},
    {"signed_int16", CL_SIGNED_INT16, CLC_SHORT, false},
    {"signed_int32", CL_SIGNED_INT32, CLC_INT, false},
    {"half_float", CL_HALF_FLOAT, CLC_HALF, false},
    {"float", CL_FLOAT, CLC_FLOAT, false},
    {"unorm_short_565", CL_UNORM_SHORT_565, CLC_USHORT, true},
    {"unorm_short_555", CL_UNORM_SHORT_555, CLC_USHORT, true},
    {"unorm_int_101010", CL_UNORM_INT_101010, CLC_UINT, true},
    {"unorm_int_101010_2", CL_UNORM_INT_101010_2, CLC_UINT, true},
    {0},
};

bool clc_format_describe(cl_image_format id, clc_format *out) {
  const clc_channel_order *order = clc_channel_orders;
  const clc_channel_type *type = clc_channel_types;
  while (order->name && order->id != id.image_channel_order)
    order++;
  while (type->name && type->id != id.image_channel_data_type)
    type++;
  if (!order->name || !type->name) return false;
  size_t values = type->packed ? 1 : strlen(order->channels);
  *out = (clc_format){
      .cl = id,
      .order = order->name,
      .type = type->name,
      .channels = order->channels,
      .packed = type->packed,
      .value = clc_scalar_type(type->stored),
      .pixel = &clc_types[type->stored][values - 1], /* widths run 1, 2, 3, 4 */
  };
  return values != 3; /* drivers disagree on whether such a pixel is padded */
}

clc_status clc_format_check_buffer(const clc_format *format, const clc_type *type, size_t nbytes) {
  if (!clc_type_match(format->value, type, nbytes)) return CLC_OK;
  return CLC_FAIL("an image of %s needs a buffer of %s, got a buffer of %s", format->type,
                  format->value->name, type->name);
}

/* Values pass between pixels and samples as 16-bit levels, which is exact for 8 and 16 bits. */
enum { FULL = 65535, PER_BYTE_LEVEL = FULL / 255 };

static unsigned level_of(double value) {
  return value >= 1 ? FULL : value > 0 ? (unsigned)(value * FULL + 0.5) : 0;
}

static unsigned get_level(clc_scalar scalar, const void *values, size_t i) {
  if (scalar == CLC_UCHAR) return ((const uint8_t *)values)[i] * PER_BYTE_LEVEL;
  if (scalar == CLC_FLOAT) return level_of(((const float *)values)[i]);
  uint16_t bits = ((const uint16_t *)values)[i];
  return scalar == CLC_HALF ? level_of(clc_half_to_double(bits)) : bits;
}

static void set_level(clc_scalar scalar, void *values, size_t i, unsigned level) {
  if (scalar == CLC_UCHAR)
    ((uint8_t *)values)[i] = (level + PER_BYTE_LEVEL / 2) / PER_BYTE_LEVEL;
  else if (scalar == CLC_FLOAT)
    ((float *)values)[i] = (float)level / FULL;
  else
    ((uint16_t *)values)[i] =
        scalar == CLC_HALF ? clc_half_from_double((double)level / FULL) : level;
}

clc_status clc_format_check_picture(const clc_format *format) {
  clc_scalar scalar = format->value->scalar;
  bool has_levels =
      scalar == CLC_UCHAR || scalar == CLC_USHORT || scalar == CLC_HALF || scalar == CLC_FLOAT;
  if (has_levels && !format->packed) return CLC_OK;
  return CLC_FAIL("a PNG file cannot hold %s values: they must be unsigned with 8 or 16 bits, or "
                  "floating-point",
                  format->type);
}

typedef struct {
  const char *channels;
  clc_scalar scalar;
} layout;

/* Each channel of `to` takes the one of `from` with its letter. Failing that, a colour takes the
 * grey level or zero, and alpha is full. */
static void convert(layout from, const void *source, layout to, void *target, size_t pixels) {
  size_t from_count = strlen(from.channels), to_count = strlen(to.channels);
  if (from.scalar == to.scalar && !strcmp(from.channels, to.channels)) {
    memcpy(target, source, pixels * to_count * clc_scalar_type(to.scalar)->size);
    return;
  }
  for (size_t c = 0; c < to_count; c++) {
    bool is_colour = strchr("rgb", to.channels[c]);
    const char *match = strchr(from.channels, to.channels[c]);
    if (!match && is_colour) match = strchr(from.channels, 'y');
    unsigned otherwise = is_colour ? 0 : FULL;
    for (size_t i = 0; i < pixels; i++) {
      unsigned level =
          match ? get_level(from.scalar, source, i * from_count + (match - from.channels))
                : otherwise;
      set_level(to.scalar, target, i * to_count + c, level);
    }
  }
}

static layout layout_of(const clc_picture *picture) {
  static const char *const channels[] = {"y", "ya", "rgb", "rgba"};
  return (layout){channels[picture->channels - 1], picture->depth == 8 ? CLC_UCHAR : CLC_USHORT};
}

clc_status clc_format_from_picture(const clc_format *format, const clc_picture *picture,
                                   void *pixels) {
  CLC_TRY(clc_format_check_picture(format));
  if (picture->channels > 2 && strchr(format->channels, 'y'))
    return CLC_FAIL("the file is in colour, but the order '%s' holds only grey", format->order);
  convert(layout_of(picture), picture->samples, (layout){format->channels, format->value->scalar},
          pixels, picture->width * picture->height);
  return CLC_OK;
}

clc_status clc_format_encode(const clc_format *format, const void *pixels, size_t width,
                             size_t height, clc_sink *sink) {
  CLC_TRY(clc_format_check_picture(format));
  layout from = {format->channels, format->value->scalar};
  /* With no green there is one colour at most, which is shown as grey. */
  if (strlen(from.channels) == 1) from.channels = "y";
  if (format->cl.image_channel_order == CL_RA) from.channels = "ya";
  unsigned channels = (strchr(from.channels, 'g') ? 3 : 1) + (strchr(from.channels, 'a') != NULL);
  clc_picture picture = {width, height, channels, from.scalar == CLC_UCHAR ? 8 : 16, NULL};
  CLC_AUTO_FREE void *samples = CLC_TRY_ALLOC(calloc(width * height, channels * picture.depth / 8));
  picture.samples = samples;
  convert(from, pixels, layout_of(&picture), samples, width * height);
  return clc_png_encode(sink, &picture);
}
