#include "lua/support/handle.h"

#include "core/base/process.h"

typedef struct {
  const void *tag; /* with the size, tells a handle from any other userdata */
  const module *owner;
  void *object;  /* NULL once released */
  uint64_t call; /* that last used it */
  clc_kind kind;
  bool published;
} handle;

struct deferred_release {
  void *object;
  void (*on_release)(void *object, bool on_purpose);
  bool on_purpose;
};

static const char handles_key;
static const char spare_key;

static handle *to_handle(lua_State *L, int index) {
  handle *self = lua_touserdata(L, index);
  return self && lua_rawlen(L, index) == sizeof *self && self->tag == &handles_key ? self : NULL;
}

clc_kind handle_kind(lua_State *L, int index) {
  const handle *self = to_handle(L, index);
  return self ? self->kind : CLC_KIND_COUNT;
}

void *peek_object(lua_State *L, int index) {
  handle *self = to_handle(L, index);
  if (!self) return NULL;
  self->call = self->owner->call;
  return self->object;
}

void *test_object(lua_State *L, int index, clc_kind kind) {
  handle *self = to_handle(L, index);
  if (!self || self->kind != kind) return NULL;
  if (!self->object)
    fail(L, "the %s was released", kind < CLC_INTERNAL ? clc_kind_names[kind] : "object");
  self->call = self->owner->call;
  return self->object;
}

void *check_object(lua_State *L, int index, clc_kind kind) {
  void *object = test_object(L, index, kind);
  if (object) return object;
  const char *name = kind < CLC_INTERNAL ? clc_kind_names[kind] : "object";
  fail(L, "needs %s %s, got %s%s", article(name), name, describe(L, index),
       index == 1 ? " (a method is called with a colon)" : "");
}

void *new_handle(lua_State *L, clc_kind kind) {
  const module *owner = get_module(L);
  luaL_checkstack(L, 8, NULL);
  handle *self = lua_newuserdatauv(L, sizeof *self, kind != CLC_ARRAY);
  *self = (handle){.tag = &handles_key, .owner = owner, .call = owner->call, .kind = kind};
  lua_rawgeti(L, LUA_REGISTRYINDEX, owner->metatables[kind]);
  lua_setmetatable(L, -2);
  return &self->object;
}

/* Pushes the published handle of a live object, or nil. */
static bool push_published(lua_State *L, const void *object) {
  luaL_checkstack(L, 4, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &handles_key);
  lua_rawgetp(L, -1, object);
  lua_remove(L, -2);
  return !object || peek_object(L, -1) == object;
}

void publish_handle(lua_State *L) {
  handle *self = to_handle(L, -1);
  if (self->published || !self->object) return;
  /* One that the script has already stays the one. */
  bool taken = push_published(L, self->object);
  lua_pop(L, 1);
  if (taken) return;
  lua_rawgetp(L, LUA_REGISTRYINDEX, &handles_key);
  lua_pushvalue(L, -2);
  lua_rawsetp(L, -2, self->object);
  lua_pop(L, 1);
  self->published = true;
}

static bool defer(module *owner, struct deferred_release release) {
  struct deferred_release *slot = CLC_APPEND(owner->deferred_releases, owner->deferred_count);
  if (slot) *slot = release;
  return slot;
}

static void run_release(struct deferred_release release) {
  if (release.on_release) release.on_release(release.object, release.on_purpose);
  clc_release(release.object);
}

void run_deferred_releases(module *self) {
  while (self->deferred_count)
    run_release(self->deferred_releases[--self->deferred_count]);
}

void keep_reference(lua_State *L, const void *object) {
  if (defer(get_module(L), (struct deferred_release){.object = (void *)object})) return;
  clc_release(object);
  fail(L, "not enough memory");
}

void keep_object(lua_State *L, const void *object) {
  keep_reference(L, clc_retain(object));
}

void push_own_handle(lua_State *L, const void *object) {
  /* Making the handle may run the finaliser of the object's last one. */
  module *owner = get_module(L);
  size_t place = owner->deferred_count;
  keep_object(L, object);
  void **slot = new_handle(L, ((const clc_object *)object)->cls->kind);
  *slot = owner->deferred_releases[place].object;
  owner->deferred_releases[place] = owner->deferred_releases[--owner->deferred_count];
}

void push_object(lua_State *L, const void *object) {
  if (push_published(L, object)) return;
  lua_pop(L, 1);
  push_own_handle(L, object);
  publish_handle(L);
}

