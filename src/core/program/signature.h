/* What a kernel's parameters are, with typedefs and structs resolved. A signature is plain data
 * that never changes once made; it retains its types. Its program owns it. */
#pragma once

#include "core/program/struct.h"

enum { CLC_MAX_PARAMS = 4096 };

/* Binaries store these numbers. */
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
  const clc_type *type;          /* of the value, pointee or packet; NULL for void and the rest */
  bool is_const;                 /* the pointee */
  cl_mem_object_type image_type; /* of an image */
  cl_kernel_arg_access_qualifier access; /* of an image or pipe */
} clc_param;

typedef struct {
  char *symbol;     /* what the driver calls the kernel */
  const char *name; /* what the source calls it; points into `symbol` */
  clc_param *params;
  size_t count;
  bool unknown; /* the driver told only the count, so it has no `params` and makes no kernel */
} clc_signature;

/* Those of a program. Start from {0}. */
typedef struct {
  clc_signature *items;
  size_t count;
} clc_signatures;

/* Asks the driver about each kernel. A parameter whose type is neither built in nor `known` is left
 * unresolved, for the probe. */
clc_status clc_signatures_query(cl_program program, const clc_structs *known, clc_signatures *out);
void clc_signatures_free(clc_signatures *signatures);

/* Adds the structs that their parameters use. */
clc_status clc_signatures_structs(const clc_signatures *signatures, clc_structs *out);

/* Sets both of its names. */
clc_status clc_signature_name(clc_signature *signature, clc_token symbol);

/* Adds a parameter such as "global const float *x". */
clc_status clc_signature_parse_param(clc_signature *signature, const char *text,
                                     const clc_structs *known);
void clc_signature_free(clc_signature *signature);

static inline bool clc_param_is_pointer(const clc_param *param) {
  return param->kind >= CLC_PARAM_GLOBAL && param->kind <= CLC_PARAM_LOCAL;
}

/* Whether only the compiler can tell what the parameter's type is. */
bool clc_param_is_unresolved(const clc_param *param);

/* The image types by name; ends with {0}. */
typedef struct {
  const char *name;
  cl_mem_object_type type;
} clc_image_name;
extern const clc_image_name clc_image_names[];
