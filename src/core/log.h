/* A compiler's log, with positions that an editor can jump to. Any thread may call this. */
#pragma once

#include "core/source.h"

/* Appends the log with each position in the assembled text turned into FILE:LINE:COLUMN of the
 * file that it came from, or of the literal in a caller's Lua file. */
void clc_log_translate(const char *log, const clc_source *source, clc_text *out);
