/* Fetching a program's binary, for program.h. */
#include "core/program/program.h"
#include "core/runtime/job.h"

typedef struct {
  clc_program *program;
  clc_text binary;
} fetch;

static void run_fetch(void *data) {
  fetch *job = data;
  const clc_program *program = job->program;
  const clc_target *target = &program->context->target;
  clc_status status = program->text
                          ? clc_binary_finish_anew(target, program->text,
                                                   program->manifest.options.data, &job->binary)
                          : clc_binary_finish(target, program->handle, &job->binary);
  if (status) clc_job_fail(clc_error_message(), NULL);
}

static void finish_fetch(void *data, clc_event *event) {
  fetch *job = data;
  (void)event;
  if (!job->program->binary.size) job->program->binary = clc_text_take(&job->binary);
}

static void free_fetch(void *data) {
  fetch *job = data;
  clc_text_free(&job->binary);
  clc_release(job->program);
  free(job);
}

/* PoCL 3 aborts at the end of a kernel with a required group, if its binary was made meanwhile. */
static bool must_not_run(const clc_program *program) {
  if (program->text || !program->context->quirks.compiles_at_launch) return false;
  const clc_signatures *signatures = &program->manifest.signatures;
  size_t group[3] = {0};
  cl_int code = CL_SUCCESS;
  for (size_t i = 0; i < signatures->count && !code && !group[0]; i++) {
    cl_kernel kernel = clCreateKernel(program->handle, signatures->items[i].symbol, &code);
    if (code) break;
    code = clGetKernelWorkGroupInfo(kernel, program->context->devices[0]->handle,
                                    CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group, group, NULL);
    clReleaseKernel(kernel);
  }
  return code || group[0];
}

clc_status clc_program_fetch_binary(clc_program *program, clc_event **out) {
  static const clc_job_class classes[] = {
      {"binary", run_fetch, finish_fetch, .free = free_fetch},
      {"binary", run_fetch, finish_fetch, .exclusive = true, .free = free_fetch}};
  fetch *job = CLC_TRY_ALLOC(malloc(sizeof *job));
  *job = (fetch){.program = clc_retain(program)};
  clc_status status = clc_binary_start(&program->manifest, &job->binary);
  if (!status) status = clc_job_start(program->context, &classes[must_not_run(program)], job, out);
  if (status) free_fetch(job);
  return status;
}

clc_status clc_program_codes(const clc_program *program, clc_bytes *codes) {
  CLC_SCOPED(clc_manifest, manifest);
  return clc_binary_read((clc_bytes){program->binary.data, program->binary.size},
                         &program->context->target, &manifest, codes);
}
