#include "core/kernel/kernel.h"

#include "core/memory/sampler.h"
#include "core/program/options.h"
#include "core/runtime/discard.h"

/* The arguments of a launch live on the stack. No driver takes this much. */
enum { MOST_VALUE_BYTES = 1 << 17 };

/* `values` begins with the range. The slot of an object parameter holds its id, so that comparing
 * bytes tells which arguments the driver already has. */

static void release_kernel(void *handle) {
  clReleaseKernel(handle);
}

static void destroy(void *object) {
  clc_kernel *kernel = object;
  /* PoCL-Remote waits for its server here, for ever if that has stopped answering. */
  if (kernel->handle)
    clc_discard_when_idle(kernel->program->context, release_kernel, kernel->handle);
  clc_release(kernel->program);
  if (kernel->binding) clc_binding_free(kernel->binding);
  free(kernel->limits);
  free(kernel->offsets);
  free(kernel->sent);
}

static const clc_class kernel_class = {CLC_KERNEL, sizeof(clc_kernel), 4096, destroy, NULL};

static size_t slot_size(const clc_param *param) {
  return param->kind == CLC_PARAM_VALUE ? param->type->size : sizeof(uint64_t);
}

static clc_status read_limits(cl_kernel handle, cl_device_id device, clc_kernel_limits *out) {
  cl_int code = clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_WORK_GROUP_SIZE,
                                         CLC_INTO(out->group_size));
  if (!code)
    code = clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                    sizeof out->required_group, out->required_group, NULL);
  if (!code)
    code = clGetKernelWorkGroupInfo(handle, device, CL_KERNEL_LOCAL_MEM_SIZE,
                                    CLC_INTO(out->local_bytes));
  return CLC_CL(code, "cannot query the kernel");
}

clc_status clc_kernel_take_signature(clc_kernel *kernel, const clc_signature *signature) {
  free(kernel->offsets);
  free(kernel->sent);
  kernel->sent = NULL;
  kernel->signature = signature;
  kernel->offsets = CLC_TRY_ALLOC(calloc(signature->count + 1, sizeof *kernel->offsets));
  kernel->values_size = sizeof(clc_range);
  for (size_t i = 0; i < signature->count; i++) {
    kernel->offsets[i] = kernel->values_size;
    kernel->values_size += slot_size(&signature->params[i]);
    if (i == CLC_MAX_PARAMS || kernel->values_size > MOST_VALUE_BYTES)
      return CLC_FAIL("the parameters of %s are larger than any device's max_parameter_size",
                      signature->name);
  }
  kernel->offsets[signature->count] = kernel->values_size;
  kernel->sent = malloc(kernel->values_size);
  return kernel->sent ? CLC_OK : CLC_FAIL_MEMORY();
}

/* The driver decides for a program whose options are not known. */
static bool allows_uneven_groups(const clc_text *options) {
  if (!options->size || !strstr(options->data, CLC_ARG_INFO)) return true;
  return strstr(options->data, "-cl-std=") && !strstr(options->data, "-cl-std=CL1") &&
         !strstr(options->data, "-cl-uniform-work-group-size");
}

clc_status clc_kernel_wrap(clc_program *program, const clc_signature *signature, cl_kernel handle,
                           clc_kernel **out) {
  const clc_context *context = program->context;
  CLC_AUTO clc_kernel *kernel = clc_new(program->object.runtime, &kernel_class);
  if (!kernel) {
    clReleaseKernel(handle);
    return CLC_NO_MEMORY;
  }
  kernel->handle = handle;
  kernel->program = clc_retain(program);
  kernel->uneven_groups = allows_uneven_groups(&program->manifest.options);

  cl_uint count = 0;
  CLC_TRY_CL(clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, CLC_INTO(count)),
             "cannot query the kernel");
  if (count != signature->count)
    return CLC_FAIL("the kernel %s has %u parameters, but its signature has %zu", signature->name,
                    count, signature->count);
  kernel->limits = CLC_TRY_ALLOC(calloc(context->device_count, sizeof *kernel->limits));
  for (size_t i = 0; i < context->device_count; i++)
    CLC_TRY(read_limits(handle, context->devices[i]->handle, &kernel->limits[i]));
  CLC_TRY(clc_kernel_take_signature(kernel, signature));
  return CLC_GIVE(out, kernel);
}

clc_status clc_kernel_create(clc_program *program, const clc_signature *signature,
                             clc_kernel **out) {
  cl_int code = CL_SUCCESS;
  cl_kernel handle = clCreateKernel(program->handle, signature->symbol, &code);
  CLC_TRY_CL(code, "cannot make the kernel %s", signature->name);
  return clc_kernel_wrap(program, signature, handle, out);
}