static void drop(lua_State *L, int index, bool on_purpose) {
  module *owner = get_module(L);
  handle *self = to_handle(L, index);
  if (!self || !self->object || !owner->runtime || clc_process_forked) return;
  struct deferred_release release = {self->object, owner->on_release[self->kind], on_purpose};
  self->object = NULL;
  if (on_purpose) {
    index = lua_absindex(L, index);
    lua_pushnil(L);
    lua_setiuservalue(L, index, 1);
  }
  /* A finaliser can run in the middle of a call that is using the object. */
  bool in_use = (on_purpose || self->call == owner->call) && in_finaliser(L);
  /* A user event must fail now all the same: that call may be waiting for it. */
  if (in_use && self->kind == CLC_EVENT) release.on_release(release.object, on_purpose);
  if (!in_use || !defer(owner, release)) run_release(release);
}

void release_handle(lua_State *L, int index) {
  drop(L, index, true);
}

void push_spare_handle(lua_State *L, const clc_event *event) {
  luaL_checkstack(L, 2, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &spare_key);
  handle *spare = to_handle(L, -1);
  if (spare && !spare->object) {
    spare->object = clc_retain(event);
    lua_pushboolean(L, false);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &spare_key);
    return;
  }
  lua_pop(L, 1);
  push_own_handle(L, event);
}

void recycle_handle(lua_State *L) {
  release_handle(L, -1);
  if (to_handle(L, -1)->published) /* a scheduler has had it */
    lua_pop(L, 1);
  else
    lua_rawsetp(L, LUA_REGISTRYINDEX, &spare_key);
}

static int handle_gc(lua_State *L) {
  drop(L, 1, false);
  return 0;
}

static int handle_close(lua_State *L) {
  drop(L, 1, true);
  return 0;
}

static int handle_release(lua_State *L) {
  if (!to_handle(L, 1)) fail(L, "needs a handle, got %s: call it with a colon", describe(L, 1));
  if (!lua_isnoneornil(L, 2)) fail(L, "too many arguments: did not expect %s", describe(L, 2));
  return handle_close(L);
}

/* The upvalues of __index, __tostring and info. */
enum { CLASS = 3, METHODS, PROPERTIES };

static const handle_class *own_class(lua_State *L) {
  return lua_touserdata(L, lua_upvalueindex(CLASS));
}

/* Replaces the nil on top with the driver's property of the name at 2, if there is one. */
static bool push_driver_row(lua_State *L, clc_kind kind) {
  set_driver_properties(L, kind, lua_upvalueindex(PROPERTIES));
  lua_copy(L, 2, -1);
  return lua_rawget(L, lua_upvalueindex(PROPERTIES)) != LUA_TNIL;
}

static int handle_index(lua_State *L) {
  const handle_class *cls = own_class(L);
  if (lua_type(L, 2) != LUA_TSTRING) {
    if (!cls->index) return 0;
    check_object(L, 1, cls->kind);
    return cls->index(L);
  }
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(PROPERTIES)) == LUA_TNIL && !push_driver_row(L, cls->kind)) {
    const char *name = lua_tostring(L, 2),
               *better = cls->in_place_of ? cls->in_place_of(name) : NULL;
    if (better) fail(L, "%s has no '%s': use %s", describe(L, 1), name, better);
    return 1;
  }
  lua_replace(L, 2);
  check_object(L, 1, cls->kind);
  return push_property(L);
}

/* Methods and plain properties come first, with none of an entry's cost. A released handle still
 * has its methods. */
static int index_method(lua_State *L) {
  if (lua_type(L, 2) != LUA_TSTRING) return run_entry(L);
  lua_pushvalue(L, 2);
  int found = lua_rawget(L, lua_upvalueindex(METHODS));
  if (found == LUA_TLIGHTUSERDATA) return ((const entry *)lua_touserdata(L, -1))->function(L);
  if (found != LUA_TNIL) return 1;
  lua_pop(L, 1);
  return run_entry(L);
}

static int handle_newindex(lua_State *L) {
  fail(L, "cannot set a field of %s", describe(L, 1));
}

static int handle_tostring(lua_State *L) {
  const handle_class *cls = own_class(L);
  if (handle_kind(L, 1) == cls->kind && !peek_object(L, 1)) {
    lua_pushfstring(L, "%s (released)", clc_kind_names[cls->kind]);
    return 1;
  }
  check_object(L, 1, cls->kind);
  return cls->tostring(L);
}

