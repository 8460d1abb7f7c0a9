/* A compiler's log, with positions that an editor can jump to. Any thread may call this. */
#pragma once

#include "core/program/source.h"

/* Appends the log with each position in the assembled text turned into FILE:LINE:COLUMN of the
 * file that it came from, or of the literal in a caller's file. */
void clc_log_translate(const char *log, const clc_source *source, clc_text *out);

/* Appends the assembled text with the users' own files and lines in its #line directives, for a
 * simulator that reports by them while a kernel runs. */
void clc_log_name_lines(const clc_source *source, clc_text *out);
