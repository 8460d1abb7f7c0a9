/* NumPy's .npy format, versions 1 to 3. Any thread may call these. */
#pragma once

#include "array/array.h"

typedef struct {
  clc_dtype type;
  clc_shape shape;
  bool swapped;       /* from the host's byte order */
  bool fortran_order; /* the first axis varies fastest */
  size_t start;       /* of the elements, in bytes */
  size_t count;
} clc_npy;

/* Reads the header of a whole file, and checks that all the elements are there. */
clc_status clc_npy_parse(const char *bytes, size_t size, clc_npy *out);

/* Copies the file's elements, in the host's byte order and with bools as 0 or 1. */
void clc_npy_elements(const clc_npy *npy, const char *bytes, void *out);

/* A failure leaves an existing file as it was. */
clc_status clc_npy_save(const char *path, clc_dtype type, const clc_shape *shape,
                        const void *elements);
