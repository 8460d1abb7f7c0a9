/* Asking the compiler what the typedefs and structs of a kernel's parameters are, since drivers
 * report only their names. It builds the source again, with questions at its end (probe.cl), so it
 * is for a job's thread. */
#pragma once

#include "core/program/signature.h"
#include "core/runtime/device.h"

typedef struct {
  const char *text; /* that defines the kernels */
  bool partial;     /* it is one of several, so it may not define them all */
  const clc_device *device;
  /* Builds a text just as that one was built. */
  clc_status (*build)(const void *data, const char *text, cl_program *out);
  const void *data;
} clc_probe;

/* Resolves what it can. A pointer to anything else takes any buffer. */
clc_status clc_probe_resolve(const clc_probe *probe, clc_signatures *signatures);
