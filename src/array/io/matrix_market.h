/* Matrix Market's text files of sparse matrices. Any thread may call these. */
#pragma once

#include "array/io/contents.h"
#include "core/base/sink.h"

/* Gives the members `rows` and `columns`, from 1, `values` and `shape`. They have both halves of a
 * symmetric matrix, and no zeros of a dense one. The file may be gzip's, and may be changed. */
clc_status clc_matrix_market_decode(clc_text *file, const clc_limits *limits, clc_contents *out);

/* Takes compressed rows, as the members `columns`, `offsets`, `shape` and `values` in that order.
 * Their indices are from 1. */
clc_status clc_matrix_market_encode(clc_sink *sink, const clc_contents *contents, bool compress);
