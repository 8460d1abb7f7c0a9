/* Arrays from nested lists. */
#include "lua/array/array.h"

#include "array/graph/mixed.h"

/* What is stored for a number: itself, its rest, or the value of the type next below or above it.
 */
typedef enum { ITSELF, REST, BELOW, ABOVE } conversion;

typedef struct {
  lua_State *L;
  conversion how;
  clc_shape shape;
  size_t at[CLC_MAX_RANK]; /* the indices of the current item, from 1 */
  clc_dtype type;
  unsigned char *next; /* NULL while the type is being found */
  list_items items;
  bool may_stop, has_large, has_rest;
  lua_Integer outside[2]; /* how many are below the type's range, and above */
} reader;

/* "[2][3]" */
static clc_shape_words path(const reader *self, unsigned depth) {
  clc_shape_words words = {""};
  size_t used = 0;
  for (unsigned axis = 0; axis < depth; axis++)
    used += (size_t)snprintf(words.text + used, sizeof words.text - used, "[%zu]", self->at[axis]);
  return words;
}

/* The first items give the shape, which all the others must have. */
static clc_shape measure(lua_State *L, int index) {
  clc_shape shape = {0};
  lua_pushvalue(L, index);
  while (lua_istable(L, -1)) {
    if (shape.rank == CLC_MAX_RANK) fail(L, "an array has at most %d dimensions", CLC_MAX_RANK);
    shape.dims[shape.rank++] = lua_rawlen(L, -1);
    lua_rawgeti(L, -1, 1);
    lua_remove(L, -2);
  }
  lua_pop(L, 1);
  return shape;
}

static _Noreturn void refuse_element(const reader *self) {
  lua_State *L = self->L;
  int top = lua_gettop(L);
  char what[sizeof(clc_shape_words) + 8];
  snprintf(what, sizeof what, "element %s", path(self, self->shape.rank).text);
  if (handle_kind(L, top) == CLC_ARRAY) fail(L, "%s is an array: join arrays with stack", what);
  if (lua_istable(L, top) && push_option(L, top, "im"))
    fail(L, "%s is complex: make the list an array of cfloat or cdouble first", what);
  if (self->next) check_number(L, top, self->type, what);
  fail(L, "%s needs a number or a boolean, got %s", what, describe(L, top));
}

static clc_number convert(reader *self) {
  lua_State *L = self->L;
  clc_array room;
  const clc_array *given = weak_number(L, -1, NULL, &room);
  if (lua_isboolean(L, -1)) room.number.real = lua_toboolean(L, -1);
  if (self->how == REST) {
    clc_number rest = clc_rest_of(given->type, given->number);
    self->has_rest |= rest.integer != 0;
    return rest;
  }
  int side = 0;
  clc_number next =
      clc_number_beside(self->type, given->type, given->number, self->how == ABOVE, &side);
  self->outside[side > 0] += side != 0;
  return next;
}

static void read_element(reader *self, int kind) {
  lua_State *L = self->L;
  if (kind != LUA_TNUMBER && kind != LUA_TBOOLEAN) {
    int top = lua_gettop(L);
    const clc_array *array = test_first_part(L, top);
    if (array && !array->shape.rank) self->items = ARRAY_ITEM;
    if (kind == LUA_TTABLE && (push_option(L, top, "re") || push_option(L, top, "im")))
      self->items = COMPLEX_ITEM;
    if (self->items && self->may_stop) return;
    lua_settop(L, top);
    refuse_element(self);
  }
  if (!self->next) {
    if (kind != LUA_TNUMBER) return;
    self->type = lua_isinteger(L, -1) ? CLC_LONG : CLC_FLOAT;
    self->has_large |= self->type == CLC_LONG && !clc_integer_fits_float(lua_tointeger(L, -1));
    return;
  }
  if (self->how != ITSELF)
    clc_number_store(self->type, convert(self), self->next);
  else if (kind == LUA_TBOOLEAN || self->type >= CLC_SCALAR_COUNT)
    clc_number_store(self->type, check_number(L, lua_gettop(L), self->type, "an element"),
                     self->next);
  else if (to_value(L, lua_gettop(L), clc_dtype_stored(self->type), self->next))
    refuse_element(self);
  self->next += clc_dtypes[self->type].size;
}

