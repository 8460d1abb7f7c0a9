/* The header of every refcounted object.
 *
 * An object belongs to one runtime, and only the thread that is running that runtime's Lua state
 * touches it. Other threads get raw OpenCL handles and data of their own. A function that makes
 * an object stores a new reference through its last parameter, and only on success. */
#pragma once

#include "core/runtime/runtime.h"

extern const char *const clc_kind_names[CLC_INTERNAL];

typedef struct {
  clc_kind kind;
  size_t size;
  size_t weight;                 /* rough bytes that it takes outside Lua, to pace the collector */
  void (*destroy)(void *object); /* must cope with a half-made object; may be NULL */
  void (*take_over)(void *object); /* optional: gets an unreferenced object, to destroy it later */
  unsigned spare_list; /* from 1, for the few classes that are made by the million; see object.c */
} clc_class;

typedef struct clc_object {
  const clc_class *cls; /* NULL in a static object, which is not counted */
  size_t refs;
  clc_runtime *runtime;     /* NULL in a type */
  struct clc_object *owner; /* each reference to this object also counts as one to the owner */
  clc_link link;            /* in runtime->objects, unless it is internal */
  char *origin;             /* when debugging or profiling, the line of the script that made it */
  bool hidden;              /* made for clcore's own use, so left out of the statistics */
} clc_object;

/* A zeroed object with one reference, or NULL with the error set. */
void *clc_new(clc_runtime *runtime, const clc_class *cls);

/* Both accept NULL. */
static inline void *clc_retain(const void *object) {
  clc_object *self = (clc_object *)object;
  if (self && self->cls) {
    self->refs++;
    if (self->owner) self->owner->refs++;
  }
  return self;
}
void clc_release_slowly(const void *object);
static inline void clc_release(const void *object) {
  clc_object *self = (clc_object *)object;
  if (self && self->refs > 1 && !self->owner)
    self->refs--;
  else if (self)
    clc_release_slowly(self);
}

/* Stores a new reference for the caller, and is CLC_OK. */
#define CLC_GIVE(out, object) (*(out) = clc_retain(object), CLC_OK)

/* Frees an object that its class has taken over. */
void clc_destroy(void *object);

/* For a runtime that is about to be freed. */
void clc_free_spares(clc_runtime *runtime);

/* Releases at the end of the scope:
 *   CLC_AUTO clc_thing *thing = clc_new(...);  ...  return CLC_GIVE(out, thing); */
#define CLC_AUTO __attribute__((cleanup(clc_release_at)))
static inline void clc_release_at(void *variable) {
  clc_release(*(void **)variable);
}

/* An object that wraps an OpenCL one has that handle as its second member. */
void *clc_object_handle(const void *object);

/* The live object of `kind` that wraps `handle`, borrowed, or NULL. */
void *clc_object_find(clc_runtime *runtime, clc_kind kind, const void *handle);
