/* Tables of text, as one matrix or as columns by name. Any thread may call these. */
#pragma once

#include "array/io/contents.h"
#include "array/io/format.h"
#include "array/io/table_options.h"
#include "core/base/sink.h"

/* A matrix comes with the `names` of its columns, if the table has a header. It may change `file`.
 */
clc_status clc_table_decode(clc_text *file, clc_file_format format,
                            const clc_table_options *options, const clc_limits *limits,
                            clc_contents *out);

/* The number of columns that an array is saved as, or an error if it is no table. */
clc_status clc_table_width(const clc_shape *shape, size_t *out);

/* Writes a number that reads back exactly, and gives its length. It needs the plain locale. */
enum { CLC_CELL_SIZE = 32 };
int clc_table_print_element(char cell[CLC_CELL_SIZE], clc_dtype type, const void *element);

/* Writes one such array, under any `names`; or else members with names, which are all as long. */
clc_status clc_table_encode(clc_sink *sink, clc_file_format format, const clc_contents *contents);
