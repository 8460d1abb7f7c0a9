/* transform(pairs): the Fourier transform of each block of a list of complex numbers. Its plan is
 * built on another thread, and the engine keeps it. A small one is the host's, and needs no plan.
 */
#include "array/eval/evaluate.h"
#include "array/host/compute.h"
#include "array/host/place.h"
#include "array/numerics/fourier.h"
#include "array/primitives/template.h"
#include "core/runtime/discard.h"
#include "core/runtime/job.h"

#include <math.h>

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

static clc_transform_kind kind_of(const options *given, const clc_array *pairs) {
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
  return kind;
}

/* On the host. One that would keep other tasks waiting is done beforehand, on another thread. */

typedef struct {
  clc_object object;
  clc_transform_kind kind;
  void *pairs;
} host_transform;

static void destroy_host_transform(void *object) {
  free(((host_transform *)object)->pairs);
}

static const clc_class host_class = {CLC_INTERNAL, sizeof(host_transform), 0,
                                     destroy_host_transform};

static bool is_on_device(const clc_object *prepared) {
  return prepared && prepared->cls == &plan_class;
}

static void run_on_host(void *data) {
  host_transform *self = data;
  if (clc_fourier(&self->kind, self->pairs)) clc_job_fail(clc_error_message(), NULL);
}

static void release_host_transform(void *data) {
  clc_release(data);
}

static clc_status start_on_host(clc_array *pairs, const clc_transform_kind *kind, void **prepared,
                                clc_event **event) {
  static const clc_job_class job_class = {"transform", run_on_host, .is_host_work = true,
                                          .free = release_host_transform};
  CLC_TRY(clc_compute_on_host(pairs));
  CLC_AUTO host_transform *self = clc_new(pairs->object.runtime, &host_class);
  if (!self) return CLC_NO_MEMORY;
  self->kind = *kind;
  self->pairs = CLC_TRY_ALLOC(malloc(clc_array_bytes(pairs)));
  memcpy(self->pairs, clc_array_on_host(pairs), clc_array_bytes(pairs));
  clc_status status = clc_job_start(pairs->engine->context, &job_class, clc_retain(self), event);
  if (status) clc_release(self);
  return status ? status : CLC_GIVE(prepared, self);
}

static clc_status compute(const clc_host_call *call) {
  const host_transform *done = call->node->prepared;
  clc_transform_kind kind = kind_of(call->attributes, call->node);
  memcpy(call->results[0], done ? done->pairs : clc_host_input(call, 0),
         clc_array_bytes(call->node));
  return done ? CLC_OK : clc_fourier(&kind, call->results[0]);
}

static double host_work(const clc_array *node) {
  return is_on_device(node->prepared) ? INFINITY : 1;
}

static clc_status prepare(const clc_request *request, void **prepared, clc_event **event) {
  clc_array *pairs = request->inputs[0];
  clc_transform_kind kind = kind_of(request->attributes, pairs);
  CLC_TRY(clc_place_node(pairs));
  if (clc_is_for_host(pairs) && !is_on_device(*prepared)) {
    bool is_long = clc_fourier_work(&kind) > (double)pairs->engine->host_work;
    return is_long && !*prepared ? start_on_host(pairs, &kind, prepared, event) : CLC_OK;
  }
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
  return clc_arrays_compute(out, 1);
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
    "transform",
    rule,
    CLC_ATTRIBUTES(options, CLC_FIELD(options, block), CLC_FIELD(options, skips_first),
                   CLC_FIELD(options, is_inverse), CLC_FIELD(options, divides)),
    .launch = launch,
    .compute = compute,
    .host_work = host_work,
    .prepare = prepare};
