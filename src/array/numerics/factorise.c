/* LAPACK's factorisations. Each input is a stack of matrices that are stored by columns, each
 * result is a list, and a complex element is a pair. The first input is not empty.
 *
 * The call waits while the inputs are read and factorised on another thread, and so raises if that
 * fails. Only then are the nodes made, whose launch uploads the results. To queue that upload any
 * sooner would hold up the arrays of all other tasks. */
#include "array/base/sizes.h"
#include "array/eval/builds.h"
#include "array/eval/evaluate.h"
#include "array/eval/launch.h"
#include "array/eval/read.h"
#include "array/host/compute.h"
#include "array/numerics/lapack.h"

enum { NONE, SOME, ALL };
enum { MOST_INPUTS = 2, MOST_RESULTS = 3 };

typedef struct {
  size_t rows, columns;
  size_t reflectors; /* of qr_q */
  unsigned vectors;
  bool upper, is_complex, is_stack;
} options;

/* One of a routine's arguments. A matrix is an input or a result or both, which count from 1. */
typedef struct {
  bool is_given;
  clc_lapack_role role;
  size_t
      value; /* an integer, a letter, the doubles of scratch memory, or the reals of one matrix */
  unsigned input, result;
  bool is_int;
} argument;

#define INTEGER(value)                                                                             \
  { true, CLC_LAPACK_INTEGER, value }
#define LETTER(value)                                                                              \
  { true, CLC_LAPACK_LETTER, value }
#define SCRATCH(value)                                                                             \
  { true, CLC_LAPACK_SCRATCH, value }
#define MATRIX(value, ...)                                                                         \
  { true, CLC_LAPACK_MATRIX, value, __VA_ARGS__ }
#define WORK                                                                                       \
  { true, CLC_LAPACK_WORK }

typedef struct {
  const char *name;    /* without the letter of its type */
  const char *problem; /* of a matrix for which INFO is not 0, if that is an error */
  argument arguments[CLC_MOST_LAPACK_ARGUMENTS];
} routine;

static routine routine_for(const clc_operation *operation, const options *given) {
  static const char unsettled[] = "was too hard for LAPACK's iterations";
  bool z = given->is_complex, has_vectors = given->vectors != NONE;
  size_t m = given->rows, n = given->columns, k = m < n ? m : n, size = m * n << z;
  char triangle = given->upper ? 'U' : 'L', job = has_vectors ? 'V' : 'N';
  // clang-format off
  if (operation == &clc_cholesky_operation)
    return (routine){"potrf", "is not positive definite",
                     {LETTER(triangle), INTEGER(n), MATRIX(size, 1, 1), INTEGER(n)}};
  if (operation == &clc_lu_operation)
    return (routine){"getrf", NULL,
                     {INTEGER(n), INTEGER(n), MATRIX(size, 1, 1), INTEGER(n), MATRIX(n, 0, 2, true)}};
  if (operation == &clc_solve_operation) /* the right-hand sides are its first input */
    return (routine){"gesv", "is singular",
                     {INTEGER(m), INTEGER(n), MATRIX(m * m << z, 2), INTEGER(m), SCRATCH(m),
                      MATRIX(size, 1, 1), INTEGER(m)}};
  if (operation == &clc_qr_operation)
    return (routine){"geqrf", NULL,
                     {INTEGER(m), INTEGER(n), MATRIX(size, 1, 1), INTEGER(m), MATRIX(k << z, 0, 2), WORK}};
  if (operation == &clc_qr_q_operation)
    return (routine){z ? "ungqr" : "orgqr", NULL,
                     {INTEGER(m), INTEGER(n), INTEGER(given->reflectors), MATRIX(size, 1, 1), INTEGER(m),
                      MATRIX(given->reflectors << z, 2), WORK}};
  if (operation == &clc_eigh_operation) {
    size_t reals = 1 + 5 * n + (has_vectors ? 2 * n * n : 0), integers = 3 + 5 * n;
    return (routine){z ? "heevd" : "syevd", unsettled,
                     {LETTER(job), LETTER(triangle), INTEGER(n), MATRIX(size, 1, 2 * has_vectors), INTEGER(n),
                      MATRIX(n, 0, 1), WORK, {z, CLC_LAPACK_SCRATCH, reals}, {z, CLC_LAPACK_INTEGER, reals},
                      SCRATCH(integers), INTEGER(integers)}};
  }
  if (operation == &clc_eig_operation) /* a real matrix's imaginary parts are a third result */
    return (routine){"geev", unsettled,
                     {LETTER('N'), LETTER(job), INTEGER(n), MATRIX(size, 1), INTEGER(n), MATRIX(n << z, 0, 1),
                      {!z, CLC_LAPACK_MATRIX, n, 0, 3}, SCRATCH(2), INTEGER(1),
                      MATRIX(has_vectors ? size : 2, 0, 2 * has_vectors), INTEGER(n), WORK,
                      {z, CLC_LAPACK_SCRATCH, 2 * n}}};
  size_t left = given->vectors == ALL ? m : has_vectors ? k : 1;
  size_t right = given->vectors == ALL ? n : has_vectors ? k : 1;
  size_t reals = !has_vectors ? 7 * k : k * clc_at_least(5 * k + 7, 2 * (m + n) + 1);
  return (routine){"gesdd", unsettled,
                   {LETTER("NSA"[given->vectors]), INTEGER(m), INTEGER(n), MATRIX(size, 1), INTEGER(m),
                    MATRIX(k, 0, 1), MATRIX(m * left << z, 0, 2 * has_vectors), INTEGER(m),
                    MATRIX(right * n << z, 0, 3 * has_vectors), INTEGER(right), WORK,
                    {z, CLC_LAPACK_SCRATCH, reals}, SCRATCH(8 * k)}};
  // clang-format on
}

