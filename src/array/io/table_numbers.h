/* The numbers of a table that has been found and measured. */
#pragma once

#include "array/io/table_layout.h"

/* A column of the file, and the one of the matrix that it becomes. Both count from 0. */
typedef struct {
  size_t column, slot;
} clc_table_pick;

/* Each of its rows has at least `width` cells. table_load.c makes and frees it. */
typedef struct {
  const clc_table_options *options;
  const char *end; /* of the text */
  clc_table_layout layout;
  size_t first_row, rows, width;
  clc_text all_names;
  const char **names;    /* of each column of the file, or NULL */
  const char ***by_name; /* the entries of `names`, sorted; or NULL until one is looked for */
  clc_table_pick *picks; /* in the order of the file */
  size_t pick_count;
} clc_table;

/* The matrix of the picked columns. */
clc_status clc_table_numbers(clc_engine *engine, const clc_table *table, clc_array **out);
