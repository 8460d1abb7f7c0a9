/* scatter(target, values, places [, columns]): writes a dense array into scattered parts of a
 * target of its type, which is not a narrow float unless the values replace what is there. Element
 * [j][c] belongs at row-major position places[j] + columns[c]; with no columns, at places[j] + c.
 * The caller has checked that those lie inside. Of equal places the last one replaces, or all are
 * combined.
 *
 * A CPU takes the elements in turn. Elsewhere equal places are brought together by a sort, which
 * needs no atomics and gives the same bits on every run. A caller that keeps the sort's results
 * gives them in place of `places`, with `is_sorted`, as three rows of longs or ints: the sorted
 * places, where each came from, and where each run of equal ones starts, followed by zeros. The
 * last two count from 1. That is only for combining, on the device. */
#include "array/eval/assign.h"
#include "array/host/compute.h"
#include "array/primitives/template.h"
#include "embedded.h"

#include <math.h>

enum { TARGET, VALUES, PLACES, COLUMNS };
enum { REPLACE, SUM, LEAST, GREATEST };
enum { CPU_SPAN = 4096, CPU_COLUMNS = 256, LEAST_CHUNK = 256 };

typedef struct {
  unsigned combine;
  bool is_distinct; /* no two places are equal */
  bool is_sorted;
} options;

typedef struct {
  clc_engine *engine;
  clc_kernels *kernels;
  clc_array *target;
  const clc_array *values, *columns, *places,
      *order;                        /* the last is NULL unless `places` are sorted */
  size_t count, inner, span, groups; /* a work-item takes `span` elements */
  int64_t offset;                    /* of the first value */
} scatter;

static bool sums_floats(const clc_call *call) {
  return ((const options *)call->attributes)->combine == SUM && clc_dtype_is_float(call->type);
}

static clc_status get_kernels(const clc_call *call, bool in_turn, bool is_sorted,
                              clc_kernels **out) {
  static const char *const combinations[] = {"b", "(a) + (b)",
                                             "(a) < (b) || (a) != (a) ? (a) : (b)",
                                             "(a) > (b) || (a) != (a) ? (a) : (b)"};
  unsigned how = ((const options *)call->attributes)->combine;
  if (how == SUM && call->type == CLC_BOOL) how = GREATEST;
  bool compensates = sums_floats(call);
  bool puts = how == REPLACE || ((const options *)call->attributes)->is_distinct;
  return clc_template_get(
      call->engine, &(clc_template){clc_embedded_scatter_cl, CLC_LONG_RUNS}, out,
      "#define %s%s\n#define T %s\n#define combine(a, b) (T)(%s)\n#define COLUMNS %d\n"
      "#define INDEX %s\n#define HAS_STARTS %d\n#define SORTED %d\n#define COMPENSATED %d\n#define "
      "IN_DOUBLE %d\n%s",
      puts ? "PUTS" : "ADDS", in_turn ? "_IN_TURN" : "",
      compensates || how > SUM ? clc_dtype_stored(call->type)->name : clc_bits_name(call->type),
      combinations[how], call->input_count > COLUMNS,
      clc_dtypes[call->inputs[PLACES].stored->type].name,
      ((const options *)call->attributes)->is_sorted, is_sorted, compensates,
      compensates && call->type == CLC_FLOAT && call->engine->has_double,
      puts ? "" : clc_embedded_running_cl);
}

#define LAUNCH(self, name, groups, ...)                                                            \
  CLC_LAUNCH((self)->engine, (self)->kernels, name, groups, CLC_WRITES((self)->target),            \
             CLC_READS((self)->values), CLC_READS((self)->places), CLC_READS((self)->columns),     \
             CLC_LONG_ARG((self)->count), CLC_LONG_ARG((self)->inner),                             \
             CLC_LONG_ARG((self)->offset), __VA_ARGS__)

static clc_status write_in_turn(const scatter *self, bool replaces, bool compensates) {
  size_t groups = clc_divide_up(self->inner, CPU_COLUMNS);
  if (replaces) return LAUNCH(self, "scatter_put", groups, CLC_LONG_ARG(CPU_COLUMNS));
  CLC_AUTO clc_array *sums = NULL;
  if (compensates)
    CLC_TRY(clc_array_scratch(self->engine, self->target->type, 2 * self->target->count, &sums));
  return LAUNCH(self, "scatter_add", groups, CLC_LONG_ARG(CPU_COLUMNS), CLC_WRITES(sums),
                CLC_LONG_ARG(self->target->count));
}

static clc_status add_sorted(const scatter *self) {
  CLC_AUTO clc_array *leads = NULL;
  size_t chunk = clc_at_least((size_t)sqrt((double)self->count), LEAST_CHUNK);
  if (self->count > chunk) {
    CLC_TRY(clc_array_scratch(self->engine, self->target->type,
                              clc_divide_up(self->count, chunk) * self->inner, &leads));
    CLC_TRY(CLC_LAUNCH(self->engine, self->kernels, "scatter_lead",
                       clc_groups_for(self->kernels, leads->count), CLC_WRITES(leads),
                       CLC_READS(self->values), CLC_READS(self->places), CLC_READS(self->order),
                       CLC_LONG_ARG(self->count), CLC_LONG_ARG(self->inner),
                       CLC_LONG_ARG(self->offset), CLC_LONG_ARG(chunk)));
  }
  return LAUNCH(self, "scatter_add", self->groups, CLC_READS(self->order), CLC_LONG_ARG(self->span),
                CLC_READS(leads), CLC_LONG_ARG(chunk));
}

