/* Asking the compiler what the typedefs and structs of a kernel's parameters are, since drivers
 * report only their names. It builds the source again, with questions at its end (probe.cl), so it
 * is for a job's thread. */
#pragma once

#include "core/program/program.h"

typedef struct {
  const clc_program *program;
  const clc_unit *unit; /* whose text is asked about */
  bool is_linked;       /* with the program's other units, which may define some of the kernels */
} clc_probe;

/* Resolves what it can. A pointer to anything else takes any buffer. */
clc_status clc_probe_resolve(const clc_probe *probe, clc_signatures *signatures);
