#include "core/runtime/object.h"

const char *const clc_kind_names[CLC_INTERNAL] = {
    [CLC_PLATFORM] = "platform", [CLC_DEVICE] = "device",   [CLC_CONTEXT] = "context",
    [CLC_QUEUE] = "queue",       [CLC_BUFFER] = "buffer",   [CLC_IMAGE] = "image",
    [CLC_PIPE] = "pipe",         [CLC_HOST] = "host array", [CLC_SAMPLER] = "sampler",
    [CLC_PROGRAM] = "program",   [CLC_KERNEL] = "kernel",   [CLC_EVENT] = "event",
    [CLC_ARRAY] = "array",       [CLC_STRUCT] = "struct"};

/* The collector frees thousands at a time, far more than malloc's own quick lists hold. The address
 * sanitizer has to see each one go. */
#ifdef __SANITIZE_ADDRESS__
enum { MOST_SPARES = 0 };
#else
enum { MOST_SPARES = 2048 };
#endif

static void *take_memory(clc_runtime *runtime, const clc_class *cls) {
  clc_list *spares = cls->spare_list ? &runtime->spares[cls->spare_list] : NULL;
  clc_object *spare = spares ? CLC_OWNER(spares->last, clc_object, link) : NULL;
  if (!spare) return calloc(1, cls->size);
  clc_list_remove(spares, &spare->link);
  return memset(spare, 0, cls->size);
}

void clc_free_spares(clc_runtime *runtime) {
  for (size_t i = 0; i < CLC_SPARE_LISTS; i++)
    CLC_EACH (clc_object, spare, &runtime->spares[i], link)
      free(spare);
}

void *clc_new(clc_runtime *runtime, const clc_class *cls) {
  clc_object *self = take_memory(runtime, cls);
  if (!self) {
    (void)CLC_FAIL_MEMORY();
    return NULL;
  }
  self->cls = cls;
  self->refs = 1;
  self->runtime = runtime;
  if (runtime) {
    if (cls->kind < CLC_INTERNAL) clc_list_append(&runtime->objects[cls->kind], &self->link);
    runtime->weight += cls->weight;
    if (runtime->debug || runtime->profile) self->origin = strdup(runtime->origin);
  }
  return self;
}

void clc_destroy(void *object) {
  clc_object *self = object;
  if (self->runtime) {
    if (self->cls->kind < CLC_INTERNAL)
      clc_list_remove(&self->runtime->objects[self->cls->kind], &self->link);
    self->runtime->weight -= self->cls->weight;
  }
  if (self->cls->destroy) self->cls->destroy(self);
  if (self->origin) free(self->origin);
  clc_list *spares = self->cls->spare_list ? &self->runtime->spares[self->cls->spare_list] : NULL;
  if (spares && spares->count + 1 <= MOST_SPARES)
    clc_list_append(spares, &self->link);
  else
    free(self);
}

void clc_release_slowly(const void *object) {
  clc_object *self = (clc_object *)object;
  while (self && self->cls) {
    clc_object *owner = self->owner;
    if (--self->refs == 0) (self->cls->take_over ? self->cls->take_over : clc_destroy)(self);
    self = owner;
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
