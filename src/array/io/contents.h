/* What a file holds, in host memory. Loading fills this on a job's thread, and the runtime's thread
 * then makes arrays of it. Saving goes the other way. It belongs to one thread at a time. */
#pragma once

#include "array/graph/array.h"

/* How elements lie in memory, which is what the header of a .npy file says. Complex numbers are
 * floats or doubles with a last axis of 2. */
typedef struct {
  clc_dtype type;
  clc_shape shape;
  bool is_complex;
  bool swapped;       /* from the host's byte order */
  bool fortran_order; /* the first axis varies fastest */
  size_t start;       /* of the elements in the file, in bytes */
  size_t count;
  /* Strings are padded with zeros to one length. Their characters are the elements, of type uchar
   * or uint, and are no axis of the shape. */
  bool is_text;
  size_t text_length;
  bool is_foreign; /* the parsing failed at something that NumPy has and arrays have not */
} clc_npy;

/* It has elements, a list or a refusal. */
typedef struct {
  char *name; /* NULL in a file of one array */
  clc_npy npy;
  void *elements;
  void *block;  /* from malloc, with the elements in it; or NULL */
  void *holder; /* or else an object that keeps them, which only the runtime's thread touches */
  bool is_list; /* of `npy.count` strings in `list`, with a NUL after each */
  clc_text list;
  char *refusal; /* why it cannot be loaded, though the file is whole */
} clc_member;

/* Start from {0}. It owns all that its members point to. */
typedef struct {
  clc_member *members;
  size_t count;
  clc_text names; /* of a table's columns, with a NUL after each */
  int rate;       /* of a sound */
  /* A .safetensors file is read and written in parts, and only those members have elements. */
  clc_text metadata; /* keys and values in turn, with a NUL after each */
  size_t unread;     /* how many members at the end are still to be loaded */
} clc_contents;

/* Appends a member with a copy of the name, which may be NULL. It lasts until the next is added. */
clc_status clc_contents_add(clc_contents *contents, const char *name, clc_member **out);

/* Appends one with no name, which takes over a block of elements even if this fails. */
clc_status clc_contents_take(clc_contents *contents, clc_dtype type, const clc_shape *shape,
                             void *block);

/* Frees its elements. Only the runtime's thread may do that to one with a holder. */
void clc_member_drop_elements(clc_member *member);

void clc_contents_free(clc_contents *contents);

/* Says that a member's elements are row-major, in the host's byte order. */
void clc_member_describe(clc_member *member, clc_dtype type, const clc_shape *shape);

static inline size_t clc_member_bytes(const clc_member *member) {
  return member->npy.count * clc_dtypes[member->npy.type].size;
}

/* Makes an array, which takes the member's elements away. */
clc_status clc_member_upload(clc_engine *engine, clc_member *member, clc_array **out);

/* What a device can take, for a thread that must not touch its engine. */
typedef struct {
  size_t array_bytes, total_bytes;
  bool has_double;
  bool is_devices; /* the script has not lowered the first two */
  const char *device;
} clc_limits;

/* "the device's limit", or "the limit" */
static inline const char *clc_limit_words(const clc_limits *limits) {
  return limits->is_devices ? "the device's limit" : "the limit";
}
