/* The operands of element-wise nodes: their common type, and converting them to it. */
#pragma once

#include "array/graph/table.h"

/* CLC_OPERANDS(list); declares operands that the scope owns. */
typedef struct {
  clc_array *items[CLC_MAX_OPERANDS];
} clc_operands;

static inline void clc_release_operands(clc_operands *list) {
  for (clc_array **item = list->items; item < list->items + CLC_MAX_OPERANDS && *item; item++)
    clc_release(*item);
}

#define CLC_OPERANDS(name) __attribute__((cleanup(clc_release_operands))) clc_operands name = {0}

/* The operand for a Lua float. It is no object, so whatever uses it casts it first. */
static inline clc_array clc_weak_real(clc_engine *engine, double value) {
  return (clc_array){.engine = engine,
                     .count = 1,
                     .type = CLC_DOUBLE,
                     .weak = true,
                     .form = CLC_CONSTANT,
                     .number.real = value};
}

static inline bool clc_is_lua_float(const clc_array *operand) {
  return operand->weak && clc_dtype_is_float(operand->type);
}

/* Whether it is a Lua integer that is out of the range of an integer type. */
static inline bool clc_overflows(const clc_array *operand, clc_dtype type) {
  return operand->weak && !clc_dtype_is_float(type) &&
         !clc_number_fits(type, operand->number.integer);
}

/* A Lua number changes the type only if it is of a higher kind than all the arrays. */
clc_dtype clc_common_type(clc_array *const *operands, unsigned count);

/* An error if a negative Lua integer is beside a ulong array. Lua has no other way to write the
 * upper half of that type, so the number could mean either. */
clc_status clc_check_signs(clc_array *const *operands, unsigned count);

/* The node of an element-wise operation, whose operands have been converted. */
clc_status clc_node_apply(const clc_operation *operation, clc_dtype type,
                          clc_array *const *operands, unsigned count, clc_array **out);

/* As NumPy's astype. The operation `cast` has the attribute `type`. */
clc_status clc_array_cast(clc_array *array, clc_dtype type, clc_array **out);

/* The same for storing. Floats into integers, and a Lua number that does not fit, are errors. */
clc_status clc_array_assignable(clc_array *value, clc_dtype type, clc_array **out);
