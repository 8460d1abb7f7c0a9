#include "core/object.h"

#include "core/runtime.h"

#include <stdlib.h>
#include <string.h>

const char *const clc_kind_names[CLC_INTERNAL] = {
#define X(id, name, plural) name,
    CLC_KINDS(X)
#undef X
};

void *clc_new(clc_runtime *runtime, const clc_class *cls) {
  clc_object *self = calloc(1, cls->size);
  if (!self) {
    (void)CLC_FAIL_MEMORY();
    return NULL;
  }
  self->cls = cls;
  self->refs = 1;
  self->runtime = runtime;
  if (runtime) {
    clc_list_append(&runtime->objects[cls->kind], &self->link);
    runtime->weight += cls->weight;
    if (runtime->debug) self->origin = strdup(runtime->origin);
  }
  return self;
}

void clc_destroy(void *object) {
  clc_object *self = object;
  if (self->runtime) {
    clc_list_remove(&self->runtime->objects[self->cls->kind], &self->link);
    self->runtime->weight -= self->cls->weight;
  }
  if (self->cls->destroy) self->cls->destroy(self);
  free(self->origin);
  free(self);
}

void clc_release(const void *object) {
  clc_object *self = (clc_object *)object;
  while (self && self->cls) {
    clc_object *anchor = self->anchor;
    if (--self->refs == 0 && !(self->cls->linger && self->cls->linger(self))) clc_destroy(self);
    self = anchor;
  }
}

void *clc_object_handle(const void *object) {
  void *handle = NULL;
  memcpy(&handle, (const clc_object *)object + 1, sizeof handle);
  return handle;
}

void *clc_object_find(clc_runtime *runtime, clc_kind kind, const void *handle) {
  if (!handle) return NULL;
  CLC_EACH (clc_object, object, &runtime->objects[kind], link)
    if (clc_object_handle(object) == handle) return object;
  return NULL;
}
