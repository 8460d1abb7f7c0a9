/* LAPACK's routines, from OpenBLAS, run on another thread over host memory. Fortran passes
 * everything by address, so one description serves for them all. */
#pragma once

#include "core/runtime/host.h"

enum { CLC_MOST_LAPACK_ARGUMENTS = 16 };

typedef enum {
  CLC_LAPACK_INTEGER, /* `value` */
  CLC_LAPACK_LETTER,  /* likewise */
  CLC_LAPACK_MATRIX,  /* each call gets the next equal share of `host`. One of ints is a result */
  CLC_LAPACK_SCRATCH, /* of `nbytes`, which the calls use in turn. An integer may take 8 */
  CLC_LAPACK_WORK     /* stands for WORK and LWORK, which the routine is asked the size of */
} clc_lapack_role;

typedef struct {
  clc_lapack_role role;
  int32_t value;
  clc_host *host;
  size_t nbytes;
} clc_lapack_argument;

/* The arguments are those before INFO. */
typedef struct {
  const char *name; /* such as "dgesv" */
  size_t calls, count;
  clc_lapack_argument arguments[CLC_MOST_LAPACK_ARGUMENTS];
  clc_host *infos; /* gets each call's INFO, an int */
} clc_lapack_call;

/* Holds the host arrays until the event ends. */
clc_status clc_lapack_start(clc_context *context, const clc_lapack_call *call, clc_event **out);
