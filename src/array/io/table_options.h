/* What the caller says about a table that is to be loaded. It is all borrowed. */
#pragma once

#include "array/graph/array.h"

#define CLC_FIND_HEADER ((size_t)0)
#define CLC_NO_HEADER SIZE_MAX

typedef struct {
  const char *name; /* or NULL */
  int64_t place;    /* from 1, or from the end if it is negative */
} clc_column;

/* What stands for a missing value: a text, or a number however it is written. */
typedef struct {
  const char *text; /* or NULL */
  double real;
  int64_t integer; /* exact, if `is_integer` */
  bool is_integer;
} clc_missing;

typedef enum { CLC_EITHER_FIRST, CLC_DAY_FIRST, CLC_MONTH_FIRST } clc_date_order;

typedef struct {
  clc_dtype type;       /* CLC_NO_DTYPE to go by the numbers */
  const char *encoding; /* of a file with no byte-order mark; NULL for UTF-8 */
  char separator;       /* or 0 to go by the rows */
  char decimal;         /* '.' or ',', or 0 to go by the numbers */
  size_t header;        /* a row, CLC_FIND_HEADER or CLC_NO_HEADER */
  const clc_column *columns;
  size_t column_count;        /* 0 for all */
  const clc_missing *missing; /* beside the usual marks */
  size_t missing_count;

  /* Each column by itself, which may then hold dates or text. */
  bool as_columns;
  clc_date_order date_order;
  const clc_column *texts; /* those that are text, whatever they look like */
  size_t text_count;
} clc_table_options;
