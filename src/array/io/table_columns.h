/* The columns of a table that has been found and measured, each with a type of its own. */
#pragma once

#include "array/io/table_numbers.h"

/* Gives a member for each picked column, in the order of the file. */
clc_status clc_table_columns(const clc_table *table, clc_contents *out);