typedef struct {
  clc_object object;
  clc_read reads[MOST_INPUTS];
  clc_host *results[MOST_RESULTS], *infos;
} factorisation;

static void destroy_factorisation(void *object) {
  factorisation *self = object;
  for (size_t i = 0; i < MOST_INPUTS; i++)
    clc_read_free(&self->reads[i]);
  for (size_t i = 0; i < MOST_RESULTS; i++)
    clc_release(self->results[i]);
  clc_release(self->infos);
}

static const clc_class factorisation_class = {CLC_INTERNAL, sizeof(factorisation), 0,
                                              destroy_factorisation, NULL};

/* Gives the next event that the input needs, if any: a build, its read, or a build that has failed.
 */
static clc_status read_input(clc_read *read, clc_array *input, clc_event **event) {
  clc_event *build = read->source ? clc_array_open_build(read->source) : NULL;
  if (build && build->state == CLC_FAILED) *event = clc_retain(build);
  if (read->host || !input->count) return CLC_OK;
  const void *elements = NULL;
  CLC_TRY(clc_array_find_on_host(input, &elements));
  if (!elements) return clc_array_read(input, read, event);
  CLC_TRY(clc_host_staging(input->engine->context, clc_dtype_stored(input->type), input->count,
                           &read->host));
  memcpy(read->host->data, elements, read->host->nbytes);
  return CLC_OK;
}

/* Adds the argument to the call, which then holds its host memory. */
static clc_status add_argument(factorisation *self, const clc_array *like, const argument *given,
                               clc_lapack_call *call) {
  if (given->role == CLC_LAPACK_INTEGER && given->value > INT32_MAX)
    return CLC_FAIL("the matrix is too large for LAPACK");
  clc_lapack_argument *out = &call->arguments[call->count++];
  *out = (clc_lapack_argument){given->role, (int32_t)given->value, .nbytes = 8 * given->value};
  if (given->role != CLC_LAPACK_MATRIX) return CLC_OK;
  if (given->input && self->reads[given->input - 1].host) {
    out->host = clc_retain(self->reads[given->input - 1].host);
  } else {
    CLC_TRY(clc_host_staging(like->engine->context,
                             clc_dtype_stored(given->is_int ? CLC_INT : like->type),
                             given->value * call->calls, &out->host));
    if (given->value) memset(out->host->data, 0, out->host->nbytes);
  }
  if (given->result) self->results[given->result - 1] = clc_retain(out->host);
  return CLC_OK;
}

