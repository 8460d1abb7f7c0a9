/* Sharing objects with other code in the process, whose pointers are taken on trust. */
#pragma once

#include "core/kernel/kernel.h"

typedef struct {
  void *pointer;
  const clc_type *type;           /* of a buffer, pipe or host array; NULL if it was not given */
  size_t count;                   /* of a host array; SIZE_MAX if it was not given */
  const clc_signature *signature; /* of a new kernel; it must live as long as its program */
} clc_foreign;

/* The object of `kind` that the runtime has for the pointer, or a new one, which takes a reference
 * of its own. */
clc_status clc_adopt(clc_runtime *runtime, clc_kind kind, const clc_foreign *foreign, void **out);

/* What it takes to find the signature of other code's kernel: its program, adopted, and its name.
 */
clc_status clc_adopt_program_of(clc_runtime *runtime, cl_kernel kernel, clc_program **out);
clc_status clc_adopt_name_of(cl_kernel kernel, char *name, size_t size);

/* Readies an object for use by other code, after which clc_object_handle gives its pointer. If
 * `*ready` is set, that use must wait until it has ended. */
clc_status clc_export(void *object, clc_event **ready);
