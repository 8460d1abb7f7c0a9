/* A built program. It retains its context, and owns its kernels' signatures. */
#pragma once

#include "core/program/binary.h"

/* A text of the program, kept so that it can be probed for its types. */
typedef struct {
  cl_program handle;    /* NULL once it is linked */
  char *text, *options; /* NULL if it did not come from text */
} clc_unit;

typedef struct {
  clc_unit *items;
  size_t count;
} clc_units;

typedef struct clc_program {
  clc_object object;
  cl_program handle;
  clc_context *context;
  clc_manifest manifest;
  clc_structs structs; /* from the option `types` */
  clc_units units;
  clc_signature asked;   /* a parameter for each type that has been learnt by its name */
  clc_signature **given; /* by the script */
  size_t given_count;
  bool cached;
  char *text;      /* if its binary has to come from a build of its own */
  clc_text binary; /* once it has been asked for */
} clc_program;

/* The signature of the kernel `name`, valid as long as the program. An unknown name is an error
 * that lists the known ones. */
clc_status clc_program_signature(clc_program *program, const char *name, const clc_signature **out);

/* The same for a signature that the script gives, as parameters such as "global float*". */
clc_status clc_program_give_signature(clc_program *program, const char *name,
                                      const char *const *params, size_t count,
                                      const clc_signature **out);

/* The name of its one kernel, or an error that lists those it has. */
clc_status clc_program_only_kernel(const clc_program *program, const char **name);

/* A program with no handle yet. */
clc_status clc_program_create(clc_context *context, clc_program **out);

/* Wraps other code's built program, with a reference of its own. */
clc_status clc_program_adopt(clc_context *context, cl_program handle, clc_program **out);

/* Fills program->binary on another thread, since a driver may compile for it. */
clc_status clc_program_fetch_binary(clc_program *program, clc_event **out);

/* The driver's own code for each device, from the fetched binary, which it points into. */
clc_status clc_program_codes(const clc_program *program, clc_bytes *codes);

/* types.c: a struct or typedef of the source. The first gives one that is known already, borrowed,
 * or NULL. The second asks the compiler, on another thread; its event fails if there is none. */
const clc_type *clc_program_type(const clc_program *program, const char *name);
clc_status clc_program_learn_type(clc_program *program, const char *name, clc_event **out);

/* Adds a unit, with a reference to its handle and copies of its texts. */
clc_status clc_units_add(clc_units *units, const clc_unit *unit);
void clc_units_drop_handles(clc_units *units, clc_context *context);

/* Links the units, with `replacement` for the one that is `replaced`, if any. */
clc_status clc_program_link(const clc_program *program, const clc_unit *replaced,
                            cl_program replacement, clc_text *log, cl_program *out);

/* Releases a driver's program once that will not block. */
void clc_program_discard(clc_context *context, cl_program handle);
