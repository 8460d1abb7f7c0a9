/* The numbers of a table that has been found and measured. */
#pragma once

#include "array/io/contents.h"
#include "array/io/numeral.h"
#include "array/io/table_layout.h"

/* A column of the file, and the one of the matrix that it becomes. Both count from 0. */
typedef struct {
  size_t column, slot;
} clc_table_pick;

/* Each of its rows has at least `width` cells. table_load.c makes and frees it. */
typedef struct {
  const clc_table_options *options;
  const clc_limits *limits;
  const char *end; /* of the text */
  clc_table_layout layout;
  size_t first_row, rows, width;
  clc_text all_names;
  const char **names;    /* of each column of the file, or NULL */
  const char ***by_name; /* the entries of `names`, sorted; or NULL until one is looked for */
  clc_table_pick *picks; /* in the order of the file */
  size_t pick_count;
  bool *is_text; /* for each column of the file, whether the options say so; or NULL */
} clc_table;

/* A cell to name in an error. Row 0 is for none. */
typedef struct {
  size_t row, column;
  clc_cell cell;
} clc_table_spot;

/* Passes on a failure, and puts the cell before its message, which reads on from that. */
clc_status clc_table_blame(const clc_table *table, const clc_table_spot *at, clc_status status);

/* The error for a number such as 1,234. */
clc_status clc_table_doubt(const clc_table *table, const clc_table_spot *at);

/* Stores a number as an element, or gives false if it does not fit the type. */
bool clc_table_store(clc_dtype type, const clc_numeral *number, void *out);

/* The picked columns as a matrix. */
clc_status clc_table_numbers(const clc_table *table, clc_contents *out);
