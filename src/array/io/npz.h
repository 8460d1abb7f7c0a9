/* NumPy's .npz format: a zip archive with a .npy file for each array. */
#pragma once

#include "array/io/npy.h"

/* A member that is loaded has an array, characters or a refusal. */
typedef struct {
  char *name;
  clc_array *array;
  bool is_complex;    /* see npy.h */
  clc_host *elements; /* for saving */
  void *characters;   /* of strings: bytes, or code points in the host's byte order */
  clc_npy npy;        /* what its header says; all zeros if it has none */
  char *refusal;      /* why it cannot be loaded, though the file is whole */
} clc_npz_member;

/* Arrays by name. It owns all that its members point to. */
typedef struct {
  clc_object object;
  clc_npz_member *members;
  size_t count;
} clc_npz;

clc_status clc_npz_create(clc_npz **out);

/* Appends a member, with a copy of the name and a new reference to the array. */
clc_status clc_npz_add(clc_npz *npz, const char *name, clc_array *array, bool is_complex);

/* Keeps a copy of the elements of a member's array, once they have been read. */
clc_status clc_npz_fill(clc_npz_member *member, const void *elements);

/* A file that would unpack past the device's limits is refused before memory is taken. */
clc_status clc_npz_load(clc_engine *engine, const char *path, clc_npz **out);

/* Writes members that are all filled, in the order of their names. A failure leaves an existing
 * file as it was. */
clc_status clc_npz_save(const char *path, clc_npz *npz, bool compress);
