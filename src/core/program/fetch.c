/* Fetching a program's binary, for program.h. */
#include "core/program/program.h"
#include "core/runtime/job.h"

#include <stdio.h>

typedef struct {
  clc_program *program;
  clc_text binary;
  bool done;
  char error[512];
} fetch;

static clc_status add_code(const clc_program *program, clc_text *binary) {
  __attribute__((cleanup(clc_target_free))) clc_target target = {0};
  CLC_TRY(clc_target_of(program->context, &target));
  if (!program->text) return clc_binary_finish(&target, program->handle, binary);
  return clc_binary_finish_anew(&target, program->text, program->manifest.options.data, binary);
}

static void run_fetch(void *data) {
  fetch *job = data;
  job->done = !add_code(job->program, &job->binary);
  if (!job->done) (void)snprintf(job->error, sizeof job->error, "%s", clc_error_message());
}

static void free_fetch(fetch *job) {
  clc_text_free(&job->binary);
  clc_release(job->program);
  free(job);
}

static void finish_fetch(void *data, clc_event *event) {
  fetch *job = data;
  if (job->done && !job->program->binary.size) {
    job->program->binary = job->binary;
    job->binary = (clc_text){0};
  }
  clc_event_end(event, job->done ? NULL : job->error);
  free_fetch(job);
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
  static const clc_job_class classes[] = {{"binary", run_fetch, finish_fetch, .exclusive = false},
                                          {"binary", run_fetch, finish_fetch, .exclusive = true}};
  fetch *job = malloc(sizeof *job);
  if (!job) return CLC_FAIL_MEMORY();
  *job = (fetch){.program = clc_retain(program), .error = "cannot start a thread"};
  clc_status status = clc_binary_start(&program->manifest, &job->binary);
  if (!status) status = clc_job_start(program->context, &classes[must_not_run(program)], job, out);
  if (status) free_fetch(job);
  return status;
}

clc_status clc_program_codes(const clc_program *program, clc_bytes *codes) {
  __attribute__((cleanup(clc_target_free))) clc_target target = {0};
  __attribute__((cleanup(clc_manifest_free))) clc_manifest manifest = {0};
  CLC_TRY(clc_target_of(program->context, &target));
  return clc_binary_read((clc_bytes){program->binary.data, program->binary.size}, &target,
                         &manifest, codes);
}
