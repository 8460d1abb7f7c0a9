/* A position that is a linear function of a kernel's variables: its axes, and the coordinates that
 * rolls, joins and gathers work out. Views fold into it, and so cost nothing. */
#pragma once

#include "array/base/layout.h"

enum { CLC_MAX_TERMS = 10 };

typedef struct {
  int64_t stride, length; /* the variable runs from 0 to one less than that */
  unsigned variable;      /* an instruction of the plan */
} clc_term;

/* The terms are in the order of their variables, and none has a stride of 0. */
typedef struct {
  int64_t offset;
  unsigned count;
  clc_term terms[CLC_MAX_TERMS];
} clc_position;

/* These give false if there would be too many terms. */
bool clc_position_add_term(clc_position *position, clc_term term);
bool clc_position_add(clc_position *position, const clc_position *other, int64_t factor);

bool clc_position_equal(const clc_position *a, const clc_position *b);
/* A variable's term, or NULL; and its stride, or 0. */
const clc_term *clc_position_term(const clc_position *position, unsigned variable);
int64_t clc_position_stride(const clc_position *position, unsigned variable);
void clc_position_range(const clc_position *position, int64_t *least, int64_t *most);

/* `at` is row-major in `shape`. Gives where `layout` puts that element, or false if that is not
 * linear. */
bool clc_position_through(const clc_position *at, const clc_layout *layout, const clc_shape *shape,
                          clc_position *out);

/* The same for the element's coordinate along one axis. */
bool clc_position_along(const clc_position *at, const clc_shape *shape, unsigned axis,
                        clc_position *out);
