/* Writing a dense array into scattered parts of a target of its type, which for an add is not half.
 * Element [j][c] belongs at row-major position places[j] + columns[c]; with no columns, at
 * places[j] + c. The caller has checked that those lie inside. Of equal places, the last wins in a
 * put, and all count in an add.
 *
 *   put_distinct(target, values, places [, columns]), where no two places are equal
 *   put_in_turn and add_in_turn, with the same arguments, for a CPU
 *   put_sorted and add_sorted(target, values, places, order [, columns]), after sort_places
 *
 * An add takes one more argument: 0 to sum, 1 to keep the least and 2 the greatest. */
#include "array/primitives/kit.h"
#include "array/primitives/table.h"
#include "embedded.h"

#include <math.h>

enum { VALUES, PLACES, ORDER };
enum { SUM, LEAST, GREATEST };
enum { CPU_SPAN = 4096, CPU_COLUMNS = 256, LEAST_CHUNK = 256 };

typedef struct {
  clc_kernels *kernels;
  const clc_array *columns;
  size_t count, inner, span, groups; /* a work-item takes `span` elements */
} scatter;

static void clear_scatter(scatter *self) {
  clc_release(self->kernels);
}

#define SCATTER(name) __attribute__((cleanup(clear_scatter))) scatter name = {0}

static clc_status prepare(const clc_call *call, const char *way, bool adds, bool sorted,
                          scatter *out) {
  clc_engine *engine = call->engine;
  static const char *const combinations[] = {"(a) + (b)", "(a) < (b) || (a) != (a) ? (a) : (b)",
                                             "(a) > (b) || (a) != (a) ? (a) : (b)"};
  int64_t how = adds ? call->parameters[0].integer : SUM;
  if (how == SUM && call->type == CLC_BOOL) how = GREATEST;
  bool sums_floats = adds && how == SUM && clc_dtype_is_float(call->type);
  out->columns = call->inputs[ORDER + sorted].stored;
  CLC_TRY(clc_template_get(
      engine, &(clc_template){clc_embedded_scatter_cl, CLC_LONG_RUNS}, &out->kernels,
      "#define %s\n#define T %s\n#define combine(a, b) (T)(%s)\n#define COLUMNS %d\n"
      "#define SORTED %d\n#define COMPENSATED %d\n#define IN_DOUBLE %d\n%s",
      way,
      sums_floats || how != SUM ? clc_dtype_stored(call->type)->name : clc_bits_name(call->type),
      combinations[how], out->columns != NULL, sorted, sums_floats,
      sums_floats && call->type == CLC_FLOAT && engine->has_double,
      adds ? clc_embedded_running_cl : ""));
  out->count = call->inputs[PLACES].count;
  out->inner = call->inputs[VALUES].count / out->count;
  out->span = engine->cpu_shaped ? CPU_SPAN : 1;
  out->groups = clc_groups_for(out->kernels, clc_divide_up(call->inputs[VALUES].count, out->span));
  return CLC_OK;
}

#define COMMON_ARGS(call, self)                                                                    \
  CLC_WRITES((call)->outputs[0]), CLC_READS((call)->inputs[VALUES].stored),                        \
      CLC_READS((call)->inputs[PLACES].stored), CLC_READS((self).columns),                         \
      CLC_LONG_ARG((self).count), CLC_LONG_ARG((self).inner)

static clc_status put(const clc_call *call, bool sorted) {
  SCATTER(self);
  CLC_TRY(prepare(call, "PUTS", false, sorted, &self));
  return CLC_LAUNCH(call->engine, self.kernels, "scatter_put", self.groups, COMMON_ARGS(call, self),
                    CLC_READS(sorted ? call->inputs[ORDER].stored : NULL), CLC_LONG_ARG(self.span));
}

static clc_status put_distinct(const clc_call *call) {
  return put(call, false);
}

static clc_status put_sorted(const clc_call *call) {
  return put(call, true);
}

static clc_status put_in_turn(const clc_call *call) {
  SCATTER(self);
  CLC_TRY(prepare(call, "PUTS_IN_TURN", false, false, &self));
  return CLC_LAUNCH(call->engine, self.kernels, "scatter_put",
                    clc_divide_up(self.inner, CPU_COLUMNS), COMMON_ARGS(call, self),
                    CLC_LONG_ARG(CPU_COLUMNS));
}

static clc_status add_in_turn(const clc_call *call) {
  const clc_array *target = call->outputs[0];
  SCATTER(self);
  CLC_AUTO clc_array *sums = NULL;
  CLC_TRY(prepare(call, "ADDS_IN_TURN", true, false, &self));
  if (clc_dtype_is_float(call->type) && call->parameters[0].integer == SUM)
    CLC_TRY(clc_array_scratch(call->engine, call->type, 2 * target->count, &sums));
  return CLC_LAUNCH(call->engine, self.kernels, "scatter_add",
                    clc_divide_up(self.inner, CPU_COLUMNS), COMMON_ARGS(call, self),
                    CLC_LONG_ARG(CPU_COLUMNS), CLC_WRITES(sums), CLC_LONG_ARG(target->count));
}

static clc_status add_sorted(const clc_call *call) {
  const clc_input *in = call->inputs;
  SCATTER(self);
  CLC_AUTO clc_array *leads = NULL;
  CLC_TRY(prepare(call, "ADDS", true, true, &self));
  size_t chunk = clc_at_least((size_t)sqrt((double)self.count), LEAST_CHUNK);
  if (self.count > chunk) {
    CLC_TRY(clc_array_scratch(call->engine, call->type,
                              clc_divide_up(self.count, chunk) * self.inner, &leads));
    CLC_TRY(CLC_LAUNCH(call->engine, self.kernels, "scatter_lead",
                       clc_groups_for(self.kernels, leads->count), CLC_WRITES(leads),
                       CLC_READS(in[VALUES].stored), CLC_READS(in[PLACES].stored),
                       CLC_READS(in[ORDER].stored), CLC_LONG_ARG(self.count),
                       CLC_LONG_ARG(self.inner), CLC_LONG_ARG(chunk)));
  }
  return CLC_LAUNCH(call->engine, self.kernels, "scatter_add", self.groups, COMMON_ARGS(call, self),
                    CLC_READS(in[ORDER].stored), CLC_LONG_ARG(self.span), CLC_READS(leads),
                    CLC_LONG_ARG(chunk));
}

const clc_primitive clc_put_distinct_primitive = {"waao", NULL, put_distinct};
const clc_primitive clc_put_in_turn_primitive = {"waao", NULL, put_in_turn};
const clc_primitive clc_put_sorted_primitive = {"waaao", NULL, put_sorted};
const clc_primitive clc_add_in_turn_primitive = {"waaoi", NULL, add_in_turn};
const clc_primitive clc_add_sorted_primitive = {"waaaoi", NULL, add_sorted};
