/* Dates and times as tables have them, whatever the locale. Any thread may call this. */
#pragma once

#include "array/io/table_options.h"

typedef struct {
  double seconds; /* since 1970, in UTC. A time with no date is on the first day of that year */
  /* For a date such as 13/02/2024, the only order in which it is one. Else CLC_EITHER_FIRST. */
  clc_date_order shows;
  bool reads_two_ways; /* as 01/02/2024 does */
} clc_date;

/* Reads the whole text, or gives false. A date that reads two ways has its month first, unless
 * `order` says otherwise. docs/files.md lists the forms. */
bool clc_date_read(const char *text, size_t size, clc_date_order order, clc_date *out);
