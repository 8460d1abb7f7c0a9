#include "array/blas.h"

#include "array/algorithm.h"
#include "core/job.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* CLBlast's C interface, declared here so that clcore builds without it. */
enum { ROW_MAJOR = 101, AS_IS = 111, INVALID_DIMENSION = -1017 };

#define SIZES int, int, int, size_t, size_t, size_t
#define MATRIX cl_mem, size_t, size_t
#define ROUTINES(real)                                                                             \
  struct {                                                                                         \
    int (*gemm)(SIZES, real, MATRIX, MATRIX, real, MATRIX, cl_command_queue *, cl_event *,         \
                cl_mem);                                                                           \
    int (*batched)(SIZES, real, MATRIX, size_t, MATRIX, size_t, real, MATRIX, size_t, size_t,      \
                   cl_command_queue *, cl_event *);                                                \
    int (*scratch_size)(SIZES, size_t, size_t, size_t, size_t, size_t, size_t, cl_command_queue *, \
                        size_t *);                                                                 \
  }

typedef struct {
  ROUTINES(float) floats;
  ROUTINES(double) doubles;
  int (*clear_cache)(void);
} library;

static const struct {
  const char *name;
  size_t offset;
} symbols[] = {
    {"CLBlastSgemmWithTempBuffer", offsetof(library, floats.gemm)},
    {"CLBlastSgemmStridedBatched", offsetof(library, floats.batched)},
    {"CLBlastSGemmTempBufferSize", offsetof(library, floats.scratch_size)},
    {"CLBlastDgemmWithTempBuffer", offsetof(library, doubles.gemm)},
    {"CLBlastDgemmStridedBatched", offsetof(library, doubles.batched)},
    {"CLBlastDGemmTempBufferSize", offsetof(library, doubles.scratch_size)},
    {"CLBlastClearCache", offsetof(library, clear_cache)},
};

#define CALL(with, routine, ...)                                                                   \
  ((with)->wide ? (with)->blas->doubles.routine(__VA_ARGS__)                                       \
                : (with)->blas->floats.routine(__VA_ARGS__))

enum { MAX_BATCH = 32768 }; /* a batch is the third dimension of a launch, which GPUs keep short */

/* CLBlast keeps its programs, and so their contexts, until its one cache is cleared. That makes
 * every other context compile again, so each remembers the era in which it last did. */
static atomic_uint era = 1;

/* In context->blas. */
typedef struct {
  clc_object object;
  library blas;         /* once a job has loaded it */
  unsigned built[2][2]; /* the era, by [wide][batched] */
  clc_event *building;  /* not owned */
} session;

static void end_session(void *object) {
  const session *self = object;
  if (!self->blas.clear_cache) return;
  self->blas.clear_cache();
  era++;
}

static const clc_class session_class = {
    .kind = CLC_INTERNAL, .size = sizeof(session), .destroy = end_session};

/* One call of CLBlast, or with no `batched` a few. */
typedef struct {
  const library *blas;
  bool wide, batched;
  size_t batch, m, n, k, a_step, b_step;
  cl_mem a, b, out, scratch;
} work;

/* `count` matrices from the `first`. */
static int multiply(const work *w, size_t first, size_t count, cl_command_queue queue,
                    cl_event *event) {
  size_t a = first * w->a_step, b = first * w->b_step, step = w->m * w->n;
  if (w->batched)
    return CALL(w, batched, ROW_MAJOR, AS_IS, AS_IS, w->m, w->n, w->k, 1, w->a, a, w->k, w->a_step,
                w->b, b, w->n, w->b_step, 0, w->out, first * step, w->n, step, count, &queue,
                event);
  return CALL(w, gemm, ROW_MAJOR, AS_IS, AS_IS, w->m, w->n, w->k, 1, w->a, a, w->k, w->b, b, w->n,
              0, w->out, first * step, w->n, &queue, event, w->scratch);
}

/* Its codes are OpenCL's, and below -1000 its own. */
static clc_status blas_status(int code, const char *what) {
  if (code < 0 && clc_error_name(code)) return CLC_CL(code, "CLBlast cannot %s", what);
  return code ? CLC_FAIL("CLBlast cannot %s (its status %d)", what, code) : CLC_OK;
}

typedef struct {
  clc_queue *queue;
  bool wide, batched;
  library blas;
  unsigned era; /* 0 until it has succeeded */
  char error[512];
} build;

