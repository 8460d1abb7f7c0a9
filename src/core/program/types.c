/* The types of a program by name. Those of its kernels' parameters are known from the build. For
 * any other, the probe is asked as if a kernel took it. */
#include "core/program/outline.h"
#include "core/program/probe.h"
#include "core/runtime/job.h"

static clc_status list_structs(const clc_program *program, clc_structs *out) {
  for (size_t i = 0; i < program->structs.count; i++)
    CLC_TRY(clc_structs_add(out, program->structs.items[i]));
  return clc_signatures_structs(&program->manifest.signatures, out);
}

const clc_type *clc_program_type(const clc_program *program, const char *name) {
  for (size_t i = 0; i < program->asked.count; i++)
    if (!strcmp(program->asked.params[i].name, name)) return program->asked.params[i].type;
  CLC_SCOPED(clc_structs, known);
  return list_structs(program, &known) ? NULL : clc_structs_find(&known, clc_name(name));
}

typedef struct {
  clc_program *program;
  clc_signature question;
} inquiry;

/* On the job's thread */

/* A tag needs its keyword, unless it is also a typedef. */
static clc_status spell(const char *text, clc_param *param) {
  CLC_SCOPED(clc_outline, outline);
  clc_token name = clc_name(param->name), keyword = clc_name("");
  CLC_TRY(clc_outline_scan(text, &outline));
  for (size_t i = 0; i < outline.count; i++)
    if (clc_token_same(outline.items[i].tag, name)) keyword = outline.items[i].keyword;
  for (size_t i = 0; i < outline.count; i++)
    if (clc_token_same(outline.items[i].alias, name)) keyword = clc_name("");
  free(param->type_name);
  param->type_name =
      clc_printed("%.*s%s%s", CLC_TOKEN_TEXT(keyword), keyword.length ? " " : "", param->name);
  return param->type_name ? CLC_OK : CLC_FAIL_MEMORY();
}

static clc_status ask(inquiry *job) {
  const clc_units *units = &job->program->units;
  clc_param *param = job->question.params;
  bool has_text = false;
  for (const clc_unit *unit = units->items; unit < units->items + units->count; unit++) {
    const char *text = unit->text;
    has_text |= text != NULL;
    /* The compiler may find it in a header that it reads itself. */
    if (!text || (!strstr(text, param->name) && !strstr(text, "#include"))) continue;
    clc_probe probe = {job->program, unit};
    CLC_TRY(spell(text, param));
    CLC_TRY(clc_probe_resolve(&probe, &(clc_signatures){&job->question, 1}));
    if (param->type) return CLC_OK;
  }
  if (has_text)
    return CLC_FAIL(
        "the source has no struct called %.64s, and no typedef of a struct, a scalar or a vector",
        param->name);
  return CLC_FAIL(
      "no kernel takes a struct called %.64s, and a program with no source knows no others",
      param->name);
}

static void run_inquiry(void *data) {
  if (ask(data)) clc_job_fail(clc_error_message(), NULL);
}

/* On the runtime's thread */

static void free_inquiry(void *data) {
  inquiry *job = data;
  clc_signature_free(&job->question);
  clc_release(job->program);
  free(job);
}

static void finish_inquiry(void *data, clc_event *event) {
  inquiry *job = data;
  clc_signature *asked = &job->program->asked;
  clc_param *kept = CLC_APPEND(asked->params, asked->count);
  if (kept) *kept = job->question.params[--job->question.count];
  clc_event_end(event, kept ? NULL : "not enough host memory");
}

static clc_status prepare(inquiry *job, const char *name) {
  clc_param *param = CLC_TRY_ALLOC(CLC_APPEND(job->question.params, job->question.count));
  param->kind = CLC_PARAM_UNSUPPORTED;
  return clc_copy_text(name, SIZE_MAX, &param->name);
}

clc_status clc_program_learn_type(clc_program *program, const char *name, clc_event **out) {
  static const clc_job_class inquiry_class = {"types", run_inquiry, finish_inquiry,
                                              .free = free_inquiry};
  if (!clc_is_identifier(name)) return CLC_FAIL("'%.64s' is not the name of a type", name);
  inquiry *job = CLC_TRY_ALLOC(malloc(sizeof *job));
  *job = (inquiry){.program = clc_retain(program)};
  clc_status status = prepare(job, name);
  if (!status) status = clc_job_start(program->context, &inquiry_class, job, out);
  if (status) free_inquiry(job);
  return status;
}
