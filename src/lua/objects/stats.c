#include "core/runtime/progress.h"
#include "lua/objects/classes.h"
#include "lua/support/value.h"

typedef struct {
  clc_kind kind;
  char line[sizeof((clc_runtime *)0)->origin];
} origin;

/* Platforms and devices belong to the runtime, and structs to none. */
#define EACH_COUNTED_KIND(kind) for (clc_kind kind = CLC_CONTEXT; (kind) < CLC_STRUCT; (kind)++)

/* They are copied first, since making the tables may collect some. */
static void push_origins(lua_State *L, size_t most) {
  origin *origins = new_scratch(L, most * sizeof *origins);
  size_t count = 0;
  EACH_COUNTED_KIND(kind) {
    CLC_EACH (clc_object, object, &get_runtime(L)->objects[kind], link) {
      if (object->hidden || !object->origin || count == most) continue;
      origins[count].kind = kind;
      size_t length = strlen(object->origin); /* it ends with a colon */
      snprintf(origins[count++].line, sizeof origins->line, "%.*s", (int)(length - (length > 0)),
               object->origin);
    }
  }
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    lua_pushfstring(L, "%s made at %s", clc_kind_names[origins[i].kind], origins[i].line);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_remove(L, -2);
}

static int cl_stats(lua_State *L) {
  clc_runtime *runtime = get_runtime(L);
  lua_createtable(L, 0, CLC_KIND_COUNT + 4);
  clc_progress(runtime);
  size_t total = 0;
  EACH_COUNTED_KIND(kind) {
    size_t count = 0;
    CLC_EACH (clc_object, object, &runtime->objects[kind], link)
      count += !object->hidden;
    char plural[16];
    snprintf(plural, sizeof plural, "%ss", kind == CLC_HOST ? "host" : clc_kind_names[kind]);
    set_count(L, plural, count + (kind == CLC_PROGRAM ? runtime->array_programs : 0));
    total += count;
  }
  set_count(L, "device_bytes", runtime->device_bytes);
  set_count(L, "host_bytes", runtime->host_bytes);
  set_count(L, "pooled_bytes", runtime->pooled_bytes);
  if (runtime->debug) {
    push_origins(L, total);
    lua_setfield(L, -2, "origins");
  }
  make_printable(L);
  return 1;
}

void open_stats(lua_State *L) {
  static const entry functions[] = {{"stats", cl_stats, 0}, {0}};
  set_entries(L, functions);
}
