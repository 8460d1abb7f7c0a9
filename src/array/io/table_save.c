#include "array/io/table.h"

#include "array/io/cells.h"
#include "array/io/numeral.h"
#include "core/base/system.h"

#include <inttypes.h>
#include <math.h>

clc_status clc_table_width(const clc_shape *shape, size_t *out) {
  *out = shape->rank == 2 ? shape->dims[1] : 1;
  if (*out && (shape->rank == 1 || shape->rank == 2)) return CLC_OK;
  return CLC_FAIL("a table has shape {rows} or {rows, columns}, and at least one column; got %s",
                  clc_shape_text(shape).text);
}

/* A float is written as the double that it equals, since that is what a table loads as. */
static int print_real(char *cell, double value) {
  if (isnan(value)) return snprintf(cell, CLC_CELL_SIZE, "nan");
  int length = snprintf(cell, CLC_CELL_SIZE, "%.15g", value);
  clc_numeral back;
  if (!clc_numeral_read(cell, length, '.', &back) || back.real != value)
    length = snprintf(cell, CLC_CELL_SIZE, "%.17g", value);
  if (strpbrk(cell, ".ei")) return length;
  return length +
         snprintf(cell + length, CLC_CELL_SIZE - length, ".0"); /* or it would load as a long */
}

int clc_table_print_element(char cell[CLC_CELL_SIZE], clc_dtype type, const void *element) {
  clc_number number = clc_number_load(type, element);
  if (clc_dtype_is_float(type)) return print_real(cell, number.real);
  return snprintf(cell, CLC_CELL_SIZE, type == CLC_ULONG ? "%" PRIu64 : "%" PRId64, number.integer);
}

/* A column that is being written. */
typedef struct {
  const clc_member *member;
  const char *next;   /* its next element or string */
  size_t stride;      /* between its elements */
  bool is_all_marked; /* of its texts, every one that needs an apostrophe gets one */
} column;

typedef struct {
  clc_sink *sink;
  const clc_contents *contents;
  char separator;
  column *columns;
  size_t width, rows;
  bool has_numbers;
} saving;

/* One cell of plain words shows that a column is text. Then "NA" and "12" can stay as they are. */
static bool has_plain_text(const clc_member *member) {
  const char *text = member->list.data;
  for (size_t i = 0; i < member->npy.count; i++, text += strlen(text) + 1)
    if (!clc_text_needs_apostrophe(text)) return true;
  return false;
}

/* `must_show` is for a cell whose row would be left out if it looked empty. */
static void add_text(const saving *job, column *from, bool must_show, clc_text *line) {
  const char *text = from->next;
  bool is_marked = from->is_all_marked || *text == '\'' ? clc_text_needs_apostrophe(text)
                                                        : clc_text_is_formula(text);
  clc_text_add_cell(text, is_marked || (must_show && !text[strspn(text, " ")]), job->width == 1,
                    line);
  from->next += strlen(text) + 1;
}

static void add_element(column *from, clc_text *line) {
  clc_dtype type = from->member->npy.type;
  char cell[CLC_CELL_SIZE];
  /* A matrix has only numbers. Columns by name each have a type of their own to keep. */
  if (type == CLC_BOOL && from->member->name)
    clc_text_printf(line, *from->next ? "True" : "False");
  else
    clc_text_add(line, cell, clc_table_print_element(cell, type, from->next));
  from->next += from->stride;
}

static void add_names(const saving *job, clc_text *line) {
  const clc_contents *contents = job->contents;
  const char *listed = contents->names.data;
  for (size_t i = 0; i < job->width && (listed || contents->members->name); i++) {
    const char *name = listed ? listed : contents->members[i].name;
    clc_text_add_cell(name, clc_text_needs_apostrophe(name), !listed && job->width == 1, line);
    clc_text_add(line, i + 1 < job->width ? &job->separator : "\n", 1);
    if (listed) listed += strlen(listed) + 1;
  }
}

static clc_status write_rows(void *data) {
  enum { BATCH = 1 << 16 };
  const saving *job = data;
  CLC_TEXT(lines);
  add_names(job, &lines);
  for (size_t row = 0; row < job->rows && !lines.failed; row++) {
    for (size_t i = 0; i < job->width; i++) {
      if (job->columns[i].member->is_list)
        add_text(job, &job->columns[i], !i && !job->has_numbers, &lines);
      else
        add_element(&job->columns[i], &lines);
      clc_text_add(&lines, i + 1 < job->width ? &job->separator : "\n", 1);
    }
    if (lines.size < BATCH || lines.failed) continue;
    if (!clc_sink_write(job->sink, lines.data, lines.size)) break;
    clc_text_clear(&lines);
  }
  clc_sink_write(job->sink, lines.data, lines.size);
  return clc_text_check(&lines);
}

clc_status clc_table_encode(clc_sink *sink, clc_file_format format, const clc_contents *contents) {
  const clc_member *first = contents->members;
  saving job = {sink, contents, format == CLC_CSV ? ',' : '\t', .width = contents->count,
                .rows = first->npy.shape.dims[0]};
  if (!first->name) CLC_TRY(clc_table_width(&first->npy.shape, &job.width));
  size_t used = job.rows ? job.width : 0;
  CLC_AUTO_FREE column *columns = CLC_TRY_ALLOC(calloc(used + 1, sizeof *columns));
  job.columns = columns;
  for (size_t i = 0; i < used; i++) {
    const clc_member *member = first->name ? first + i : first;
    size_t size = clc_dtypes[member->npy.type].size;
    if (member->is_list)
      columns[i] = (column){member, member->list.data, .is_all_marked = !has_plain_text(member)};
    else if (first->name)
      columns[i] = (column){member, member->elements, size};
    else
      columns[i] = (column){member, (const char *)member->elements + i * size, job.width * size};
    job.has_numbers |= !member->is_list;
  }
  return clc_system_in_plain_locale(write_rows, &job);
}