static int handle_info(lua_State *L) {
  check_object(L, 1, own_class(L)->kind);
  set_driver_properties(L, own_class(L)->kind, lua_upvalueindex(PROPERTIES));
  return push_info(L, lua_upvalueindex(PROPERTIES));
}

static const entry index_entry = {"__index", handle_index, 2};
static const entry tostring_entry = {"__tostring", handle_tostring, 1};
static const entry info_entry = {"info", handle_info, 1};
static const entry newindex_entry = {"__newindex", handle_newindex, 3};

/* These must work in a closing state and in a forked child, where entries raise. */
static const entry gc_entry = {"__gc", handle_gc, 0};
static const entry close_entry = {"__close", handle_close, 0};
static const entry release_entry = {"release", handle_release, 0};

/* A metatable keeps its class's parts in these slots. They are the upvalues above, too. */
static void set_function(lua_State *L, int table, int metatable, const entry *function,
                         lua_CFunction body) {
  push_module(L);
  lua_pushlightuserdata(L, (void *)function);
  for (int slot = CLASS; slot <= PROPERTIES; slot++)
    lua_rawgeti(L, metatable, slot);
  lua_pushcclosure(L, body ? body : function->function, PROPERTIES);
  lua_setfield(L, table, function->name);
}

void define_class(lua_State *L, const handle_class *cls) {
  module *owner = find_module(L);
  if (owner->metatables[cls->kind]) {
    extend_class(L, cls); /* an earlier `require` ran out of memory part of the way */
    return;
  }
  luaL_checkstack(L, 12, NULL);
  push_private(L, "handles", "v");
  lua_rawsetp(L, LUA_REGISTRYINDEX, &handles_key);

  lua_newtable(L);
  int metatable = lua_gettop(L);
  *(handle_class *)new_scratch(L, sizeof *cls) = *cls;
  lua_rawseti(L, metatable, CLASS);
  lua_newtable(L);
  lua_rawseti(L, metatable, PROPERTIES);
  lua_newtable(L);
  int methods = lua_gettop(L);
  lua_pushvalue(L, methods);
  lua_rawseti(L, metatable, METHODS);

  set_function(L, metatable, metatable, &gc_entry, NULL);
  set_function(L, metatable, metatable, &close_entry, NULL);
  if (cls->kind != CLC_INTERNAL) {
    set_function(L, methods, metatable, &release_entry, NULL);
    set_function(L, methods, metatable, &info_entry, run_entry);
    set_function(L, metatable, metatable, &index_entry, index_method);
    set_function(L, metatable, metatable, &newindex_entry, run_entry);
    set_function(L, metatable, metatable, &tostring_entry, run_entry);
    lua_pushfstring(L, "clcore %s", clc_kind_names[cls->kind]);
    lua_pushvalue(L, -1);
    lua_setfield(L, metatable, "__name");
    lua_setfield(L, metatable, "__metatable");
  }
  lua_settop(L, metatable);
  owner->on_release[cls->kind] = cls->on_release;
  owner->metatables[cls->kind] = luaL_ref(L, LUA_REGISTRYINDEX);
  extend_class(L, cls);
}

void extend_class(lua_State *L, const handle_class *cls) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, find_module(L)->metatables[cls->kind]);
  set_entries(L, cls->metamethods);
  lua_rawgeti(L, -1, METHODS);
  set_entries(L, cls->methods);
  for (const entry *plain = cls->plain_properties; plain && plain->name; plain++) {
    lua_pushlightuserdata(L, (void *)plain);
    lua_setfield(L, -2, plain->name);
  }
  lua_rawgeti(L, -2, PROPERTIES);
  set_properties(L, cls->kind, cls->properties);
  set_properties(L, cls->kind, cls->plain_properties);
  lua_pop(L, 3);
  if (cls->context_methods)
    extend_class(L, &(handle_class){.kind = CLC_CONTEXT, .methods = cls->context_methods});
}

void add_method(lua_State *L, clc_kind kind, const char *name) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, get_module(L)->metatables[kind]);
  lua_rawgeti(L, -1, METHODS);
  lua_pushvalue(L, -3);
  lua_setfield(L, -2, name);
  lua_pop(L, 2);
}

void push_objects(lua_State *L, const void *objects, size_t count) {
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    push_object(L, ((void *const *)objects)[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}
