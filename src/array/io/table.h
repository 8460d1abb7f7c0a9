/* Matrices to and from .csv and .tsv files. A list of names is one text, with a NUL after each. */
#pragma once

#include "array/graph/array.h"
#include "array/io/format.h"
#include "array/io/table_layout.h"

typedef struct {
  const char *name; /* or NULL */
  int64_t place;    /* from 1, or from the end if it is negative */
} clc_column;

typedef struct {
  clc_dtype type;       /* CLC_NO_DTYPE to go by the numbers */
  const char *encoding; /* of a file with no byte-order mark; NULL for UTF-8 */
  char decimal;         /* '.' or ',', or 0 to go by the numbers */
  size_t header;        /* a row, CLC_FIND_HEADER or CLC_NO_HEADER */
  const clc_column *columns;
  size_t column_count; /* 0 for all */
} clc_table_options;

/* Appends the names of the matrix's columns to `names`, if the table has a header. */
clc_status clc_table_load(clc_engine *engine, const char *path, clc_file_format format,
                          const clc_table_options *options, clc_array **out, clc_text *names);

/* The number of columns that the array is saved as, or an error if it is no table. */
clc_status clc_table_width(const clc_array *array, size_t *out);

/* Writes such an array, whose elements have been read. `names` may be NULL. A failure leaves an
 * existing file as it was. */
clc_status clc_table_save(const char *path, clc_file_format format, const clc_array *array,
                          const void *elements, const char *names);
