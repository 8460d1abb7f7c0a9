/* Another program that runs beside this one, with no shell between; see system.h. It belongs to one
 * thread at a time. */
#pragma once

#include "core/base/error.h"

typedef struct {
  intptr_t id;    /* 0 once it has ended */
  int status;     /* as a shell gives it: 128 + N after signal N, and 127 if it was not found */
  intptr_t input; /* our end of the pipe that it reads, if `has_input` */
  bool has_input;
} clc_child;

enum { CLC_CHILD_NOT_FOUND = 127 };

/* The first of the words, which end with NULL, is looked for on PATH. With `output` and `errors`,
 * two files that exist, it writes to those, and reads nothing unless it `is_fed`. Without, it
 * shares our streams. */
clc_status clc_child_start(const char *const *words, const char *output, const char *errors,
                           bool is_fed, clc_child *out);

/* Gives a child that is fed as many bytes as it takes within a moment, and returns how many; or -1
 * if it reads no more. The thread has to be one that takes no signals. */
ptrdiff_t clc_child_feed(clc_child *child, const void *bytes, size_t size);
void clc_child_end_input(clc_child *child);

bool clc_child_has_ended(clc_child *child);

/* Blocks until it has ended. Meanwhile Ctrl-C is for the child alone. */
void clc_child_wait(clc_child *child);

/* Ends it, unless it has ended. */
void clc_child_stop(clc_child *child);
