/* CLBlast, which is loaded when it is first needed. */
#pragma once

#include "array/array.h"

/* out[batch][m][n] = a[batch][m][k] b[batch][k][n], all evaluated, of one type and not empty. A
 * step, between matrices, of 0 uses the same one throughout. */
typedef struct {
  clc_array *a, *b, *out;
  size_t batch, m, n, k, a_step, b_step;
} clc_product;

/* Whether CLBlast, which counts in ints, can do it. */
bool clc_blas_takes(const clc_product *product);

/* May wait, for CLBlast to compile its kernels on another thread. */
clc_status clc_blas_multiply(const clc_product *product);
