#include "array/eval/launch.h"

#include "array/eval/builds.h"

#include <string.h>

/* The data of a launch. After it come its arguments, each as a byte for its size and its value.
 * The record of faults has the size 0. */
typedef struct {
  const char *name;
  size_t groups, finishing_groups;
} header;

enum { LARGEST_VALUE = 64 };

static clc_status enqueue_groups(const clc_kernels *kernels, cl_kernel kernel, size_t groups,
                                 const clc_slot *slot) {
  size_t items =
      groups * (kernels->fallback == CLC_MORE_GROUPS ? kernels->asked_group : kernels->group);
  return CLC_CL(clEnqueueNDRangeKernel(slot->queue, kernel, 1, NULL, &items, &kernels->group,
                                       CLC_WAITS(slot)),
                "cannot launch the kernel");
}

static clc_status enqueue_stages(const clc_kernels *kernels, const header *launch, cl_uint stage_at,
                                 const clc_slot *slot) {
  cl_kernel kernel = kernels->each[0].handle;
  cl_event first = NULL;
  CLC_TRY(enqueue_groups(kernels, kernel, launch->groups,
                         &(clc_slot){slot->queue, slot->count, slot->list, &first}));
  clc_status status = CLC_CL(clSetKernelArg(kernel, stage_at, sizeof(cl_int), &(cl_int){1}),
                             "the driver refuses the stage of a reduction");
  if (!status)
    status = enqueue_groups(kernels, kernel, launch->finishing_groups,
                            &(clc_slot){slot->queue, 1, &first, slot->event});
  clReleaseEvent(first);
  return status;
}

static clc_status enqueue_launch(const clc_command *command, const clc_slot *slot) {
  const clc_kernels *kernels = command->objects[0];
  const header *launch = command->data;
  if (kernels->build->state == CLC_FAILED)
    return CLC_CL(clEnqueueMarkerWithWaitList(slot->queue, CLC_WAITS(slot)),
                  "cannot enqueue a marker");
  const clc_named_kernel *kernel = kernels->each;
  while (launch->name && kernel < kernels->each + CLC_MOST_KERNELS - 1 &&
         strcmp(kernel->name, launch->name) != 0)
    kernel++;

  const unsigned char *at = (const unsigned char *)(launch + 1);
  cl_uint i = 0;
  for (; at < (const unsigned char *)launch + command->data_size; i++, at += 1 + *at) {
    _Alignas(LARGEST_VALUE) unsigned char value[LARGEST_VALUE];
    size_t size = *at ? *at : sizeof slot->faults;
    memcpy(value, *at ? (const void *)(at + 1) : (const void *)&slot->faults, size);
    CLC_TRY(CLC_CL(clSetKernelArg(kernel->handle, i, size, value),
                   "the driver refuses argument %u of %s", i + 1, kernel->name));
  }
  if (launch->finishing_groups && !kernels->has_ptx)
    return enqueue_stages(kernels, launch, i - 1, slot);
  return enqueue_groups(kernels, kernel->handle, launch->groups, slot);
}

clc_status clc_pass_builds_on(const clc_arg *args, size_t count, clc_event *build) {
  CLC_AUTO clc_builds *all = NULL;
  for (const clc_arg *arg = args; arg < args + count; arg++)
    if (arg->array && arg->array->builds && !arg->written && clc_array_open_build(arg->array))
      CLC_TRY(clc_builds_join(&all, arg->array->builds));
  if (build) CLC_TRY(clc_builds_add(&all, build));
  for (const clc_arg *arg = args; all && arg < args + count; arg++)
    if (arg->array && arg->written) CLC_TRY(clc_builds_join(&arg->array->builds, all));
  return CLC_OK;
}

static clc_status issue(clc_engine *engine, clc_kernels *kernels, header launch,
                        const clc_arg *args, size_t count) {
  if (!launch.groups) return CLC_OK;
  _Alignas(header) unsigned char data[sizeof(header) + count * (1 + LARGEST_VALUE)];
  unsigned char *at = clc_put(data, &launch, sizeof launch);
  void *objects[1 + count];
  size_t object_count = 0;
  bool checks = false;
  objects[object_count++] = kernels;
  for (const clc_arg *arg = args; arg < args + count; arg++) {
    checks |= arg->is_faults;
    clc_buffer *buffer = arg->array    ? arg->array->buffer
                         : arg->buffer ? arg->buffer
                                       : engine->nothing;
    const void *value = !arg->size   ? (const void *)&buffer->memory.handle
                        : arg->bytes ? arg->bytes
                                     : &arg->value;
    *at = (unsigned char)(arg->size || arg->is_faults ? arg->size : sizeof(cl_mem));
    at = clc_put(at + 1, value, *at);
    if (!arg->size) objects[object_count++] = buffer;
  }

  bool is_new = kernels->latest_groups != launch.groups || launch.name;
  bool has_run = kernels->latest_groups && kernels->build->state == CLC_COMPLETE;
  kernels->latest_groups = launch.groups;
  CLC_AUTO clc_event *event = NULL;
  clc_order order;
  CLC_TRY(clc_pass_builds_on(args, count, kernels->build));
  /* What a fault has left in place of an element could keep a loop from ending. */
  const clc_builds *inherited = NULL;
  for (const clc_arg *arg = args; kernels->may_loop && arg < args + count; arg++)
    if (arg->array && arg->written) inherited = arg->array->builds;
  clc_event *after[clc_builds_checks(inherited, NULL) + 1];
  size_t after_count = clc_builds_checks(inherited, after);
  CLC_TRY(clc_engine_order(engine, checks || after_count ? &event : NULL, &order));
  order.after = after, order.after_count = after_count;
  CLC_TRY(clc_command_issue(
      &order, &(clc_command){.name = "launch",
                             .label = launch.name ? launch.name : kernels->name,
                             .enqueue = enqueue_launch,
                             .objects = objects,
                             .object_count = object_count,
                             .data = data,
                             .data_size = (size_t)(at - data),
                             .ready = kernels->build,
                             .borrows_memory = true,
                             .is_repeatable = has_run,
                             .may_compile = is_new && engine->context->quirks.compiles_at_launch,
                             .checks = checks,
                             .keeps_fault = true,
                             .awaits_checks = true}));
  if (event) event->object.hidden = true;
  return checks ? clc_pass_builds_on(args, count, event) : CLC_OK;
}

clc_status clc_launch(clc_engine *engine, clc_kernels *kernels, const char *name, size_t groups,
                      const clc_arg *args, size_t count) {
  return issue(engine, kernels, (header){name, groups}, args, count);
}

clc_status clc_launch_with_tickets(clc_engine *engine, clc_kernels *kernels, size_t groups,
                                   size_t finishing_groups, const clc_arg *args, size_t count) {
  return issue(engine, kernels, (header){NULL, groups, finishing_groups}, args, count);
}

clc_status clc_copy_run(const clc_array *from, size_t from_at, clc_array *to, size_t to_at,
                        size_t count) {
  clc_order order;
  CLC_TRY(clc_engine_order(to->engine, NULL, &order));
  CLC_TRY(clc_pass_builds_on((clc_arg[]){CLC_READS(from), CLC_WRITES(to)}, 2, NULL));
  return clc_buffer_copy(&order, from->buffer, from_at, to->buffer, to_at, count);
}

clc_status clc_fill_run(clc_array *to, size_t at, size_t count, clc_number number) {
  unsigned char element[sizeof number];
  clc_order order;
  clc_number_store(to->type, number, element);
  CLC_TRY(clc_engine_order(to->engine, NULL, &order));
  return clc_buffer_fill(&order, to->buffer, at, count, element);
}
