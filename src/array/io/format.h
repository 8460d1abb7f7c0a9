/* The formats of the files that hold arrays. A name's ending says which, in any letter case. Any
 * thread may call these. */
#pragma once

#include "core/base/error.h"

#define CLC_FILE_ENDINGS                                                                           \
  ".npy, .npz, .png, .jpg, .jpeg, .csv, .tsv, .txt, .dat, .wav, .flac, .ogg or .safetensors"

typedef enum {
  CLC_NPY,
  CLC_NPZ,
  CLC_SAFETENSORS,
  CLC_PNG,
  CLC_JPEG,
  CLC_CSV,
  CLC_TSV,
  CLC_TXT,
  CLC_WAV, /* these three are in the order of clc_sound_format */
  CLC_FLAC,
  CLC_OGG,
  CLC_MATRIX_MARKET, /* only for clcore.sparse, so its ending is not known here */
  CLC_RAW            /* nothing but elements; it has no ending */
} clc_file_format;

/* It holds only arrays by name. */
static inline bool clc_format_is_archive(clc_file_format format) {
  return format == CLC_NPZ || format == CLC_SAFETENSORS;
}

static inline bool clc_format_is_picture(clc_file_format format) {
  return format == CLC_PNG || format == CLC_JPEG;
}

static inline bool clc_format_is_table(clc_file_format format) {
  return format == CLC_CSV || format == CLC_TSV || format == CLC_TXT;
}

static inline bool clc_format_is_sound(clc_file_format format) {
  return format == CLC_WAV || format == CLC_FLAC || format == CLC_OGG;
}

/* By an ending, with or without its dot. */
clc_status clc_format_named(const char *name, clc_file_format *out);

/* Refuses a name with no known ending. */
clc_status clc_format_of_path(const char *path, clc_file_format *out);

/* By how a file begins, or false. A table has nothing to be known by. */
bool clc_format_of_bytes(const char *bytes, size_t size, clc_file_format *out);
