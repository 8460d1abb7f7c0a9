/* Arrays from nested lists. */
#include "lua/array/array.h"

#include "lua/support/value.h"

#include <stdio.h>

typedef struct {
  lua_State *L;
  clc_shape shape;
  size_t at[CLC_MAX_RANK]; /* the indices of the current item, from 1 */
  clc_dtype type;
  unsigned char *next; /* NULL while the type is being found */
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

static void read_element(reader *self, int kind) {
  lua_State *L = self->L;
  if (kind != LUA_TNUMBER && kind != LUA_TBOOLEAN) refuse_element(self);
  if (!self->next) {
    if (kind == LUA_TNUMBER && self->type != CLC_FLOAT)
      self->type = lua_isinteger(L, -1) ? CLC_LONG : CLC_FLOAT;
    return;
  }
  if (kind == LUA_TBOOLEAN || self->type == CLC_BOOL)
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
    lua_pop(L, 1);
  }
}

void array_from_list(lua_State *L, int index, company others, clc_dtype type, clc_array **out) {
  clc_engine *engine = others.engine;
  luaL_checkstack(L, CLC_MAX_RANK + LUA_MINSTACK, NULL);
  reader self = {.L = L, .shape = measure(L, index), .type = type};
  size_t count = 0;
  check(L, clc_shape_count(&self.shape, &count));
  if (count > engine->context->max_alloc_size)
    fail(L, "a list of shape %s is above the device's max_mem_alloc_size",
         clc_shape_text(&self.shape).text);

  clc_host **host = new_handle(L, CLC_INTERNAL);
  lua_pushvalue(L, index);
  if (type == CLC_NO_DTYPE) {
    self.type = count ? CLC_BOOL : CLC_FLOAT;
    read_list(&self, 0);
    if (self.type == CLC_FLOAT) self.type = others.real;
  }
  unsigned char nothing = 0;
  check(L, clc_host_staging(engine->context, clc_dtype_stored(self.type), count, host));
  self.next = count ? (*host)->data : &nothing;
  read_list(&self, 0);
  check(L, clc_array_upload(engine, self.type, &self.shape, *host, out));
  release_handle(L, lua_gettop(L) - 1);
  lua_pop(L, 2);
}
