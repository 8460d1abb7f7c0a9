#include "core/build.h"

#include "core/job.h"
#include "core/log.h"
#include "core/probe.h"
#include "core/saver.h"
#include "core/spirv.h"
#include "core/vector.h"

#define ARG_INFO "-cl-kernel-arg-info"

typedef struct {
  /* The job's thread has it to itself, and fills it. Nothing else sees it until the job ends. */
  clc_program *program;
  clc_origin origin;
  clc_target target;
  clc_source source;
  clc_bytes *inputs; /* in one block with their bytes */
  clc_cache_slot slot;
  bool done;
  clc_text error;
} build;

static void free_build(build *job) {
  clc_target_free(&job->target);
  clc_source_free(&job->source);
  clc_cache_slot_free(&job->slot);
  clc_text_free(&job->error);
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

static clc_status compile_quietly(const build *job, const char *text, const char *options,
                                  bool link, cl_program *out) {
  CLC_TEXT(quiet);
  clc_text_printf(&quiet, "-w %s", options);
  CLC_TRY(clc_text_check(&quiet));
  return clc_compiler_from_text(&job->target, text, quiet.data, link, NULL, out);
}

static clc_status build_probe(const void *data, const char *text, cl_program *out) {
  const build *job = data;
  return compile_quietly(job, text, job->program->manifest.options.data, true, out);
}

static clc_status load_binary(const build *job, clc_bytes binary) {
  __attribute__((cleanup(clc_manifest_free))) clc_manifest manifest = {0};
  clc_bytes codes[job->target.count];
  CLC_TRY(clc_binary_read(binary, &job->target, &manifest, codes));
  CLC_TRY(clc_compiler_from_codes(&job->target, codes, manifest.options.data, !manifest.is_object,
                                  NULL, &job->program->handle));
  clc_manifest replaced = job->program->manifest;
  job->program->manifest = manifest;
  manifest = replaced;
  return CLC_OK;
}

static clc_status complete_key(build *job) {
  clc_text *key = &job->slot.key;
  for (size_t i = 0; i < job->target.count; i++) {
    CLC_TRY(clc_target_identify(&job->target, i, key));
    clc_text_printf(key, "\n");
  }
  clc_text_printf(key, "%s%c%s%c", job->program->manifest.options.data, 0, job->source.text.data,
                  0);
  return clc_text_check(key);
}

static clc_status compile_text(const build *job) {
  clc_manifest *manifest = &job->program->manifest;
  CLC_TRY(clc_compiler_from_text(&job->target, job->source.text.data, manifest->options.data,
                                 !manifest->is_object, &manifest->log, &job->program->handle));
  return query_signatures(job);
}

/* Reads the unknown signatures from a build in which each kernel without parameters has one. */
static clc_status learn_signatures(const build *job) {
  clc_signatures *signatures = &job->program->manifest.signatures;
  CLC_TEXT(text);
  CLC_TEXT(options);
  bool any_unknown = false;
  for (size_t i = 0; i < signatures->count; i++) {
    const clc_signature *item = &signatures->items[i];
    any_unknown |= item->unknown;
    if (!item->count) clc_text_printf(&text, "#define %s(...) %s(int x)\n", item->name, item->name);
  }
  if (!any_unknown) return CLC_OK;
  clc_text_printf(&text, "%s", job->source.text.data);
  clc_text_printf(&options, ARG_INFO " %s", job->program->manifest.options.data);
  CLC_TRY(clc_text_check(&text));
  CLC_TRY(clc_text_check(&options));

  cl_program padded = NULL;
  clc_status status = compile_quietly(job, text.data, options.data, true, &padded);
  if (status) return status == CL_BUILD_PROGRAM_FAILURE ? CLC_OK : status;
  __attribute__((cleanup(clc_signatures_free))) clc_signatures learnt = {0};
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
static clc_status compile_without_info(const build *job) {
  clc_manifest *manifest = &job->program->manifest;
  for (char *at; (at = strstr(manifest->options.data, ARG_INFO));)
    memset(at, ' ', strlen(ARG_INFO));
  clc_text_free(&manifest->log);
  CLC_TRY(compile_text(job));
  return learn_signatures(job);
}

/* Oclgrind's reports of a kernel's faults follow #line, though its log does not. */
static clc_status name_lines(build *job) {
  CLC_TEXT(named);
  clc_log_name_lines(&job->source, &named);
  CLC_TRY(clc_text_check(&named));
  clc_text_free(&job->source.text);
  job->source.text = named;
  named = (clc_text){0};
  return CLC_OK;
}

static clc_status from_text(build *job) {
  if (job->program->context->quirks.runs_in_flush && !job->slot.folder.size)
    CLC_TRY(name_lines(job));
  clc_program *program = job->program;
  clc_manifest *manifest = &program->manifest;
  const char *text = job->source.text.data;
  bool caching = job->slot.folder.size && !complete_key(job);
  if (caching) {
    CLC_TEXT(storage);
    clc_saver_await(&job->slot);
    clc_bytes binary = clc_cache_read(&job->slot, &storage);
    program->cached = binary.size && !load_binary(job, binary);
    if (program->cached) return CLC_OK;
  }
  clc_status status = compile_text(job);
  if (status == CL_BUILD_PROGRAM_FAILURE && manifest->log.size &&
      strstr(manifest->log.data, "Parsing error near '}'"))
    status = compile_without_info(job);
  CLC_TRY(status);
  clc_probe probe = {text, false, program->context->devices[0], build_probe, job};
  CLC_TRY(clc_probe_resolve(&probe, &manifest->signatures));
  /* A second build must be of the same source. */
  if (program->context->quirks.compiles_at_launch && !manifest->is_object &&
      !job->source.incomplete)
    CLC_TRY(clc_copy_text(text, SIZE_MAX, &program->text));
  if (caching) clc_saver_add(&job->slot, &job->target, manifest, program->handle, program->text);
  return CLC_OK;
}

static clc_status from_binary(build *job) {
  return load_binary(job, job->inputs[0]);
}

static clc_status from_codes(build *job) {
  clc_manifest *manifest = &job->program->manifest;
  CLC_TRY(clc_compiler_from_codes(&job->target, job->inputs, manifest->options.data,
                                  !manifest->is_object, &manifest->log, &job->program->handle));
  return query_signatures(job);
}

static clc_status from_il(build *job) {
  clc_manifest *manifest = &job->program->manifest;
  CLC_TRY(clc_spirv_check(job->inputs[0], job->program->context));
  CLC_TRY(clc_compiler_from_il(&job->target, job->inputs[0], manifest->options.data,
                               !manifest->is_object, &manifest->log, &job->program->handle));
  return query_signatures(job);
}

/* Links the units, with `replacement` for the one at `place` unless that is past their end. */
static clc_status link_units(const build *job, size_t place, cl_program replacement, clc_text *log,
                             cl_program *out) {
  const clc_units *units = &job->program->units;
  CLC_AUTO_FREE cl_program *handles = calloc(units->count, sizeof(cl_program));
  if (!handles) return CLC_FAIL_MEMORY();
  for (size_t i = 0; i < units->count; i++)
    handles[i] = i == place ? replacement : units->items[i].handle;
  return clc_compiler_link(&job->target, handles, units->count, job->program->manifest.options.data,
                           log, out);
}

typedef struct {
  const build *job;
  size_t place;
} unit_probe;

static clc_status link_probe(const void *data, const char *text, cl_program *out) {
  const unit_probe *probe = data;
  const clc_unit *unit = &probe->job->program->units.items[probe->place];
  cl_program object = NULL;
  CLC_TRY(compile_quietly(probe->job, text, unit->options, false, &object));
  clc_status status = link_units(probe->job, probe->place, object, NULL, out);
  clReleaseProgram(object);
  return status;
}

static clc_status from_objects(build *job) {
  clc_program *program = job->program;
  CLC_TRY(link_units(job, SIZE_MAX, NULL, &program->manifest.log, &program->handle));
  CLC_TRY(query_signatures(job));
  for (size_t i = 0; i < program->units.count; i++) {
    clc_probe probe = {program->units.items[i].text, program->units.count > 1,
                       program->context->devices[0], link_probe, &(unit_probe){job, i}};
    if (probe.text) CLC_TRY(clc_probe_resolve(&probe, &program->manifest.signatures));
  }
  clc_text_free(&program->manifest.options); /* a linker's, which no later build may be given */
  return CLC_OK;
}

/* The log goes between the message and the OpenCL name at its end. */
static void write_error(build *job, const char *message) {
  const clc_text *log = &job->program->manifest.log;
  const char *name = log->size ? strstr(message, ": CL_") : NULL;
  if (name)
    clc_text_printf(&job->error, "%.*s:\n%s\n%s", (int)(name - message), message, log->data,
                    name + 2);
  else
    clc_text_printf(&job->error, "%s", message);
}

static void run_build(void *data) {
  static clc_status (*const steps[])(build *) = {[CLC_FROM_TEXT] = from_text,
                                                 [CLC_FROM_BINARY] = from_binary,
                                                 [CLC_FROM_CODES] = from_codes,
                                                 [CLC_FROM_IL] = from_il,
                                                 [CLC_FROM_OBJECTS] = from_objects};
  build *job = data;
  job->done = !steps[job->origin](job);
  CLC_TEXT(message);
  if (!job->done) clc_text_printf(&message, "%s", clc_error_message());

  clc_text *log = &job->program->manifest.log;
  CLC_TEXT(raw);
  raw = *log;
  *log = (clc_text){0};
  if (raw.size) clc_log_translate(raw.data, &job->source, log);
  if (message.size) write_error(job, message.data);
  job->error.failed |= message.failed;
}

/* On the runtime's thread */

static void finish_build(void *data, clc_event *event) {
  build *job = data;
  clc_program *program = job->program;
  const char *error = job->error.failed ? "not enough host memory"
                      : job->error.size ? job->error.data
                                        : "cannot start a thread";
  if (!program->manifest.is_object) clc_units_free(&program->units, program->context);
  if (job->done && program->manifest.is_object && !program->units.count) {
    clc_unit unit = {program->handle, job->source.text.data, program->manifest.options.data};
    job->done = !clc_units_add(&program->units, &unit);
    error = clc_error_message();
  }
  if (job->done) event->result = clc_retain(program);
  clc_event_end(event, job->done ? NULL : error);
  free_build(job);
}

static clc_status copy_inputs(build *job, const clc_recipe *recipe) {
  size_t count = recipe->input_count, total = count * sizeof *job->inputs;
  if (recipe->origin == CLC_FROM_CODES && count != job->target.count)
    return CLC_FAIL("'binaries' needs one binary for each of the context's devices, so %u, got %zu",
                    job->target.count, count);
  for (size_t i = 0; i < count; i++) {
    if (!recipe->inputs[i].size)
      return CLC_FAIL("the %s is empty", recipe->origin == CLC_FROM_IL ? "IL" : "binary");
    if (recipe->origin == CLC_FROM_CODES && clc_binary_is_ours(recipe->inputs[i]))
      return CLC_FAIL("a string from program.binary goes in { binary = ... }, not in 'binaries'");
    total += recipe->inputs[i].size + 1;
  }
  job->inputs = calloc(total + 1, 1);
  if (!job->inputs) return CLC_FAIL_MEMORY();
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
  if (job->source.options.size) clc_text_printf(options, "%s", job->source.options.data);
  if (recipe->cache && !recipe->compile_only && !job->source.incomplete)
    clc_cache_locate(&job->slot);
  return clc_text_check(options);
}

/* PoCL crashes on a last -D or -I, and Oclgrind on an open quote or a stray word. */
static clc_status check_options(const char *options) {
  static const char blanks[] = " \t\r\n";
  static const char with_value[] = "-D -I -U -x -s -include -imacros -iquote -isystem -mllvm "
                                   "-Xclang -cl-nv-maxrregcount -cl-nv-opt-level";
  clc_token previous = clc_name("");
  for (const char *at = options; *(at += strspn(at, blanks));) {
    clc_token word = {.start = at};
    bool quoted = false;
    for (; *at && (quoted || !strchr(blanks, *at)); at++)
      quoted ^= *at == '"' && (at == options || at[-1] != '\\');
    word.length = (size_t)(at - word.start);
    if (quoted) return CLC_FAIL("a quote is not closed in the options '%.200s'", options);
    if (*word.start != '-' && !clc_token_among(previous, with_value))
      return CLC_FAIL("'%.*s' in the options is no option: those begin with '-'",
                      CLC_TOKEN_TEXT(word));
    previous = word;
  }
  if (clc_token_among(previous, with_value))
    return CLC_FAIL("%.*s at the end of the options needs a value", CLC_TOKEN_TEXT(previous));
  return CLC_OK;
}

static clc_status write_options(const clc_context *context, const clc_recipe *recipe,
                                clc_text *out) {
  bool compiles = recipe->origin != CLC_FROM_OBJECTS;
  /* It is no option of the linker's, but PoCL hides the information unless it is given there too.
   */
  bool wants_info = compiles || context->quirks.compiles_at_launch;
  const char *const parts[] = {wants_info ? ARG_INFO : NULL,
                               compiles && !recipe->internal ? context->build_options : NULL,
                               recipe->options};
  clc_text_printf(out, "%s", "");
  for (size_t i = 0; i < CLC_LENGTH(parts); i++) {
    if (!parts[i] || !*parts[i]) continue;
    CLC_TRY(check_options(parts[i]));
    clc_text_printf(out, "%s%s", out->size ? " " : "", parts[i]);
  }
  return clc_text_check(out);
}

static clc_status prepare(build *job, clc_context *context, const clc_recipe *recipe) {
  CLC_TRY(clc_program_create(context, &job->program));
  clc_program *program = job->program;
  program->object.hidden = recipe->internal;
  program->manifest.is_object = recipe->compile_only;
  job->origin = recipe->origin;
  CLC_TRY(clc_target_of(context, &job->target));
  CLC_TRY(write_options(context, recipe, &program->manifest.options));
  for (size_t i = 0; i < recipe->type_count; i++)
    CLC_TRY(clc_structs_import(&program->structs, recipe->types[i]));
  if (recipe->origin == CLC_FROM_TEXT) return gather_text(job, recipe);
  if (recipe->origin == CLC_FROM_OBJECTS) return gather_objects(program, recipe);
  return copy_inputs(job, recipe);
}

clc_status clc_build_start(clc_context *context, const clc_recipe *recipe, clc_event **out) {
  static const clc_job_class build_class = {"build", run_build, finish_build};
  build *job = calloc(1, sizeof *job);
  if (!job) return CLC_FAIL_MEMORY();
  clc_status status = prepare(job, context, recipe);
  if (!status) status = clc_job_start(context, &build_class, job, out);
  if (status) free_build(job);
  return status;
}

clc_status clc_program_build_internal(clc_context *context, const char *source, const char *options,
                                      clc_event **out) {
  clc_recipe recipe = {.origin = CLC_FROM_TEXT,
                       .parts.main = {.text = source, .size = strlen(source)},
                       .options = options,
                       .cache = true,
                       .internal = true};
  CLC_TRY(clc_build_start(context, &recipe, out));
  (*out)->object.hidden = true;
  return CLC_OK;
}
