/* OpenCL's info queries, as one table for each kind of object. Names are OpenCL's without their
 * prefix, still in capitals. */
#pragma once

#include "core/runtime/object.h"

typedef enum {
  CLC_INFO_NUMBER, /* unsigned, of whatever size the driver gives */
  CLC_INFO_BOOLEAN,
  CLC_INFO_TEXT,
  CLC_INFO_WORDS, /* separated by spaces or semicolons */
  CLC_INFO_SIZES,
  CLC_INFO_ENUM,
  CLC_INFO_ENUMS,
  CLC_INFO_BITS,
  CLC_INFO_VERSION,
  CLC_INFO_VERSIONS, /* of cl_name_version */
  CLC_INFO_OBJECT,
  CLC_INFO_POINTER,
  CLC_INFO_FORMAT /* a cl_image_format */
} clc_info_type;

typedef struct {
  const char *name;
  cl_long value;
} clc_constant;

/* Which of OpenCL's functions answers, where a kind has several. */
typedef enum {
  CLC_ASK_OBJECT,
  CLC_ASK_IMAGE,
  CLC_ASK_PIPE,
  CLC_ASK_BUILD,
  CLC_ASK_GROUP,
  CLC_ASK_SUB_GROUP,
  CLC_ASK_PROFILE
} clc_info_source;

typedef struct {
  const char *name;
  cl_uint id;
  clc_info_source source;
  int since; /* 200 for OpenCL 2.0 */
  clc_info_type type;
  const clc_constant *constants; /* of an enumeration or bit field; ends with {0} */
  clc_kind kind;                 /* of an object */
} clc_property;

/* Up to two tables for a kind, each ending with {0}; NULL past the last. */
const clc_property *clc_properties(clc_kind kind, size_t table);

/* As clGet...Info. CL_INVALID_VALUE if the object's driver is too old to be asked. Queries that
 * take a device are about the context's first. */
cl_int clc_info(const void *object, const clc_property *property, size_t size, void *out,
                size_t *needed);
