#include "array/print.h"

#include "array/algorithm.h"
#include "embedded.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MOST_SHOWN = 1000, ENDS = 3, LINE = 80, CELL = 48 };

typedef struct {
  const clc_array *array;
  clc_shape shown;
  size_t count;      /* of elements shown */
  clc_dtype read_as; /* the type of `data` */
  const char *data;
  bool scientific;
  int decimals, width;
  clc_text *out;
  size_t line_start;
} printer;

/* Shows fewer elements at the ends of the axes until the whole is small enough. */
static void choose_shown(printer *p) {
  p->shown = p->array->shape;
  p->count = p->array->count;
  for (size_t ends = ENDS; p->count > MOST_SHOWN; ends--) {
    for (unsigned axis = 0; axis < p->shown.rank; axis++)
      p->shown.dims[axis] = clc_at_most(p->shown.dims[axis], 2 * ends);
    p->count = clc_shape_span(&p->shown, 0, p->shown.rank);
  }
}

static int64_t position_of(const printer *p, size_t shown_position) {
  size_t position = 0, stride = 1;
  for (unsigned axis = p->shown.rank; axis--;) {
    size_t length = p->array->shape.dims[axis], shown = p->shown.dims[axis];
    size_t index = shown_position % shown;
    position += (index < shown / 2 ? index : length - shown + index) * stride;
    shown_position /= shown;
    stride *= length;
  }
  return (int64_t)position;
}

static clc_status pick_shown(const printer *p, clc_array *array, clc_array **out) {
  clc_engine *engine = array->engine;
  CLC_AUTO clc_host *host = NULL;
  CLC_AUTO clc_array *places = NULL;
  CLC_AUTO clc_array *picked = NULL;
  CLC_TRY(clc_host_staging(engine->context, clc_scalar_type(CLC_LONG), p->count, &host));
  for (size_t i = 0; i < p->count; i++)
    ((int64_t *)host->data)[i] = position_of(p, i);
  CLC_TRY(clc_array_upload(engine, CLC_LONG, &p->shown, host, &places));
  CLC_TRY(clc_array_create(engine, clc_dtypes[array->type].computed, &p->shown, &picked));
  clc_template code = {clc_embedded_print_cl, NULL, "print_pick", array};
  CLC_TRY(CLC_LAUNCH(engine, &code, clc_divide_up(p->count, engine->group_size), engine->group_size,
                     CLC_ARRAY_ARG(picked), CLC_ARRAY_ARG(places), CLC_INTEGER_ARG(p->count)));
  *out = clc_retain(picked);
  return CLC_OK;
}

static clc_number element(const printer *p, size_t i) {
  return clc_number_load(p->read_as, p->data + i * clc_dtypes[p->read_as].size);
}

static int format_real(const printer *p, double x, char cell[CELL]) {
  if (isnan(x)) return snprintf(cell, CELL, "nan");
  return snprintf(cell, CELL, p->scientific ? "%.*e" : "%.*f", p->decimals, x);
}

static int format(const printer *p, size_t i, char cell[CELL]) {
  clc_number number = element(p, i);
  char kind = clc_dtypes[p->array->type].kind;
  if (kind == 'f') return format_real(p, number.real, cell);
  if (kind == 'b') return snprintf(cell, CELL, "%s", number.integer ? "true" : "false");
  return snprintf(cell, CELL, kind == 'u' ? "%" PRIu64 : "%" PRId64, number.integer);
}

/* Whether the text of `x` reads back as the same element. */
static bool is_exact(const printer *p, double x) {
  char cell[CELL];
  uint64_t stored;
  format_real(p, x, cell);
  clc_number_store(p->array->type, (clc_number){.real = strtod(cell, NULL)}, &stored);
  return isnan(x) || clc_number_load(p->array->type, &stored).real == x;
}

/* One notation and one number of decimals for all, so that the points line up: the fewest that are
 * exact, up to a few significant digits of the largest element. */
