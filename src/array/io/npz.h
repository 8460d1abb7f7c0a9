/* NumPy's .npz format: a zip archive with a .npy file for each array. Any thread may call these. */
#pragma once

#include "array/io/npy.h"

/* Reads the file at `path`, or with NULL the `bytes`. One that would unpack past the limits is
 * refused before memory is taken. */
clc_status clc_npz_decode(const char *path, const clc_text *bytes, const clc_limits *limits,
                          clc_contents *out);

/* An error unless a member can have this name. */
clc_status clc_npz_check_name(const char *name);

clc_status clc_npz_encode(clc_sink *sink, const clc_contents *contents, bool compress);
