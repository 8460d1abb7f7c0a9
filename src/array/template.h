/* Launching the kernels of an embedded .cl file. Its text is compiled after a prelude (contraction
 * off, double enabled if it is mentioned) and the defines, once for each distinct set of them. */
#pragma once

#include "array/array.h"
#include "core/kernel.h"

typedef struct {
  const char *source;  /* static: it is known by its address */
  const char *defines; /* any OpenCL C, such as "#define T float\n"; may be NULL */
  const char *name;    /* of the kernel */
  /* Optional: an expression to fuse. The kernel's parameter list ends with INPUT_PARAMETERS (with
   * no comma before it), and INPUT(i) is the element at row-major position i, of the computed type
   * INPUT_TYPE. The launch supplies those arguments. */
  clc_array *input;
} clc_template;

/* One argument. A number is converted to its parameter's type. */
typedef struct {
  const clc_array *array; /* evaluated */
  clc_number number;      /* `real` for a float or double parameter */
} clc_operand;

#define CLC_ARRAY_ARG(value) ((clc_operand){.array = (value)})
#define CLC_INTEGER_ARG(value) ((clc_operand){.number.integer = (int64_t)(value)})
#define CLC_REAL_ARG(value) ((clc_operand){.number.real = (value)})

/* Launches `groups` groups in one dimension; none does nothing. Keep to few group sizes: PoCL
 * compiles for each. May wait. */
clc_status clc_template_launch(clc_engine *engine, const clc_template *code, size_t groups,
                               size_t group_size, const clc_operand *operands, size_t count);

#define CLC_LAUNCH(engine, code, groups, group_size, ...)                                          \
  clc_template_launch(engine, code, groups, group_size, (clc_operand[]){__VA_ARGS__},              \
                      CLC_LENGTH(((clc_operand[]){__VA_ARGS__})))
