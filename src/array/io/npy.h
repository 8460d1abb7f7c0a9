/* NumPy's .npy format, versions 1 to 3. Complex numbers are an array of floats or doubles with a
 * last axis of 2, and the flag `is_complex` beside it. */
#pragma once

#include "array/graph/array.h"

/* The longest header that version 1 allows. */
enum { CLC_NPY_HEADER_ROOM = (1 << 16) + 10 };

typedef struct {
  clc_dtype type;
  clc_shape shape;
  bool is_complex;
  bool swapped;       /* from the host's byte order */
  bool fortran_order; /* the first axis varies fastest */
  size_t start;       /* of the elements, in bytes */
  size_t count;
  /* Strings are padded with zeros to one length. Their characters are the elements, of type uchar
   * or uint, and are no axis of the shape. */
  bool is_text;
  size_t text_length;
  bool is_foreign; /* the parsing failed at something that NumPy has and arrays have not */
} clc_npy;

/* Whether a file that begins so is one. */
bool clc_is_npy(const char *bytes, size_t size);

clc_status clc_npy_load(clc_engine *engine, const char *path, clc_array **out, bool *is_complex);

/* A failure leaves an existing file as it was. */
clc_status clc_npy_save(const char *path, const clc_array *array, bool is_complex,
                        const void *elements);

/* The steps of loading. The first reads the header from the first `at_hand` bytes of a file of
 * `size`, and checks that all the elements are there. The second, which refuses strings, gives
 * memory for the elements as the file has them, which the caller fills, and the third uses it up.
 */
clc_status clc_npy_parse(const char *bytes, size_t at_hand, size_t size, clc_npy *out);
clc_status clc_npy_stage(clc_engine *engine, const clc_npy *npy, clc_host **out);
clc_status clc_npy_upload(clc_engine *engine, const clc_npy *npy, clc_host *elements,
                          clc_array **out);

/* Puts elements that are as the file has them into the host's byte order, and makes bools 0 or 1.
 */
void clc_npy_make_native(const clc_npy *npy, void *elements);

/* Fills an empty text with what comes before the array's elements. */
clc_status clc_npy_header(const clc_array *array, bool is_complex, clc_text *header);