void clc_param_describe(const clc_param *param, char *out, size_t size) {
  static const char *const spaces[CLC_PARAM_UNSUPPORTED + 1] = {[CLC_PARAM_GLOBAL] = "global ",
                                                                [CLC_PARAM_CONSTANT] = "constant ",
                                                                [CLC_PARAM_LOCAL] = "local ",
                                                                [CLC_PARAM_PIPE] = "pipe "};
  size_t length = strcspn(param->type_name, "*");
  const char *stars = param->type_name + length;
  while (length && param->type_name[length - 1] == ' ')
    length--;
  snprintf(out, size, "%s%s%.*s%s%s%s", spaces[param->kind] ? spaces[param->kind] : "",
           param->is_const && param->kind == CLC_PARAM_GLOBAL ? "const " : "", (int)length,
           param->type_name, *param->name ? " " : "", stars, param->name);
}

void clc_kernel_blame(const clc_kernel *kernel, size_t i) {
  char text[256];
  clc_param_describe(&kernel->signature->params[i], text, sizeof text);
  size_t number = 1;
  for (size_t k = 0; k < i; k++)
    number += !clc_kernel_late(kernel, k);
  if (clc_kernel_late(kernel, i))
    clc_error_prefix("the bound argument (%s) ", text);
  else
    clc_error_prefix("argument %zu (%s) ", number, text);
}

clc_status clc_kernel_send(cl_kernel handle, const clc_kernel *kernel, size_t i, const void *value,
                           const void *object) {
  const clc_param *param = &kernel->signature->params[i];
  cl_uint place = kernel->binding ? kernel->binding->places[i] : (cl_uint)i;
  /* Each launch sets the record of faults, and some drivers refuse a null pointer till then. */
  if (kernel->checks && !place) return CLC_OK;
  void *memory = object ? clc_object_handle(object) : NULL;
  size_t size = param->kind == CLC_PARAM_VALUE ? param->type->size : sizeof memory;
  if (param->kind == CLC_PARAM_LOCAL) memcpy(&size, value, sizeof size);
  if (param->kind != CLC_PARAM_VALUE) value = param->kind == CLC_PARAM_LOCAL ? NULL : &memory;
  return CLC_CL(clSetKernelArg(handle, place, size, value), "the driver refuses argument %u",
                place + 1);
}

static clc_status check_division(const clc_range *range) {
  for (unsigned d = 0; range->has_group && d < 3; d++)
    if (range->size[d] % range->group[d])
      return CLC_FAIL("the group size %zu does not divide the size %zu in dimension %u: "
                      "round = true rounds the range up to whole groups",
                      range->group[d], range->size[d], d + 1);
  return CLC_OK;
}

/* Nearly every argument has 4 or 8 bytes, which need no call to compare. */
static inline bool same_value(const void *a, const void *b, size_t size) {
  return size == 8 ? !memcmp(a, b, 8) : size == 4 ? !memcmp(a, b, 4) : !memcmp(a, b, size);
}

static clc_status send_changes(clc_kernel *kernel, const clc_command *command) {
  const unsigned char *values = command->data;
  const size_t *offsets = kernel->offsets, count = kernel->signature->count;
  unsigned char *sent = kernel->sent;
  bool was_sent = kernel->is_sent;
  kernel->is_sent = false;
  if (kernel->shared) CLC_TRY(clc_binding_send(kernel->binding, kernel->handle));
  for (size_t i = 0; i < count; i++) {
    size_t at = offsets[i], size = offsets[i + 1] - at;
    if (was_sent && same_value(sent + at, values + at, size)) continue;
    CLC_TRY(clc_kernel_send(kernel->handle, kernel, i, values + at, command->objects[i + 1]));
    memcpy(sent + at, values + at, size);
  }
  kernel->is_sent = !kernel->shared;
  return CLC_OK;
}

static clc_status enqueue_launch(const clc_command *command, const clc_slot *slot) {
  clc_kernel *kernel = command->objects[0];
  const clc_range *range = command->data;
  CLC_TRY(send_changes(kernel, command));
  if (command->checks)
    CLC_TRY_CL(clSetKernelArg(kernel->handle, 0, sizeof(cl_mem), (const void *)&slot->faults),
               "cannot launch the kernel");
  bool has_offset = range->offset[0] | range->offset[1] | range->offset[2];
  cl_int code = clEnqueueNDRangeKernel(slot->queue, kernel->handle, range->dimensions,
                                       has_offset ? range->offset : NULL, range->size,
                                       range->has_group ? range->group : NULL, CLC_WAITS(slot));
  if (code == CL_INVALID_WORK_GROUP_SIZE) CLC_TRY(check_division(range));
  return CLC_CL(code, "cannot launch the kernel");
}

static clc_status check_group(const clc_range *range, const clc_kernel_limits *limits,
                              const clc_device *device) {
  size_t items = 1;
  for (unsigned d = 0; d < 3; d++) {
    size_t group = range->group[d];
    if (limits->required_group[0] && group != limits->required_group[d])
      return CLC_FAIL("the kernel requires a group of { %zu, %zu, %zu }", limits->required_group[0],
                      limits->required_group[1], limits->required_group[2]);
    if (!group || group > device->max_item_sizes[d])
      return CLC_FAIL("the group size must be from 1 to %zu in dimension %u, got %zu",
                      device->max_item_sizes[d], d + 1, group);
    items *= group;
  }
  size_t most = clc_kernel_largest_group(limits, device);
  if (items > most)
    return CLC_FAIL("a group of %zu work-items is larger than the %swork_group_size of %zu", items,
                    most == limits->group_size ? "kernel's " : "device's max_", most);
  return CLC_OK;
}

