#include "core/kernel/interop.h"
#include "lua/objects/classes.h"
#include "lua/objects/program.h"
#include "lua/support/value.h"
#include "lua/support/wait.h"

#include <math.h>

/* The kinds that have a pointer. */
static const struct {
  const char *name;
  clc_kind kind;
  int arity; /* of cl.adopt */
} kinds[] = {{"platform", CLC_PLATFORM, 2},
             {"device", CLC_DEVICE, 2},
             {"context", CLC_CONTEXT, 2},
             {"queue", CLC_QUEUE, 2},
             {"buffer", CLC_BUFFER, 3},
             {"image", CLC_IMAGE, 2},
             {"pipe", CLC_PIPE, 3},
             {"host", CLC_HOST, 4},
             {"sampler", CLC_SAMPLER, 2},
             {"program", CLC_PROGRAM, 2},
             {"kernel", CLC_KERNEL, 3},
             {"event", CLC_EVENT, 2},
             {0}};

static void *check_shared(lua_State *L) {
  for (size_t i = 0; kinds[i].name; i++) {
    void *object = test_object(L, 1, kinds[i].kind);
    if (object) return object;
  }
  fail(L, "needs an object of clcore, got %s", describe(L, 1));
}

static int return_pointer(lua_State *L) {
  lua_pushlightuserdata(L, clc_object_handle(check_shared(L)));
  return 1;
}

/* object:pointer() -> light userdata */
static int object_pointer(lua_State *L) {
  void *object = check_shared(L);
  publish_handle(L); /* for cl.adopt to find */
  clc_event **ready = new_handle(L, CLC_EVENT);
  check(L, clc_export(object, ready));
  return *ready ? wait_for(L, INFINITY, return_pointer) : return_pointer(L);
}

/* The signature for a kernel that this state has not met. A pushed holder keeps its program. */
static const clc_signature *foreign_signature(lua_State *L, cl_kernel kernel, int given) {
  clc_program **program = new_handle(L, CLC_INTERNAL);
  check(L, clc_adopt_program_of(get_runtime(L), kernel, program));
  char name[1024];
  check(L, clc_adopt_name_of(kernel, name, sizeof name));
  return check_signature(L, given, *program, name);
}

/* cl.adopt(kind, pointer [, type [, count]]) -> handle */
static int adopt(lua_State *L) {
  int choice = check_choice(L, 1, "the kind", kinds);
  clc_kind kind = kinds[choice].kind;
  if (!lua_islightuserdata(L, 2))
    fail(L, "the pointer needs a light userdata, got %s", describe(L, 2));
  clc_foreign foreign = {.pointer = lua_touserdata(L, 2), .count = SIZE_MAX};
  if (!foreign.pointer) fail(L, "the pointer is null");
  for (int i = kinds[choice].arity + 1; i <= 4; i++)
    if (!lua_isnil(L, i))
      fail(L, "the kind '%s' takes no %s", kinds[choice].name, i == 3 ? "type" : "count");

  if (kind != CLC_KERNEL && !lua_isnil(L, 3)) foreign.type = check_type(L, 3);
  if (!lua_isnil(L, 4)) foreign.count = check_count(L, 4, "the count");
  void **object = new_handle(L, CLC_INTERNAL);
  int holder = lua_gettop(L);
  if (kind == CLC_KERNEL && !clc_object_find(get_runtime(L), kind, foreign.pointer))
    foreign.signature = foreign_signature(L, foreign.pointer, 3);
  check(L, clc_adopt(get_runtime(L), kind, &foreign, object));
  push_object(L, *object);
  release_handle(L, holder);
  return 1;
}

static const entry methods[] = {{"pointer", object_pointer, 1}, {0}};
static const entry functions[] = {{"adopt", adopt, 4}, {0}};

void open_interop(lua_State *L) {
  for (size_t i = 0; kinds[i].name; i++)
    extend_class(L, &(handle_class){.kind = kinds[i].kind, .methods = methods});
  set_entries(L, functions);
}
