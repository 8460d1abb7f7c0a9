/* What the files of clcore.array share. A function that makes an array reads:
 *
 *   static int array_astype(lua_State *L) {
 *     clc_array *array = check_array(L, 1);
 *     clc_dtype type = check_dtype(L, 2);
 *     return return_operation(L, &clc_cast_operation, array, &type);
 *   } */
#pragma once

#include "array/graph/table.h"
#include "array/graph/view.h"
#include "lua/support/options.h"
#include "lua/support/value.h"

/* The place of a value on the tapes of tape.h: its number, or 0 if it has never been on one, and
 * the number of the set of those tapes. */
typedef struct {
  lua_Integer id, set;
} clc_taped;

/* The object of an array's handle: a name for a value, which assignment replaces. */
typedef struct clc_variable {
  clc_object object;
  clc_array *value;
  struct clc_variable *parts[2]; /* of a complex array, which has no value: real and imaginary */
  bool read_only;
  bool is_weak; /* it stands for a Lua number, and takes its type from the arrays beside it */
  clc_taped taped;
  scope *scope; /* that it is a temporary of, or NULL */
  clc_link link;
} clc_variable;

/* NULL if there is no memory. */
clc_variable *new_variable(lua_State *L);
void clear_variable(clc_variable *variable);
void set_variable(clc_variable *variable, clc_array *value);
void copy_variable(clc_variable *variable, const clc_variable *original); /* a real one */
clc_variable *push_copy(lua_State *L, int index);                         /* the same */
void set_scope(clc_variable *variable, scope *owner);

/* The value of the array at `index`, borrowed. For any other Lua value, test_array gives NULL. Both
 * raise for a complex array, and may for a differentiated one; see tape.h. */
clc_array *test_array(lua_State *L, int index);
clc_array *check_array(lua_State *L, int index);

/* The same for what needs only a shape or an engine. Of a complex array they give the real part. */
clc_array *test_first_part(lua_State *L, int index);
clc_array *check_first_part(lua_State *L, int index);

/* complex.c. A function that takes complex arrays begins
 *   if (has_complex(L)) return call_complex(L, NULL);
 * where NULL stands for its own name. has_complex looks for an array, a number, a list or a type.
 */
bool has_complex(lua_State *L);
bool begins_complex(lua_State *L); /* the same, but it looks only at the start of a list */
int call_complex(lua_State *L, const char *name);
_Noreturn void refuse_complex(lua_State *L);
clc_variable *test_complex(lua_State *L, int index);

/* Pushes a complex array, whose parts are still to be set. */
clc_variable *new_complex(lua_State *L);

/* Between a complex type's name and the type of its parts, or CLC_NO_DTYPE. */
clc_dtype complex_type_named(const char *name);
const char *complex_type_name(clc_dtype part);

/* To and from a list of pairs; see array/graph/pairs.h. */
clc_status pair_up(const clc_variable *variable, clc_array **out);
void push_complex(lua_State *L, clc_array *pairs, const clc_shape *shape);

/* Pushes a complex array with these real parts, which are floats or doubles. */
void push_as_complex(lua_State *L, clc_array *real);

/* Makes the parts views of stored pairs, which stored_pairs then gives. With `writes`, nothing else
 * can see those. */
clc_status store_pairs(clc_variable *variable, bool writes);
clc_array *stored_pairs(const clc_variable *variable);

/* Marks the new array on top as one that cannot be assigned to. */
void set_read_only(lua_State *L);

/* Where the value of an array that may be assigned to is held, for clc_array_own. */
clc_array **check_writable(lua_State *L, int index);

/* What the arrays among a call's operands decide for the others. */
typedef struct {
  clc_engine *engine;
  clc_dtype real; /* of a list of floats: double beside an array of doubles, else float */
} operand_defaults;

/* Those of one array, or with NULL of none. */
operand_defaults defaults_of(const clc_array *array);

/* Those of the arrays from `first` to `last`. With none, it pushes the default context's engine. */
operand_defaults find_defaults(lua_State *L, int first, int last);

/* An array of that engine, or what stands for one: a number (weak), a boolean or a nested list. May
 * push a holder. */
clc_array *check_operand(lua_State *L, int index, operand_defaults defaults);

/* The same as a new array for the script, in which a number or a weak array has a type of its own.
 */
void push_as_array(lua_State *L, int index, operand_defaults defaults);

/* For the list of operands at 1: pushes a list of such arrays. */
void push_operands(lua_State *L);

/* Makes the operand for a Lua number in `room`. It is no object: whatever uses it casts it first.
 */
clc_array *weak_number(lua_State *L, int index, clc_engine *engine, clc_array *room);

/* Uploads a nested list. `type` may be CLC_NO_DTYPE, to go by its values. */
void array_from_list(lua_State *L, int index, operand_defaults defaults, clc_dtype type,
                     clc_array **out);

/* The same for A.array. It stops at an item that is complex or an array, says which it was, and may
 * then leave values on the stack. */
typedef enum { REAL_ITEMS, COMPLEX_ITEM, ARRAY_ITEM } list_items;
list_items array_from_real_list(lua_State *L, int index, operand_defaults defaults, clc_dtype type,
                                clc_array **out);

/* What the items of a nested list lose as floats (see graph/mixed.h), or NULL. Pushes a holder. */
clc_array *push_list_rests(lua_State *L, int index, clc_engine *engine);

/* Pushes a new array's handle, and returns where to store its value. */
clc_array **new_array(lua_State *L);

/* The same for a value that the script never sees. */
static inline clc_array **new_temporary(lua_State *L) {
  return new_handle(L, CLC_INTERNAL);
}

/* Gets the elements, which last until it returns. Returns the number of results that it has pushed.
 */
