/* Products on a CPU, by OpenBLAS. */
#include "array/products/product.h"

#include "array/products/openblas.h"
#include "core/memory/native.h"

/* From cblas.h, for numbers of type T and integers of type I */
enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112 };
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define GEMM(T, I) void (*)(int, int, int, I, I, I, T, const T *, I, const T *, I, T, T *, I)
#define GEMV(T, I) void (*)(int, int, I, I, T, const T *, I, const T *, I, T, T *, I)
// NOLINTEND(bugprone-macro-parentheses)

enum {
  LEAST_WORK = 4096, /* multiplications, below which a call costs more than they do */
  /* A fork waits for the call that is running, so a long product is made in several. This many
   * multiplications for each thread take some tens of milliseconds. */
  MOST_WORK = 1 << 30,
  SHORTEST_SIDE = 64 /* a shorter one costs as much, since memory then sets the pace */
};

static void *sgemm, *dgemm, *sgemv, *dgemv;
static int (*count_threads)(void);

static void find_routines(void) {
  sgemm = clc_openblas_function("cblas_sgemm");
  dgemm = clc_openblas_function("cblas_dgemm");
  sgemv = clc_openblas_function("cblas_sgemv");
  dgemv = clc_openblas_function("cblas_dgemv");
  count_threads = clc_openblas_function("openblas_get_num_threads");
}

bool clc_blas_takes(const clc_product *p) {
  if (!p->engine->runs_native_code || !p->engine->cpu_shaped ||
      (p->type != CLC_FLOAT && p->type != CLC_DOUBLE) ||
      clc_at_least(clc_at_least(p->m, p->n), p->k) > INT32_MAX ||
      (double)p->m * (double)p->n * (double)p->k < LEAST_WORK)
    return false;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_routines);
  return sgemm && dgemm && sgemv && dgemv;
}

/* Whether each line of `length` consecutive elements ends before the next begins. */
static bool is_in_lines(int64_t stride, int64_t line_stride, size_t length) {
  return (stride == 1 || length == 1) && line_stride >= (int64_t)length && line_stride <= INT32_MAX;
}

bool clc_blas_reads(const clc_array *view) {
  const int64_t *strides = view->layout.strides + view->shape.rank - 2;
  const size_t *dims = view->shape.dims + view->shape.rank - 2;
  return dims[0] > 1 && dims[1] > 1 &&
         (is_in_lines(strides[1], strides[0], dims[1]) ||
          is_in_lines(strides[0], strides[1], dims[0]));
}

/* A part of one matrix's product. It begins at these elements of the three buffers. */
typedef struct {
  int m, n, k;
  int64_t a_at, b_at, out_at;
  bool adds; /* to what the result holds */
} block;

static bool multiply_block(void *const *addresses, const clc_product *p, block part) {
  int m = part.m, n = part.n, k = part.k, out_line = (int)p->n;
  bool a_plain = p->k == 1 || p->a.inner_stride == 1, b_plain = p->b.outer_stride == 1;
  int a_line = p->k == 1 ? 1 : (int)(a_plain ? p->a.outer_stride : p->a.inner_stride);
  int b_line = p->k == 1 ? out_line : (int)(b_plain ? p->b.inner_stride : p->b.outer_stride);
#define CALL(gemm, gemv, T, I)                                                                     \
  do {                                                                                             \
    const T *a = (const T *)addresses[0] + part.a_at, *b = (const T *)addresses[1] + part.b_at;    \
    __typeof__(T) *out = (T *)addresses[2] + part.out_at;                                          \
    if (p->n == 1)                                                                                 \
      ((GEMV(T, I))(gemv))(ROW_MAJOR, a_plain ? AS_IT_IS : TRANSPOSED, a_plain ? m : k,            \
                           a_plain ? k : m, 1, a, a_line, b, 1, part.adds, out, 1);                \
    else if (p->m == 1)                                                                            \
      ((GEMV(T, I))(gemv))(ROW_MAJOR, b_plain ? TRANSPOSED : AS_IT_IS, b_plain ? k : n,            \
                           b_plain ? n : k, 1, b, b_line, a, 1, part.adds, out, 1);                \
    else                                                                                           \
      ((GEMM(T, I))(gemm))(ROW_MAJOR, a_plain ? AS_IT_IS : TRANSPOSED,                             \
                           b_plain ? AS_IT_IS : TRANSPOSED, m, n, k, 1, a, a_line, b, b_line,      \
                           part.adds, out, out_line);                                              \
  } while (0)
  bool is_wide = clc_openblas_is_wide();
  if (!clc_openblas_enter()) return false;
  if (p->type == CLC_FLOAT && is_wide)
    CALL(sgemm, sgemv, float, int64_t);
  else if (p->type == CLC_FLOAT)
    CALL(sgemm, sgemv, float, int32_t);
  else if (is_wide)
    CALL(dgemm, dgemv, double, int64_t);
  else
    CALL(dgemm, dgemv, double, int32_t);
  clc_openblas_leave();
  return true;
}

