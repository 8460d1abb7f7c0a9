/* The formats of the files that hold arrays. A name's ending says which, in any letter case. Any
 * thread may call these. */
#pragma once

#include "core/base/error.h"

#define CLC_FILE_ENDINGS ".npy, .npz, .png, .jpg, .jpeg, .csv, .tsv, .txt or .dat"

typedef enum { CLC_NPY, CLC_NPZ, CLC_PNG, CLC_JPEG, CLC_CSV, CLC_TSV, CLC_TXT } clc_file_format;

static inline bool clc_format_is_table(clc_file_format format) {
  return format == CLC_CSV || format == CLC_TSV || format == CLC_TXT;
}

/* Refuses a name with no known ending. */
clc_status clc_format_to_save(const char *path, clc_file_format *out);

/* A .npy file loads under any name but a PNG's. */
clc_file_format clc_format_to_load(const char *path);

/* Passes on a status, and puts the path before the message of a failure. */
static inline clc_status clc_blame_load(clc_status status, const char *path) {
  if (status) clc_error_prefix("cannot load '%s': ", path);
  return status;
}