static clc_status launch(const clc_call *call) {
  const options *given = call->attributes;
  const clc_input *in = call->inputs;
  bool in_turn = !given->is_distinct && !given->is_sorted && call->engine->cpu_shaped,
       sorts = !given->is_distinct && !in_turn;
  CLC_AUTO clc_kernels *kernels = NULL;
  CLC_AUTO clc_array *sorted = NULL;
  CLC_AUTO clc_array *order = NULL;
  CLC_TRY(get_kernels(call, in_turn, sorts, &kernels));
  size_t count = in[PLACES].count / (given->is_sorted ? 3 : 1);
  if (given->is_sorted)
    sorted = clc_retain(in[PLACES].stored), order = clc_retain(in[PLACES].stored);
  else if (sorts)
    CLC_TRY(clc_sort_places(&in[PLACES], in[TARGET].count - 1, &sorted, &order));
  size_t span = call->engine->cpu_shaped ? CPU_SPAN : 1;
  size_t items =
      given->is_sorted ? clc_at_most(in[VALUES].count, in[TARGET].count) : in[VALUES].count;
  const scatter self = {call->engine,
                        kernels,
                        call->outputs[0],
                        in[VALUES].stored,
                        clc_optional_input(call, COLUMNS),
                        sorts ? sorted : in[PLACES].stored,
                        order,
                        count,
                        in[VALUES].count / count,
                        span,
                        clc_groups_for(kernels, clc_divide_up(items, span)),
                        in[VALUES].layout.offset};
  if (in_turn) return write_in_turn(&self, given->combine == REPLACE, sums_floats(call));
  if (given->combine != REPLACE && sorts) return add_sorted(&self);
  return LAUNCH(&self, "scatter_put", self.groups, CLC_READS(order), CLC_LONG_ARG(span));
}

/* Runs the statement for each element `at` of the values, and its `place`. */
#define EACH_PLACE(statement)                                                                      \
  for (size_t j = 0, at = 0; j < count; j++)                                                       \
    for (size_t c = 0; c < inner; c++, at++) {                                                     \
      const size_t place = (size_t)places[j] + (columns ? (size_t)columns[c] : c);                 \
      statement;                                                                                   \
    }

/* Floats are summed with more digits, in `sums`, which has a place for each element. */
// NOLINTBEGIN(bugprone-macro-parentheses): `T` and `WIDE` are types
#define ADD_FLOATS(T, WIDE)                                                                        \
  do {                                                                                             \
    WIDE *restrict sums = (WIDE *)room->host->data;                                                \
    T *restrict totals = out;                                                                      \
    const size_t in_all = node->count < 4 * count * inner ? node->count : 0;                       \
    for (size_t i = 0; i < in_all; i++)                                                            \
      sums[i] = totals[i];                                                                         \
    if (!in_all) EACH_PLACE(sums[place] = totals[place])                                           \
    EACH_PLACE(sums[place] += ((const T *)values)[at])                                             \
    for (size_t i = 0; i < in_all; i++)                                                            \
      totals[i] = (T)sums[i];                                                                      \
    if (!in_all) EACH_PLACE(totals[place] = (T)sums[place])                                        \
  } while (false)
// NOLINTEND(bugprone-macro-parentheses)

static clc_number combined(clc_dtype type, unsigned how, clc_number a, clc_number b) {
  if (how == SUM) return (clc_number){(int64_t)((uint64_t)a.integer + (uint64_t)b.integer)};
  clc_number low = how == LEAST ? a : b, high = how == LEAST ? b : a;
  bool stays = clc_dtype_is_float(type) ? low.real < high.real || isnan(a.real)
               : type == CLC_ULONG      ? (uint64_t)low.integer < (uint64_t)high.integer
                                        : low.integer < high.integer;
  return stays ? a : b;
}

static clc_status compute(const clc_host_call *call) {
  const clc_array *node = call->node;
  const int64_t *places = clc_host_input(call, PLACES), *columns = clc_host_input(call, COLUMNS);
  const void *values = clc_host_input(call, VALUES);
  void *out = call->results[0];
  const size_t count = call->inputs[PLACES]->count, inner = call->inputs[VALUES]->count / count;
  const unsigned how = ((const options *)call->attributes)->combine,
                 size = clc_dtypes[node->type].size;
  CLC_AUTO clc_array *room = NULL;
  if (how == SUM && clc_dtype_is_float(node->type))
    CLC_TRY(clc_array_create_on_host(node->engine, CLC_UINT,
                                     &(clc_shape){2, {node->count, size / 2}}, &room));
  if (room && node->type == CLC_FLOAT)
    ADD_FLOATS(float, double);
  else if (room)
    ADD_FLOATS(double, long double);
  else if (how == REPLACE)
    EACH_PLACE(clc_copy_element(out, place, values, at, size))
  else
    EACH_PLACE(clc_set_result(call, place,
                              combined(node->type, how,
                                       clc_number_load(node->type, (char *)out + place * size),
                                       clc_element_of(call->inputs[VALUES], at))))
  return CLC_OK;
}

static double host_work(const clc_array *node) {
  const options *given = node->attributes;
  if (given->is_sorted) return INFINITY;
  unsigned how = given->combine;
  bool is_quick = how == REPLACE || (how == SUM && clc_dtype_is_float(node->type));
  return (double)node->inputs[VALUES]->count * (is_quick ? 5 : 32);
}

const clc_operation clc_scatter_operation = {
    "scatter",
    clc_update_rule,
    CLC_ATTRIBUTES(options, CLC_CHOICE(options, combine, "replace", "sum", "min", "max"),
                   CLC_FIELD(options, is_distinct), CLC_FIELD(options, is_sorted)),
    .updates = true,
    .launch = launch,
    .takes_offsets = 1 << VALUES,
    .compute = compute,
    .host_work = host_work};
