/* Finding a table in its text: the header, and the first row of numbers. It goes by the first rows.
 * Where it is unsure it leaves a row among the numbers, so that loading fails there and drops
 * nothing. Any thread may call these. */
#pragma once

#include "array/io/cells.h"
#include "array/io/format.h"

typedef struct {
  clc_cells header; /* in its row; with no header, in none */
  clc_cells body;   /* before the first row of numbers */
  bool is_unsure;   /* that row may be the header */
} clc_table_layout;

clc_status clc_table_find(const char *text, clc_file_format format,
                          const clc_table_options *options, clc_table_layout *out);

/* For the end of an error: the value of `header` that may mend it, or an empty text. Following it
 * leaves out no line that is like the rows below. */
typedef struct {
  char text[96];
} clc_header_hint;
clc_header_hint clc_table_hint(const clc_table_layout *layout);
