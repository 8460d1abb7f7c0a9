/* eliminate(a, b, n, m, is_complex): Gaussian elimination with partial pivoting, of a stack of
 * small matrices. `a` is a list with the n by n matrices, and `b` one with their n by m right-hand
 * sides, or nil. A complex element is a pair. Gives the pivots, the first with the sign of the
 * exchanges, so that their product is the determinant; and with `b`, the solutions. */
#include "array/primitives/kit.h"
#include "array/primitives/table.h"
#include "embedded.h"

enum { SIZE, COLUMNS, IS_COMPLEX };
enum { COLUMNS_EACH = 8 };

static clc_status describe(const clc_request *request, clc_results *results) {
  results->shapes[0] =
      clc_shape_1d(request->inputs[0]->count / (size_t)request->parameters[SIZE].integer);
  if (!request->inputs[1]) return CLC_OK;
  results->count = 2;
  results->shapes[1] = request->inputs[1]->shape;
  return CLC_OK;
}

static clc_status launch(const clc_call *call) {
  size_t n = (size_t)call->parameters[SIZE].integer;
  size_t m = call->outputs[1] ? (size_t)call->parameters[COLUMNS].integer : 0;
  bool is_complex = call->parameters[IS_COMPLEX].integer;
  size_t matrices = call->outputs[0]->count / n >> is_complex;
  size_t shares = clc_at_least(clc_divide_up(m, COLUMNS_EACH), 1);
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_TRY(clc_template_get(
      call->engine, &(clc_template){clc_embedded_eliminate_cl, CLC_SHORT_RUNS}, &kernels,
      "#define REAL %s\n#define COMPLEX %d\n#define N %zu\n#define COLUMNS_EACH %d\n",
      clc_dtypes[call->type].name, is_complex, n, COLUMNS_EACH));
  return CLC_LAUNCH(call->engine, kernels, "eliminate", clc_groups_for(kernels, matrices * shares),
                    CLC_READS(call->inputs[0].stored), CLC_READS(call->inputs[1].stored),
                    CLC_WRITES(call->outputs[0]), CLC_WRITES(call->outputs[1]),
                    CLC_LONG_ARG(matrices), CLC_LONG_ARG(shares), CLC_LONG_ARG(m));
}

const clc_primitive clc_eliminate_primitive = {"aoiii", describe, launch};
