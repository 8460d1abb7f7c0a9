/* Taking trees apart and building them, for lib/gradients/tree.lua.
 *
 * An outline is a list that describes a tree, depth first. A leaf is false. A branch is its number
 * of keys, its metatable or false, and then each key followed by what it leads to. */
#include "lua/array/tape.h"

enum { MOST_DEPTH = 100, FEW_KEYS = 16 };

typedef struct {
  int trees, outline; /* how many trees there are; and the index of that, before their leaves */
  lua_Integer items, leaves;
  int depth, path[MOST_DEPTH]; /* the indices of the keys that lead here */
} walk;

typedef struct {
  const char *type, *text;
  double number;
  lua_Integer identity, place;
} sorted_key;

/* A table that hides its metatable, as a kernel does, cannot be copied. */
static bool is_branch(lua_State *L, int index) {
  if (!lua_istable(L, index)) return false;
  if (luaL_getmetafield(L, index, "__metatable") == LUA_TNIL) return true;
  lua_pop(L, 1);
  return false;
}

static _Noreturn void refuse(lua_State *L, const char *message) {
  (void)CLC_FAIL("%s", message);
  fail_core_as(L, lua_tostring(L, 1));
}

static _Noreturn void refuse_structure(lua_State *L, const walk *self) {
  lua_pushstring(L, self->depth ? "the trees differ in structure at "
                                : "the trees differ in structure");
  for (int i = 0; i < self->depth; i++) {
    const char *key = luaL_tolstring(L, self->path[i], NULL);
    lua_pushfstring(L, lua_type(L, self->path[i]) == LUA_TSTRING ? ".%s" : "[%s]", key);
    lua_remove(L, -2);
    lua_concat(L, 2);
  }
  refuse(L, lua_tostring(L, -1));
}

static size_t count_keys(lua_State *L, int table, bool *is_list) {
  size_t count = 0;
  *is_list = true;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    count++;
    *is_list = *is_list && lua_isinteger(L, -2) && (size_t)lua_tointeger(L, -2) == count;
  }
  return count;
}

static int in_order(const void *left, const void *right) {
  const sorted_key *a = left, *b = right;
  if (a->type != b->type) return strcmp(a->type, b->type);
  int order =
      a->text ? strcmp(a->text, b->text) : (a->number > b->number) - (a->number < b->number);
  return order ? order : (a->identity > b->identity) - (a->identity < b->identity);
}

/* Pushes a list of at most `most` keys, and gives their number. `keys` is sorted, so that the
 * kernels are the same on every run. */
static size_t push_keys(lua_State *L, int table, size_t most, sorted_key *keys) {
  lua_createtable(L, (int)most, 0);
  int list = lua_gettop(L);
  size_t count = 0;
  for (lua_pushnil(L); count < most && lua_next(L, table); count++) {
    lua_pop(L, 1);
    int type = lua_type(L, -1);
    sorted_key *key = &keys[count];
    *key = (sorted_key){lua_typename(L, type), type == LUA_TSTRING ? lua_tostring(L, -1) : NULL};
    key->number = type == LUA_TNUMBER ? lua_tonumber(L, -1) : lua_toboolean(L, -1);
    key->identity = type == LUA_TNUMBER ? lua_tointeger(L, -1) : (intptr_t)lua_topointer(L, -1);
    key->place = (lua_Integer)count + 1;
    lua_pushvalue(L, -1);
    lua_rawseti(L, list, key->place);
  }
  lua_settop(L, list);
  qsort(keys, count, sizeof *keys, in_order);
  return count;
}

/* Takes the value on top. */
static void add_item(lua_State *L, walk *self) {
  lua_rawseti(L, self->outline, ++self->items);
}

