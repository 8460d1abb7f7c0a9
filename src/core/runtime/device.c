#include "core/runtime/device.h"

#include "core/base/encoding.h"
#include "core/base/process.h"
#include "core/base/text.h"

#include <stdio.h>
#include <string.h>

static const struct {
  const char *platform;
  clc_quirks quirks;
} known_drivers[] = {
    {"NVIDIA",
     {.serial_context = true,
      .short_queue = true,
      .stages_transfers = true,
      .faults_end_context = true,
      .loses_cut_parts = true,
      .linker_has_no_log = true,
      .understates_groups = true}},
    {"Portable Computing Language",
     {.compiles_at_launch = true, .allocates_late = true, .math_mixes_lanes = true}},
    {"Oclgrind", {.runs_in_flush = true}},
    {"rusticl",
     {.scales_buffer_offset = true,
      .coarse_gamma = true,
      .needs_utf8 = true,
      .status_blocks = true,
      .failure_ends_queue = true}},
};

/* A string of the device if one is given, else of the platform. The caller frees `*out`. */
static clc_status query_text(cl_platform_id platform, cl_device_id device, cl_uint id, char **out) {
  size_t size = 0;
  CLC_TRY(CLC_CL(device ? clGetDeviceInfo(device, id, 0, NULL, &size)
                        : clGetPlatformInfo(platform, id, 0, NULL, &size),
                 "cannot query the driver"));
  *out = calloc(size + 1, 1);
  if (!*out) return CLC_FAIL_MEMORY();
  return CLC_CL(device ? clGetDeviceInfo(device, id, size, *out, NULL)
                       : clGetPlatformInfo(platform, id, size, *out, NULL),
                "cannot query the driver");
}

/* "OpenCL 1.2 ..." gives 120. */
static int parse_version(const char *text) {
  const char *digits = strpbrk(text, "0123456789");
  bool well_formed = digits && digits[1] == '.' && digits[2];
  return well_formed ? (digits[0] - '0') * 100 + (digits[2] - '0') * 10 : 120;
}

static void destroy_platform(void *object) {
  clc_platform *platform = object;
  free(platform->name);
  free(platform->vendor);
  free(platform->version_text);
}

static const clc_class platform_class = {CLC_PLATFORM, sizeof(clc_platform), 0, destroy_platform,
                                         NULL};

static clc_status adopt_platform(clc_runtime *runtime, cl_platform_id handle, clc_platform **out) {
  if ((*out = clc_retain(clc_object_find(runtime, CLC_PLATFORM, handle)))) return CLC_OK;
  CLC_AUTO clc_platform *platform = clc_new(runtime, &platform_class);
  if (!platform) return CLC_NO_MEMORY;
  platform->handle = handle;
  CLC_TRY(query_text(handle, NULL, CL_PLATFORM_NAME, &platform->name));
  CLC_TRY(query_text(handle, NULL, CL_PLATFORM_VENDOR, &platform->vendor));
  CLC_TRY(query_text(handle, NULL, CL_PLATFORM_VERSION, &platform->version_text));
  platform->version = parse_version(platform->version_text);
  /* A driver that is layered on another may have both in its name. */
  for (size_t i = 0; i < CLC_LENGTH(known_drivers); i++) {
    if (!strstr(platform->name, known_drivers[i].platform)) continue;
    for (size_t flag = 0; flag < sizeof(clc_quirks); flag++)
      ((bool *)&platform->quirks)[flag] |= ((const bool *)&known_drivers[i].quirks)[flag];
  }
  *out = clc_retain(platform);
  return CLC_OK;
}

static void destroy_device(void *object) {
  clc_device *device = object;
  if (device->retained) clReleaseDevice(device->handle);
  clc_release(device->parent);
  clc_release(device->platform);
  free(device->name);
  free(device->vendor);
  free(device->extensions);
}

static const clc_class device_class = {CLC_DEVICE, sizeof(clc_device), 0, destroy_device, NULL};

static void read_uuid(clc_device *device) {
  unsigned char bytes[CL_UUID_SIZE_KHR];
  if (!clc_device_has(device, "cl_khr_device_uuid") ||
      clGetDeviceInfo(device->handle, CL_DEVICE_UUID_KHR, sizeof bytes, bytes, NULL))
    return;
  char *at = device->uuid;
  for (int i = 0; i < CL_UUID_SIZE_KHR; i++) {
    if (i == 4 || i == 6 || i == 8 || i == 10) *at++ = '-';
    at += snprintf(at, 3, "%02x", bytes[i]);
  }
}

