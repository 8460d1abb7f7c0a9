/* The kernels of one source, which is built on another thread. They can be launched at once: a
 * launch is held until the build has ended. The engine keeps those that it has used lately. */
#pragma once

#include "array/graph/snippet.h"

/* What to do where the driver cannot run a kernel in groups of the size that was asked for. */
typedef enum {
  CLC_SMALLER_GROUPS, /* as many, with fewer work-items each */
  CLC_MORE_GROUPS,    /* for work-items that need nothing from one another */
  CLC_GROUPS_OF_ONE   /* for a source with one form for its group, and one for a lone work-item */
} clc_fallback;

enum { CLC_MOST_SOURCES = 3 };

/* The text follows codegen/prelude.cl. If it does not build with NVIDIA's instructions, the `next`
 * is built. The last of several has PTX as 0, and so has the second try of one that is alone. That
 * happens after its launches were issued, so it must then do the same work with the same arguments
 * and the same number of groups. */
typedef struct clc_kernel_source {
  const char *head; /* made for the occasion, such as some #define lines */
  const char *body; /* static, so that it is known by its address; may be NULL */
  const char *name; /* of the kernel, if there is just one; static in `next` */
  size_t group;
  clc_fallback fallback;
  bool has_unknown_code; /* of the script's, which may use any built-in function */
  size_t hopper_bytes;   /* of local memory, if it is for hopper.h */
  const struct clc_kernel_source *next;
} clc_kernel_source;

typedef struct {
  char name[96];
  cl_kernel handle;
} clc_named_kernel;

enum { CLC_MOST_KERNELS = 4 };

typedef struct {
  clc_object object;
  clc_event *build;
  char name[96];
  size_t asked_group;
  clc_fallback fallback;
  bool may_loop;        /* as some snippet in them */
  size_t latest_groups; /* that it was launched with */

  /* Once the build is complete */
  cl_program program;
  clc_named_kernel each[CLC_MOST_KERNELS];
  size_t group;
  bool has_ptx; /* whether they were built with NVIDIA's instructions */
} clc_kernels;

/* A build that has failed is started again, since its cause may have passed. */
clc_status clc_kernels_get(clc_engine *engine, const clc_kernel_source *source, clc_kernels **out);

/* A build that fails if the script's code has a mistake. */
clc_status clc_snippet_compile(clc_engine *engine, const clc_snippet *snippet, clc_event **out);
