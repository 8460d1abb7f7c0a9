/* Loading and saving in any format, for a job's thread: these block, touch no object, and stop if
 * the work is cancelled (core/base/cancel.h). */
#pragma once

#include "array/io/contents.h"
#include "array/io/format.h"
#include "array/io/table_options.h"
#include "core/base/file.h"
#include "core/base/sink.h"

/* A part of a .safetensors file is one tensor, or several that have no more bytes than this. */
enum { CLC_PART_BYTES = 4 << 20 };

typedef struct {
  clc_input input;
  clc_file_format format;
  clc_limits limits;
  bool orient;             /* turn a picture upright, as its Exif data says */
  clc_table_options table; /* its `type` is also that of raw elements */
  bool is_complex;         /* those are pairs */
  bool narrows_doubles;    /* to floats, as the device has none, though the limits say otherwise */
  clc_reader reader;       /* between the parts; the caller has to close it */
} clc_load_request;

/* Changes the request's format if the file turns out to be a .npy file, which loads under any name
 * but a PNG's. A failure leaves `out` empty. While `out` has unread members, each further call
 * loads the next part. */
clc_status clc_load(clc_load_request *request, clc_contents *out);

typedef struct {
  const char *path; /* or NULL */
  clc_file_format format;
  int quality;
  bool compress;
  clc_sink sink; /* between the parts; the caller has to abandon it, and to free its bytes */
} clc_save_request;

/* Writes the members from `first` up to `end`, which are all unless the format has parts. With no
 * path, the sink gets the bytes. A failure leaves an existing file as it was. */
clc_status clc_save(clc_save_request *request, const clc_contents *contents, size_t first,
                    size_t end);