/* Takes the values on top, one of each tree. */
static void visit(lua_State *L, walk *self) {
  int first = lua_gettop(L) - self->trees + 1;
  luaL_checkstack(L, self->trees + LUA_MINSTACK, NULL);
  if (!is_branch(L, first)) {
    self->leaves++;
    for (int tree = self->trees; tree; tree--)
      lua_rawseti(L, self->outline + tree, self->leaves);
    lua_pushboolean(L, false);
    add_item(L, self);
    return;
  }
  if (self->depth == MOST_DEPTH) refuse(L, "a table holds itself, or is nested too deeply");
  bool is_list = false, unused = false;
  size_t count = count_keys(L, first, &is_list);
  for (int other = first + 1; other < first + self->trees; other++)
    if (!is_branch(L, other) || count_keys(L, other, &unused) != count) refuse_structure(L, self);
  sorted_key few[FEW_KEYS],
      *keys = is_list || count <= FEW_KEYS ? few : new_scratch(L, count * sizeof *keys);
  if (!is_list) count = push_keys(L, first, count, keys);
  lua_pushinteger(L, (lua_Integer)count);
  add_item(L, self);
  if (!lua_getmetatable(L, first)) lua_pushboolean(L, false);
  add_item(L, self);

  int key = lua_gettop(L) + 1;
  for (size_t i = 0; i < count; i++) {
    if (is_list)
      lua_pushinteger(L, (lua_Integer)i + 1);
    else
      lua_rawgeti(L, key - 1, keys[i].place);
    lua_pushvalue(L, key);
    add_item(L, self);
    for (int tree = first; tree < first + self->trees; tree++) {
      lua_pushvalue(L, key);
      if (lua_rawget(L, tree) == LUA_TNIL) refuse_structure(L, self);
    }
    self->path[self->depth++] = key;
    visit(L, self);
    self->depth--;
    lua_pop(L, 1);
  }
  lua_settop(L, first - 1);
}

/* internal.leaves(name, tree, ...) -> the number of leaves, the outline, and a list of the leaves
 * of each tree. The others may have a branch where the first has a leaf. */
static int leaves(lua_State *L) {
  walk self;
  self.trees = lua_gettop(L) - 1, self.outline = self.trees + 3;
  self.items = self.leaves = self.depth = 0;
  luaL_checkstack(L, 2 * self.trees + 2, NULL);
  lua_pushnil(L);
  lua_createtable(L, 16, 0);
  for (int tree = 0; tree < self.trees; tree++)
    lua_createtable(L, 4, 0);
  for (int tree = 0; tree < self.trees; tree++)
    lua_pushvalue(L, 2 + tree);
  visit(L, &self);
  lua_pushinteger(L, self.leaves);
  lua_replace(L, self.outline - 1);
  return self.trees + 2;
}

static void push_tree(lua_State *L, lua_Integer *items, lua_Integer *leaves) {
  luaL_checkstack(L, 4, NULL);
  bool is_leaf = lua_rawgeti(L, 1, ++*items) != LUA_TNUMBER;
  int count = (int)lua_tointeger(L, -1);
  lua_pop(L, 1);
  if (is_leaf) {
    lua_rawgeti(L, 2, ++*leaves);
    return;
  }
  lua_Integer metatable = ++*items;
  bool is_named = count && lua_rawgeti(L, 1, *items + 1) != LUA_TNUMBER;
  lua_pop(L, count > 0);
  lua_createtable(L, is_named ? 0 : count, is_named ? count : 0);
  while (count--) {
    lua_rawgeti(L, 1, ++*items);
    push_tree(L, items, leaves);
    lua_rawset(L, -3);
  }
  if (lua_rawgeti(L, 1, metatable) == LUA_TTABLE)
    lua_setmetatable(L, -2);
  else
    lua_pop(L, 1);
}

/* internal.build(outline, leaves) -> tree */
static int build(lua_State *L) {
  push_tree(L, &(lua_Integer){0}, &(lua_Integer){0});
  return 1;
}

const entry tree_internals[] = {{"leaves", leaves, VARARG}, {"build", build, 2}, {0}};
