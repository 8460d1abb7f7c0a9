/* The object behind an array's handle. */
#include "lua/array/tape.h"

void set_variable(clc_variable *variable, clc_array *value) {
  clc_array *old = variable->value;
  variable->value = clc_retain(value);
  clc_release(old);
}

void copy_variable(clc_variable *variable, const clc_variable *original) {
  set_variable(variable, original->value);
  variable->taped = original->taped;
  variable->is_weak = original->is_weak;
}

clc_variable *push_copy(lua_State *L, int index) {
  new_array(L);
  clc_variable *copy = peek_object(L, -1);
  copy_variable(copy, check_object(L, index, CLC_ARRAY));
  return copy;
}

void clear_variable(clc_variable *variable) {
  set_variable(variable, NULL);
  set_scope(variable, NULL);
  for (int which = 0; which < 2; which++) {
    clc_release(variable->parts[which]);
    variable->parts[which] = NULL;
  }
}

static void destroy_variable(void *object) {
  clear_variable(object);
}

static const clc_class variable_class = {
    CLC_ARRAY, sizeof(clc_variable), sizeof(clc_variable), destroy_variable,
    NULL,      CLC_SPARE_VARIABLES};

clc_variable *new_variable(lua_State *L) {
  return clc_new(get_runtime(L), &variable_class);
}

static clc_array *real_value(lua_State *L, const clc_variable *variable) {
  if (variable->parts[0]) refuse_complex(L);
  if (variable->taped.id) check_accepted(L, variable);
  return variable->value;
}

clc_array *test_array(lua_State *L, int index) {
  const clc_variable *variable = test_object(L, index, CLC_ARRAY);
  return variable ? real_value(L, variable) : NULL;
}

clc_array *check_array(lua_State *L, int index) {
  return real_value(L, check_object(L, index, CLC_ARRAY));
}

static clc_array *first_part(const clc_variable *variable) {
  return (variable->parts[0] ? variable->parts[0] : variable)->value;
}

clc_array *test_first_part(lua_State *L, int index) {
  const clc_variable *variable = test_object(L, index, CLC_ARRAY);
  return variable ? first_part(variable) : NULL;
}

clc_array *check_first_part(lua_State *L, int index) {
  return first_part(check_object(L, index, CLC_ARRAY));
}

clc_array **check_writable(lua_State *L, int index) {
  clc_variable *variable = check_object(L, index, CLC_ARRAY);
  if (variable->read_only)
    fail(L, "what indexing, transpose and broadcast_to give is read-only: write a[{ i, j }] = v "
            "in place of a[i][j] = v, or change a :copy() of it");
  /* The call that a finaliser interrupts may be using the value. */
  if (in_finaliser(L)) keep_object(L, variable->value);
  return &variable->value;
}

clc_array **new_array(lua_State *L) {
  clc_variable **variable = new_handle(L, CLC_ARRAY);
  *variable = new_variable(L);
  if (!*variable) fail_core(L);
  set_scope(*variable, current_scope(L));
  return &(*variable)->value;
}

void set_read_only(lua_State *L) {
  ((clc_variable *)peek_object(L, -1))->read_only = true;
}
