/* eliminate(a [, b]): Gaussian elimination with partial pivoting, of a stack of small matrices. `a`
 * has the square matrices, and `b` their right-hand sides. A complex element is a pair. Gives two
 * lists: the pivots, the first with the sign of the exchanges, so that their product is the
 * determinant; and the solutions. */
#include "array/primitives/template.h"
#include "embedded.h"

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

const clc_operation clc_eliminate_operation = {"eliminate", rule,
                                               CLC_ATTRIBUTES(options, CLC_FIELD(options, rows),
                                                              CLC_FIELD(options, columns),
                                                              CLC_FIELD(options, is_complex)),
                                               .more_results = 1, .launch = launch};
