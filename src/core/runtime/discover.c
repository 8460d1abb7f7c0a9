/* Listing the platforms and their devices, for device.h. */
#include "core/base/process.h"
#include "core/runtime/device.h"

/* Lower is better. */
static int rank(const clc_device *device) {
  if (device->platform->quirks.runs_in_flush) return 5;
  if (device->type & CL_DEVICE_TYPE_GPU) return device->unified_memory ? 1 : 0;
  if (device->type & CL_DEVICE_TYPE_ACCELERATOR) return 2;
  return device->type & CL_DEVICE_TYPE_CPU ? 3 : 4;
}

static bool same_driver(const clc_platform *a, const clc_platform *b) {
  return !strcmp(a->name, b->name) && !strcmp(a->version_text, b->version_text);
}

/* A driver may be installed twice. But Intel's makes a platform for each kind of GPU, all of one
 * name, so the devices have to be compared too. */
static bool is_listed(const clc_runtime *runtime, const clc_device *device) {
  for (size_t i = 0; i < runtime->device_count; i++) {
    const clc_device *other = runtime->devices[i];
    if (other != device && other->platform == device->platform) continue;
    if (same_driver(other->platform, device->platform) && !strcmp(other->name, device->name) &&
        !strcmp(other->uuid, device->uuid) && other->type == device->type &&
        other->compute_units == device->compute_units)
      return true;
  }
  return false;
}

static clc_status add_devices(clc_runtime *runtime, const clc_platform *platform) {
  enum { MOST_TRIES = 3 };
  cl_uint count = 0;
  /* A driver with no device, or a broken one, must not hide the others. But one that fails only for
   * a moment must not leave the script on a worse device, so it is asked again. */
  cl_int code = CL_SUCCESS;
  for (int tries = 0; tries < MOST_TRIES; tries++) {
    code = clGetDeviceIDs(platform->handle, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    if (!code || code == CL_DEVICE_NOT_FOUND) break;
  }
  runtime->driver_failed |= code && code != CL_DEVICE_NOT_FOUND;
  if (code || !count) return CLC_OK;
  cl_device_id handles[count];
  CLC_TRY_CL(clGetDeviceIDs(platform->handle, CL_DEVICE_TYPE_ALL, count, handles, NULL),
             "cannot list the devices of %s", platform->name);
  for (cl_uint i = 0; i < count; i++) {
    CLC_AUTO clc_device *device = NULL;
    CLC_TRY(clc_device_adopt(runtime, handles[i], &device));
    if (!device->usable || is_listed(runtime, device)) continue;
    /* Equals keep the drivers' order. */
    clc_device **place = CLC_TRY_ALLOC(CLC_APPEND(runtime->devices, runtime->device_count));
    for (; place > runtime->devices && rank(place[-1]) > rank(device); place--)
      *place = place[-1];
    *place = clc_retain(device);
  }
  return CLC_OK;
}

static bool has_driver(const clc_runtime *runtime, const clc_platform *platform) {
  for (size_t i = 0; i < runtime->platform_count; i++)
    if (same_driver(runtime->platforms[i], platform)) return true;
  return false;
}

static clc_status add_platforms(clc_runtime *runtime) {
  cl_uint count = 0;
  cl_int code = clGetPlatformIDs(0, NULL, &count);
  if (code == CL_PLATFORM_NOT_FOUND_KHR || (!code && !count)) return CLC_OK;
  CLC_TRY_CL(code, "cannot list the platforms");
  cl_platform_id handles[count];
  runtime->platforms = CLC_TRY_ALLOC(calloc(count, sizeof(clc_platform *)));
  CLC_TRY_CL(clGetPlatformIDs(count, handles, NULL), "cannot list the platforms");

  for (cl_uint i = 0; i < count; i++) {
    CLC_AUTO clc_platform *platform = NULL;
    CLC_TRY(clc_platform_adopt(runtime, handles[i], &platform));
    size_t earlier = runtime->device_count;
    CLC_TRY(add_devices(runtime, platform));
    if (runtime->device_count > earlier || !has_driver(runtime, platform))
      runtime->platforms[runtime->platform_count++] = clc_retain(platform);
  }
  return CLC_OK;
}

/* Each call is bracketed alone, so that the host's signal handlers are noted as late as can be. */
void clc_start_drivers(void) {
  enum { MOST_PLATFORMS = 64 };
  cl_platform_id handles[MOST_PLATFORMS];
  cl_uint count = 0;
  clc_process_enter_driver();
  if (clGetPlatformIDs(MOST_PLATFORMS, handles, &count)) count = 0;
  clc_process_leave_driver();
  for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++) {
    clc_process_enter_driver();
    clGetDeviceIDs(handles[i], CL_DEVICE_TYPE_ALL, 0, NULL, &(cl_uint){0});
    clc_process_leave_driver();
  }
}

clc_status clc_discover(clc_runtime *runtime) {
  if (runtime->discovered && !runtime->driver_failed) return CLC_OK;
  runtime->driver_failed = false;
  clc_forget_devices(runtime);
  clc_process_enter_driver();
  clc_status status = add_platforms(runtime);
  clc_process_leave_driver();
  runtime->discovered = !status && runtime->device_count;
  return status;
}

void clc_forget_devices(clc_runtime *runtime) {
  while (runtime->device_count)
    clc_release(runtime->devices[--runtime->device_count]);
  while (runtime->platform_count)
    clc_release(runtime->platforms[--runtime->platform_count]);
  free(runtime->devices);
  free(runtime->platforms);
  runtime->devices = NULL;
  runtime->platforms = NULL;
}