#define QUERY(id, variable)                                                                        \
  CLC_TRY(                                                                                         \
      CLC_CL(clGetDeviceInfo(device->handle, id, CLC_INTO(variable)), "cannot query the device"))

static clc_status read_device(clc_device *device) {
  CLC_AUTO_FREE char *version = NULL;
  CLC_TRY(query_text(NULL, device->handle, CL_DEVICE_NAME, &device->name));
  CLC_TRY(query_text(NULL, device->handle, CL_DEVICE_VENDOR, &device->vendor));
  CLC_TRY(query_text(NULL, device->handle, CL_DEVICE_EXTENSIONS, &device->extensions));
  CLC_TRY(query_text(NULL, device->handle, CL_DEVICE_VERSION, &version));
  device->version = parse_version(version);
  if (device->version > device->platform->version) device->version = device->platform->version;
  read_uuid(device);

  cl_bool available = CL_FALSE;
  cl_bool unified = CL_FALSE;
  size_t item_sizes[16] = {1, 1, 1};
  QUERY(CL_DEVICE_TYPE, device->type);
  QUERY(CL_DEVICE_AVAILABLE, available);
  QUERY(CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
  QUERY(CL_DEVICE_MAX_COMPUTE_UNITS, device->compute_units);
  QUERY(CL_DEVICE_MEM_BASE_ADDR_ALIGN, device->alignment);
  QUERY(CL_DEVICE_GLOBAL_MEM_SIZE, device->global_mem_size);
  QUERY(CL_DEVICE_MAX_MEM_ALLOC_SIZE, device->max_alloc_size);
  QUERY(CL_DEVICE_LOCAL_MEM_SIZE, device->local_mem_size);
  QUERY(CL_DEVICE_MAX_WORK_GROUP_SIZE, device->max_group_size);
  QUERY(CL_DEVICE_MAX_WORK_ITEM_SIZES, item_sizes);
  memcpy(device->max_item_sizes, item_sizes, sizeof device->max_item_sizes);
  device->alignment = device->alignment < 8 ? 1 : device->alignment / 8;
  device->usable = available && device->version >= 120;
  device->unified_memory = unified;
  cl_bool uneven = device->version >= 200;
  if (device->version >= 300) QUERY(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, uneven);
  device->uneven_groups = uneven;
  return CLC_OK;
}

clc_status clc_device_adopt(clc_runtime *runtime, cl_device_id handle, clc_device **out) {
  if ((*out = clc_retain(clc_object_find(runtime, CLC_DEVICE, handle)))) return CLC_OK;
  CLC_AUTO clc_device *device = clc_new(runtime, &device_class);
  if (!device) return CLC_NO_MEMORY;
  device->handle = handle;
  cl_platform_id platform = NULL;
  QUERY(CL_DEVICE_PLATFORM, platform);
  CLC_TRY(adopt_platform(runtime, platform, &device->platform));
  CLC_TRY(read_device(device));

  cl_device_id parent = NULL;
  if (device->version >= 120) QUERY(CL_DEVICE_PARENT_DEVICE, parent);
  if (parent) {
    CLC_TRY(clc_device_adopt(runtime, parent, &device->parent));
    CLC_TRY(CLC_CL(clRetainDevice(handle), "cannot hold the sub-device"));
    device->retained = true;
  }
  *out = clc_retain(device);
  return CLC_OK;
}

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
 * name, so the devices have to be compared too. The first `count` are those of other platforms. */
static bool is_listed(const clc_runtime *runtime, size_t count, const clc_device *device) {
  for (size_t i = 0; i < count; i++) {
    const clc_device *other = runtime->devices[i];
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
  CLC_AUTO_FREE cl_device_id *handles = calloc(count, sizeof(cl_device_id));
  size_t earlier = runtime->device_count;
  clc_device **devices = realloc(runtime->devices, (earlier + count) * sizeof(clc_device *));
  if (devices) runtime->devices = devices;
  if (!handles || !devices) return CLC_FAIL_MEMORY();
  CLC_TRY(CLC_CL(clGetDeviceIDs(platform->handle, CL_DEVICE_TYPE_ALL, count, handles, NULL),
                 "cannot list the devices of %s", platform->name));
  for (cl_uint i = 0; i < count; i++) {
    CLC_AUTO clc_device *device = NULL;
    CLC_TRY(clc_device_adopt(runtime, handles[i], &device));
    if (device->usable && !is_listed(runtime, earlier, device))
      devices[runtime->device_count++] = clc_retain(device);
  }
  return CLC_OK;
}

/* Keeps the drivers' order among equals. */
static void sort_devices(clc_runtime *runtime) {
  clc_device **devices = runtime->devices;
  for (size_t i = 1; i < runtime->device_count; i++) {
    clc_device *device = devices[i];
    size_t at = i;
    for (; at > 0 && rank(devices[at - 1]) > rank(device); at--)
      devices[at] = devices[at - 1];
    devices[at] = device;
  }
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
  CLC_TRY(CLC_CL(code, "cannot list the platforms"));
  CLC_AUTO_FREE cl_platform_id *handles = calloc(count, sizeof(cl_platform_id));
  runtime->platforms = calloc(count, sizeof(clc_platform *));
  if (!handles || !runtime->platforms) return CLC_FAIL_MEMORY();
  CLC_TRY(CLC_CL(clGetPlatformIDs(count, handles, NULL), "cannot list the platforms"));

  for (cl_uint i = 0; i < count; i++) {
    CLC_AUTO clc_platform *platform = NULL;
    CLC_TRY(adopt_platform(runtime, handles[i], &platform));
    size_t earlier = runtime->device_count;
    CLC_TRY(add_devices(runtime, platform));
    if (runtime->device_count > earlier || !has_driver(runtime, platform))
      runtime->platforms[runtime->platform_count++] = clc_retain(platform);
  }
  sort_devices(runtime);
  return CLC_OK;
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

bool clc_device_has(const clc_device *device, const char *extension) {
  size_t length = strlen(extension);
  if (!length) return false;
  for (const char *at = device->extensions; (at = strstr(at, extension)); at += length)
    if ((at == device->extensions || at[-1] == ' ') && (!at[length] || at[length] == ' '))
      return true;
  return false;
}

const char *clc_device_type_name(const clc_device *device) {
  /* The CPU comes first because Oclgrind claims to be of every type. */
  if (device->type & CL_DEVICE_TYPE_CPU) return "cpu";
  if (device->type & CL_DEVICE_TYPE_GPU) return "gpu";
  return device->type & CL_DEVICE_TYPE_ACCELERATOR ? "accelerator" : "custom";
}

size_t clc_device_index(const clc_device *device) {
  const clc_runtime *runtime = device->object.runtime;
  for (size_t i = 0; i < runtime->device_count; i++)
    if (runtime->devices[i] == device) return i + 1;
  return 0;
}

clc_status clc_device_partition(clc_device *device, const cl_device_partition_property *how,
                                clc_device **out, size_t *count) {
  cl_uint most = 0;
  QUERY(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, most);
  if (most < 1 || (most == 1 && device->compute_units > 1))
    return CLC_FAIL("%s has no sub-devices", device->name);
  cl_uint made = 0;
  CLC_TRY(CLC_CL(clCreateSubDevices(device->handle, how, 0, NULL, &made),
                 "cannot partition %s in that way", device->name));
  if (!made || made > device->compute_units)
    return CLC_FAIL("cannot partition %s in that way", device->name);
  CLC_AUTO_FREE cl_device_id *handles = calloc(made, sizeof(cl_device_id));
  if (!handles) return CLC_FAIL_MEMORY();
  CLC_TRY(CLC_CL(clCreateSubDevices(device->handle, how, made, handles, NULL),
                 "cannot partition %s in that way", device->name));

  clc_status status = CLC_OK;
  for (cl_uint i = 0; i < made; i++) {
    if (!status) status = clc_device_adopt(device->object.runtime, handles[i], &out[i]);
    clReleaseDevice(handles[i]);
  }
  *count = made;
  return status;
}

void *clc_platform_extension(const clc_platform *platform, const char *name) {
  if (platform->quirks.needs_utf8 && !clc_is_utf8(name)) return NULL;
  return clGetExtensionFunctionAddressForPlatform(platform->handle, name);
}
