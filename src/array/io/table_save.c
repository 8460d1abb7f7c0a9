#include "array/io/table.h"

#include "array/io/cells.h"
#include "array/io/numeral.h"
#include "core/base/file.h"

#include <inttypes.h>
#include <math.h>

enum { CELL = 32 };

typedef struct {
  const char *path;
  const clc_array *array;
  const char *elements;
  size_t width;
  char separator;
  const clc_text *header;
} saving;

clc_status clc_table_width(const clc_array *array, size_t *out) {
  const clc_shape *shape = &array->shape;
  *out = shape->rank == 2 ? shape->dims[1] : 1;
  if (*out && (shape->rank == 1 || shape->rank == 2)) return CLC_OK;
  return CLC_FAIL("a table has shape {rows} or {rows, columns}, and at least one column; got %s",
                  clc_shape_text(shape).text);
}

/* A float is written as the double that it equals, since that is what a table loads as. */
static int print_real(char *cell, double value) {
  if (isnan(value)) return snprintf(cell, CELL, "nan");
  int length = snprintf(cell, CELL, "%.15g", value);
  clc_numeral back;
  if (!clc_numeral_read(cell, length, '.', &back) || back.real != value)
    length = snprintf(cell, CELL, "%.17g", value);
  if (strpbrk(cell, ".ei")) return length;
  return length + snprintf(cell + length, CELL - length, ".0"); /* or it would load as a long */
}

static int print_element(char *cell, clc_dtype type, const void *element) {
  clc_number number = clc_number_load(type, element);
  if (clc_dtype_is_float(type)) return print_real(cell, number.real);
  return snprintf(cell, CELL, type == CLC_ULONG ? "%" PRIu64 : "%" PRId64, number.integer);
}

/* clc_file_write looks for the stream's errors. */
static clc_status write_rows(FILE *file, const void *data) {
  const saving *job = data;
  clc_dtype type = job->array->type;
  if (job->header->size) fwrite(job->header->data, 1, job->header->size, file);
  for (size_t i = 0; i < job->array->count; i++) {
    char cell[CELL];
    size_t length = print_element(cell, type, job->elements + i * clc_dtypes[type].size);
    cell[length++] = (i + 1) % job->width ? job->separator : '\n';
    if (fwrite(cell, 1, length, file) != length) break;
  }
  return CLC_OK;
}

static clc_status save(void *job) {
  return clc_file_write(((const saving *)job)->path, 0666, write_rows, job);
}

clc_status clc_table_save(const char *path, clc_file_format format, const clc_array *array,
                          const void *elements, const char *names) {
  CLC_TEXT(header);
  saving job = {path, array, elements, 0, format == CLC_CSV ? ',' : '\t', &header};
  CLC_TRY(clc_table_width(array, &job.width));
  for (size_t column = 1; names && column <= job.width; column++, names += strlen(names) + 1) {
    clc_name_add_cell(names, &header);
    clc_text_add(&header, column < job.width ? &job.separator : "\n", 1);
  }
  CLC_TRY(clc_text_check(&header));

  return clc_system_in_plain_locale(save, &job);
}
