/* Running plans. Each of these may wait. */
#pragma once

#include "array/plan.h"

/* Makes the array stored, as one part of the current evaluation. */
clc_status clc_evaluate_part(clc_array *array);

/* Writes `value` to `layout` in `*target`, a stored array of its type. If `*target` is NULL, it is
 * made with the value's shape. `*needs` is set instead if something must be evaluated first, to the
 * value itself for "plan again". */
clc_status clc_store_step(clc_array *value, const clc_layout *layout, clc_array **target,
                          clc_array **needs);

/* The rest of that step, for a plan that reduces rows. Those reductions are stored too. */
clc_status clc_rows_step(clc_plan *plan, clc_array *value, clc_array **target, clc_array **needs);

/* clc_store_step, evaluating whatever it needs. */
clc_status clc_store(clc_array *value, const clc_layout *layout, clc_array **target);

/* Takes a reduction one launch further: to its result, or to a reduction of partial results. */
clc_status clc_fold_step(clc_array *node, clc_array **needs);
