/* What the files of clcore.array share. A function that may wait reads:
 *
 *   static int array_sort(lua_State *L) {
 *     clc_array *array = check_array(L, 1);
 *     unsigned axis = check_axis(L, 2, array->shape.rank);
 *     clc_status status = clc_array_sort(array, axis, new_array(L));
 *     if (status) return retry(L, status, array->engine, 2, array_sort);
 *     return return_arrays(L, 1);
 *   } */
#pragma once

#include "array/view.h"
#include "lua/options.h"

/* The object of an array's handle: a name for a value, which assignment replaces. */
typedef struct {
  clc_object object;
  clc_array *value;
  bool read_only;
} clc_variable;

/* The value of the array at `index`, borrowed. For any other Lua value, test_array gives NULL. */
clc_array *test_array(lua_State *L, int index);
clc_array *check_array(lua_State *L, int index);

/* Marks the new array on top as one that cannot be assigned to. */
void set_read_only(lua_State *L);

/* Where the value of an array that may be assigned to is held, for clc_array_own. */
clc_array **check_writable(lua_State *L, int index);

/* An array of `engine`, or what stands for one: a number (weak), a boolean or a nested list. May
 * push a holder. */
clc_array *check_operand(lua_State *L, int index, clc_engine *engine);

/* The operand for a Lua number. Never raises. */
clc_status weak_number(lua_State *L, int index, clc_engine *engine, clc_array **out);

/* Uploads a nested list. `type` may be CLC_NO_DTYPE, to go by its values. */
void array_from_list(lua_State *L, int index, clc_engine *engine, clc_dtype type, clc_array **out);

/* Pushes a new array's handle, and returns where to store its value. */
clc_array **new_array(lua_State *L);

/* The same for a value that the script never sees. */
static inline clc_array **new_temporary(lua_State *L) {
  return new_handle(L, CLC_INTERNAL);
}

/* The call's memo, at `index`, just above the arguments. The first run makes it, so call this
 * before anything else is pushed. */
clc_memo *get_memo(lua_State *L, int index);

/* Use as `return retry(...)` for a status other than CLC_OK. Raises an error; for CLC_WAIT, waits
 * and then runs `again` with the first `keep` values of the stack (the arguments and the memo). */
int retry(lua_State *L, clc_status status, clc_engine *engine, int keep, lua_CFunction again);

/* The same, but the call returns nil, "timeout" once `deadline` has passed. */
int retry_until(lua_State *L, clc_status status, clc_engine *engine, int keep, lua_CFunction again,
                double deadline);

/* Use as `return return_read(L, deadline)`, with a memo on top: reads its first array, and returns
 * it as a Lua value if its rank is 0, else as nested lists. */
int return_read(lua_State *L, double deadline);

/* Use as `return return_arrays(L, n)`: settles, and returns the top n values, the last an array. */
int return_arrays(lua_State *L, int count);

/* The engine of the first array from `first` to `last`, else that of the default context. May push
 * a value that keeps it alive. */
clc_engine *find_engine(lua_State *L, int first, int last);

/* Pushes a holder of a context's engine. NULL is for the default context. */
clc_engine *push_engine(lua_State *L, clc_context *context);

/* A whole number. */
int64_t check_integer(lua_State *L, int index, const char *what);

/* A count or a list of counts. */
clc_shape check_shape(lua_State *L, int index);

/* An axis from 1, or from the end if negative; returned from 0. */
unsigned check_axis(lua_State *L, int index, unsigned rank);

clc_dtype check_dtype(lua_State *L, int index);

/* A constructor's last argument: nil, a type, or { type =, context = }. Leaves `*type` alone if
 * none is given. Pushes a value that keeps the engine alive. */
clc_engine *check_placement(lua_State *L, int index, clc_dtype *type);

/* Only reads that argument. Returns its context, or NULL. */
clc_context *read_placement(lua_State *L, int index, clc_dtype *type);

/* Returns the temporary on top as an array of `type`. */
int return_as(lua_State *L, clc_dtype type);

/* A Lua value that `type` holds without a change of meaning, and one stored element as a Lua
 * value: a boolean for bool. */
clc_number check_number(lua_State *L, int index, clc_dtype type, const char *what);
void push_element(lua_State *L, clc_dtype type, const void *bytes);

/* One item of an index list, an integer or { from, to, step }, for axis `axis` of `shape`. */
clc_slice check_slice(lua_State *L, int index, const clc_shape *shape, unsigned axis);

/* Sets functions in the module's table, on top of the stack. With `methods`, arrays get them too.
 */
void add_array_functions(lua_State *L, const entry *functions, bool methods);

/* Each adds its functions, with the module's table on top, once for each Lua state. */
void open_array_value(lua_State *L);
void open_array_make(lua_State *L);
void open_array_elementwise(lua_State *L);
void open_array_shape(lua_State *L);
void open_array_reduce(lua_State *L);
void open_array_algorithms(lua_State *L);

/* Whether the key, at 2, is an array or has one in it. */
bool key_has_array(lua_State *L);

/* As check_operand, but a list is read as elements of `type`. */
clc_array *check_typed_operand(lua_State *L, int index, clc_engine *engine, clc_dtype type);

/* A value to assign into `target`. */
static inline clc_array *check_assigned(lua_State *L, int index, const clc_array *target) {
  return check_typed_operand(L, index, target->engine, target->type);
}

/* a[key] and a[key] = value, for any key but a name. */
int array_index(lua_State *L);
int array_assign(lua_State *L);

/* a[key] and a[key] = value, with just those on the stack, for a key that is an array or a list
 * with an array in it; and tostring(a). */
int index_by_array(lua_State *L);
int assign_by_array(lua_State *L);
int array_tostring(lua_State *L);

/* For an array as a kernel's argument: evaluates it, and if the kernel `writes`, makes its storage
 * its own. Returns NULL when it is ready; else pushes the handle of the event that it returns, and
 * is to be called again after that. */
clc_event *prepare_array_argument(lua_State *L, int index, bool writes);

/* The storage of a prepared array, borrowed. Never waits. */
clc_buffer *array_argument(lua_State *L, int index);

/* a:matmul(b), which is also the dot of matrices. */
int array_matmul(lua_State *L);
