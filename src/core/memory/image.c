#include "core/memory/image.h"

#include "core/base/room.h"

/* clang-format off */
const clc_image_kind clc_image_kinds[] = {
  {"1d", "a 1-D image", CL_MEM_OBJECT_IMAGE1D, 1,
   {{CLC_WIDTH, CL_DEVICE_IMAGE2D_MAX_WIDTH}}},
  {"1d_buffer", "an image over a buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, 1,
   {{CLC_WIDTH, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE}}},
  {"1d_array", "an array of 1-D images", CL_MEM_OBJECT_IMAGE1D_ARRAY, 2,
   {{CLC_WIDTH, CL_DEVICE_IMAGE2D_MAX_WIDTH}, {CLC_LAYERS, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}}},
  {"2d", "a 2-D image", CL_MEM_OBJECT_IMAGE2D, 2,
   {{CLC_WIDTH, CL_DEVICE_IMAGE2D_MAX_WIDTH}, {CLC_HEIGHT, CL_DEVICE_IMAGE2D_MAX_HEIGHT}}},
  {"2d_array", "an array of 2-D images", CL_MEM_OBJECT_IMAGE2D_ARRAY, 3,
   {{CLC_WIDTH, CL_DEVICE_IMAGE2D_MAX_WIDTH}, {CLC_HEIGHT, CL_DEVICE_IMAGE2D_MAX_HEIGHT},
    {CLC_LAYERS, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}}},
  {"3d", "a 3-D image", CL_MEM_OBJECT_IMAGE3D, 3,
   {{CLC_WIDTH, CL_DEVICE_IMAGE3D_MAX_WIDTH}, {CLC_HEIGHT, CL_DEVICE_IMAGE3D_MAX_HEIGHT},
    {CLC_DEPTH, CL_DEVICE_IMAGE3D_MAX_DEPTH}}},
  {0},
};
/* clang-format on */

const char *const clc_axis_names[CLC_AXIS_COUNT] = {"width", "height", "depth", "layers"};

const clc_image_kind *clc_image_kind_of(cl_mem_object_type type) {
  for (const clc_image_kind *kind = clc_image_kinds; kind->name; kind++)
    if (kind->type == type) return kind;
  return NULL;
}

static void destroy(void *object) {
  clc_image *image = object;
  clc_memory_clear(&image->memory);
  clc_release(image->buffer);
}

static const clc_class image_class = {
    .kind = CLC_IMAGE, .size = sizeof(clc_image), .weight = 512, .destroy = destroy};

clc_status clc_image_check_support(const clc_context *context) {
  for (size_t i = 0; i < context->device_count; i++) {
    const clc_device *device = context->devices[i];
    cl_bool has = CL_FALSE;
    CLC_TRY_CL(clGetDeviceInfo(device->handle, CL_DEVICE_IMAGE_SUPPORT, CLC_INTO(has)),
               "cannot ask %s about images", device->name);
    if (!has) return CLC_FAIL("%s does not support images", device->name);
    if (device->parent && device->platform->quirks.images_need_root)
      return CLC_FAIL("a sub-device of %s does not support images; use the whole device",
                      device->name);
  }
  return CLC_OK;
}

/* The smallest limit of that name among the context's devices. */
static clc_status image_limit(const clc_context *context, cl_device_info name, size_t *out) {
  CLC_TRY(clc_image_check_support(context));
  *out = SIZE_MAX;
  for (size_t i = 0; i < context->device_count; i++) {
    const clc_device *device = context->devices[i];
    size_t limit = 0;
    CLC_TRY_CL(clGetDeviceInfo(device->handle, name, CLC_INTO(limit)), "cannot ask %s about images",
               device->name);
    if (limit < *out) *out = limit;
  }
  return CLC_OK;
}

static cl_mem_flags flags_for(cl_mem_flags access) {
  return access ? access : CL_MEM_READ_WRITE;
}

clc_status clc_image_formats(const clc_context *context, cl_mem_object_type type,
                             cl_mem_flags access, clc_format out[CLC_MAX_FORMATS], size_t *count) {
  CLC_TRY(clc_image_check_support(context));
  cl_uint listed = 0;
  CLC_TRY_CL(clGetSupportedImageFormats(context->handle, flags_for(access), type, 0, NULL, &listed),
             "cannot list the image formats");
  *count = 0;
  if (!listed) return CLC_OK;
  CLC_AUTO_FREE cl_image_format *ids = CLC_TRY_ALLOC(calloc(listed, sizeof *ids));
  CLC_TRY_CL(
      clGetSupportedImageFormats(context->handle, flags_for(access), type, listed, ids, NULL),
      "cannot list the image formats");
  for (cl_uint i = 0; i < listed && *count < CLC_MAX_FORMATS; i++)
    *count += clc_format_describe(ids[i], &out[*count]);
  return CLC_OK;
}

