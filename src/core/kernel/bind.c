/* A bound kernel has a handle of its own, so the driver is told its bound arguments only once. */
#include "core/kernel/kernel.h"

void clc_binding_free(clc_binding *binding) {
  for (size_t i = 0; binding->objects && i < binding->parent->signature->count; i++)
    clc_release(binding->objects[i]);
  for (size_t i = 0; i < binding->open.count; i++)
    clc_release(binding->late[i]);
  clc_release(binding->parent);
  free(binding->open.params);
  free(binding->places);
  free((void *)binding->late);
  free(binding->is_fixed);
  free(binding->values);
  free((void *)binding->objects);
  free((void *)binding->bound);
  free(binding);
}

clc_status clc_binding_send(const clc_binding *binding, cl_kernel handle) {
  for (; binding; binding = binding->parent->binding) {
    const clc_kernel *parent = binding->parent;
    for (size_t i = 0; i < parent->signature->count; i++)
      if (binding->is_fixed[i])
        CLC_TRY(clc_kernel_send(handle, parent, i, binding->values + parent->offsets[i],
                                binding->objects[i]));
  }
  return CLC_OK;
}

static clc_status allocate(clc_binding *self, clc_kernel *parent) {
  const clc_binding *earlier = parent->binding;
  size_t room = parent->signature->count + 1;
  self->parent = clc_retain(parent);
  self->open = (clc_signature){parent->signature->symbol, parent->signature->name,
                               calloc(room, sizeof(clc_param)), 0, false};
  self->places = calloc(room, sizeof *self->places);
  self->late = calloc(room, sizeof *self->late);
  self->is_fixed = calloc(room, sizeof *self->is_fixed);
  self->values = malloc(parent->values_size);
  self->objects = calloc(room, sizeof *self->objects);
  self->bound = calloc(room + (earlier ? earlier->bound_count : 0), sizeof *self->bound);
  if (!self->open.params || !self->places || !self->late || !self->is_fixed || !self->values ||
      !self->objects || !self->bound)
    return CLC_FAIL_MEMORY();
  for (; earlier && self->bound_count < earlier->bound_count; self->bound_count++)
    self->bound[self->bound_count] = earlier->bound[self->bound_count];
  return CLC_OK;
}

static void keep_open(clc_binding *self, size_t i, void *late) {
  const clc_kernel *parent = self->parent;
  size_t at = self->open.count++;
  self->open.params[at] = parent->signature->params[i];
  self->places[at] = parent->binding ? parent->binding->places[i] : (cl_uint)i;
  self->late[at] = clc_retain(late ? late : clc_kernel_late(parent, i));
  self->late_count += self->late[at] != NULL;
}

clc_status clc_kernel_bind(const clc_arguments *arguments, const bool *chosen, void *const *late,
                           clc_kernel **out) {
  clc_kernel *parent = arguments->kernel;
  const clc_kernel *first = parent;
  while (first->binding)
    first = first->binding->parent;
  CLC_AUTO clc_kernel *kernel = NULL;
  CLC_TRY(clc_kernel_create(first->program, first->signature, &kernel));
  clc_binding *self = kernel->binding = calloc(1, sizeof *self);
  if (!self) return CLC_FAIL_MEMORY();
  CLC_TRY(allocate(self, parent));
  memcpy(self->values, arguments->values, parent->values_size);

  size_t local_bytes = 0;
  for (size_t i = 0; i < parent->signature->count; i++) {
    self->is_fixed[i] = chosen[i] && !late[i];
    if (!self->is_fixed[i]) {
      keep_open(self, i, late[i]);
      continue;
    }
    CLC_TRY(clc_arguments_check(arguments, i, &local_bytes));
    self->objects[i] = clc_retain(arguments->objects[i]);
    if (self->objects[i]) self->bound[self->bound_count++] = self->objects[i];
  }
  const clc_context *context = kernel->program->context;
  bool fits = false;
  for (size_t i = 0; i < context->device_count; i++) {
    cl_ulong *bytes = &kernel->limits[i].local_bytes;
    if (__builtin_add_overflow(parent->limits[i].local_bytes, local_bytes, bytes))
      *bytes = SIZE_MAX;
    fits |= !local_bytes || *bytes <= context->devices[i]->local_mem_size;
  }
  if (!fits) return CLC_FAIL("that is more local memory than the device's local_mem_size");
  CLC_TRY(clc_kernel_take_signature(kernel, &self->open));
  CLC_TRY(clc_binding_send(self, kernel->handle));
  return CLC_GIVE(out, kernel);
}
