#include "lua/objects/classes.h"
#include "lua/objects/filter.h"
#include "lua/support/options.h"

static clc_platform *check_platform(lua_State *L) {
  return check_object(L, 1, CLC_PLATFORM);
}

static clc_device *check_device(lua_State *L) {
  return check_object(L, 1, CLC_DEVICE);
}

static int cl_platforms(lua_State *L) {
  clc_runtime *runtime = get_runtime(L);
  await_drivers(L);
  check(L, clc_discover(runtime));
  push_objects(L, runtime->platforms, runtime->platform_count);
  return 1;
}

static int cl_devices(lua_State *L) {
  await_drivers(L);
  push_matching_devices(L, 1);
  return 1;
}

static int cl_available(lua_State *L) {
  await_drivers(L);
  lua_pushnil(L);
  if (clc_discover(get_runtime(L))) {
    lua_pushstring(L, clc_error_message());
  } else {
    push_matching_devices(L, 1);
    if (lua_rawlen(L, -1)) {
      lua_pushboolean(L, true);
      return 1;
    }
    push_no_device_reason(L, 1);
  }
  lua_pushboolean(L, false);
  lua_insert(L, -2);
  return 2;
}

static int platform_devices(lua_State *L) {
  check_platform(L);
  lua_createtable(L, 0, 1);
  lua_pushvalue(L, 1);
  lua_setfield(L, 2, "platform");
  push_matching_devices(L, 2);
  return 1;
}

static int platform_extension(lua_State *L) {
  const clc_platform *platform = check_platform(L);
  void *address = clc_platform_extension(platform, check_text(L, 2, "the name"));
  if (address)
    lua_pushlightuserdata(L, address);
  else
    lua_pushnil(L);
  return 1;
}

static int platform_tostring(lua_State *L) {
  const clc_platform *platform = check_platform(L);
  lua_pushfstring(L, "platform %s (OpenCL %d.%d)", platform->name, platform->version / 100,
                  platform->version / 10 % 10);
  return 1;
}

static size_t check_units(lua_State *L, const clc_device *device, const char *what) {
  size_t units = check_count(L, lua_gettop(L), what);
  if (!units || units > device->compute_units)
    fail(L, "%s must be from 1 to the device's %u compute units, got %zu", what,
         device->compute_units, units);
  return units;
}

static void read_counts(lua_State *L, const clc_device *device, cl_device_partition_property *out) {
  int list = lua_gettop(L);
  size_t count = check_list(L, list, "counts");
  size_t total = 0;
  if (!count) fail(L, "counts is empty");
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, list, (lua_Integer)i + 1);
    size_t units = check_units(L, device, "each of counts");
    total += units;
    if (total > device->compute_units)
      fail(L, "counts add up to more than the device's %u compute units", device->compute_units);
    out[i] = (cl_device_partition_property)units;
    lua_pop(L, 1);
  }
}

/* OpenCL's property list for the options at 2. */
static const cl_device_partition_property *check_partition(lua_State *L, const clc_device *device) {
  static const char *const domains[] = {"numa",     "l4_cache",           "l3_cache", "l2_cache",
                                        "l1_cache", "next_partitionable", NULL};
  check_options(L, 2, "equally counts affinity");
  size_t size = (device->compute_units + 3) * sizeof(cl_device_partition_property);
  cl_device_partition_property *how = memset(new_scratch(L, size), 0, size);
  int given = 0;
  if (push_option(L, 2, "equally") && ++given) {
    how[0] = CL_DEVICE_PARTITION_EQUALLY;
    how[1] = (cl_device_partition_property)check_units(L, device, "equally");
  }
  if (push_option(L, 2, "counts") && ++given) {
    how[0] = CL_DEVICE_PARTITION_BY_COUNTS;
    read_counts(L, device, how + 1);
  }
  if (push_option(L, 2, "affinity") && ++given) {
    how[0] = CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN;
    how[1] = 1 << check_choice(L, lua_gettop(L), "affinity", domains);
  }
  if (given != 1) fail(L, "needs exactly one of equally, counts and affinity");
  return how;
}

static int device_partition(lua_State *L) {
  clc_device *device = check_device(L);
  const cl_device_partition_property *how = check_partition(L, device);
  /* The handles come first, so that nothing can raise while the parts have no owner. */
  size_t most = device->compute_units;
  clc_device **parts = new_scratch(L, most * sizeof(clc_device *));
  clc_device ***slots = new_scratch(L, most * sizeof(clc_device **));
  lua_createtable(L, (int)most, 0);
  for (size_t i = 0; i < most; i++) {
    parts[i] = NULL;
    slots[i] = new_handle(L, CLC_DEVICE);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  size_t count = 0;
  clc_status status = clc_device_partition(device, how, parts, &count);
  for (size_t i = 0; i < most; i++)
    *slots[i] = parts[i];
  check(L, status);

  for (size_t i = 0; i < most; i++) {
    lua_rawgeti(L, -1, (lua_Integer)i + 1);
    publish_handle(L);
    lua_pop(L, 1);
  }
  push_objects(L, parts, count);
  return 1;
}

static int device_type(lua_State *L) {
  lua_pushstring(L, clc_device_type_name(check_device(L)));
  return 1;
}

static int device_uuid(lua_State *L) {
  const char *uuid = check_device(L)->uuid;
  lua_pushstring(L, *uuid ? uuid : NULL);
  return 1;
}

static int device_index(lua_State *L) {
  size_t index = clc_device_index(check_device(L));
  lua_pushinteger(L, (lua_Integer)index);
  return index != 0;
}

static int device_tostring(lua_State *L) {
  const clc_device *device = check_device(L);
  int tenths = (int)((device->global_mem_size * 10 + (1 << 29)) >> 30);
  lua_pushfstring(L, "%s %s (%s, %d compute unit%s, %d.%d GiB, OpenCL %d.%d)",
                  device->parent ? "sub-device of" : "device", device->name,
                  clc_device_type_name(device), (int)device->compute_units,
                  device->compute_units == 1 ? "" : "s", tenths / 10, tenths % 10,
                  device->version / 100, device->version / 10 % 10);
  return 1;
}

const handle_class platform_class = {
    .kind = CLC_PLATFORM,
    .methods = ENTRIES({"extension", platform_extension, 2}),
    .properties = ENTRIES({"devices", platform_devices, 1}),
    .functions = ENTRIES({"platforms", cl_platforms, 0}),
    .tostring = platform_tostring,
};

const handle_class device_class = {
    .kind = CLC_DEVICE,
    .methods = ENTRIES({"partition", device_partition, 2}),
    .properties =
        ENTRIES({"type", device_type, 1}, {"uuid", device_uuid, 1}, {"index", device_index, 1}),
    .functions = ENTRIES({"devices", cl_devices, 1}, {"available", cl_available, 0}),
    .tostring = device_tostring,
};
