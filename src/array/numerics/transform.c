/* transform(pairs): the Fourier transform of each block of a list of complex numbers. Its plan is
 * built on another thread, and the engine keeps it. */
#include "array/eval/evaluate.h"
#include "array/numerics/vkfft.h"
#include "array/primitives/template.h"
#include "core/runtime/discard.h"
#include "core/runtime/job.h"

enum { MOST_PLANS = 64 };

typedef struct {
  clc_shape block;                       /* with the innermost axis first */
  bool skips_first, is_inverse, divides; /* see clc_transform_kind */
} options;

typedef struct {
  clc_object object;
  clc_event *build;
  clc_vkfft *made; /* once that has ended well */
  bool has_run;
} transform_plan;

static void destroy_plan(void *object) {
  transform_plan *plan = object;
  plan->object.runtime->array_programs--;
  if (plan->build) clc_discard_when_idle(plan->build->context, clc_vkfft_free, plan->made);
  clc_release(plan->build);
}

static const clc_class plan_class = {CLC_INTERNAL, sizeof(transform_plan), 0, destroy_plan, NULL};

typedef struct {
  transform_plan *plan;
  const clc_context *context;
  const clc_device *device;
  clc_transform_kind kind;
  clc_cache_slot cache;
} planning;

static void run_planning(void *data) {
  planning *job = data;
  if (clc_vkfft_plan(job->context, job->device, &job->cache, &job->kind, &job->plan->made))
    clc_job_fail(clc_error_message(), NULL);
}

static void free_planning(void *data) {
  planning *job = data;
  clc_cache_slot_free(&job->cache);
  clc_release(job->plan);
  free(job);
}

static clc_status start_planning(clc_engine *engine, const clc_transform_kind *kind,
                                 transform_plan *plan) {
  static const clc_job_class planning_class = {"build", run_planning, .free = free_planning};
  planning *job = CLC_TRY_ALLOC(malloc(sizeof *job));
  *job = (planning){clc_retain(plan), engine->context, engine->device, *kind};
  clc_cache_locate(&job->cache);
  clc_status status = clc_job_start(engine->context, &planning_class, job, &plan->build);
  if (status)
    free_planning(job);
  else
    plan->build->object.hidden = true;
  return status;
}

static clc_status get_plan(clc_engine *engine, const clc_transform_kind *kind,
                           transform_plan **out) {
  const transform_plan *known = clc_lru_find(&engine->plans, kind, sizeof *kind);
  if (known && known->build->state != CLC_FAILED) return CLC_GIVE(out, known);
  CLC_AUTO transform_plan *plan = clc_new(engine->object.runtime, &plan_class);
  if (!plan) return CLC_NO_MEMORY;
  engine->object.runtime->array_programs++;
  CLC_TRY(start_planning(engine, kind, plan));
  CLC_TRY(clc_lru_add(&engine->plans, kind, sizeof *kind, plan, MOST_PLANS));
  return CLC_GIVE(out, plan);
}

static clc_status enqueue(const clc_command *command, const clc_slot *slot) {
  const transform_plan *plan = command->objects[0];
  return clc_vkfft_enqueue(plan->made, command->data, slot);
}

static clc_status prepare(const clc_request *request, void **prepared, clc_event **event) {
  const options *given = request->attributes;
  const clc_array *pairs = request->inputs[0];
  const clc_shape *block = &given->block;
  clc_transform_kind kind = {{1, 1, 1},
                             block->rank,
                             pairs->count / 2 / clc_shape_span(block, 0, block->rank),
                             given->skips_first,
                             pairs->type == CLC_DOUBLE,
                             given->is_inverse,
                             given->divides};
  for (unsigned axis = 0; axis < block->rank; axis++)
    kind.lengths[axis] = block->dims[axis];
  CLC_TRY(clc_storage_check_size(pairs->engine->context, clc_array_bytes(pairs)));
  if (!*prepared) CLC_TRY(get_plan(pairs->engine, &kind, (transform_plan **)prepared));
  const transform_plan *plan = *prepared;
  if (plan->build->state != CLC_COMPLETE) *event = clc_retain(plan->build);
  return CLC_OK;
}

/* It starts at once, so that the device works while the library makes the result's parts. */
static clc_status rule(const clc_request *request, clc_array **out) {
  const clc_array *pairs = request->inputs[0];
  CLC_TRY(clc_add_nodes(request, &(clc_result){pairs->type, pairs->shape}, out));
  return clc_array_evaluate(*out);
}

static clc_status launch(const clc_call *call) {
  clc_engine *engine = call->engine;
  transform_plan *plan = call->prepared;
  const clc_array *in = call->inputs[0].stored;
  clc_array *result = call->outputs[0];
  CLC_AUTO clc_array *scratch = NULL;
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
  return CLC_OK;
}

const clc_operation clc_transform_operation = {
    "transform", rule,
    CLC_ATTRIBUTES(options, CLC_FIELD(options, block), CLC_FIELD(options, skips_first),
                   CLC_FIELD(options, is_inverse), CLC_FIELD(options, divides)),
    .launch = launch, .prepare = prepare};
