/* The host's work as a profile shows it: named like a kernel, with the lines that it came from. */
#pragma once

#include "array/graph/array.h"

/* Call it only in a profile, when `node` has been computed but still has its inputs. */
void clc_record_host_work(const clc_array *node, double start);
