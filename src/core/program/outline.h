/* The structs that a source seems to define, by the names of their fields. It is a guess from the
 * tokens, which the probe has the compiler confirm. It borrows from the text. Any thread may use
 * it. */
#pragma once

#include "core/program/struct.h"

typedef struct {
  clc_token name, type; /* `type` is the word before the first name of its declaration */
  unsigned rank;
  const char *after; /* its declaration */
} clc_outline_field;

typedef struct {
  clc_token keyword, tag, alias; /* `typedef struct tag { ... } alias;` has at least one name */
  const char *inside;            /* just after its brace */
  bool has_attributes;
  clc_outline_field *fields; /* none if they could not be made out */
  size_t field_count;
} clc_outline_struct;

typedef struct {
  clc_outline_struct *items;
  size_t count;
} clc_outline;

/* `out` starts as {0}, and must be freed even after a failure. */
clc_status clc_outline_scan(const char *text, clc_outline *out);
void clc_outline_free(clc_outline *outline);
