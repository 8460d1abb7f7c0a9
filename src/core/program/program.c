#include "core/program/program.h"

#include "core/runtime/discard.h"

static void release_handle(void *handle) {
  clReleaseProgram(handle);
}

void clc_program_discard(clc_context *context, cl_program handle) {
  clc_discard(context, release_handle, handle);
}

clc_status clc_units_add(clc_units *units, const clc_unit *unit) {
  clc_unit *added = CLC_TRY_ALLOC(CLC_APPEND(units->items, units->count));
  if (unit->handle) CLC_TRY_CL(clRetainProgram(unit->handle), "cannot keep the program");
  added->handle = unit->handle;
  if (!unit->text) return CLC_OK;
  CLC_TRY(clc_copy_text(unit->options, SIZE_MAX, &added->options));
  return clc_copy_text(unit->text, SIZE_MAX, &added->text);
}

void clc_units_drop_handles(clc_units *units, clc_context *context) {
  for (size_t i = 0; i < units->count; i++) {
    clc_program_discard(context, units->items[i].handle);
    units->items[i].handle = NULL;
  }
}

clc_status clc_program_link(const clc_program *program, const clc_unit *replaced,
                            cl_program replacement, clc_text *log, cl_program *out) {
  const clc_units *units = &program->units;
  CLC_AUTO_FREE cl_program *handles = CLC_TRY_ALLOC(calloc(units->count, sizeof(cl_program)));
  for (size_t i = 0; i < units->count; i++)
    handles[i] = &units->items[i] == replaced ? replacement : units->items[i].handle;
  return clc_compiler_link(&program->context->target, handles, units->count,
                           program->manifest.options.data, log, out);
}

static void destroy_program(void *object) {
  clc_program *program = object;
  for (size_t i = 0; i < program->given_count; i++) {
    clc_signature_free(program->given[i]);
    free(program->given[i]);
  }
  free((void *)program->given);
  clc_signature_free(&program->asked);
  free(program->text);
  clc_text_free(&program->binary);
  clc_manifest_free(&program->manifest);
  clc_structs_free(&program->structs);
  clc_units_drop_handles(&program->units, program->context);
  for (size_t i = 0; i < program->units.count; i++) {
    free(program->units.items[i].text);
    free(program->units.items[i].options);
  }
  free(program->units.items);
  clc_program_discard(program->context, program->handle);
  clc_release(program->context);
}

static const clc_class program_class = {.kind = CLC_PROGRAM,
                                        .size = sizeof(clc_program),
                                        .weight = (size_t)1 << 20,
                                        .destroy = destroy_program};

clc_status clc_program_create(clc_context *context, clc_program **out) {
  clc_program *program = CLC_TRY_ALLOC(clc_new(context->object.runtime, &program_class));
  program->context = clc_retain(context);
  *out = program;
  return CLC_OK;
}

clc_status clc_program_adopt(clc_context *context, cl_program handle, clc_program **out) {
  cl_device_id device = context->devices[0]->handle;
  cl_build_status state = CL_BUILD_NONE;
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  cl_int code = clGetProgramBuildInfo(handle, device, CL_PROGRAM_BUILD_STATUS, CLC_INTO(state));
  if (!code) code = clGetProgramBuildInfo(handle, device, CL_PROGRAM_BINARY_TYPE, CLC_INTO(type));
  CLC_TRY_CL(code, "cannot tell whether the program is built");
  if (state != CL_BUILD_SUCCESS) return CLC_FAIL("the program has not been built");

  CLC_AUTO clc_program *program = NULL;
  CLC_TRY(clc_program_create(context, &program));
  CLC_TRY_CL(clRetainProgram(handle), "cannot keep the program");
  program->handle = handle;
  program->manifest.is_object =
      type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT || type == CL_PROGRAM_BINARY_TYPE_LIBRARY;
  CLC_TRY(program->manifest.is_object
              ? clc_units_add(&program->units, &(clc_unit){.handle = handle})
              : clc_signatures_query(handle, &program->structs, &program->manifest.signatures));
  return CLC_GIVE(out, program);
}

/* Signatures */

