/* eliminate(a [, b]): Gaussian elimination with partial pivoting, of a stack of small matrices. `a`
 * has the square matrices, and `b` their right-hand sides. A complex element is a pair. Gives two
 * lists: the pivots, the first with the sign of the exchanges, so that their product is the
 * determinant; and the solutions. */
#include "array/host/compute.h"
#include "array/primitives/template.h"
#include "embedded.h"

#include <complex.h>
#include <math.h>

enum { COLUMNS_EACH = 8 };

typedef struct {
  size_t rows, columns; /* of a right-hand side */
  bool is_complex;
} options;

static clc_status rule(const clc_request *request, clc_array **out) {
  const clc_array *a = request->inputs[0];
  size_t rows = ((const options *)request->attributes)->rows;
  size_t solved = request->input_count > 1 ? request->inputs[1]->count : 0;
  return clc_add_nodes(
      request,
      (clc_result[]){{a->type, clc_shape_1d(a->count / rows)}, {a->type, clc_shape_1d(solved)}},
      out);
}

static clc_status launch(const clc_call *call) {
  const options *given = call->attributes;
  size_t n = given->rows, m = call->outputs[1] ? given->columns : 0;
  bool is_complex = given->is_complex;
  size_t matrices = call->outputs[0]->count / n >> is_complex;
  size_t shares = clc_at_least(clc_divide_up(m, COLUMNS_EACH), 1);
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(clc_template_get(
      call->engine, &(clc_template){clc_embedded_eliminate_cl, CLC_SHORT_RUNS}, &kernels,
      "#define REAL %s\n#define COMPLEX %d\n#define N %zu\n#define COLUMNS_EACH %d\n",
      clc_dtypes[call->type].name, is_complex, n, COLUMNS_EACH));
  return CLC_LAUNCH(call->engine, kernels, "eliminate", clc_groups_for(kernels, matrices * shares),
                    CLC_READS(call->inputs[0].stored), CLC_READS(clc_optional_input(call, 1)),
                    CLC_WRITES(call->outputs[0]), CLC_WRITES(call->outputs[1]),
                    CLC_LONG_ARG(matrices), CLC_LONG_ARG(shares), CLC_LONG_ARG(m));
}

/* On the host, in double */

typedef double complex number;

static number load(const clc_array *array, size_t i, bool is_complex) {
  union {
    double parts[2];
    number all;
  } value = {{clc_element_of(array, i << is_complex).real,
              is_complex ? clc_element_of(array, 2 * i + 1).real : 0}};
  return value.all;
}

static void store(const clc_host_call *call, unsigned result, size_t i, number value) {
  bool is_complex = ((const options *)call->attributes)->is_complex;
  size_t size = clc_dtypes[call->node->type].size;
  char *to = call->results[result] + (i << is_complex) * size;
  clc_number_store(call->node->type, (clc_number){.real = creal(value)}, to);
  if (is_complex) clc_number_store(call->node->type, (clc_number){.real = cimag(value)}, to + size);
}

/* A real infinity must not make an imaginary NaN. */
static number times(number a, number b, bool is_complex) {
  return is_complex ? a * b : creal(a) * creal(b);
}

static number over(number a, number b, bool is_complex) {
  return is_complex ? a / b : creal(a) / creal(b);
}

static double size_of(number a) {
  return fabs(creal(a)) + fabs(cimag(a));
}

/* `u` has `n` rows, each with its right-hand sides after it. Gives the sign of the exchanges. */
static double solve(number *u, size_t n, size_t width, bool is_complex) {
  double sign = 1;
  for (size_t k = 0; k < n; k++) {
    number *row = u + k * width, *best = row;
    for (number *other = row + width; other < u + n * width; other += width)
      if (size_of(other[k]) > size_of(best[k])) best = other;
    for (size_t j = 0; j < width; j++) {
      number element = best[j];
      best[j] = row[j], row[j] = element;
    }
    sign = best == row ? sign : -sign;
    for (number *other = row + width; other < u + n * width && size_of(row[k]) != 0;
         other += width) {
      number factor = over(other[k], row[k], is_complex);
      for (size_t j = k + 1; j < width; j++)
        other[j] -= times(factor, row[j], is_complex);
    }
  }
  for (size_t i = n; i--;)
    for (size_t column = n; column < width; column++) {
      number *row = u + i * width;
      for (size_t j = i + 1; j < n; j++)
        row[column] -= times(row[j], u[j * width + column], is_complex);
      row[column] = over(row[column], row[i], is_complex);
    }
  return sign;
}

static clc_status compute(const clc_host_call *call) {
  const options *given = call->attributes;
  size_t n = given->rows, m = call->results[1] ? given->columns : 0, width = n + m;
  bool is_complex = given->is_complex;
  CLC_AUTO clc_array *room = NULL;
  CLC_TRY(clc_array_create_on_host(call->node->engine, CLC_ULONG, &(clc_shape){2, {n, 2 * width}},
                                   &room));
  number *u = (number *)room->host->data;
  for (size_t row = 0; row < call->node->count >> is_complex; row += n) {
    for (size_t i = 0; i < n; i++)
      for (size_t j = 0; j < width; j++)
        u[i * width + j] = j < n ? load(call->inputs[0], (row + i) * n + j, is_complex)
                                 : load(call->inputs[1], (row + i) * m + j - n, is_complex);
    double sign = solve(u, n, width, is_complex);
    for (size_t i = 0; i < n; i++) {
      store(call, 0, row + i, i ? u[i * width + i] : *u * sign);
      for (size_t j = 0; j < m; j++)
        store(call, 1, (row + i) * m + j, u[i * width + n + j]);
    }
  }
  return CLC_OK;
}

const clc_operation clc_eliminate_operation = {"eliminate",
                                               rule,
                                               CLC_ATTRIBUTES(options, CLC_FIELD(options, rows),
                                                              CLC_FIELD(options, columns),
                                                              CLC_FIELD(options, is_complex)),
                                               .more_results = 1,
                                               .launch = launch,
                                               .compute = compute,
                                               .host_cost = 64};
