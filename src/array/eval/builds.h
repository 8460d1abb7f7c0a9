/* A launch does not wait for its build, and does nothing if that fails. One that runs a function of
 * Lua's may also report a fault. So a stored array keeps the set of those builds and launches that
 * its elements depend on, for whoever reads it to look at. A set never changes once it is shared,
 * and NULL is the empty one. */
#pragma once

#include "array/graph/array.h"

typedef struct clc_builds clc_builds;

/* These replace `*set`. A build that is complete is left out. */
clc_status clc_builds_add(clc_builds **set, clc_event *build);
clc_status clc_builds_join(clc_builds **set, clc_builds *other);

/* Counts its launches that have a fault or still may, and lists them unless `out` is NULL. */
size_t clc_builds_checks(const clc_builds *set, clc_event **out);

/* The first build of a stored array that has failed, or else the last that is running; borrowed.
 * NULL if all is well. */
clc_event *clc_array_open_build(clc_array *stored);
