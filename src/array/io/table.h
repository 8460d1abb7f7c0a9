/* Matrices to and from tables of text. A list of names is one text, with a NUL after each. */
#pragma once

#include "array/io/format.h"
#include "array/io/table_options.h"

/* Appends the names of the matrix's columns to `names`, if the table has a header. */
clc_status clc_table_load(clc_engine *engine, const char *path, clc_file_format format,
                          const clc_table_options *options, clc_array **out, clc_text *names);

/* The number of columns that the array is saved as, or an error if it is no table. */
clc_status clc_table_width(const clc_array *array, size_t *out);

/* Writes such an array, whose elements have been read. `names` may be NULL. A failure leaves an
 * existing file as it was. */
clc_status clc_table_save(const char *path, clc_file_format format, const clc_array *array,
                          const void *elements, const char *names);