static bool is_short(block part) {
  double work = (double)clc_at_least((size_t)part.m, SHORTEST_SIDE) *
                (double)clc_at_least((size_t)part.n, SHORTEST_SIDE) *
                (double)clc_at_least((size_t)part.k, SHORTEST_SIDE);
  return work <= MOST_WORK || (count_threads && work <= (double)MOST_WORK * count_threads());
}

/* Cuts the longest side in two until the parts are short. Parts that are near to cubes lose the
 * least speed, and the first of two keeps its rows aligned. */
// NOLINTNEXTLINE(misc-no-recursion): each level halves a side
static bool multiply_in_blocks(void *const *addresses, const clc_product *p, block first) {
  if (is_short(first)) return multiply_block(addresses, p, first);
  block second = first;
  if (first.k >= first.m && first.k >= first.n) {
    second.k -= first.k = first.k / 2 / SHORTEST_SIDE * SHORTEST_SIDE;
    second.a_at += first.k * p->a.inner_stride;
    second.b_at += first.k * p->b.inner_stride;
    second.adds = true;
  } else if (first.m >= first.n) {
    second.m -= first.m = first.m / 2 / SHORTEST_SIDE * SHORTEST_SIDE;
    second.a_at += first.m * p->a.outer_stride;
    second.out_at += first.m * (int64_t)p->n;
  } else {
    second.n -= first.n = first.n / 2 / SHORTEST_SIDE * SHORTEST_SIDE;
    second.b_at += first.n * p->b.outer_stride;
    second.out_at += first.n;
  }
  return multiply_in_blocks(addresses, p, first) && multiply_in_blocks(addresses, p, second);
}

/* The product is a copy, whose pointers are not to be followed. */
static void multiply(void *const *addresses, const void *product) {
  const clc_product *p = product;
  for (size_t matrix = 0; matrix < p->batch; matrix++) {
    block whole = {(int)p->m,   (int)p->n,   (int)p->k,
                   p->a.offset, p->b.offset, (int64_t)(matrix * p->m * p->n)};
    int64_t rest = (int64_t)matrix;
    for (unsigned axis = 0; axis < p->batch_axes; rest /= p->batch_dims[axis++]) {
      whole.a_at += rest % p->batch_dims[axis] * p->a.batch_strides[axis];
      whole.b_at += rest % p->batch_dims[axis] * p->b.batch_strides[axis];
    }
    /* gemv scales what its result held, which must then be no NaN. */
    size_t nbytes = p->m * p->n * clc_dtypes[p->type].size;
    char *out = (char *)addresses[2] + matrix * nbytes;
    if (p->m == 1 || p->n == 1) memset(out, 0, nbytes);
    if (!multiply_in_blocks(addresses, p, whole)) memset(out, 0xFF, nbytes); /* NaN */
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
