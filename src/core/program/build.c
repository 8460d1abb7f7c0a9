#include "core/program/build.h"

#include "core/base/newer.h"
#include "core/program/log.h"
#include "core/program/options.h"
#include "core/program/probe.h"
#include "core/program/saver.h"
#include "core/runtime/job.h"

#include <inttypes.h>

/* PoCL compiles every kernel again for a binary, and a script that ends has to wait for that. So
 * only what is this small gets one. Of the rest we keep the manifest, and PoCL's own cache has the
 * code. */
enum { SMALL_BYTES = 8 << 10, SMALL_KERNELS = 4 };
static const double small_seconds = 3;

typedef struct {
  /* The job's thread has it to itself, and fills it. Nothing else sees it until the job ends. */
  clc_program *program;
  clc_origin origin;
  const clc_target *target;
  clc_source source;
  clc_bytes *inputs; /* in one block with their bytes */
  clc_cache_slot slot;
} build;

static void free_build(void *data) {
  build *job = data;
  clc_source_free(&job->source);
  clc_cache_slot_free(&job->slot);
  free(job->inputs);
  clc_release(job->program);
  free(job);
}

/* On the job's thread */

static clc_status query_signatures(const build *job) {
  clc_program *program = job->program;
  if (program->manifest.is_object) return CLC_OK;
  return clc_signatures_query(program->handle, &program->structs, &program->manifest.signatures);
}

/* Without `has_code`, only the manifest is read, and the text is compiled. */
static clc_status load_binary(const build *job, clc_bytes binary, bool has_code) {
  CLC_SCOPED(clc_manifest, manifest);
  clc_bytes codes[job->target->count];
  cl_program *out = &job->program->handle;
  CLC_TRY(clc_binary_read(binary, has_code ? job->target : &(clc_target){0}, &manifest, codes));
  const char *options = manifest.options.data;
  CLC_TRY(
      has_code
          ? clc_compiler_from_codes(job->target, codes, options, !manifest.is_object, NULL, out)
          : clc_compiler_from_text(job->target, job->source.text.data, options, true, NULL, out));
  clc_manifest replaced = job->program->manifest;
  job->program->manifest = manifest;
  manifest = replaced;
  return CLC_OK;
}

static clc_status compile_text(const build *job) {
  clc_manifest *manifest = &job->program->manifest;
  CLC_TRY(clc_compiler_from_text(job->target, job->source.text.data, manifest->options.data,
                                 !manifest->is_object, &manifest->log, &job->program->handle));
  return query_signatures(job);
}

static bool is_rejection(clc_status status) {
  return status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
         status == CL_LINK_PROGRAM_FAILURE;
}

static bool is_rejected_with(clc_status status, const clc_text *log, const char *words) {
  return is_rejection(status) && log->size && strstr(log->data, words);
}

/* Builds the program again, with argument information and with `prefix` before its text. */
typedef clc_status rebuilder(const build *job, const char *prefix, cl_program *out);

static clc_status compile_with_info(const build *job, const char *prefix, const char *text,
                                    const char *options, bool link, cl_program *out) {
  CLC_AUTO_FREE char *whole = CLC_TRY_ALLOC(clc_printed("%s%s", prefix, text));
  CLC_AUTO_FREE char *asking = CLC_TRY_ALLOC(clc_printed(CLC_ARG_INFO " %s", options));
  return clc_compiler_quietly(job->target, whole, asking, link, out);
}

static clc_status rebuild_text(const build *job, const char *prefix, cl_program *out) {
  return compile_with_info(job, prefix, job->source.text.data, job->program->manifest.options.data,
                           true, out);
}

/* Reads the unknown signatures from a build in which each kernel without parameters has one. */
static clc_status learn_signatures(const build *job, rebuilder *rebuild) {
  clc_signatures *signatures = &job->program->manifest.signatures;
  CLC_TEXT(prefix);
  bool any_unknown = false;
  for (size_t i = 0; i < signatures->count; i++) {
    const clc_signature *item = &signatures->items[i];
    any_unknown |= item->unknown;
    if (!item->count)
      clc_text_printf(&prefix, "#define %s(...) %s(int x)\n", item->name, item->name);
  }
  CLC_TRY(clc_text_check(&prefix));
  if (!any_unknown || !prefix.size) return CLC_OK;

  cl_program padded = NULL;
  clc_status status = rebuild(job, prefix.data, &padded);
  if (status) return is_rejection(status) ? CLC_OK : status;
  CLC_SCOPED(clc_signatures, learnt);
  status = clc_signatures_query(padded, &job->program->structs, &learnt);
  clReleaseProgram(padded);
  for (size_t i = 0; i < signatures->count && !status; i++)
    for (size_t j = 0; j < learnt.count && signatures->items[i].unknown; j++) {
      if (strcmp(signatures->items[i].symbol, learnt.items[j].symbol) != 0) continue;
      clc_signature unknown = signatures->items[i];
      signatures->items[i] = learnt.items[j];
      learnt.items[j] = unknown;
    }
  return status;
}

