#include "array/eval/kernels.h"

#include "array/codegen/declare.h"
#include "array/eval/hopper.h"
#include "core/base/worker.h"
#include "core/program/plain_build.h"
#include "core/program/program.h"
#include "core/runtime/discard.h"
#include "core/runtime/job.h"
#include "embedded.h"

enum { MOST_PROGRAMS = 1024 };

static void release_kernel(void *handle) {
  clReleaseKernel(handle);
}

static void destroy_kernels(void *object) {
  clc_kernels *kernels = object;
  kernels->object.runtime->array_programs--;
  if (!kernels->build) return;
  clc_worker_drain(kernels->object.runtime->worker);
  for (size_t i = 0; i < CLC_MOST_KERNELS; i++)
    clc_discard_when_idle(kernels->build->context, release_kernel, kernels->each[i].handle);
  clc_program_discard(kernels->build->context, kernels->program);
  clc_release(kernels->build);
}

static const clc_class kernels_class = {CLC_INTERNAL, sizeof(clc_kernels), 0, destroy_kernels,
                                        NULL};

typedef struct {
  clc_text text;
  const char *name;
  size_t group, hopper_bytes;
} choice;

typedef struct {
  clc_kernels *kernels; /* the job's thread fills in their second part */
  clc_engine traits;    /* a copy, for its plain members */
  clc_cache_slot cache;
  clc_text log;
  bool skips_header;
  choice choices[CLC_MOST_SOURCES], *current, *last;
} build;

/* On the job's thread */