static clc_status choose_format(const clc_context *context, const clc_image_kind *kind,
                                const clc_image_options *options, clc_format *out) {
  clc_format formats[CLC_MAX_FORMATS];
  size_t count;
  CLC_TRY(clc_image_formats(context, kind->type, options->access, formats, &count));
  for (size_t i = 0; i < count; i++) {
    if (memcmp(&formats[i].cl, &options->format, sizeof options->format) != 0) continue;
    *out = formats[i];
    return CLC_OK;
  }
  (void)clc_format_describe(options->format, out);
  return CLC_FAIL("%s does not support %s of order '%s' and type '%s'; image_formats lists what it "
                  "does",
                  context->devices[0]->name, kind->words, out->order, out->type);
}

static clc_status choose_kind(const clc_image_options *options, const clc_image_kind **out) {
  const size_t *sizes = options->sizes;
  bool high = sizes[CLC_HEIGHT], deep = sizes[CLC_DEPTH], layered = sizes[CLC_LAYERS];
  if (options->buffer && (high || deep || layered))
    return CLC_FAIL("an image over a buffer has only a width");
  if (!options->buffer && !sizes[CLC_WIDTH]) return CLC_FAIL("an image needs a width, or a file");
  if (deep && layered) return CLC_FAIL("an image cannot have both a depth and layers");
  if (deep && !high) return CLC_FAIL("an image with a depth needs a height");
  cl_mem_object_type flat = high ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE1D;
  cl_mem_object_type array = high ? CL_MEM_OBJECT_IMAGE2D_ARRAY : CL_MEM_OBJECT_IMAGE1D_ARRAY;
  *out = clc_image_kind_of(options->buffer ? CL_MEM_OBJECT_IMAGE1D_BUFFER
                           : deep          ? CL_MEM_OBJECT_IMAGE3D
                           : layered       ? array
                                           : flat);
  return CLC_OK;
}

static void set_extent(clc_image *image) {
  const clc_image_kind *kind = clc_image_kind_of(image->type);
  for (unsigned i = 0; i < 3; i++)
    image->extent[i] = i < kind->rank ? image->sizes[kind->coordinates[i].axis] : 1;
}

static clc_status check_size(const clc_context *context, const clc_image *image, size_t *nbytes) {
  const clc_image_kind *kind = clc_image_kind_of(image->type);
  *nbytes = image->format.pixel->size;
  for (unsigned i = 0; i < kind->rank; i++) {
    size_t limit;
    CLC_TRY(image_limit(context, kind->coordinates[i].limit, &limit));
    if (image->extent[i] > limit)
      return CLC_FAIL("%s %zu is past the device's limit of %zu for %s",
                      clc_axis_names[kind->coordinates[i].axis], image->extent[i], limit,
                      kind->words);
    if (__builtin_mul_overflow(*nbytes, image->extent[i], nbytes))
      return CLC_FAIL("the image's size in bytes overflows");
  }
  return CLC_OK;
}

static cl_mem create_handle(const clc_context *context, const clc_image *image, cl_mem_flags added,
                            cl_int *code) {
  cl_image_desc shape = {.image_type = image->type,
                         .image_width = image->sizes[CLC_WIDTH],
                         .image_height = image->sizes[CLC_HEIGHT],
                         .image_depth = image->sizes[CLC_DEPTH],
                         .image_array_size = image->sizes[CLC_LAYERS],
                         .buffer = image->backing};
  return clCreateImage(context->handle, flags_for(image->access) | added, &image->format.cl, &shape,
                       NULL, code);
}

static cl_mem allocate(clc_storage *storage, const void *image, cl_int *code) {
  return create_handle(storage->context, image, storage->added_flags, code);
}

/* Settles the width and the access of an image over a buffer. */
static clc_status fit_buffer(const clc_context *context, clc_image *image) {
  const clc_buffer *buffer = image->buffer;
  CLC_TRY(clc_context_same(context, buffer->memory.context, "buffer"));
  CLC_TRY(clc_format_check_buffer(&image->format, buffer->type, buffer->nbytes));
  /* Some drivers refuse an image over a sub-buffer. */
  if (buffer->origin) return CLC_FAIL("an image can be over a region only if its offset is 0");
  size_t pixels = buffer->nbytes / image->format.pixel->size, *width = &image->sizes[CLC_WIDTH];
  if (!pixels) return CLC_FAIL("the buffer is too short for one pixel");
  if (*width > pixels)
    return CLC_FAIL("the width is %zu, but the buffer holds %zu pixels", *width, pixels);
  if (!*width) *width = pixels;
  cl_mem_flags access = buffer->memory.storage->flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
  if (access && image->access && image->access != access)
    return CLC_FAIL("kernel_access contradicts the buffer's");
  image->access |= access;
  image->backing = buffer->memory.storage->handle;
  return CLC_OK;
}

