/* An image. It has a storage of its own, or is a view of a buffer's.
 *
 * Positions have three coordinates, as OpenCL's do: an array's layer comes after its last
 * dimension, and the rest are 0. */
#pragma once

#include "core/base/file.h"
#include "core/memory/buffer.h"
#include "core/memory/format.h"
#include "core/program/signature.h"

typedef enum { CLC_WIDTH, CLC_HEIGHT, CLC_DEPTH, CLC_LAYERS, CLC_AXIS_COUNT } clc_axis;

typedef struct {
  const char *name, *words; /* the latter for errors */
  cl_mem_object_type type;
  unsigned rank; /* its number of coordinates */
  struct {
    clc_axis axis;
    cl_device_info limit;
  } coordinates[3];
} clc_image_kind;

extern const clc_image_kind clc_image_kinds[]; /* ends with {0} */
extern const char *const clc_axis_names[CLC_AXIS_COUNT];

/* NULL if `type` is not an image's. */
const clc_image_kind *clc_image_kind_of(cl_mem_object_type type);

typedef struct {
  clc_memory memory;
  cl_mem_object_type type;
  clc_format format;
  cl_mem_flags access;          /* of kernels: 0, CL_MEM_READ_ONLY or CL_MEM_WRITE_ONLY */
  size_t sizes[CLC_AXIS_COUNT]; /* 0 for an axis that it lacks */
  size_t extent[3];             /* the same by coordinate, with 1 for one that it lacks */
  clc_buffer *buffer;           /* that it was made over, or NULL */
  cl_mem backing;               /* the driver's buffer under it, known for an adopted image too */
} clc_image;

/* The kind follows from which sizes are not 0, and from `buffer`. */
typedef struct {
  size_t sizes[CLC_AXIS_COUNT];
  cl_image_format format;
  cl_mem_flags access;
  clc_buffer *buffer; /* with one, the width may be 0 for all of it */
} clc_image_options;

/* An error unless every device of the context has images. */
clc_status clc_image_check_support(const clc_context *context);

/* The formats that the context supports and clcore knows. */
clc_status clc_image_formats(const clc_context *context, cl_mem_object_type type,
                             cl_mem_flags access, clc_format out[CLC_MAX_FORMATS], size_t *count);

/* Unless it is over a buffer, its content is undefined until clc_image_initialize. */
clc_status clc_image_create(clc_context *context, const clc_image_options *options,
                            clc_image **out);

/* Those of a 2-D image. */
clc_status clc_image_limits(const clc_context *context, clc_picture_limits *out);

/* Gives the pixels of a PNG file for the caller to free, and puts its sizes in the options. Those
 * give the format, where a channel type of 0 stands for the file's own. If clcore does not know the
 * format there are no pixels, and clc_image_create will say so. Any thread may call this. */
clc_status clc_image_decode(const clc_input *input, const clc_picture_limits *most, bool orient,
                            clc_image_options *options, void **pixels);

/* A view of storage that is, or lies under, other code's image `handle`. It retains the handle. */
clc_status clc_image_wrap(clc_storage *storage, cl_mem handle, cl_mem_object_type type,
                          cl_mem_flags flags, clc_image **out);

/* The message reads on from the argument's name: "needs a 2-D image, got a 3-D image". */
clc_status clc_image_check_argument(const clc_image *image, const clc_param *param);
