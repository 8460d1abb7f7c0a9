#include "array/numerics/lapack.h"

#include "array/products/openblas.h"
#include "core/base/room.h"
#include "core/runtime/job.h"

/* Surplus arguments are harmless. After INFO come the lengths of the letters, which are 1. */
#define EIGHT(x) x, x, x, x, x, x, x, x
typedef void routine(EIGHT(void *), EIGHT(void *), EIGHT(void *));
enum { PASSED = 24 };

/* What the routine reads or writes at the address of a letter or an integer. */
typedef union {
  char letter;
  int32_t narrow;
  int64_t wide;
} word;

typedef struct {
  clc_lapack_call call;
  routine *function;
  size_t element_size;
  bool is_double, is_wide;
  word words[CLC_MOST_LAPACK_ARGUMENTS], info;
  void *passed[PASSED], *owned[CLC_MOST_LAPACK_ARGUMENTS];
  size_t taken; /* bytes of `owned` */
} factorisation;

static void call_routine(const factorisation *job) {
  void *const *p = job->passed;
  while (!clc_openblas_enter())
    clc_sleep(1); /* no exit waits for this thread */
  job->function(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8], p[9], p[10], p[11], p[12],
                p[13], p[14], p[15], p[16], p[17], p[18], p[19], p[20], p[21], p[22], p[23]);
  clc_openblas_leave();
}

static word to_word(const factorisation *job, int32_t integer) {
  return job->is_wide ? (word){.wide = integer} : (word){.narrow = integer};
}

/* Whether the argument is a result of ints, which the routine writes as longs to scratch memory. */
static bool is_widened(const factorisation *job, const clc_lapack_argument *argument) {
  return job->is_wide && argument->host && argument->host->type->scalar == CLC_INT;
}

static void *take(factorisation *job, size_t i, size_t nbytes) {
  if (clc_room_take(nbytes)) return NULL;
  job->taken += nbytes;
  return job->owned[i] = malloc(nbytes + 1);
}

static size_t share_bytes(const factorisation *job, const clc_host *host) {
  return host->nbytes / job->call.calls;
}

/* Gives the place after the last argument. */
static size_t pass_matrices(factorisation *job, size_t turn) {
  size_t at = 0;
  for (size_t i = 0; i < job->call.count; i++) {
    const clc_lapack_argument *argument = &job->call.arguments[i];
    if (argument->host && !is_widened(job, argument))
      job->passed[at] = (char *)argument->host->data + turn * share_bytes(job, argument->host);
    at += argument->role == CLC_LAPACK_WORK ? 2 : 1;
  }
  return at;
}

static void keep_integers(const factorisation *job, size_t turn) {
  ((int32_t *)job->call.infos->data)[turn] =
      job->is_wide ? (int32_t)job->info.wide : job->info.narrow;
  for (size_t i = 0; i < job->call.count; i++) {
    const clc_lapack_argument *argument = &job->call.arguments[i];
    if (!is_widened(job, argument)) continue;
    size_t count = argument->host->count / job->call.calls;
    for (size_t j = 0; j < count; j++)
      ((int32_t *)argument->host->data)[turn * count + j] = (int32_t)((int64_t *)job->owned[i])[j];
  }
}

static bool prepare(factorisation *job) {
  union {
    float narrow;
    double wide[2];
  } asked = {0};
  size_t work = SIZE_MAX, work_at = 0;
  for (size_t i = 0, at = 0; i < job->call.count; i++, at++) {
    const clc_lapack_argument *argument = &job->call.arguments[i];
    job->words[i] = argument->role == CLC_LAPACK_LETTER ? (word){.letter = (char)argument->value}
                                                        : to_word(job, argument->value);
    if (argument->role == CLC_LAPACK_WORK) {
      work = i;
      work_at = at;
      job->words[i] = to_word(job, -1);
      job->passed[at++] = &asked;
    }
    job->passed[at] = argument->role == CLC_LAPACK_SCRATCH ? take(job, i, argument->nbytes)
                      : is_widened(job, argument)
                          ? take(job, i, 2 * share_bytes(job, argument->host))
                          : &job->words[i];
    if (!job->passed[at]) return false;
  }
  size_t info_at = pass_matrices(job, 0);
  job->passed[info_at] = &job->info;
  for (size_t at = info_at + 1; at < PASSED; at++)
    job->passed[at] = (void *)1; /* NOLINT(performance-no-int-to-ptr) */
  if (work == SIZE_MAX) return true;

  call_routine(job);
  /* A float may have rounded the size down. */
  double size = (job->is_double ? asked.wide[0] : asked.narrow * (1 + 0x1p-20)) + 1;
  job->passed[work_at] =
      size < INT32_MAX ? take(job, work, (size_t)size * job->element_size) : NULL;
  job->words[work] = to_word(job, job->passed[work_at] ? (int32_t)size : 0);
  return job->passed[work_at];
}

static void run(void *data) {
  factorisation *job = data;
  bool is_ready = prepare(job);
  if (!is_ready) clc_job_fail("not enough host memory for LAPACK's workspace", NULL);
  for (size_t turn = 0; is_ready && turn < job->call.calls; turn++) {
    pass_matrices(job, turn);
    call_routine(job);
    keep_integers(job, turn);
  }
  for (size_t i = 0; i < job->call.count; i++)
    free(job->owned[i]);
  clc_room_give_back(job->taken);
}

static void free_factorisation(void *data) {
  factorisation *job = data;
  for (size_t i = 0; i < job->call.count; i++)
    clc_release(job->call.arguments[i].host);
  clc_release(job->call.infos);
  free(job);
}

clc_status clc_lapack_start(clc_context *context, const clc_lapack_call *call, clc_event **out) {
  static const clc_job_class job_class = {"factorisation", run, .is_host_work = true,
                                          .free = free_factorisation};
  char symbol[16], kind = *call->name;
  snprintf(symbol, sizeof symbol, "%s_", call->name);
  routine *function = (routine *)clc_openblas_function(symbol);
  if (!function) return CLC_FAIL("needs LAPACK from OpenBLAS: install libopenblas0");
  factorisation *job = CLC_TRY_ALLOC(malloc(sizeof *job));
  *job = (factorisation){*call, function,
                         kind == 's'   ? 4
                         : kind == 'z' ? 16
                                       : 8,
                         kind == 'd' || kind == 'z', clc_openblas_is_wide()};
  for (size_t i = 0; i < call->count; i++)
    clc_retain(call->arguments[i].host);
  clc_retain(call->infos);
  clc_status status = clc_job_start(context, &job_class, job, out);
  if (status) free_factorisation(job);
  return status;
}
