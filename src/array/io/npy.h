/* NumPy's .npy format, versions 1 to 3. Any thread may call these. */
#pragma once

#include "array/io/contents.h"
#include "core/base/sink.h"

/* The longest header that version 1 allows. */
enum { CLC_NPY_HEADER_ROOM = (1 << 16) + 10 };

/* Whether a file that begins so is one. */
bool clc_is_npy(const char *bytes, size_t size);

/* Both take the bytes away. The second is for bytes with no header, which are all of one type. */
clc_status clc_npy_decode(clc_text *file, const clc_limits *limits, clc_contents *out);
clc_status clc_raw_decode(clc_text *bytes, clc_dtype type, bool is_complex, clc_contents *out);

clc_status clc_npy_encode(clc_sink *sink, const clc_member *member);

/* Reads the header from the first `at_hand` bytes of a file of `size`, and checks that all the
 * elements are there. */
clc_status clc_npy_parse(const char *bytes, size_t at_hand, size_t size, clc_npy *out);

/* An error unless the device can have such an array. */
clc_status clc_npy_check(const clc_npy *npy, const clc_limits *limits);

/* Puts elements that are as the file has them into the host's byte order, and makes bools 0 or 1.
 */
void clc_npy_make_native(const clc_npy *npy, void *elements);

/* Fills an empty text with what comes before the elements. */
clc_status clc_npy_header(const clc_npy *npy, clc_text *header);
