/* Finding what sets a table's columns apart. Any thread may call this. */
#pragma once

#include "array/io/cells.h"
#include "array/io/format.h"

/* A cursor with that separator, at the start of the text or after a line that declares it. */
clc_cells clc_table_cells(const char *text, clc_file_format format,
                          const clc_table_options *options);