/* `name` is the one that was asked for, or NULL. */
static clc_status fail_listing(const clc_program *program, const char *name) {
  if (program->manifest.is_object)
    return CLC_FAIL("the program is only compiled, and has no kernels until ctx:link");
  const clc_signatures *signatures = &program->manifest.signatures;
  if (!signatures->count) return CLC_FAIL("the program has no kernels");
  CLC_TEXT(names);
  for (size_t i = 0; i < signatures->count; i++)
    clc_text_printf(&names, "%s%s", i ? ", " : "", signatures->items[i].name);
  CLC_TRY(clc_text_check(&names));
  if (name) return CLC_FAIL("the program has no kernel '%.255s'; it has: %s", name, names.data);
  return CLC_FAIL("the program has several kernels, so the option 'name' must choose one of: %s",
                  names.data);
}

clc_status clc_program_only_kernel(const clc_program *program, const char **name) {
  if (program->manifest.signatures.count != 1) return fail_listing(program, NULL);
  *name = program->manifest.signatures.items[0].name;
  return CLC_OK;
}

static const clc_signature *find_signature(const clc_program *program, const char *name) {
  const clc_signatures *signatures = &program->manifest.signatures;
  for (size_t i = 0; i < signatures->count; i++)
    if (!strcmp(signatures->items[i].name, name) || !strcmp(signatures->items[i].symbol, name))
      return &signatures->items[i];
  return NULL;
}

clc_status clc_program_signature(clc_program *program, const char *name,
                                 const clc_signature **out) {
  const clc_signature *signature = find_signature(program, name);
  if (!signature) return fail_listing(program, name);
  if (signature->unknown)
    return CLC_FAIL("the driver keeps no argument information for kernel %s: give a signature, as "
                    "in program:kernel(\"%s\", { \"float\", \"global float*\" })",
                    name, name);
  *out = signature;
  return CLC_OK;
}

static bool same_signature(const clc_signature *a, const clc_signature *b) {
  if (strcmp(a->name, b->name) != 0) return false;
  for (size_t i = 0; i < a->count; i++) {
    const clc_param *x = &a->params[i], *y = &b->params[i];
    if (x->kind != y->kind || x->is_const != y->is_const || x->access != y->access ||
        strcmp(x->type_name, y->type_name) != 0 || strcmp(x->name, y->name) != 0)
      return false;
  }
  return true;
}

/* Where the driver does know, a number is never let through for a pointer. */
static clc_status check_given(const clc_param *given, const clc_param *real) {
  bool is_value = given->kind == CLC_PARAM_VALUE;
  bool fits =
      real->kind == CLC_PARAM_UNSUPPORTED
          ? is_value || given->kind == CLC_PARAM_SAMPLER
          : given->kind == real->kind && (!is_value || given->type->size == real->type->size);
  return fits ? CLC_OK : CLC_FAIL("does not fit the kernel's %s %s", real->type_name, real->name);
}

clc_status clc_program_give_signature(clc_program *program, const char *name,
                                      const char *const *params, size_t count,
                                      const clc_signature **out) {
  const clc_signature *real = find_signature(program, name);
  if (!real) return fail_listing(program, name);
  if (count != real->count)
    return CLC_FAIL("kernel %s has %zu parameter%s, but the signature gives %zu", name, real->count,
                    real->count == 1 ? "" : "s", count);
  CLC_SCOPED(clc_signature, given);
  CLC_TRY(clc_signature_name(&given, clc_name(real->symbol)));
  for (size_t i = 0; i < count; i++) {
    clc_status status = clc_signature_parse_param(&given, params[i], &program->structs);
    if (!status && !real->unknown) status = check_given(&given.params[i], &real->params[i]);
    if (status) clc_error_prefix("item %zu of the signature (\"%.64s\") ", i + 1, params[i]);
    CLC_TRY(status);
  }
  for (size_t i = 0; i < program->given_count; i++)
    if (same_signature(program->given[i], &given)) return *out = program->given[i], CLC_OK;

  clc_signature *kept = malloc(sizeof *kept);
  clc_signature **place = kept ? CLC_APPEND(program->given, program->given_count) : NULL;
  if (!place) return free(kept), CLC_FAIL_MEMORY();
  *kept = given;
  given = (clc_signature){0};
  *out = *place = kept;
  return CLC_OK;
}