/* With argument information, NVIDIA writes assembly that does not parse for a kernel that has no
 * parameters. */
static const char info_is_to_blame[] = "Parsing error near '}'";

static clc_status compile_without_info(const build *job) {
  clc_manifest *manifest = &job->program->manifest;
  clc_options_ask_for_no_info(manifest->options.data);
  clc_text_free(&manifest->log);
  CLC_TRY(compile_text(job));
  return learn_signatures(job, rebuild_text);
}

/* For __FILE__, and for Oclgrind, whose reports of a kernel's faults follow #line. */
static clc_status name_lines(build *job) {
  CLC_TEXT(named);
  clc_log_name_lines(&job->source, &named);
  CLC_TRY(clc_text_check(&named));
  clc_text_free(&job->source.text);
  job->source.text = clc_text_take(&named);
  return CLC_OK;
}

static bool load_cached(const build *job) {
  CLC_TEXT(storage);
  clc_bytes entry = clc_saver_read(&job->slot, &storage);
  return entry.size &&
         (!load_binary(job, entry, true) ||
          (job->program->context->quirks.compiles_at_launch && !load_binary(job, entry, false)));
}

static void save(build *job, double seconds) {
  const clc_program *program = job->program;
  bool is_small = program->text && job->source.text.size <= SMALL_BYTES &&
                  seconds <= small_seconds && program->manifest.signatures.count <= SMALL_KERNELS;
  bool with_code = is_small || !program->context->quirks.compiles_at_launch;
  clc_saver_add(&job->slot, with_code ? program->context : NULL, &program->manifest,
                program->handle, program->text);
}

/* The checksum of the headers that the compiler reads itself becomes an option. So it is in our
 * key, and in that of a driver's own cache. */
static clc_status add_header_sum(build *job, uint64_t *sum) {
  clc_text *options = &job->program->manifest.options;
  if (clc_header_sum(&job->source, options->data, sum))
    clc_text_printf(options, " -DCLCORE_HEADERS=%" PRIu64, *sum);
  else
    clc_cache_slot_free(&job->slot);
  return clc_text_check(options);
}

static clc_status from_text(build *job) {
  clc_program *program = job->program;
  clc_manifest *manifest = &program->manifest;
  const clc_source *source = &job->source;
  uint64_t sum = 0, sum_after = 0;
  if ((program->context->quirks.runs_in_flush && !job->slot.folder.size) ||
      strstr(source->text.data, "__FILE__"))
    CLC_TRY(name_lines(job));
  if (source->incomplete && job->slot.folder.size) CLC_TRY(add_header_sum(job, &sum));
  const char *text = source->text.data;
  bool caching = job->slot.folder.size &&
                 !clc_cache_complete_key(&job->slot, job->target, manifest->options.data, text);
  /* A second build must be of the same source. */
  if (program->context->quirks.compiles_at_launch && !manifest->is_object && !source->incomplete)
    CLC_TRY(clc_copy_text(text, SIZE_MAX, &program->text));
  program->cached = caching && load_cached(job);
  if (program->cached) return CLC_OK;

  double start = clc_clock();
  clc_status status = compile_text(job);
  if (is_rejected_with(status, &manifest->log, info_is_to_blame))
    status = compile_without_info(job);
  CLC_TRY(status);
  double seconds = clc_clock() - start;
  clc_probe probe = {program, &(clc_unit){NULL, source->text.data, manifest->options.data}};
  CLC_TRY(clc_probe_resolve(&probe, &manifest->signatures));
  /* A header may have changed while the compiler was reading. */
  if (caching && source->incomplete)
    caching = clc_header_sum(source, manifest->options.data, &sum_after) && sum_after == sum;
  if (caching) save(job, seconds);
  return CLC_OK;
}

static clc_status from_binary(build *job) {
  return load_binary(job, job->inputs[0], true);
}

static clc_status from_codes(build *job) {
  clc_manifest *manifest = &job->program->manifest;
  CLC_TRY(clc_compiler_from_codes(job->target, job->inputs, manifest->options.data,
                                  !manifest->is_object, &manifest->log, &job->program->handle));
  return query_signatures(job);
}