static void choose_notation(printer *p) {
  static const int digits[CLC_DTYPE_COUNT] = {[CLC_HALF] = 4, [CLC_FLOAT] = 6, [CLC_DOUBLE] = 9};
  double largest = 0, smallest = INFINITY;
  bool whole = true;
  for (size_t i = 0; i < p->count; i++) {
    double size = fabs(element(p, i).real);
    if (!isfinite(size) || size == 0) continue;
    largest = fmax(largest, size);
    smallest = fmin(smallest, size);
    whole &= size == floor(size);
  }
  int most = digits[p->array->type] - (largest >= 1 ? (int)log10(largest) + 1 : 0);
  if (largest > 0 && largest < 0.1) most -= (int)log10(largest);
  /* Fixed notation must not show a tiny element as 0, nor a large one with digits it lacks. */
  p->scientific = largest >= 1e9 || (!whole && (largest < 1e-4 || smallest < pow(10, -most)));
  if (p->scientific) most = digits[p->array->type] - 1;
  p->decimals = 1;
  for (size_t i = 0; i < p->count; i++)
    while (p->decimals < most && !is_exact(p, element(p, i).real))
      p->decimals++;
}

static void new_line(printer *p, unsigned depth, bool blank) {
  clc_text_printf(p->out, blank ? "\n\n" : "\n");
  p->line_start = p->out->size;
  clc_text_printf(p->out, "%*s", 2 * (int)depth, "");
}

/* What goes between two items of the list for `axis`. */
static void separate(printer *p, unsigned axis) {
  unsigned rank = p->shown.rank;
  clc_text_printf(p->out, ",");
  size_t end = p->out->size - p->line_start + 1 + (size_t)p->width + 2 * (size_t)rank;
  if (axis + 1 < rank || end > LINE)
    new_line(p, axis + 1, axis + 2 < rank);
  else
    clc_text_printf(p->out, " ");
}

/* Prints the part whose first element is `first`, and returns the element after it. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the array has axes */
static size_t print_part(printer *p, unsigned axis, size_t first) {
  if (axis == p->shown.rank) {
    char cell[CELL];
    format(p, first, cell);
    clc_text_printf(p->out, "%*s", p->width, cell);
    return first + 1;
  }
  size_t shown = p->shown.dims[axis];
  clc_text_printf(p->out, "{ ");
  for (size_t i = 0; i < shown; i++) {
    if (i) separate(p, axis);
    if (i == shown / 2 && shown < p->array->shape.dims[axis]) {
      clc_text_printf(p->out, "...");
      separate(p, axis);
    }
    first = print_part(p, axis + 1, first);
  }
  clc_text_printf(p->out, " }");
  return first;
}

static clc_status read_shown(printer *p, clc_array *array, clc_memo *memo) {
  clc_array **shown = &memo->arrays[0];
  if (!*shown && p->count < array->count) CLC_TRY(pick_shown(p, array, shown));
  if (!*shown) *shown = clc_retain(array);
  p->read_as = (*shown)->type;
  return clc_array_read(*shown, &memo->reads[0], (const void **)&p->data);
}

clc_status clc_array_print(clc_array *array, clc_memo *memo, clc_text *out) {
  printer p = {.array = array, .out = out};
  choose_shown(&p);
  if (p.count) CLC_TRY(read_shown(&p, array, memo));
  if (clc_dtype_is_float(array->type)) choose_notation(&p);
  for (size_t i = 0; i < p.count; i++) {
    char cell[CELL];
    int width = format(&p, i, cell);
    if (width > p.width) p.width = width;
  }
  clc_text_printf(out, "array<%s>[", clc_dtypes[array->type].name);
  for (unsigned axis = 0; axis < array->shape.rank; axis++)
    clc_text_printf(out, "%s%zu", axis ? ", " : "", array->shape.dims[axis]);
  clc_text_printf(out, "]");
  new_line(&p, 0, false);
  if (p.count)
    print_part(&p, 0, 0);
  else
    clc_text_printf(out, "{}");
  return clc_text_check(out);
}
