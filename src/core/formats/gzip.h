/* Whole files in gzip's format, through zlib. Any thread may call these. */
#pragma once

#include "core/base/sink.h"

/* Whether a file that begins so is one. */
bool clc_is_gzip(const char *bytes, size_t size);

/* Fills an empty text with at most `limit` bytes. After a failure it has those that came before. */
clc_status clc_gzip_decode(const clc_text *packed, size_t limit, clc_text *out);

clc_status clc_gzip_encode(clc_sink *sink, const clc_text *bytes);
