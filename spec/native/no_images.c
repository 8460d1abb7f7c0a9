/* Preloaded, it makes every device say that it has no images. The first release's specs use
 * it; see scripts/check-release. */
#include "core/base/opencl.h"

#include <dlfcn.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
  static __typeof__(clGetDeviceInfo) *real;
  if (!real) real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetDeviceInfo");
  cl_int code = real(device, param_name, param_value_size, param_value, param_value_size_ret);
  if (!code && param_value && param_name == CL_DEVICE_IMAGE_SUPPORT)
    *(cl_bool *)param_value = CL_FALSE;
  return code;
}
