#include "array/io/pictures.h"

#include "array/graph/map.h"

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
