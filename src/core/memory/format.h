/* Image formats: what a pixel's bytes mean, and converting them to and from a picture's samples.
 * Everything here is static data or works on the caller's, so any thread may call it. */
#pragma once

#include "core/base/picture.h"
#include "core/runtime/type.h"

/* OpenCL's id, name, channels in memory. y is a grey level. */
#define CLC_CHANNEL_ORDERS(X)                                                                      \
  X(CL_RGBA, "rgba", "rgba")                                                                       \
  X(CL_BGRA, "bgra", "bgra")                                                                       \
  X(CL_ARGB, "argb", "argb")                                                                       \
  X(CL_ABGR, "abgr", "abgr")                                                                       \
  X(CL_R, "r", "r")                                                                                \
  X(CL_A, "a", "a")                                                                                \
  X(CL_RG, "rg", "rg")                                                                             \
  X(CL_RA, "ra", "ra")                                                                             \
  X(CL_RGB, "rgb", "rgb")                                                                          \
  X(CL_RGBx, "rgbx", "rgb")                                                                        \
  X(CL_INTENSITY, "intensity", "y")                                                                \
  X(CL_LUMINANCE, "luminance", "y")                                                                \
  X(CL_DEPTH, "depth", "y")                                                                        \
  X(CL_sRGBA, "srgba", "rgba")                                                                     \
  X(CL_sBGRA, "sbgra", "bgra")

/* OpenCL's id, name, stored scalar, whether one scalar holds a whole pixel */
#define CLC_CHANNEL_TYPES(X)                                                                       \
  X(CL_UNORM_INT8, "unorm_int8", CLC_UCHAR, false)                                                 \
  X(CL_UNORM_INT16, "unorm_int16", CLC_USHORT, false)                                              \
  X(CL_SNORM_INT8, "snorm_int8", CLC_CHAR, false)                                                  \
  X(CL_SNORM_INT16, "snorm_int16", CLC_SHORT, false)                                               \
  X(CL_UNSIGNED_INT8, "unsigned_int8", CLC_UCHAR, false)                                           \
  X(CL_UNSIGNED_INT16, "unsigned_int16", CLC_USHORT, false)                                        \
  X(CL_UNSIGNED_INT32, "unsigned_int32", CLC_UINT, false)                                          \
  X(CL_SIGNED_INT8, "signed_int8", CLC_CHAR, false)                                                \
  X(CL_SIGNED_INT16, "signed_int16", CLC_SHORT, false)                                             \
  X(CL_SIGNED_INT32, "signed_int32", CLC_INT, false)                                               \
  X(CL_HALF_FLOAT, "half_float", CLC_HALF, false)                                                  \
  X(CL_FLOAT, "float", CLC_FLOAT, false)                                                           \
  X(CL_UNORM_SHORT_565, "unorm_short_565", CLC_USHORT, true)                                       \
  X(CL_UNORM_SHORT_555, "unorm_short_555", CLC_USHORT, true)                                       \
  X(CL_UNORM_INT_101010, "unorm_int_101010", CLC_UINT, true)                                       \
  X(CL_UNORM_INT_101010_2, "unorm_int_101010_2", CLC_UINT, true)

/* The names of the two lists, each ending with NULL, and OpenCL's ids in the same places. */
extern const char *const clc_order_names[], *const clc_channel_type_names[];
extern const cl_uint clc_order_ids[], clc_channel_type_ids[];

#define CLC_ONE_MORE(...) +1 // NOLINT(bugprone-macro-parentheses): it is a term of a sum
enum { CLC_MAX_FORMATS = (CLC_CHANNEL_ORDERS(CLC_ONE_MORE)) * (CLC_CHANNEL_TYPES(CLC_ONE_MORE)) };

typedef struct {
  cl_image_format cl;
  const char *order, *type; /* their names */
  const char *channels;     /* "bgra" */
  bool packed;
  const clc_type *value; /* one stored channel value */
  const clc_type *pixel; /* that, or a vector of them */
} clc_format;

/* False if clcore does not know how the format is stored. Any names that it knows are still set. */
bool clc_format_describe(cl_image_format id, clc_format *out);

/* An error unless a buffer of `nbytes` of `type` is made of this format's channel values. */
clc_status clc_format_check_buffer(const clc_format *format, const clc_type *type, size_t nbytes);

/* An error unless pixels of this format can be converted to and from a picture's samples. */
clc_status clc_format_check_picture(const clc_format *format);

/* Fills `pixels`, which has room for all of the picture's. A grey picture gives red, green and
 * blue alike, and one with no alpha is opaque. */
clc_status clc_format_from_picture(const clc_format *format, const clc_picture *picture,
                                   void *pixels);

/* Saves pixels as a PNG file, of 8 bits a sample if they have that many and otherwise of 16. */
clc_status clc_format_save(const clc_format *format, const void *pixels, size_t width,
                           size_t height, const char *path);
