#include "core/runtime/device.h"

#include "core/base/encoding.h"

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
     {.compiles_at_launch = true,
      .allocates_late = true,
      .math_mixes_lanes = true,
      .images_need_root = true}},
    {"Oclgrind", {.runs_in_flush = true}},
    {"rusticl",
     {.scales_buffer_offset = true,
      .coarse_gamma = true,
      .needs_utf8 = true,
      .wants_include = true,
      .status_blocks = true,
      .cuts_loops = true,
      .failure_ends_queue = true}},
};

#define READ_TEXT(...) CLC_TRY_CL(CLC_QUERY_TEXT(__VA_ARGS__), "cannot query the driver")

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

clc_status clc_platform_adopt(clc_runtime *runtime, cl_platform_id handle, clc_platform **out) {
  if ((*out = clc_retain(clc_object_find(runtime, CLC_PLATFORM, handle)))) return CLC_OK;
  CLC_AUTO clc_platform *platform = CLC_TRY_ALLOC(clc_new(runtime, &platform_class));
  platform->handle = handle;
  READ_TEXT(platform->name, clGetPlatformInfo, handle, CL_PLATFORM_NAME);
  READ_TEXT(platform->vendor, clGetPlatformInfo, handle, CL_PLATFORM_VENDOR);
  READ_TEXT(platform->version_text, clGetPlatformInfo, handle, CL_PLATFORM_VERSION);
  platform->version = parse_version(platform->version_text);
  /* A driver that is layered on another may have both in its name. */
  for (size_t i = 0; i < CLC_LENGTH(known_drivers); i++) {
    if (!strstr(platform->name, known_drivers[i].platform)) continue;
    for (size_t flag = 0; flag < sizeof(clc_quirks); flag++)
      ((bool *)&platform->quirks)[flag] |= ((const bool *)&known_drivers[i].quirks)[flag];
  }
  return CLC_GIVE(out, platform);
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

static clc_status read_device(clc_device *device) {
  CLC_AUTO_FREE char *version = NULL;
  READ_TEXT(device->name, clGetDeviceInfo, device->handle, CL_DEVICE_NAME);
  READ_TEXT(device->vendor, clGetDeviceInfo, device->handle, CL_DEVICE_VENDOR);
  READ_TEXT(device->extensions, clGetDeviceInfo, device->handle, CL_DEVICE_EXTENSIONS);
  READ_TEXT(version, clGetDeviceInfo, device->handle, CL_DEVICE_VERSION);
  device->version = parse_version(version);
  if (device->version > device->platform->version) device->version = device->platform->version;
  read_uuid(device);

  cl_bool available = CL_FALSE;
  cl_bool unified = CL_FALSE;
  size_t item_sizes[16] = {1, 1, 1};
  CLC_DEVICE_QUERY(device, CL_DEVICE_TYPE, device->type);
  CLC_DEVICE_QUERY(device, CL_DEVICE_AVAILABLE, available);
  CLC_DEVICE_QUERY(device, CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
  CLC_DEVICE_QUERY(device, CL_DEVICE_MAX_COMPUTE_UNITS, device->compute_units);
  CLC_DEVICE_QUERY(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, device->alignment);
  CLC_DEVICE_QUERY(device, CL_DEVICE_GLOBAL_MEM_SIZE, device->global_mem_size);
  CLC_DEVICE_QUERY(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, device->max_alloc_size);
  CLC_DEVICE_QUERY(device, CL_DEVICE_LOCAL_MEM_SIZE, device->local_mem_size);
  CLC_DEVICE_QUERY(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, device->max_group_size);
  CLC_DEVICE_QUERY(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, item_sizes);
  memcpy(device->max_item_sizes, item_sizes, sizeof device->max_item_sizes);
  device->alignment = device->alignment < 8 ? 1 : device->alignment / 8;
  device->usable = available && device->version >= 120;
  device->unified_memory = unified;
  cl_bool uneven = device->version >= 200;
  if (device->version >= 300)
    CLC_DEVICE_QUERY(device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, uneven);
  device->uneven_groups = uneven;
  return CLC_OK;
}

clc_status clc_device_adopt(clc_runtime *runtime, cl_device_id handle, clc_device **out) {
  if ((*out = clc_retain(clc_object_find(runtime, CLC_DEVICE, handle)))) return CLC_OK;
  CLC_AUTO clc_device *device = CLC_TRY_ALLOC(clc_new(runtime, &device_class));
  device->handle = handle;
  cl_platform_id platform = NULL;
  CLC_DEVICE_QUERY(device, CL_DEVICE_PLATFORM, platform);
  CLC_TRY(clc_platform_adopt(runtime, platform, &device->platform));
  CLC_TRY(read_device(device));

  cl_device_id parent = NULL;
  if (device->version >= 120) CLC_DEVICE_QUERY(device, CL_DEVICE_PARENT_DEVICE, parent);
  if (parent) {
    CLC_TRY(clc_device_adopt(runtime, parent, &device->parent));
    CLC_TRY_CL(clRetainDevice(handle), "cannot hold the sub-device");
    device->retained = true;
  }
  return CLC_GIVE(out, device);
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
  CLC_DEVICE_QUERY(device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, most);
  if (most < 1 || (most == 1 && device->compute_units > 1))
    return CLC_FAIL("%s has no sub-devices", device->name);
  cl_uint made = 0;
  CLC_TRY_CL(clCreateSubDevices(device->handle, how, 0, NULL, &made),
             "cannot partition %s in that way", device->name);
  if (!made || made > device->compute_units)
    return CLC_FAIL("cannot partition %s in that way", device->name);
  cl_device_id handles[made];
  CLC_TRY_CL(clCreateSubDevices(device->handle, how, made, handles, NULL),
             "cannot partition %s in that way", device->name);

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
