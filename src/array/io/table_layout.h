/* Finding a table in its text: the separator, the header, and the first row of numbers. It goes by
 * the first rows. Where it is unsure it leaves a row among the numbers, so that loading fails there
 * and drops nothing. Any thread may call this. */
#pragma once

#include "array/io/cells.h"

#include <stdint.h>

#define CLC_FIND_HEADER ((size_t)0)
#define CLC_NO_HEADER SIZE_MAX

typedef struct {
  clc_cells header; /* in its row; with no header, in none */
  clc_cells body;   /* before the first row of numbers */
  bool is_unsure;   /* there is no header, but that row may be one */
} clc_table_layout;

/* `separator` is for a table that shows none. `decimal` and `header` are as in table.h. */
clc_status clc_table_find(const char *text, char separator, char decimal, size_t header,
                          clc_table_layout *out);