static clc_status load(library *out) {
  void *handle = dlopen("libclblast.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  library found;
  for (size_t i = 0; i < CLC_LENGTH(symbols); i++) {
    void *address = handle ? dlsym(handle, symbols[i].name) : NULL;
    if (!address)
      return CLC_FAIL("a product of floats needs CLBlast; on Debian and Ubuntu, install the "
                      "package libclblast-dev (%s)",
                      dlerror()); /* NOLINT(concurrency-mt-unsafe): it is per thread */
    memcpy((char *)&found + symbols[i].offset, (const void *)&address, sizeof address);
  }
  *out = found;
  return CLC_OK;
}

/* CLBlast builds a routine before it looks at the sizes, so an empty product launches nothing. */
static void run_build(void *data) {
  build *self = data;
  unsigned now = era;
  clc_status status = load(&self->blas);
  if (!status) {
    work empty = {.blas = &self->blas, .wide = self->wide, .batched = self->batched};
    int code = multiply(&empty, 0, 1, self->queue->handle, NULL);
    status = blas_status(code == INVALID_DIMENSION ? 0 : code, "build its kernels");
  }
  if (status)
    snprintf(self->error, sizeof self->error, "%s", clc_error_message());
  else
    self->era = now;
}

static void finish_build(void *data, clc_event *event) {
  build *self = data;
  session *owner = self->queue->context->blas;
  owner->building = NULL;
  owner->built[self->wide][self->batched] = self->era;
  if (self->blas.clear_cache) owner->blas = self->blas;
  clc_event_end(event, self->era ? NULL : self->error);
  clc_release(self->queue);
  free(self);
}

static const clc_job_class build_class = {"build", run_build, finish_build};

static clc_status await_build(clc_engine *engine, clc_queue *queue, bool wide, bool batched) {
  session *self = engine->context->blas;
  if (self->built[wide][batched] == era) return CLC_OK;
  if (self->building) return clc_engine_await(engine, self->building);
  build *job = malloc(sizeof *job);
  if (!job) return CLC_FAIL_MEMORY();
  *job =
      (build){clc_retain(queue), wide, batched, .error = "cannot start a thread to load CLBlast"};
  CLC_AUTO clc_event *event = NULL;
  clc_status status = clc_job_start(engine->context, &build_class, job, &event);
  if (status) {
    clc_release(queue);
    free(job);
    return status;
  }
  if (event->state == CLC_PENDING) self->building = event;
  return clc_engine_await(engine, event);
}

/* CLBlast takes no wait list, so barriers order its launches on a queue that does not. */
static clc_status enqueue(const clc_command *command, const clc_slot *slot) {
  const work *w = command->data;
  size_t most = w->batched ? MAX_BATCH : 1;
  for (size_t first = 0; first < w->batch; first += most) {
    if (first || slot->count)
      CLC_TRY(CLC_CL(clEnqueueBarrierWithWaitList(slot->queue, first ? 0 : slot->count,
                                                  first ? NULL : slot->list, NULL),
                     "cannot order a matrix product"));
    size_t count = clc_at_most(w->batch - first, most);
    cl_event *event = first + count == w->batch ? slot->event : NULL;
    CLC_TRY(blas_status(multiply(w, first, count, slot->queue, event), "multiply the matrices"));
  }
  return CLC_OK;
}

bool clc_blas_takes(const clc_product *p) {
  /* Its scratch memory has all three, padded. */
  size_t padded = (p->m + 128) * (p->k + 128) + (p->k + p->m + 256) * (p->n + 128);
  size_t most = clc_at_most(INT_MAX, p->out->engine->context->max_alloc_size / sizeof(double));
  return clc_dtype_is_float(p->out->type) && p->a->count <= INT_MAX && p->b->count <= INT_MAX &&
         p->out->count <= INT_MAX && padded <= most;
}

clc_status clc_blas_multiply(const clc_product *p) {
  clc_engine *engine = p->out->engine;
  clc_context *context = engine->context;
  clc_order order;
  CLC_TRY(clc_engine_order(engine, NULL, &order));
  if (!context->blas) context->blas = clc_new(context->object.runtime, &session_class);
  if (!context->blas) return CLC_NO_MEMORY;
  work w = {&((session *)context->blas)->blas,
            p->out->type == CLC_DOUBLE,
            .batch = p->batch,
            p->m,
            p->n,
            p->k,
            p->a_step,
            p->b_step};
  CLC_TRY(await_build(engine, order.queue, w.wide, false));

  /* Large matrices need scratch memory. CLBlast would free its own at once, which on NVIDIA waits
   * for the device, so they are taken one at a time with memory from the pool. */
  size_t nbytes = 0, offset = p->batch > 1;
  CLC_TRY(blas_status(CALL(&w, scratch_size, ROW_MAJOR, AS_IS, AS_IS, w.m, w.n, w.k, offset, w.k,
                           offset, w.n, offset, w.n, &order.queue->handle, &nbytes),
                      "plan the product"));
  w.batched = p->batch > 1 && !nbytes;
  if (w.batched) CLC_TRY(await_build(engine, order.queue, w.wide, true));
  CLC_AUTO clc_array *scratch = NULL;
  if (nbytes) CLC_TRY(clc_array_scratch(engine, CLC_UCHAR, nbytes, &scratch));

  /* Running out of memory runs finalisers, which may have released the queue. */
  CLC_TRY(clc_engine_order(engine, NULL, &order));
  void *buffers[] = {clc_array_buffer(p->a), clc_array_buffer(p->b), clc_array_buffer(p->out),
                     scratch ? clc_array_buffer(scratch) : NULL};
  cl_mem *handles[] = {&w.a, &w.b, &w.out, &w.scratch};
  for (size_t i = 0; i < CLC_LENGTH(buffers); i++)
    if (buffers[i]) *handles[i] = clc_object_handle(buffers[i]);
  clc_command command = {.name = "matmul",
                         .enqueue = enqueue,
                         .objects = buffers,
                         .object_count = CLC_LENGTH(buffers),
                         .data = &w,
                         .data_size = sizeof w,
                         .may_compile = true};
  return clc_command_issue(&order, &command);
}