static void write_source(const build *job, clc_text *out) {
  const clc_engine *engine = &job->traits;
  /* Oclgrind ignores -w, and counts its warnings on the script's stderr. */
  clc_text_printf(out, "#pragma clang diagnostic ignored \"-Weverything\"\n"
                       "#pragma OPENCL FP_CONTRACT OFF\n");
  if (engine->has_double) clc_text_printf(out, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
  if (job->skips_header) clc_declare_built_ins(out, job->current->text.data, engine->has_double);
  /* PoCL compiles for the size of a launch in any case, and forgets a kernel that requires one. */
  bool requires_group = !engine->context->quirks.compiles_at_launch;
  clc_text_printf(out,
                  "#define GROUP %zu\n#define CPU_SHAPED %d\n#define PTX %u\n"
                  "#define KERNEL kernel %s void\n",
                  job->kernels->group, engine->cpu_shaped, job->kernels->has_ptx ? engine->ptx : 0,
                  requires_group ? "__attribute__((reqd_work_group_size(GROUP, 1, 1)))" : "");
  clc_text_add(out, job->current->text.data, job->current->text.size);
}

static clc_status compile(build *job) {
  CLC_TEXT(source);
  CLC_TEXT(options);
  write_source(job, &source);
  clc_text_printf(&options, "%s%s", job->traits.build_options,
                  job->skips_header ? " " CLC_SKIP_DECLARATIONS : "");
  CLC_TRY(clc_text_check(&source));
  CLC_TRY(clc_text_check(&options));
  clc_text_free(&job->log);
  CLC_TRY(clc_plain_build(job->traits.context, &job->cache, source.data, options.data, &job->log,
                          &job->kernels->program));
  if (!job->current->hopper_bytes) return CLC_OK;
  return clc_rebuild_for_hopper(&job->traits.context->target, options.data,
                                job->current->hopper_bytes, &job->kernels->program);
}

/* Sets `*fits` to whether the device can run them all in their group. */
static clc_status make_kernels(clc_kernels *kernels, const clc_engine *engine, bool *fits) {
  const clc_device *device = engine->device;
  static const char failure[] = "cannot make the kernels";
  char names[CLC_MOST_KERNELS * sizeof kernels->name] = "", *rest = NULL;
  CLC_TRY_CL(
      clGetProgramInfo(kernels->program, CL_PROGRAM_KERNEL_NAMES, sizeof names - 1, names, NULL),
      failure);
  *fits = true;
  for (clc_named_kernel *kernel = kernels->each; kernel < kernels->each + CLC_MOST_KERNELS;
       kernel++) {
    const char *name = strtok_r(rest ? NULL : names, ";", &rest);
    if (!name) break;
    cl_int code = CL_SUCCESS;
    snprintf(kernel->name, sizeof kernel->name, "%s", name);
    kernel->handle = clCreateKernel(kernels->program, name, &code);
    CLC_TRY_CL(code, failure);
    /* NVIDIA misstates both limits, and builds only what it can run. */
    if (engine->ptx) continue;
    size_t most = 0;
    cl_ulong local_bytes = 0;
    CLC_TRY_CL(clGetKernelWorkGroupInfo(kernel->handle, device->handle, CL_KERNEL_WORK_GROUP_SIZE,
                                        sizeof most, &most, NULL),
               failure);
    CLC_TRY(
        CLC_CL(clGetKernelWorkGroupInfo(kernel->handle, device->handle, CL_KERNEL_LOCAL_MEM_SIZE,
                                        sizeof local_bytes, &local_bytes, NULL),
               failure));
    *fits &= most >= kernels->group && local_bytes <= device->local_mem_size;
  }
  return CLC_OK;
}

static void forget_program(clc_kernels *kernels) {
  for (size_t i = 0; i < CLC_MOST_KERNELS && kernels->each[i].handle; i++)
    clReleaseKernel(kernels->each[i].handle);
  memset(kernels->each, 0, sizeof kernels->each);
  clReleaseProgram(kernels->program);
  kernels->program = NULL;
}

/* An older driver does not know every instruction that its card has. */
static void use_fewer_instructions(build *job) {
  if (job->current < job->last) job->kernels->group = (++job->current)->group;
  job->kernels->has_ptx = job->current < job->last;
}

static clc_status compile_until_it_fits(build *job) {
  clc_kernels *kernels = job->kernels;
  for (bool fits = false;;) {
    clc_status status = compile(job);
    if (status == CL_BUILD_PROGRAM_FAILURE && job->skips_header) {
      job->skips_header = false;
      continue;
    }
    if (status && kernels->has_ptx) {
      use_fewer_instructions(job);
      continue;
    }
    CLC_TRY(status);
    clc_text_free(&job->log);
    CLC_TRY(make_kernels(kernels, &job->traits, &fits));
    if (fits) return CLC_OK;
    if (kernels->group == 1)
      return CLC_FAIL("%s has too little local memory", job->traits.device->name);
    forget_program(kernels);
    kernels->group = kernels->fallback == CLC_GROUPS_OF_ONE ? 1 : kernels->group / 2;
  }
}

static void run_build(void *data) {
  build *job = data;
  if (compile_until_it_fits(job)) clc_job_fail(clc_error_message(), job->log.data);
}

/* On the runtime's thread */

static void free_build(void *data) {
  build *job = data;
  clc_cache_slot_free(&job->cache);
  for (size_t i = 0; i < CLC_MOST_SOURCES; i++)
    clc_text_free(&job->choices[i].text);
  clc_text_free(&job->log);
  clc_release(job->kernels);
  free(job);
}

static void finish_build(void *data, clc_event *event) {
  build *job = data;
  (void)event;
  if (job->current != job->choices)
    snprintf(job->kernels->name, sizeof job->kernels->name, "%s", job->current->name);
}

static clc_status write_text(const clc_kernel_source *source, clc_text *out) {
  clc_text_printf(out, "%s%s%s%s", clc_embedded_macros_cl, clc_embedded_prelude_cl, source->head,
                  source->body ? source->body : "");
  return clc_text_check(out);
}

static clc_status start_build(clc_engine *engine, const clc_kernel_source *source,
                              clc_kernels *kernels) {
  static const clc_job_class build_class = {"build", run_build, finish_build,
                                            .holds_commands = true, .free = free_build};
  build *job = CLC_TRY_ALLOC(malloc(sizeof *job));
  *job = (build){clc_retain(kernels), *engine,
                 .skips_header =
                     engine->context->quirks.compiles_at_launch && !source->has_unknown_code};
  clc_cache_locate(&job->cache);
  clc_status status = CLC_OK;
  job->current = job->choices;
  for (choice *each = job->choices; !status && source; each++, source = source->next) {
    *(job->last = each) = (choice){{0}, source->name, source->group, source->hopper_bytes};
    status = write_text(source, &each->text);
  }
  if (!status) status = clc_job_start(engine->context, &build_class, job, &kernels->build);
  if (status)
    free_build(job);
  else
    kernels->build->object.hidden = true;
  return status;
}

clc_status clc_kernels_get(clc_engine *engine, const clc_kernel_source *source, clc_kernels **out) {
  clc_text *key = clc_text_clear(&engine->key);
  clc_text_put(key, source->head);
  clc_text_add(key, (const uintptr_t[]){(uintptr_t)source->body, source->group},
               2 * sizeof(uintptr_t));
  CLC_TRY(clc_text_check(key));
  const clc_kernels *known = clc_lru_find(&engine->programs, key->data, key->size);
  if (known && known->build->state != CLC_FAILED) return CLC_GIVE(out, known);

  CLC_AUTO clc_kernels *kernels = clc_new(engine->object.runtime, &kernels_class);
  if (!kernels) return CLC_NO_MEMORY;
  engine->object.runtime->array_programs++;
  kernels->asked_group = kernels->group = source->group;
  kernels->fallback = source->fallback;
  kernels->has_ptx = engine->ptx;
  snprintf(kernels->name, sizeof kernels->name, "%s", source->name ? source->name : "");
  CLC_TRY(start_build(engine, source, kernels));
  CLC_TRY(clc_lru_add(&engine->programs, key->data, key->size, kernels, MOST_PROGRAMS));
  return CLC_GIVE(out, kernels);
}

clc_status clc_snippet_compile(clc_engine *engine, const clc_snippet *snippet, clc_event **out) {
  CLC_TEXT(text);
  CLC_AUTO clc_kernels *kernels = NULL;
  clc_text_printf(&text, "%s code%sKERNEL nothing(int x) {}\n",
                  clc_dtype_computed(snippet->type)->name, snippet->tail.data);
  CLC_TRY(clc_text_check(&text));
  CLC_TRY(clc_kernels_get(
      engine, &(clc_kernel_source){text.data, .group = 1, .has_unknown_code = true}, &kernels));
  return CLC_GIVE(out, kernels->build);
}
