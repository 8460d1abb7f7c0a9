/* Another program that runs beside this one, with no shell between; see system.h. It belongs to one
 * thread at a time. */
#pragma once

#include "core/base/error.h"

typedef struct {
  intptr_t id; /* 0 once it has ended */
  int status;  /* as a shell gives it: 128 + N after signal N, and 127 if it was not found */
} clc_child;

enum { CLC_CHILD_NOT_FOUND = 127 };

/* The first of the words, which end with NULL, is looked for on PATH. With `output` and `errors`,
 * two files that exist, it writes to those and reads nothing. Without, it shares our streams. */
clc_status clc_child_start(const char *const *words, const char *output, const char *errors,
                           clc_child *out);

bool clc_child_has_ended(clc_child *child);

/* Blocks until it has ended. Meanwhile Ctrl-C is for the child alone. */
void clc_child_wait(clc_child *child);

/* Ends it, unless it has ended. */
void clc_child_stop(clc_child *child);
