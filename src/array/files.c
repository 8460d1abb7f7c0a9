#include "array/files.h"

#include "array/elementwise.h"
#include "array/npy.h"
#include "array/view.h"
#include "core/file.h"
#include "core/picture.h"

#include <string.h>
#include <strings.h>

enum { HEADER_ROOM = 1 << 16 };

static bool ends_with(const char *path, const char *ending) {
  size_t length = strlen(path), tail = strlen(ending);
  return length >= tail && strcasecmp(path + length - tail, ending) == 0;
}

static clc_status blame(clc_status status, const char *path) {
  if (status) clc_error_prefix("cannot load '%s': ", path);
  return status;
}

static clc_status upload_npy(clc_engine *engine, const clc_text *file, clc_array **out) {
  clc_npy npy;
  CLC_TRY(clc_npy_parse(file->data, file->size, &npy));
  if (npy.type == CLC_DOUBLE && !engine->has_double)
    return CLC_FAIL("it holds doubles, which %s lacks; save it as float32", engine->device->name);
  CLC_AUTO clc_host *host = NULL;
  CLC_TRY(clc_host_staging(engine->context, clc_dtype_stored(npy.type), npy.count, &host));
  clc_npy_elements(&npy, file->data, host->data);
  if (!npy.fortran_order) return clc_array_upload(engine, npy.type, &npy.shape, host, out);
  clc_shape reversed = npy.shape;
  for (unsigned axis = 0; axis < reversed.rank; axis++)
    reversed.dims[axis] = npy.shape.dims[reversed.rank - 1 - axis];
  CLC_AUTO clc_array *transposed = NULL;
  CLC_TRY(clc_array_upload(engine, npy.type, &reversed, host, &transposed));
  return clc_array_transpose(transposed, NULL, out);
}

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

clc_status clc_array_load(clc_engine *engine, const char *path, clc_array **out) {
  size_t limit = engine->context->max_alloc_size;
  if (ends_with(path, ".png")) {
    clc_picture picture;
    CLC_TRY(clc_png_load(path, INT32_MAX, INT32_MAX, limit, &picture));
    clc_status status = upload_picture(engine, &picture, out);
    free(picture.samples);
    return blame(status, path);
  }
  CLC_TEXT(file);
  CLC_TRY(clc_file_read(path, limit + HEADER_ROOM, &file));
  return blame(upload_npy(engine, &file, out), path);
}

static clc_status to_samples(clc_array *array, clc_array **out) {
  const clc_shape *shape = &array->shape;
  if (!array->count || !(shape->rank == 2 || (shape->rank == 3 && shape->dims[2] <= 4)))
    return CLC_FAIL("a picture has shape {height, width} or {height, width, 1 to 4 channels}, and "
                    "at least one pixel; got %s",
                    clc_shape_text(shape).text);
  if (array->type == CLC_UCHAR || array->type == CLC_USHORT) {
    *out = clc_retain(array);
    return CLC_OK;
  }
  if (array->type != CLC_BOOL && !clc_dtype_is_float(array->type))
    return CLC_FAIL("a picture needs uchar, ushort, bool, or floats from 0 to 1; got an array of "
                    "%s, so use astype",
                    clc_dtypes[array->type].name);
  return clc_array_map("x > 0 ? convert_uchar_sat_rte(x * 255.0f) : 0", (const char *[]){"x"},
                       &array, 1, CLC_UCHAR, out);
}

clc_status clc_array_save(clc_array *array, const char *path, clc_memo *memo) {
  bool is_picture = ends_with(path, ".png");
  if (!is_picture && !ends_with(path, ".npy"))
    return CLC_FAIL("the name must end in .npy or .png, got \"%s\"", path);
  if (!memo->arrays[0] && is_picture) CLC_TRY(to_samples(array, &memo->arrays[0]));
  if (!memo->arrays[0]) memo->arrays[0] = clc_retain(array);
  array = memo->arrays[0];
  const void *data;
  CLC_TRY(clc_array_read(array, &memo->reads[0], &data));
  const clc_shape *shape = &array->shape;
  if (!is_picture) return clc_npy_save(path, array->type, shape, data);
  clc_picture picture = {shape->dims[1], shape->dims[0],
                         shape->rank == 3 ? (unsigned)shape->dims[2] : 1,
                         8 * clc_dtypes[array->type].size, (void *)data};
  return clc_png_save(path, &picture);
}