/* Reads the list on top. The search for the type ends at the first float, which settles it. */
static void read_list(reader *self, unsigned depth) {
  lua_State *L = self->L;
  size_t length = self->shape.dims[depth];
  if (!lua_istable(L, -1) || lua_rawlen(L, -1) != length)
    fail(L, "the list is ragged: item %s needs to be a list of %zu, as in the shape %s",
         path(self, depth).text, length, clc_shape_text(&self->shape).text);
  if (!length) check_keys(L, lua_gettop(L), 0, "", "");
  for (size_t i = 1; i <= length && (self->next || self->type != CLC_FLOAT); i++) {
    self->at[depth] = i;
    int kind = lua_rawgeti(L, -1, (lua_Integer)i);
    if (depth + 1 < self->shape.rank)
      read_list(self, depth + 1);
    else
      read_element(self, kind);
    if (self->items) return;
    lua_pop(L, 1);
  }
}

/* Leaves `*out` alone if it stops at an item, or if its rests are wanted and it has none. */
static void upload(reader *self, int index, operand_defaults defaults, clc_array **out) {
  lua_State *L = self->L;
  clc_engine *engine = defaults.engine;
  luaL_checkstack(L, CLC_MAX_RANK + LUA_MINSTACK, NULL);
  self->shape = measure(L, index);
  size_t count = 0;
  check(L, clc_shape_count(&self->shape, &count));
  if (count > engine->context->max_alloc_size)
    fail(L, "a list of shape %s is above the device's max_mem_alloc_size",
         clc_shape_text(&self->shape).text);

  clc_host **host = new_handle(L, CLC_INTERNAL);
  lua_pushvalue(L, index);
  bool finds_type = self->type == CLC_NO_DTYPE;
  if (finds_type) {
    self->type = count ? CLC_BOOL : CLC_FLOAT;
    read_list(self, 0);
    if (self->items) return;
    if (self->type == CLC_FLOAT) self->type = defaults.real;
  }
  unsigned char nothing = 0;
  check(L, clc_host_staging(engine->context, clc_dtype_stored(self->type), count, host));
  self->next = count ? (*host)->data : &nothing;
  read_list(self, 0);
  self->next = NULL;
  if (self->items) return;
  if (self->how != REST || self->has_rest) {
    check(L, clc_array_upload(engine, self->type, &self->shape, *host, out));
    (*out)->fits_float = finds_type && self->type == CLC_LONG && !self->has_large;
  }
  release_handle(L, lua_gettop(L) - 1);
  lua_pop(L, 2);
}

void array_from_list(lua_State *L, int index, operand_defaults defaults, clc_dtype type,
                     clc_array **out) {
  upload(&(reader){L, .type = type}, index, defaults, out);
}

list_items array_from_real_list(lua_State *L, int index, operand_defaults defaults, clc_dtype type,
                                clc_array **out) {
  reader self = {L, .type = type, .may_stop = true};
  upload(&self, index, defaults, out);
  return self.items;
}

clc_array *push_list_rests(lua_State *L, int index, clc_engine *engine) {
  clc_array **rests = new_temporary(L);
  upload(&(reader){L, REST, .type = CLC_ULONG}, index, (operand_defaults){engine, CLC_FLOAT},
         rests);
  return *rests;
}

/* internal.rests(list, near) -> an array, or nothing */
static int rests(lua_State *L) {
  clc_array *found = push_list_rests(L, 1, check_first_part(L, 2)->engine);
  if (found) *new_array(L) = clc_retain(found);
  return found != NULL;
}

/* internal.beside(list, near, type, up) -> an array, and how many items are below and above the
 * type's range; see clc_number_beside */
static int beside(lua_State *L) {
  reader self = {L, lua_toboolean(L, 4) ? ABOVE : BELOW, .type = check_dtype(L, 3)};
  operand_defaults defaults = defaults_of(check_first_part(L, 2));
  upload(&self, 1, defaults, new_array(L));
  lua_pushinteger(L, self.outside[0]);
  lua_pushinteger(L, self.outside[1]);
  return 3;
}

const entry list_internals[] = {{"rests", rests, 2}, {"beside", beside, 4}, {0}};
