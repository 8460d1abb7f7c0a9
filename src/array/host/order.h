/* The order of elements on the host, which is that of primitives/key.cl: zeros are equal, and every
 * NaN is last. */
#pragma once

#include "array/host/compute.h"

/* A number that is in that order, for element `i` of an array that the host has. */
uint64_t clc_key_of(const clc_array *stored, size_t i);

/* Sorts each row of the call's first input, and is stable. It writes the elements from `first` on,
 * as many as a row of the result has; or with `gives_indices`, their places from 1. */
clc_status clc_sort_on_host(const clc_host_call *call, size_t first, bool gives_indices);

/* How many elements of a sorted list have a key below this one, or if `right` not above it. */
size_t clc_count_before(const clc_array *sorted, size_t count, uint64_t key, bool right);