static clc_status start(factorisation *self, const clc_request *request, const routine *chosen,
                        clc_event **event) {
  const options *given = request->attributes;
  const clc_array *first = request->inputs[0];
  char name[8];
  snprintf(name, sizeof name, "%c%s", "sdcz"[(first->type == CLC_DOUBLE) + 2 * given->is_complex],
           chosen -> name);
  clc_lapack_call call = {name, first->count / (given->rows * given->columns << given->is_complex)};
  CLC_TRY(clc_host_create(first->object.runtime, NULL, clc_scalar_type(CLC_INT), call.calls,
                          &self->infos));
  call.infos = self->infos;
  clc_status status = CLC_OK;
  for (size_t i = 0; !status && i < CLC_MOST_LAPACK_ARGUMENTS; i++)
    if (chosen->arguments[i].is_given)
      status = add_argument(self, first, &chosen->arguments[i], &call);
  if (!status) status = clc_lapack_start(first->engine->context, &call, event);
  while (call.count)
    clc_release(call.arguments[--call.count].host);
  return status;
}

static clc_status prepare(const clc_request *request, void **prepared, clc_event **event) {
  const options *given = request->attributes;
  if (!*prepared) *prepared = clc_new(request->inputs[0]->object.runtime, &factorisation_class);
  factorisation *self = *prepared;
  if (!self) return CLC_NO_MEMORY;
  for (size_t i = 0; i < request->input_count && !*event; i++)
    CLC_TRY(read_input(&self->reads[i], request->inputs[i], event));
  if (*event) return CLC_OK;
  routine chosen = routine_for(request->operation, given);
  if (!self->infos) return start(self, request, &chosen, event);
  for (size_t i = 0; chosen.problem && i < self->infos->count; i++)
    if (((const int32_t *)self->infos->data)[i])
      return given->is_stack ? CLC_FAIL("matrix %zu of the stack %s", i + 1, chosen.problem)
                             : CLC_FAIL("the matrix %s", chosen.problem);
  return CLC_OK;
}

/* They are evaluated at once, so that the host's memory can go. */
static clc_status rule(const clc_request *request, clc_array **out) {
  const factorisation *self = request->prepared;
  clc_result results[MOST_RESULTS];
  for (size_t i = 0; i < MOST_RESULTS; i++) {
    const clc_host *host = self->results[i];
    results[i] = (clc_result){host ? (clc_dtype)host->type->scalar : request->inputs[0]->type,
                              clc_shape_1d(host ? host->count : 0)};
  }
  CLC_TRY(clc_add_nodes(request, results, out));
  return clc_arrays_compute(out, 1);
}

static clc_status launch(const clc_call *call) {
  const factorisation *self = call->prepared;
  clc_order order;
  CLC_TRY(clc_engine_order(call->engine, NULL, &order));
  for (size_t i = 0; i < MOST_RESULTS; i++)
    if (self->results[i] && call->outputs[i])
      CLC_TRY(clc_buffer_write(&order, call->outputs[i]->buffer, 0, call->outputs[i]->count,
                               self->results[i]));
  return CLC_OK;
}

static clc_status compute(const clc_host_call *call) {
  const factorisation *self = call->node->prepared;
  for (size_t i = 0; i <= call->node->operation->more_results; i++)
    if (self->results[i] && call->results[i])
      memcpy(call->results[i], self->results[i]->data, self->results[i]->nbytes);
  return CLC_OK;
}

static const clc_attribute attributes[] = {
    CLC_FIELD(options, rows),       CLC_FIELD(options, columns),
    CLC_FIELD(options, reflectors), CLC_CHOICE(options, vectors, "none", "some", "all"),
    CLC_FIELD(options, upper),      CLC_FIELD(options, is_complex),
    CLC_FIELD(options, is_stack),   {0}};

#define ROW(name, results)                                                                         \
  const clc_operation clc_##name##_operation = {#name,                                             \
                                                rule,                                              \
                                                attributes,                                        \
                                                sizeof(options),                                   \
                                                (results)-1,                                       \
                                                .launch = launch,                                  \
                                                .compute = compute,                                \
                                                .prepare = prepare}
ROW(cholesky, 1);
ROW(lu, 2); /* the factors, and the rows that were exchanged */
ROW(solve, 1);
ROW(qr, 2);   /* R with the reflectors below it, and their scales */
ROW(qr_q, 1); /* Q, from those */
ROW(eigh, 2); /* values and vectors */
ROW(eig, 3);
ROW(svd, 3); /* values, left vectors and right vectors */
