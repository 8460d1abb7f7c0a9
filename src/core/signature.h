/* What a kernel's parameters are, with typedefs and structs resolved. A signature is plain data
 * that never changes once made; it holds its types. Its program owns it. */
#pragma once

#include "core/type.h"

typedef enum {
  CLC_PARAM_VALUE,
  CLC_PARAM_GLOBAL,
  CLC_PARAM_CONSTANT,
  CLC_PARAM_LOCAL,
  CLC_PARAM_IMAGE,
  CLC_PARAM_SAMPLER,
  CLC_PARAM_PIPE,
  CLC_PARAM_UNSUPPORTED /* a device queue, or a type that could not be resolved */
} clc_param_kind;

typedef struct {
  char *name;      /* "pos"; empty if it is not known */
  char *type_name; /* as the source spells it, with no qualifiers: "real4*", "image2d_t" */
  clc_param_kind kind;
  const clc_type *type;           /* of the value, pointee or packet; NULL for void and the rest */
  bool is_const;                  /* the pointee */
  cl_mem_object_type image_type;  /* of an image */
  cl_kernel_arg_access_qualifier access; /* of an image or pipe */
} clc_param;

typedef struct {
  char *name; /* of the kernel */
  clc_param *params;
  size_t count;
} clc_signature;