static clc_status from_il(build *job) {
  clc_manifest *manifest = &job->program->manifest;
  CLC_TRY(CLC_NEEDS(clCreateProgramWithIL, "SPIR-V"));
  CLC_TRY(clc_spirv_check(job->inputs[0], job->program->context));
  CLC_TRY(clc_compiler_from_il(job->target, job->inputs[0], manifest->options.data,
                               !manifest->is_object, &manifest->log, &job->program->handle));
  return query_signatures(job);
}

static clc_status rebuild_units(const build *job, const char *prefix, cl_program *out) {
  const clc_units *units = &job->program->units;
  CLC_AUTO_FREE cl_program *objects = CLC_TRY_ALLOC(calloc(units->count, sizeof(cl_program)));
  clc_status status = CLC_OK;
  for (size_t i = 0; i < units->count && !status; i++) {
    const clc_unit *unit = &units->items[i];
    objects[i] = unit->text ? NULL : unit->handle;
    if (unit->text)
      status = compile_with_info(job, prefix, unit->text, unit->options, false, &objects[i]);
  }
  if (!status)
    status = clc_compiler_link(job->target, objects, units->count,
                               job->program->manifest.options.data, NULL, out);
  for (size_t i = 0; i < units->count; i++)
    if (units->items[i].text && objects[i]) clReleaseProgram(objects[i]);
  return status;
}

/* Rusticl's compiler gives each object the oldest version of SPIR-V that will do, and its linker
 * wants them equal. A signed product needs the newest. */
static clc_status raise_version(clc_unit *unit) {
  char *text = CLC_TRY_ALLOC(
      clc_printed("%s\n\nint clcore_%.0f(int clcore_x) { return clcore_x * clcore_x; }\n",
                  unit->text, clc_clock() * 1e9));
  free(unit->text);
  unit->text = text;
  return CLC_OK;
}

static clc_status drop_info(clc_unit *unit) {
  clc_options_ask_for_no_info(unit->options);
  return CLC_OK;
}

/* Links again, once each unit that has a text has been amended and compiled anew. */
static clc_status link_amended(const build *job, clc_status (*amend)(clc_unit *unit)) {
  clc_program *program = job->program;
  for (size_t i = 0; i < program->units.count; i++) {
    clc_unit *unit = &program->units.items[i];
    if (!unit->text) continue;
    cl_program old = unit->handle;
    CLC_TRY(amend(unit));
    CLC_TRY(clc_compiler_quietly(job->target, unit->text, unit->options, false, &unit->handle));
    clReleaseProgram(old);
  }
  clc_text_free(&program->manifest.log);
  return clc_program_link(program, NULL, NULL, &program->manifest.log, &program->handle);
}

static clc_status from_objects(build *job) {
  clc_program *program = job->program;
  clc_status status =
      clc_program_link(program, NULL, NULL, &program->manifest.log, &program->handle);
  if (is_rejection(status) && program->context->quirks.linker_has_no_log)
    status = link_amended(job, drop_info);
  if (is_rejected_with(status, &program->manifest.log, "Conflicting SPIR-V versions"))
    status = link_amended(job, raise_version);
  CLC_TRY(status);
  CLC_TRY(query_signatures(job));
  CLC_TRY(learn_signatures(job, rebuild_units));
  for (size_t i = 0; i < program->units.count; i++) {
    clc_probe probe = {program, &program->units.items[i], .is_linked = true};
    if (probe.unit->text) CLC_TRY(clc_probe_resolve(&probe, &program->manifest.signatures));
  }
  clc_text_free(&program->manifest.options); /* a linker's, which no later build may be given */
  return CLC_OK;
}

static void run_build(void *data) {
  static clc_status (*const steps[])(build *) = {[CLC_FROM_TEXT] = from_text,
                                                 [CLC_FROM_BINARY] = from_binary,
                                                 [CLC_FROM_CODES] = from_codes,
                                                 [CLC_FROM_IL] = from_il,
                                                 [CLC_FROM_OBJECTS] = from_objects};
  build *job = data;
  clc_status status = steps[job->origin](job);
  /* Translating may read files, which replaces the current error. */
  CLC_AUTO_FREE char *message = status ? strdup(clc_error_message()) : NULL;
  clc_text *log = &job->program->manifest.log;
  CLC_TEXT(raw);
  raw = clc_text_take(log);
  if (raw.size) clc_log_translate(raw.data, &job->source, log);
  if (status) clc_job_fail(message ? message : "not enough host memory", log->data);
}

