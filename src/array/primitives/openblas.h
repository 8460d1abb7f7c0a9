/* OpenBLAS, which is optional, and is loaded when it is first needed. */
#pragma once

/* NULL if the library is absent. */
void *clc_openblas_function(const char *name);
