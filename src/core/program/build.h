/* Making a program on a job's thread: through the disk cache, the compiler and the probe. */
#pragma once

#include "core/program/program.h"
#include "core/program/source.h"

typedef enum {
  CLC_FROM_TEXT,
  CLC_FROM_BINARY, /* program.binary */
  CLC_FROM_CODES,  /* the drivers' own, one for each device */
  CLC_FROM_IL,
  CLC_FROM_OBJECTS
} clc_origin;

/* All borrowed, only until clc_build_start returns. */
typedef struct {
  clc_origin origin;
  clc_source_parts parts;       /* of a text */
  const clc_bytes *inputs;      /* of the next three */
  clc_program *const *objects;  /* of a link */
  const clc_type *const *types; /* structs to declare */
  size_t input_count, object_count, type_count;
  const char *options; /* may be NULL */
  bool compile_only, cache;
} clc_recipe;

/* Reads the files now. The event's result is the program; if it fails, its error has the log. */
clc_status clc_build_start(clc_context *context, const clc_recipe *recipe, clc_event **out);