/* Fills in the unused dimensions and a required group. `*items` is the number of work-items. */
static clc_status complete_range(clc_range *range, const clc_range *given,
                                 const clc_kernel_limits *limits, const clc_device *device,
                                 size_t *items) {
  memset(range, 0, sizeof *range); /* the padding too: ranges are compared as bytes */
  range->dimensions = given->dimensions;
  range->has_group = given->has_group || limits->required_group[0];
  range->size[1] = range->size[2] = range->group[1] = range->group[2] = *items = 1;
  for (unsigned d = 0; d < given->dimensions; d++) {
    range->size[d] = given->size[d];
    range->offset[d] = given->offset[d];
    range->group[d] = given->has_group ? given->group[d] : limits->required_group[d];
    if (given->round && range->group[d] && range->size[d] % range->group[d])
      range->size[d] += range->group[d] - range->size[d] % range->group[d];
    if (range->size[d] > INT64_MAX || __builtin_mul_overflow(*items, range->size[d], items) ||
        range->offset[d] > (size_t)INT64_MAX - range->size[d])
      return CLC_FAIL("the range is too large: its size overflows");
  }
  return range->has_group ? check_group(range, limits, device) : CLC_OK;
}

inline clc_status clc_arguments_check(const clc_arguments *arguments, size_t i,
                                      size_t *local_bytes) {
  const clc_kernel *kernel = arguments->kernel;
  clc_param_kind kind = kernel->signature->params[i].kind;
  if (kind == CLC_PARAM_LOCAL) {
    size_t nbytes = 0;
    memcpy(&nbytes, clc_argument(arguments, i), sizeof nbytes);
    if (__builtin_add_overflow(*local_bytes, nbytes, local_bytes)) *local_bytes = SIZE_MAX;
  }
  if (kind == CLC_PARAM_VALUE || kind == CLC_PARAM_LOCAL) {
    arguments->objects[i] = NULL;
    return CLC_OK;
  }
  const clc_sampler *sampler = arguments->objects[i];
  const clc_memory *memory = arguments->objects[i];
  uint64_t id = !memory ? 0 : kind == CLC_PARAM_SAMPLER ? sampler->id : memory->id;
  memcpy(clc_argument(arguments, i), &id, sizeof id);
  if (!memory ||
      (kind == CLC_PARAM_SAMPLER ? sampler->context : memory->context) == kernel->program->context)
    return CLC_OK;
  return CLC_FAIL("belongs to another context");
}

/* Writes the ids of the objects, and checks what depends on the device. */
static clc_status complete_arguments(clc_arguments arguments, const clc_queue *queue) {
  const clc_kernel *kernel = arguments.kernel;
  size_t local_bytes = kernel->limits[queue->device_index].local_bytes;
  for (size_t i = 0, count = kernel->signature->count; i < count; i++)
    if (clc_arguments_check(&arguments, i, &local_bytes))
      return clc_kernel_blame(kernel, i), CLC_ERROR;
  /* PoCL aborts on too much. */
  if (local_bytes > queue->device->local_mem_size)
    return CLC_FAIL("needs %zu bytes of local memory, more than the device's local_mem_size of %zu",
                    local_bytes, (size_t)queue->device->local_mem_size);
  return CLC_OK;
}

clc_status clc_kernel_launch(const clc_order *order, const clc_range *given,
                             const clc_arguments *arguments) {
  clc_kernel *kernel = arguments->kernel;
  const clc_queue *queue = order->queue;
  CLC_TRY(clc_context_same(queue->context, kernel->program->context, "kernel"));
  clc_range *range = (clc_range *)arguments->values;
  size_t items = 0;
  CLC_TRY(
      complete_range(range, given, &kernel->limits[queue->device_index], queue->device, &items));
  if (!queue->device->uneven_groups || !kernel->uneven_groups) CLC_TRY(check_division(range));
  CLC_TRY(complete_arguments(*arguments, queue));
  void **objects = arguments->objects - 1;
  objects[0] = kernel;
  for (size_t i = 0; kernel->binding && i < kernel->binding->bound_count; i++)
    arguments->objects[kernel->signature->count + i] = kernel->binding->bound[i];

  bool may_compile =
      queue->context->quirks.compiles_at_launch &&
      // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): complete_range zeroes the padding
      memcmp(&kernel->last_range, range, sizeof *range) != 0;
  CLC_TRY(clc_command_issue(order, &(clc_command){.name = "launch",
                                                  .label = kernel->signature->name,
                                                  .enqueue = items ? enqueue_launch : NULL,
                                                  .objects = objects,
                                                  .object_count = clc_kernel_object_count(kernel),
                                                  .data = arguments->values,
                                                  .data_size = kernel->values_size,
                                                  .may_compile = may_compile,
                                                  .checks = items && kernel->checks}));
  if (may_compile) memcpy(&kernel->last_range, range, sizeof *range);
  return CLC_OK;
}
