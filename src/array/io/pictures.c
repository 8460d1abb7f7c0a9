#include "array/io/pictures.h"

#include "array/graph/map.h"
#include "core/base/file.h"
#include "core/formats/jpeg.h"

static clc_status upload_picture(clc_engine *engine, const clc_picture *picture, clc_array **out) {
  clc_dtype type = picture->depth == 16 ? CLC_USHORT : CLC_UCHAR;
  clc_shape shape = {picture->channels > 1 ? 3 : 2,
                     {picture->height, picture->width, picture->channels}};
  CLC_AUTO clc_host *host = NULL;
  CLC_TRY(clc_host_staging(engine->context, clc_dtype_stored(type),
                           picture->height * picture->width * picture->channels, &host));
  memcpy(host->data, picture->samples, host->nbytes);
  return clc_array_upload(engine, type, &shape, host, out);
}

static clc_status load_jpeg(const char *path, size_t limit, bool orient, clc_picture *out) {
  CLC_TEXT(file);
  CLC_TRY(clc_file_read(path, limit, &file));
  return clc_blame_load(clc_jpeg_decode(file.data, file.size, limit, orient, out), path);
}

clc_status clc_picture_load(clc_engine *engine, const char *path, clc_file_format format,
                            bool orient, clc_array **out) {
  size_t limit = engine->context->max_alloc_size;
  clc_picture picture;
  CLC_TRY(format == CLC_PNG ? clc_png_load(path, INT32_MAX, INT32_MAX, limit, orient, &picture)
                            : load_jpeg(path, limit, orient, &picture));
  clc_status status = upload_picture(engine, &picture, out);
  free(picture.samples);
  return clc_blame_load(status, path);
}

static clc_status check_for_jpeg(const clc_array *array) {
  const clc_shape *shape = &array->shape;
  if (shape->rank == 3 && shape->dims[2] % 2 == 0)
    return CLC_FAIL("a JPEG file has 1 or 3 channels and no alpha, got %s; slice the array, or "
                    "save it as .png",
                    clc_shape_text(shape).text);
  if (array->type == CLC_UCHAR || array->type == CLC_BOOL || clc_dtype_is_float(array->type))
    return CLC_OK;
  return CLC_FAIL("a JPEG file needs uchar, bool, or floats from 0 to 1; got an array of %s, so "
                  "scale it or use astype",
                  clc_dtypes[array->type].name);
}

clc_status clc_picture_samples(clc_array *array, clc_file_format format, clc_array **out) {
  const clc_shape *shape = &array->shape;
  if (!array->count || !(shape->rank == 2 || (shape->rank == 3 && shape->dims[2] <= 4)))
    return CLC_FAIL("a picture has shape {height, width} or {height, width, 1 to 4 channels}, and "
                    "at least one pixel; got %s",
                    clc_shape_text(shape).text);
  if (format == CLC_JPEG) CLC_TRY(check_for_jpeg(array));
  if (array->type == CLC_UCHAR || array->type == CLC_USHORT) return CLC_GIVE(out, array);
  if (array->type != CLC_BOOL && !clc_dtype_is_float(array->type))
    return CLC_FAIL("a picture needs uchar, ushort, bool, or floats from 0 to 1; got an array of "
                    "%s, so use astype",
                    clc_dtypes[array->type].name);
  clc_map to_bytes = {"x > 0 ? convert_uchar_sat_rte(x * 255.0f) : 0", (const char *[]){"x"},
                      CLC_UCHAR};
  return clc_operate_on(&clc_map_operation, array, &to_bytes, out);
}

clc_status clc_picture_save(const char *path, clc_file_format format, const clc_array *samples,
                            const void *elements, int quality) {
  const clc_shape *shape = &samples->shape;
  clc_picture picture = {shape->dims[1], shape->dims[0],
                         shape->rank == 3 ? (unsigned)shape->dims[2] : 1,
                         8 * clc_dtypes[samples->type].size, (void *)elements};
  return format == CLC_PNG ? clc_png_save(path, &picture) : clc_jpeg_save(path, &picture, quality);
}