typedef int element_reader(lua_State *L, const clc_array *array, const void *elements);

/* Pushes a reading, and returns where to store the array that it is to read. Then use as
 * `return return_read(L)`, which gives nil, "timeout" once the deadline has passed. */
clc_array **new_reading(lua_State *L, double deadline, element_reader *then);
int return_read(lua_State *L);

/* The same for a new array of rank 0, whose reference it takes over. It raises the `status` of
 * making it, if that has failed. */
int return_element(lua_State *L, clc_status status, clc_array *const *made, double deadline);

/* For a reader that has pushed nothing yet: the host array with its elements, borrowed; or NULL. */
clc_host *reading_host(lua_State *L);

/* The reader that gives a Lua value for rank 0, and else nested lists. */
element_reader push_lists;

/* Use as `return check_code(...)`. Raises if the script's code, which may be NULL, does not
 * compile. Otherwise returns then(L). It waits only for code that is not plain. */
int check_code(lua_State *L, clc_engine *engine, const clc_snippet *snippet, double deadline,
               lua_CFunction then);

/* The code at `index` that combines two elements: text, or for the library a function that it has
 * compiled. May push a holder. */
clc_snippet *check_pair_code(lua_State *L, int index, clc_engine *engine, clc_dtype type);

/* Use as `return return_arrays(L, n)`: keeps graphs and memory bounded, and returns the top n
 * values, the last an array. It never suspends, so that `x = x + 1` is atomic between tasks. */
int return_arrays(lua_State *L, int count);
int return_array(lua_State *L);

/* Applies an operation of one input and one result, and returns that. */
int return_operation(lua_State *L, const clc_operation *operation, clc_array *input,
                     const void *attributes);

/* Ends a call that has changed the array at 1. */
int return_written(lua_State *L);

/* Pushes a:mean(axis, options) if that is of floats and has the usual arguments. It spares a norm
 * most of the time that the library's function takes. */
bool push_usual_mean(lua_State *L);

/* As return_array, for a caller that has the array's value at hand. */
int return_value(lua_State *L, clc_array *value);

/* The same for a call whose work is done, and which may suspend if the device is far behind. */
int throttle_arrays(lua_State *L, clc_engine *engine, int count);

/* Before a write in place, to spare a copy of the array. What shares its elements may be only
 * garbage, or the `value` that is to be written, if that is not NULL. This collects the one and
 * evaluates the other. */
void free_for_writing(lua_State *L, int index, const clc_slices *slices, clc_array *value);

/* Pushes a holder of a context's engine. NULL is for the default context. */
clc_engine *push_engine(lua_State *L, clc_context *context);

/* A whole number. */
int64_t check_integer(lua_State *L, int index, const char *what);

/* A count or a list of counts. */
clc_shape check_shape(lua_State *L, int index);

/* An axis from 1, or from the end if negative; returned from 0. */
unsigned check_axis(lua_State *L, int index, unsigned rank);

/* An axis or a list of distinct ones, as a bit for each. */
unsigned check_axes(lua_State *L, int index, unsigned rank);

clc_dtype check_dtype(lua_State *L, int index);

/* A constructor's last argument: nil, a type, or { type =, context = }. Leaves `*type` alone if
 * none is given. Pushes a value that keeps the engine alive. */
clc_engine *check_placement(lua_State *L, int index, clc_dtype *type);

/* Only reads that argument. Returns its context, or NULL. */
clc_context *read_placement(lua_State *L, int index, clc_dtype *type);

/* A Lua value that `type` holds without a change of meaning, and one stored element as a Lua
 * value: a boolean for bool. */
clc_number check_number(lua_State *L, int index, clc_dtype type, const char *what);
void push_element(lua_State *L, clc_dtype type, const void *bytes);

/* Sets functions in the module's table, on top of the stack, and gives them to arrays too. */
void add_array_methods(lua_State *L, const entry *functions);

extern const entry make_functions[], load_functions[];

/* Each adds its functions, with the module's table on top, once for each Lua state. */
void open_array_value(lua_State *L);
void open_array_elementwise(lua_State *L);
void open_array_shape(lua_State *L);
void open_array_reduce(lua_State *L);
void open_array_save(lua_State *L);
void open_array_library(lua_State *L);

/* What the functions of lib/array get as `internal`. */
extern const entry array_internals[], complex_internals[], elementwise_internals[],
    list_internals[], mask_internals[], reduce_internals[];

/* Adds what lib/compiler needs to that table, which is on top. */
void set_compiler_internals(lua_State *L);

/* Pushes `internal.ops`. */
void push_operations(lua_State *L);

/* As check_operand, but a list is read as elements of `type`. */
clc_array *check_typed_operand(lua_State *L, int index, clc_engine *engine, clc_dtype type);

/* A value to assign into `target`. */
static inline clc_array *check_assigned(lua_State *L, int index, const clc_array *target) {
  return check_typed_operand(L, index, target->engine, target->type);
}

/* a[key] and a[key] = value, for any key but a name. */
int array_index(lua_State *L);
int array_assign(lua_State *L);

/* The same for a key with an array in it, or a complex array that has passed check_writable. */
int index_by_arrays(lua_State *L);
int assign_by_arrays(lua_State *L);

/* As a[key] for a key with no array in it, but a single element stays an array. */
int array_slice(lua_State *L);

/* For the files of clcore.sparse; see load.c and save.c. */
int load_matrix(lua_State *L);
int save_matrix(lua_State *L);

int array_tostring(lua_State *L);

/* The module's prepare_array and prepared_array. */
clc_event *prepare_array_argument(lua_State *L, int index, bool writes);
clc_buffer *array_argument(lua_State *L, int index);
const clc_type *array_argument_type(lua_State *L, int index, size_t *nbytes, clc_context **context);
