/* Fourier transforms. A plan is built on another thread, and the engine keeps it. A transform is
 * not lazy, since only its plan knows how much scratch memory it takes. */
#pragma once

#include "array/graph/array.h"
#include "array/numerics/vkfft.h"

typedef struct {
  clc_object object;
  clc_event *build;
  clc_vkfft *made; /* once that has ended well */
  bool has_run;
} clc_transform_plan;

clc_status clc_transform_plan_get(clc_engine *engine, const clc_transform_kind *kind,
                                  clc_transform_plan **out);

/* Evaluates a list of pairs, and transforms it into a new one. The plan has been made. */
clc_status clc_transform(clc_transform_plan *plan, clc_array *pairs, clc_array **out);
