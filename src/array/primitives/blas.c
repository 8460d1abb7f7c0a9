/* Products on a CPU, by OpenBLAS. */
#include "array/primitives/product.h"

#include "array/primitives/openblas.h"
#include "core/base/process.h"
#include "core/memory/native.h"

#include <string.h>

/* From cblas.h */
enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112 };
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define GEMM(T)                                                                                    \
  void (*)(int, int, int, int, int, int, T, const T *, int, const T *, int, T, T *, int)
#define GEMV(T) void (*)(int, int, int, int, T, const T *, int, const T *, int, T, T *, int)
// NOLINTEND(bugprone-macro-parentheses)

enum { LEAST_WORK = 4096 }; /* multiplications, below which a call costs more than they do */

static __typeof__(GEMM(float)) sgemm;
static __typeof__(GEMM(double)) dgemm;
static __typeof__(GEMV(float)) sgemv;
static __typeof__(GEMV(double)) dgemv;
static void *library;

static void load(void) {
  clc_process_enter_driver();
  for (const char *const *name = clc_system_openblas_names; *name && !library; name++)
    library = clc_system_library(*name);
  clc_process_leave_driver();
  if (!library) return;
  sgemm = (GEMM(float))clc_system_function(library, "cblas_sgemm");
  dgemm = (GEMM(double))clc_system_function(library, "cblas_dgemm");
  sgemv = (GEMV(float))clc_system_function(library, "cblas_sgemv");
  dgemv = (GEMV(double))clc_system_function(library, "cblas_dgemv");
}

static bool is_loaded(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return library;
}

void *clc_openblas_function(const char *name) {
  return is_loaded() ? clc_system_function(library, name) : NULL;
}

bool clc_blas_takes(const clc_product *p) {
  if (!p->engine->runs_native_code || !p->engine->cpu_shaped ||
      (p->type != CLC_FLOAT && p->type != CLC_DOUBLE) ||
      clc_at_least(clc_at_least(p->m, p->n), p->k) > INT32_MAX ||
      (double)p->m * (double)p->n * (double)p->k < LEAST_WORK)
    return false;
  return is_loaded() && sgemm && dgemm && sgemv && dgemv;
}

/* Whether each line of `length` consecutive elements ends before the next begins. */
static bool is_in_lines(int64_t step, int64_t line_step, size_t length) {
  return (step == 1 || length == 1) && line_step >= (int64_t)length && line_step <= INT32_MAX;
}

bool clc_blas_reads(const clc_array *view) {
  const int64_t *steps = view->layout.strides + view->shape.rank - 2;
  const size_t *dims = view->shape.dims + view->shape.rank - 2;
  return dims[0] > 1 && dims[1] > 1 &&
         (is_in_lines(steps[1], steps[0], dims[1]) || is_in_lines(steps[0], steps[1], dims[0]));
}

/* The product is a copy, whose pointers are not to be followed. */
static void multiply(void *const *addresses, const void *product) {
  const clc_product *p = product;
  int m = (int)p->m, n = (int)p->n, k = (int)p->k;
  bool a_plain = k == 1 || p->a.inner_step == 1, b_plain = p->b.outer_step == 1;
  int a_line = k == 1 ? 1 : (int)(a_plain ? p->a.outer_step : p->a.inner_step);
  int b_line = k == 1 ? n : (int)(b_plain ? p->b.inner_step : p->b.outer_step);
  for (size_t matrix = 0; matrix < p->batch; matrix++) {
    int64_t a_at = p->a.offset, b_at = p->b.offset, rest = (int64_t)matrix;
    for (unsigned axis = 0; axis < p->batch_axes; rest /= p->batch_dims[axis++]) {
      a_at += rest % p->batch_dims[axis] * p->a.batch_steps[axis];
      b_at += rest % p->batch_dims[axis] * p->b.batch_steps[axis];
    }
#define CALL(gemm, gemv, T)                                                                        \
  do {                                                                                             \
    const T *a = (const T *)addresses[0] + a_at, *b = (const T *)addresses[1] + b_at;              \
    __typeof__(T) *out = (T *)addresses[2] + matrix * p->m * p->n;                                 \
    if (n == 1)                                                                                    \
      gemv(ROW_MAJOR, a_plain ? AS_IT_IS : TRANSPOSED, a_plain ? m : k, a_plain ? k : m, 1, a,     \
           a_line, b, 1, 0, out, 1);                                                               \
    else if (m == 1)                                                                               \
      gemv(ROW_MAJOR, b_plain ? TRANSPOSED : AS_IT_IS, b_plain ? k : n, b_plain ? n : k, 1, b,     \
           b_line, a, 1, 0, out, 1);                                                               \
    else                                                                                           \
      gemm(ROW_MAJOR, a_plain ? AS_IT_IS : TRANSPOSED, b_plain ? AS_IT_IS : TRANSPOSED, m, n, k,   \
           1, a, a_line, b, b_line, 0, out, n);                                                    \
  } while (0)
    /* gemv scales what its result held, which must then be no NaN. */
    size_t nbytes = p->m * p->n * clc_dtypes[p->type].size;
    if (m == 1 || n == 1) memset((char *)addresses[2] + matrix * nbytes, 0, nbytes);
    if (p->type == CLC_FLOAT)
      CALL(sgemm, sgemv, float);
    else
      CALL(dgemm, dgemv, double);
  }
}

clc_status clc_blas_multiply(const clc_product *p) {
  clc_array *out = p->call->outputs[0];
  clc_order order;
  CLC_TRY(clc_engine_order(p->engine, NULL, &order));
  CLC_TRY(clc_pass_builds_on(
      (clc_arg[]){CLC_READS(p->a.stored), CLC_READS(p->b.stored), CLC_WRITES(out)}, 3, NULL));
  return clc_native_run(&order,
                        &(clc_native_call){"matmul_openblas",
                                           multiply,
                                           {p->a.stored->buffer, p->b.stored->buffer, out->buffer},
                                           p,
                                           sizeof *p});
}