/* On the runtime's thread */

static void finish_build(void *data, clc_event *event) {
  build *job = data;
  clc_program *program = job->program;
  if (!program->manifest.is_object) clc_units_drop_handles(&program->units, program->context);
  clc_unit unit = {program->manifest.is_object ? program->handle : NULL, job->source.text.data,
                   program->manifest.options.data};
  if (!program->units.count && clc_units_add(&program->units, &unit))
    clc_event_end(event, clc_error_message());
  else
    event->result = clc_retain(program);
}

static clc_status copy_inputs(build *job, const clc_recipe *recipe) {
  size_t count = recipe->input_count, total = count * sizeof *job->inputs;
  if (recipe->origin == CLC_FROM_CODES && count != job->target->count)
    return CLC_FAIL("'binaries' needs one binary for each of the context's devices, so %u, got %zu",
                    job->target->count, count);
  for (size_t i = 0; i < count; i++) {
    if (!recipe->inputs[i].size)
      return CLC_FAIL("the %s is empty", recipe->origin == CLC_FROM_IL ? "IL" : "binary");
    if (recipe->origin == CLC_FROM_CODES && clc_binary_is_ours(recipe->inputs[i]))
      return CLC_FAIL("a string from program.binary goes in { binary = ... }, not in 'binaries'");
    total += recipe->inputs[i].size + 1;
  }
  job->inputs = CLC_TRY_ALLOC(calloc(total + 1, 1));
  char *next = (char *)(job->inputs + count);
  for (size_t i = 0; i < count; i++) {
    clc_bytes input = recipe->inputs[i];
    job->inputs[i] = (clc_bytes){memcpy(next, input.data, input.size), input.size};
    next += input.size + 1;
  }
  return CLC_OK;
}

/* A library is linked again from its units, so that each of them can still be probed. */
static clc_status gather_objects(clc_program *program, const clc_recipe *recipe) {
  if (!recipe->object_count) return CLC_FAIL("needs at least one compiled program");
  for (size_t i = 0; i < recipe->object_count; i++) {
    const clc_program *object = recipe->objects[i];
    CLC_TRY(clc_context_same(program->context, object->context, "program"));
    if (!object->manifest.is_object)
      return CLC_FAIL("program %zu is already linked: it must come from ctx:compile", i + 1);
    for (size_t j = 0; j < i; j++)
      if (recipe->objects[j] == object) return CLC_FAIL("program %zu is given twice", i + 1);
    for (size_t j = 0; j < object->units.count; j++)
      CLC_TRY(clc_units_add(&program->units, &object->units.items[j]));
    for (size_t j = 0; j < object->structs.count; j++)
      CLC_TRY(clc_structs_import(&program->structs, object->structs.items[j]));
  }
  program->manifest.is_object = strstr(program->manifest.options.data, "-create-library");
  return CLC_OK;
}

static clc_status gather_text(build *job, const clc_recipe *recipe) {
  clc_text *options = &job->program->manifest.options;
  CLC_TRY(clc_source_assemble(&recipe->parts, &job->program->structs, options->data, &job->source));
  if (job->source.options.size) {
    CLC_TRY(clc_options_check_encoding(job->program->context, job->source.options.data));
    clc_text_printf(options, "%s", job->source.options.data);
  }
  if (recipe->cache && !recipe->compile_only) clc_cache_locate(&job->slot);
  return clc_text_check(options);
}

static clc_status prepare(build *job, clc_context *context, const clc_recipe *recipe) {
  CLC_TRY(clc_program_create(context, &job->program));
  clc_program *program = job->program;
  program->manifest.is_object = recipe->compile_only;
  job->origin = recipe->origin;
  job->target = &context->target;
  CLC_TRY(clc_options_write(context, recipe, &program->manifest.options));
  for (size_t i = 0; i < recipe->type_count; i++)
    CLC_TRY(clc_structs_import(&program->structs, recipe->types[i]));
  if (recipe->origin == CLC_FROM_TEXT) return gather_text(job, recipe);
  if (recipe->origin == CLC_FROM_OBJECTS) return gather_objects(program, recipe);
  return copy_inputs(job, recipe);
}

clc_status clc_build_start(clc_context *context, const clc_recipe *recipe, clc_event **out) {
  static const clc_job_class build_class = {"build", run_build, finish_build, .free = free_build};
  build *job = CLC_TRY_ALLOC(calloc(1, sizeof *job));
  clc_status status = prepare(job, context, recipe);
  if (!status) status = clc_job_start(context, &build_class, job, out);
  if (status) free_build(job);
  return status;
}
