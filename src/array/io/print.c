#include "array/io/print.h"

#include "array/base/sizes.h"
#include "array/graph/rearrange.h"
#include "array/graph/view.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_SHOWN = 1000, ENDS = 3, LINE = 80, CELL = 48, WIDEST = 2 * CELL + 2 };

typedef struct {
  const clc_array *array;
  clc_shape shown;
  size_t count; /* of numbers shown: two for each element if it is complex */
  bool is_complex;
  const char *data;
  bool scientific;
  int decimals, width;
  clc_text *out;
  size_t line_start;
} printer;

/* Rolling brings both ends together with no join, so each element is computed once. */
static clc_status keep_ends(clc_array **array, unsigned axis, size_t ends) {
  clc_slices slices = {axis + 1};
  clc_roll roll = {(int64_t)ends, axis};
  for (unsigned i = 0; i <= axis; i++)
    slices.each[i] = (clc_slice){0, i == axis ? 2 * ends : (*array)->shape.dims[i], 1, false};
  CLC_AUTO clc_array *whole = *array;
  CLC_AUTO clc_array *rolled = NULL;
  CLC_AUTO clc_array *kept = NULL;
  *array = NULL;
  CLC_TRY(clc_operate_on(&clc_roll_operation, whole, &roll, &rolled));
  CLC_TRY(clc_operate_on(&clc_slice_operation, rolled, &slices, &kept));
  return clc_operate_on(&clc_roll_operation, kept, &roll, array);
}

static clc_shape shape_shown(clc_shape shown) {
  for (size_t ends = ENDS; clc_shape_span(&shown, 0, shown.rank) > MOST_SHOWN; ends--)
    for (unsigned axis = 0; axis < shown.rank; axis++)
      shown.dims[axis] = clc_at_most(shown.dims[axis], 2 * ends);
  return shown;
}

clc_status clc_array_shown(clc_array *array, clc_array **out) {
  clc_shape shown = shape_shown(array->shape);
  *out = clc_retain(array);
  for (unsigned axis = 0; axis < shown.rank; axis++)
    if (shown.dims[axis] < array->shape.dims[axis])
      CLC_TRY(keep_ends(out, axis, shown.dims[axis] / 2));
  return CLC_OK;
}

static clc_number element(const printer *p, size_t i) {
  return clc_number_load(p->array->type, p->data + i * clc_dtypes[p->array->type].size);
}

static int format_real(const printer *p, double x, char cell[CELL]) {
  if (isnan(x)) return snprintf(cell, CELL, "nan");
  return snprintf(cell, CELL, p->scientific ? "%.*e" : "%.*f", p->decimals, x);
}

static int format_complex(const printer *p, size_t i, char cell[WIDEST]) {
  char real[CELL], imaginary[CELL];
  format_real(p, element(p, 2 * i).real, real);
  format_real(p, element(p, 2 * i + 1).real, imaginary);
  return snprintf(cell, WIDEST, "%s%s%si", real, *imaginary == '-' ? "" : "+", imaginary);
}

static int format(const printer *p, size_t i, char cell[WIDEST]) {
  if (p->is_complex) return format_complex(p, i, cell);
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
  int digits = clc_dtypes[p->array->type].printed_digits;
  double largest = 0, smallest = INFINITY;
  bool whole = true;
  for (size_t i = 0; i < p->count; i++) {
    double size = fabs(element(p, i).real);
    if (!isfinite(size) || size == 0) continue;
    largest = fmax(largest, size);
    smallest = fmin(smallest, size);
    whole &= size == floor(size);
  }
  int most = digits - (largest >= 1 ? (int)log10(largest) + 1 : 0);
  if (largest > 0 && largest < 0.1) most -= (int)log10(largest);
  /* Fixed notation must not show a tiny element as 0, nor a large one with digits it lacks. */
  p->scientific = largest >= 1e9 || (!whole && (largest < 1e-4 || smallest < pow(10, -most)));
  if (p->scientific) most = digits - 1;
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
    char cell[WIDEST];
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

clc_status clc_array_print(const clc_array *array, const char *type_name, const clc_array *shown,
                           const void *elements, clc_text *out) {
  printer p = {array, shape_shown(array->shape), shown->count, .data = elements, .out = out};
  p.is_complex = p.count > clc_shape_span(&p.shown, 0, p.shown.rank);
  if (clc_dtype_is_float(array->type)) choose_notation(&p);
  for (size_t i = 0; i < p.count >> p.is_complex; i++) {
    char cell[WIDEST];
    int width = format(&p, i, cell);
    if (width > p.width) p.width = width;
  }
  clc_text_printf(out, "array<%s>[", type_name);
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