clc_status clc_image_create(clc_context *context, const clc_image_options *options,
                            clc_image **out) {
  const clc_image_kind *kind;
  CLC_TRY(choose_kind(options, &kind));
  CLC_AUTO clc_image *image = CLC_TRY_ALLOC(clc_new(context->object.runtime, &image_class));
  image->type = kind->type;
  image->access = options->access;
  image->buffer = clc_retain(options->buffer);
  memcpy(image->sizes, options->sizes, sizeof image->sizes);
  CLC_TRY(choose_format(context, kind, options, &image->format));
  if (image->buffer) CLC_TRY(fit_buffer(context, image));
  set_extent(image);
  size_t nbytes;
  CLC_TRY(check_size(context, image, &nbytes));

  if (image->buffer) {
    cl_int code;
    cl_mem handle = create_handle(context, image, 0, &code);
    CLC_TRY_CL(code, "cannot make an image over the buffer");
    clc_memory_init(&image->memory, image->buffer->memory.storage);
    image->memory.handle = handle;
  } else {
    CLC_AUTO clc_storage *storage = NULL;
    CLC_TRY(clc_storage_create(context, nbytes, image->access, allocate, image, &storage));
    clc_memory_init(&image->memory, storage);
  }
  return CLC_GIVE(out, image);
}

clc_status clc_image_limits(const clc_context *context, clc_picture_limits *out) {
  out->bytes = context->max_alloc_size;
  CLC_TRY(image_limit(context, CL_DEVICE_IMAGE2D_MAX_WIDTH, &out->width));
  return image_limit(context, CL_DEVICE_IMAGE2D_MAX_HEIGHT, &out->height);
}

static clc_status read_picture(const clc_input *input, const clc_picture_limits *most, bool orient,
                               clc_picture *out) {
  CLC_TEXT(file);
  CLC_TRY(clc_input_read(input, SIZE_MAX, &file));
  return clc_png_decode(file.data, file.size, most, orient, out);
}

clc_status clc_image_decode(const clc_input *input, const clc_picture_limits *most, bool orient,
                            clc_image_options *options, void **pixels) {
  clc_picture picture;
  clc_status status = read_picture(input, most, orient, &picture);
  if (status) clc_error_prefix("cannot load %s: ", input->path ? input->path : "the data");
  CLC_TRY(status);
  CLC_AUTO_FREE __attribute__((unused)) void *samples = picture.samples;
  options->sizes[CLC_WIDTH] = picture.width;
  options->sizes[CLC_HEIGHT] = picture.height;
  if (!options->format.image_channel_data_type)
    options->format.image_channel_data_type = picture.depth == 8 ? CL_UNORM_INT8 : CL_UNORM_INT16;
  clc_format format;
  if (!clc_format_describe(options->format, &format)) return CLC_OK;
  *pixels = CLC_TRY_ROOM(picture.width * picture.height * format.pixel->size);
  return clc_format_from_picture(&format, &picture, *pixels);
}

static clc_status ask(cl_mem handle, cl_image_info name, size_t size, void *out) {
  return CLC_CL(clGetImageInfo(handle, name, size, out, NULL), "cannot ask about the image");
}

clc_status clc_image_wrap(clc_storage *storage, cl_mem handle, cl_mem_object_type type,
                          cl_mem_flags flags, clc_image **out) {
  static const cl_image_info queries[CLC_AXIS_COUNT] = {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT,
                                                        CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE};
  CLC_AUTO clc_image *image = CLC_TRY_ALLOC(clc_new(storage->object.runtime, &image_class));
  image->type = type;
  image->access = flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
  cl_image_format id;
  CLC_TRY(ask(handle, CL_IMAGE_FORMAT, sizeof id, &id));
  if (!clc_format_describe(id, &image->format))
    return CLC_FAIL("the image's format (order 0x%x, type 0x%x) is not one that clcore knows",
                    id.image_channel_order, id.image_channel_data_type);
  const clc_image_kind *kind = clc_image_kind_of(type);
  for (unsigned i = 0; i < kind->rank; i++) {
    clc_axis axis = kind->coordinates[i].axis;
    CLC_TRY(ask(handle, queries[axis], sizeof(size_t), &image->sizes[axis]));
  }
  set_extent(image);
  if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
    CLC_TRY(ask(handle, CL_IMAGE_BUFFER, sizeof(cl_mem), &image->backing));
  if (handle != storage->handle) CLC_TRY_CL(clRetainMemObject(handle), "cannot retain the image");
  clc_memory_init(&image->memory, storage);
  image->memory.handle = handle;
  return CLC_GIVE(out, image);
}

clc_status clc_image_check_argument(const clc_image *image, const clc_param *param) {
  const clc_image_kind *wanted = clc_image_kind_of(param->image_type);
  if (wanted && wanted->type != image->type)
    return CLC_FAIL("needs %s, got %s", wanted->words, clc_image_kind_of(image->type)->words);
  bool both = param->access == CL_KERNEL_ARG_ACCESS_READ_WRITE;
  if (image->access == CL_MEM_READ_ONLY &&
      (both || param->access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY))
    return CLC_FAIL("needs an image that kernels may write, got one whose kernel_access is 'read'");
  if (image->access == CL_MEM_WRITE_ONLY &&
      (both || param->access == CL_KERNEL_ARG_ACCESS_READ_ONLY))
    return CLC_FAIL("needs an image that kernels may read, got one whose kernel_access is 'write'");
  return CLC_OK;
}
