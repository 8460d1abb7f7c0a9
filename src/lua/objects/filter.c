#include "lua/objects/filter.h"

#include "lua/support/options.h"

#include <strings.h>

static const char *const type_names[] = {"gpu", "cpu", "accelerator", "custom", NULL};

/* A device must match all that are set. */
typedef struct {
  const char *type, *name, *vendor, *platform_name, *uuid, *extension;
  const char *any; /* part of any of the names, or a whole UUID */
  const clc_platform *platform;
  bool by_index;
  size_t index;
} filter;

static const char *default_filter(void) {
  const char *text = getenv("CLCORE_DEVICE");
  return text && *text ? text : NULL;
}

static filter from_text(const char *text) {
  for (const char *const *type = type_names; *type; type++)
    if (!strcasecmp(text, *type)) return (filter){.type = *type};
  return (filter){.any = text};
}

static filter from_table(lua_State *L, int index) {
  check_options(L, index, "type name vendor platform uuid extension");
  int type = opt_choice(L, index, "type", type_names, -1);
  filter result = {.type = type < 0 ? NULL : type_names[type]};
  result.name = opt_text(L, index, "name");
  result.vendor = opt_text(L, index, "vendor");
  result.uuid = opt_text(L, index, "uuid");
  result.extension = opt_text(L, index, "extension");
  if (push_option(L, index, "platform") && !(result.platform = test_object(L, -1, CLC_PLATFORM)))
    result.platform_name = check_text(L, lua_gettop(L), "platform");
  return result;
}

static filter check_filter(lua_State *L, int index) {
  const char *text = default_filter();
  switch (lua_type(L, index)) {
  case LUA_TNONE:
  case LUA_TNIL:
    if (!text) return (filter){0};
    if (text[strspn(text, "0123456789")]) return from_text(lua_pushstring(L, text));
    return (filter){.by_index = true, .index = strtoull(text, NULL, 10)};
  case LUA_TNUMBER:
    return (filter){.by_index = true, .index = check_count(L, index, "a device's index")};
  case LUA_TSTRING:
    return from_text(check_text(L, index, "the filter"));
  case LUA_TTABLE:
    return from_table(L, index);
  default:
    fail(L, "a filter is a string, an index or a table, got %s", describe(L, index));
  }
}

static bool contains(const char *text, const char *part) {
  if (!part) return true;
  while (*text && strncasecmp(text, part, strlen(part)) != 0)
    text++;
  return *text || !*part;
}

static bool has_uuid(const clc_device *device, const char *uuid) {
  return *device->uuid && !strcasecmp(device->uuid, uuid);
}

static bool matches(const filter *want, const clc_device *device) {
  return (!want->by_index || want->index == clc_device_index(device)) &&
         (!want->type || !strcmp(want->type, clc_device_type_name(device))) &&
         (!want->platform || want->platform == device->platform) &&
         (!want->uuid || has_uuid(device, want->uuid)) &&
         (!want->extension || clc_device_has(device, want->extension)) &&
         contains(device->name, want->name) && contains(device->vendor, want->vendor) &&
         contains(device->platform->name, want->platform_name) &&
         (!want->any || contains(device->name, want->any) || contains(device->vendor, want->any) ||
          contains(device->platform->name, want->any) || has_uuid(device, want->any) ||
          (device->platform->quirks.compiles_at_launch && !strcasecmp(want->any, "pocl")));
}

void push_matching_devices(lua_State *L, int index) {
  clc_runtime *runtime = get_runtime(L);
  filter want = check_filter(L, index);
  check(L, clc_discover(runtime));
  lua_newtable(L);
  lua_Integer count = 0;
  for (size_t i = 0; i < runtime->device_count; i++)
    if (matches(&want, runtime->devices[i])) {
      push_object(L, runtime->devices[i]);
      lua_rawseti(L, -2, ++count);
    }
}

/* NULL unless Mesa's Rusticl is there and shows no device, as it does until it is enabled. */
static const char *rusticl_advice(const clc_runtime *runtime) {
  const clc_platform *rusticl = NULL;
  for (size_t i = 0; i < runtime->platform_count; i++)
    if (strstr(runtime->platforms[i]->name, "rusticl")) rusticl = runtime->platforms[i];
  for (size_t i = 0; i < runtime->device_count; i++)
    if (runtime->devices[i]->platform == rusticl) return NULL;
  return rusticl
             ? "Mesa's Rusticl is installed, but has only the devices that RUSTICL_ENABLE names: "
               "set that to radeonsi for AMD, iris for Intel, or llvmpipe for the CPU"
             : NULL;
}

void push_no_device_reason(lua_State *L, int index) {
  const clc_runtime *runtime = get_runtime(L);
  const char *advice = rusticl_advice(runtime);
  if (!runtime->device_count) {
    lua_pushfstring(L, "%s: %s",
                    runtime->platform_count ? "no OpenCL driver has a device"
                                            : "no OpenCL driver was found",
                    advice ? advice
                           : "install a driver for your GPU, or PoCL for the CPU (on Debian or "
                             "Ubuntu: apt install pocl-opencl-icd)");
    return;
  }
  if (lua_isnoneornil(L, index))
    lua_pushfstring(L, "no device matches CLCORE_DEVICE=%s", default_filter());
  else
    lua_pushfstring(L, "no device matches %s",
                    lua_istable(L, index) ? "the filter" : describe(L, index));
  lua_pushfstring(L, advice ? " (%s); the devices are:" : "; the devices are:", advice);
  lua_concat(L, 2);
  for (size_t i = 0; i < runtime->device_count; i++) {
    const clc_device *device = runtime->devices[i];
    lua_pushfstring(L, "\n  %d. %s (%s, %s)", (int)i + 1, device->name,
                    clc_device_type_name(device), device->platform->name);
    lua_concat(L, 2);
  }
}
