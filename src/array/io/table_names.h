/* Whether a row has names, as far as the rows below it show. Any thread may call this. */
#pragma once

#include "array/io/table_rows.h"

typedef struct {
  size_t names;    /* its cells with text above numbers */
  bool has_blank;  /* it has a missing value's mark, or an empty cell above numbers */
  bool stands_out; /* it has numbers, but is unlike the rows below, as in "state,2022" */
} clc_row_verdict;

/* It is compared with the rows that come after any row that `below` is in. */
clc_status clc_judge_row(const clc_row *row, clc_cells below, clc_row_verdict *out);
