/* Image formats: what a pixel's bytes mean, and converting them to and from a picture's samples.
 * Everything here is static data or works on the caller's, so any thread may call it. */
#pragma once

#include "core/formats/picture.h"
#include "core/runtime/type.h"

typedef struct {
  const char *name;
  cl_channel_order id;
  const char *channels; /* in memory. y is a grey level */
} clc_channel_order;

typedef struct {
  const char *name;
  cl_channel_type id;
  clc_scalar stored;
  bool packed; /* one scalar holds a whole pixel */
} clc_channel_type;

/* Both end with {0}. */
extern const clc_channel_order clc_channel_orders[];
extern const clc_channel_type clc_channel_types[];

enum { CLC_MAX_FORMATS = 256 }; /* no fewer than the orders times the types */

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

/* Writes pixels as a PNG file, of 8 bits a sample if they have that many and otherwise of 16. */
clc_status clc_format_encode(const clc_format *format, const void *pixels, size_t width,
                             size_t height, clc_sink *sink);
