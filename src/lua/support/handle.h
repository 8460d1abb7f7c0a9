/* Handles: the userdata that holds one reference to a core object. Every handle gets __gc,
 * __close, __index, __tostring, release and info from here. */
#pragma once

#include "lua/support/property.h"

typedef struct {
  clc_kind kind;
  const entry *methods;    /* lists that end with {0}; each may be NULL */
  const entry *properties; /* of arity 1. They win over OpenCL's (core/kernel/info.h) */
  /* More of those, which run without `run_entry`. So they check the handle themselves, read no
   * upvalue, and use neither the driver nor a wait. */
  const entry *plain_properties;
  const entry *metamethods;     /* such as __len; __index and __tostring come from below */
  const entry *context_methods; /* such as the one that makes it */
  const entry *functions;       /* of the `cl` table */
  lua_CFunction tostring;       /* of a live object at 1 */
  lua_CFunction index;          /* for a key, at 2, that is not a string; may wait */
  /* Optional: what to use in place of a name that it lacks, which then raises; or NULL. */
  const char *(*in_place_of)(const char *name);
  /* Optional: called as a handle drops its reference; by release or <close> if `on_purpose`. */
  void (*on_release)(void *object, bool on_purpose);
} handle_class;

/* Registers a kind of handle in this Lua state, once. */
void define_class(lua_State *L, const handle_class *cls);

/* Adds to the methods, properties or metamethods of a kind that another file has defined. */
void extend_class(lua_State *L, const handle_class *cls);

/* Makes the function on top a method, and leaves it there. */
void add_method(lua_State *L, clc_kind kind, const char *name);

/* Pushes an empty handle, and returns where to store its reference:
 *   check(L, clc_buffer_region(buffer, offset, count, new_handle(L, CLC_BUFFER)));
 * CLC_INTERNAL gives a plain holder for an object that the script never sees. Each handle but an
 * array's has one user value, for its class to use. */
void *new_handle(lua_State *L, clc_kind kind);

/* Makes the filled handle on top the one that push_object finds for its object. Needed for every
 * object that the script can reach again by another way. */
void publish_handle(lua_State *L);

/* Pushes the one handle of an object, making it if need be; nil for NULL. */
void push_object(lua_State *L, const void *object);

/* Pushes a list of the handles of `count` objects that something else keeps alive. */
void push_objects(lua_State *L, const void *objects, size_t count);

/* Pushes a new handle that is not published, so the script cannot release it. */
void push_own_handle(lua_State *L, const void *object);

/* For an event that the script never sees: like push_own_handle, and like releasing and popping it.
 * The pair reuses one userdata, so that a launch that has to wait makes no garbage. */
void push_spare_handle(lua_State *L, const clc_event *event);
void recycle_handle(lua_State *L);

/* The object at `index`. Both raise if it is of this kind but released. For any other value,
 * test_object returns NULL, and check_object raises. */
void *test_object(lua_State *L, int index, clc_kind kind);
void *check_object(lua_State *L, int index, clc_kind kind);

/* Never raises: the kind of a handle, released or not, or CLC_KIND_COUNT for any other value. */
clc_kind handle_kind(lua_State *L, int index);

/* Never raises: the object of a live handle of any kind, or NULL. */
void *peek_object(lua_State *L, int index);

/* Drops the reference of the handle at `index` now. */
void release_handle(lua_State *L, int index);

/* Keeps an object, or NULL, alive until the next call begins. */
void keep_object(lua_State *L, const void *object);

/* The same with a reference that the caller gives up. */
void keep_reference(lua_State *L, const void *object);

/* Drops what keep_object kept, and what finalisers released while a call was using it. */
void run_deferred_releases(module *self);
