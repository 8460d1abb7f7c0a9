#include "array/numerics/lapack.h"

#include "array/primitives/openblas.h"
#include "core/base/room.h"
#include "core/runtime/job.h"

#include <stdio.h>
#include <stdlib.h>

/* Surplus arguments are harmless. After INFO come the lengths of the letters, which are 1. */
#define EIGHT(x) x, x, x, x, x, x, x, x
typedef void routine(EIGHT(void *), EIGHT(void *), EIGHT(void *));
enum { PASSED = 24 };

typedef struct {
  clc_lapack_call call;
  routine *function;
  size_t element_size;
  bool is_double;
  void *passed[PASSED], *owned[CLC_MOST_LAPACK_ARGUMENTS];
  size_t taken; /* bytes of `owned` */
  const char *error;
} factorisation;

static void call_routine(const factorisation *job) {
  void *const *p = job->passed;
  job->function(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8], p[9], p[10], p[11], p[12],
                p[13], p[14], p[15], p[16], p[17], p[18], p[19], p[20], p[21], p[22], p[23]);
}

static void *take(factorisation *job, size_t i, size_t nbytes) {
  if (clc_room_take(nbytes)) return NULL;
  job->taken += nbytes;
  return job->owned[i] = malloc(nbytes + 1);
}

/* Gives the place of INFO. */
static size_t pass_matrices(factorisation *job, size_t turn) {
  size_t at = 0;
  for (size_t i = 0; i < job->call.count; i++) {
    const clc_lapack_argument *argument = &job->call.arguments[i];
    const clc_host *host = argument->host;
    if (host) job->passed[at] = (char *)host->data + turn * (host->nbytes / job->call.calls);
    at += argument->role == CLC_LAPACK_WORK ? 2 : 1;
  }
  job->passed[at] = (int32_t *)job->call.infos->data + turn;
  return at;
}

static bool prepare(factorisation *job) {
  union {
    float narrow;
    double wide[2];
  } asked = {0};
  size_t work = SIZE_MAX, work_at = 0;
  for (size_t i = 0, at = 0; i < job->call.count; i++, at++) {
    clc_lapack_argument *argument = &job->call.arguments[i];
    if (argument->role == CLC_LAPACK_WORK) {
      work = i;
      work_at = at;
      argument->value.integer = -1;
      job->passed[at++] = &asked;
    }
    job->passed[at] =
        argument->role == CLC_LAPACK_SCRATCH ? take(job, i, argument->nbytes) : &argument->value;
    if (!job->passed[at]) return false;
  }
  for (size_t at = pass_matrices(job, 0) + 1; at < PASSED; at++)
    job->passed[at] = (void *)1; /* NOLINT(performance-no-int-to-ptr) */
  if (work == SIZE_MAX) return true;

  call_routine(job);
  /* A float may have rounded the size down. */
  double size = (job->is_double ? asked.wide[0] : asked.narrow * (1 + 0x1p-20)) + 1;
  job->passed[work_at] =
      size < INT32_MAX ? take(job, work, (size_t)size * job->element_size) : NULL;
  job->call.arguments[work].value.integer = job->passed[work_at] ? (int32_t)size : 0;
  return job->passed[work_at];
}

static void run(void *data) {
  factorisation *job = data;
  job->error = prepare(job) ? NULL : "not enough host memory for LAPACK's workspace";
  for (size_t turn = 0; !job->error && turn < job->call.calls; turn++) {
    pass_matrices(job, turn);
    call_routine(job);
  }
  for (size_t i = 0; i < job->call.count; i++)
    free(job->owned[i]);
  clc_room_give_back(job->taken);
}

static void free_factorisation(factorisation *job) {
  for (size_t i = 0; i < job->call.count; i++)
    clc_release(job->call.arguments[i].host);
  clc_release(job->call.infos);
  free(job);
}

static void finish(void *data, clc_event *event) {
  factorisation *job = data;
  clc_event_end(event, job->error);
  free_factorisation(job);
}

clc_status clc_lapack_start(clc_context *context, const clc_lapack_call *call, clc_event **out) {
  static const clc_job_class job_class = {"factorisation", run, finish, .is_host_work = true};
  char symbol[16], kind = *call->name;
  snprintf(symbol, sizeof symbol, "%s_", call->name);
  routine *function = (routine *)clc_openblas_function(symbol);
  if (!function) return CLC_FAIL("needs LAPACK from OpenBLAS: install libopenblas0");
  factorisation *job = malloc(sizeof *job);
  if (!job) return CLC_FAIL_MEMORY();
  *job = (factorisation){*call, function,
                         kind == 's'   ? 4
                         : kind == 'z' ? 16
                                       : 8,
                         kind == 'd' || kind == 'z', .error = "cannot start a thread"};
  for (size_t i = 0; i < call->count; i++)
    clc_retain(call->arguments[i].host);
  clc_retain(call->infos);
  clc_status status = clc_job_start(context, &job_class, job, out);
  if (status) free_factorisation(job);
  return status;
}
