/* The header of a .safetensors file, through Jansson. Without it, reading and writing fail and name
 * its package. Any thread may call these.
 *
 * A file has the header's size in 8 bytes, the header in JSON, and then the tensors' elements, with
 * nothing between or after them. */
#pragma once

#include "core/base/file.h"
#include "core/base/sink.h"

enum { CLC_TENSOR_AXES = 8 };

typedef struct {
  char *name;
  const char *type;      /* as arrays name it, such as "cfloat"; NULL if they have no such type */
  clc_excerpt_text code; /* the file's word for that, for messages */
  size_t rank, dims[CLC_TENSOR_AXES]; /* the rank may be greater, and the rest are then left out */
  size_t begin, end;                  /* in bytes, from the end of the header */
} clc_tensor;

/* Start from {0}. It owns the names. */
typedef struct {
  clc_tensor *tensors; /* in the order of their elements */
  size_t count;
  clc_text metadata; /* keys and values in turn, with a NUL after each */
} clc_tensor_header;

void clc_tensor_header_free(clc_tensor_header *header);

/* Whether a file that begins so may be one. */
bool clc_is_safetensors(const char *bytes, size_t size);

/* Reads a header of at most `limit` bytes. It fails unless the tensors have the sizes that their
 * shapes need, and fill the rest of the file exactly. */
clc_status clc_tensor_header_read(clc_reader *reader, size_t limit, clc_tensor_header *out);

/* Names and metadata have to be UTF-8. */
clc_status clc_tensor_header_write(clc_sink *sink, const clc_tensor_header *header);
