#include "array/numerics/transform.h"

#include "array/eval/evaluate.h"
#include "array/primitives/kit.h"
#include "core/runtime/discard.h"
#include "core/runtime/job.h"
#include "core/runtime/runtime.h"

#include <stdio.h>

enum { MOST_PLANS = 64 };

static void destroy_plan(void *object) {
  clc_transform_plan *plan = object;
  plan->object.runtime->array_programs--;
  if (plan->build) clc_discard_when_idle(plan->build->context, clc_vkfft_free, plan->made);
  clc_release(plan->build);
}

static const clc_class plan_class = {CLC_INTERNAL, sizeof(clc_transform_plan), 0, destroy_plan,
                                     NULL};

typedef struct {
  clc_transform_plan *plan;
  const clc_context *context;
  const clc_device *device;
  clc_transform_kind kind;
  clc_cache_slot cache;
  char error[256];
} planning;

static void run_planning(void *data) {
  planning *job = data;
  if (clc_vkfft_plan(job->context, job->device, &job->cache, &job->kind, &job->plan->made))
    snprintf(job->error, sizeof job->error, "%.255s", clc_error_message());
}

static void free_planning(planning *job) {
  clc_cache_slot_free(&job->cache);
  clc_release(job->plan);
  free(job);
}

static void finish_planning(void *data, clc_event *event) {
  planning *job = data;
  clc_event_end(event, job->plan->made ? NULL : job->error);
  free_planning(job);
}

static clc_status start_planning(clc_engine *engine, const clc_transform_kind *kind,
                                 clc_transform_plan *plan) {
  static const clc_job_class planning_class = {"build", run_planning, finish_planning};
  planning *job = malloc(sizeof *job);
  if (!job) return CLC_FAIL_MEMORY();
  *job = (planning){clc_retain(plan), engine->context, engine->device, *kind,
                    .error = "cannot start a thread"};
  clc_cache_locate(&job->cache);
  clc_status status = clc_job_start(engine->context, &planning_class, job, &plan->build);
  if (status)
    free_planning(job);
  else
    plan->build->object.hidden = true;
  return status;
}

clc_status clc_transform_plan_get(clc_engine *engine, const clc_transform_kind *kind,
                                  clc_transform_plan **out) {
  CLC_TRY(clc_vkfft_check());
  const clc_transform_plan *known = clc_lru_find(&engine->plans, kind, sizeof *kind);
  if (known && known->build->state != CLC_FAILED) return *out = clc_retain(known), CLC_OK;
  CLC_AUTO clc_transform_plan *plan = clc_new(engine->object.runtime, &plan_class);
  if (!plan) return CLC_NO_MEMORY;
  engine->object.runtime->array_programs++;
  CLC_TRY(start_planning(engine, kind, plan));
  CLC_TRY(clc_lru_add(&engine->plans, kind, sizeof *kind, plan, MOST_PLANS));
  *out = clc_retain(plan);
  return CLC_OK;
}

static clc_status enqueue(const clc_command *command, const clc_slot *slot) {
  const clc_transform_plan *plan = command->objects[0];
  return clc_vkfft_enqueue(plan->made, command->data, slot);
}

clc_status clc_transform(clc_transform_plan *plan, clc_array *pairs, clc_array **out) {
  clc_engine *engine = pairs->engine;
  CLC_AUTO clc_array *result = NULL;
  CLC_AUTO clc_array *scratch = NULL;
  CLC_TRY(clc_array_evaluate(pairs));
  CLC_AUTO clc_array *in = clc_retain(clc_array_stored(pairs));
  CLC_TRY(clc_array_create(engine, pairs->type, &pairs->shape, &result));
  CLC_TRY(clc_array_scratch(engine, CLC_UCHAR, clc_at_least(clc_vkfft_scratch_bytes(plan->made), 1),
                            &scratch));

  void *objects[] = {plan, in->buffer, result->buffer, scratch->buffer};
  cl_mem memory[] = {in->buffer->memory.handle, result->buffer->memory.handle,
                     scratch->buffer->memory.handle};
  clc_order order;
  CLC_TRY(clc_engine_order(engine, NULL, &order));
  CLC_TRY(clc_pass_builds_on((clc_arg[]){CLC_READS(in), CLC_WRITES(result)}, 2, NULL));
  CLC_TRY(clc_command_issue(
      &order,
      &(clc_command){.name = "launch",
                     .label = "transform_vkfft",
                     .enqueue = enqueue,
                     .objects = objects,
                     .object_count = CLC_LENGTH(objects),
                     .data = memory,
                     .data_size = sizeof memory,
                     .borrows_memory = true,
                     .may_compile = !plan->has_run && engine->context->quirks.compiles_at_launch}));
  plan->has_run = true;
  *out = clc_retain(result);
  return CLC_OK;
}
