/* The strings of a loaded file, as Lua values. */
#include "lua/array/files.h"

static uint32_t character_at(const clc_member *member, size_t i) {
  return member->npy.type == CLC_UINT ? ((const uint32_t *)member->elements)[i]
                                      : ((const uint8_t *)member->elements)[i];
}

static void push_string(lua_State *L, const clc_member *member, size_t index) {
  size_t length = member->npy.text_length, start = index * length;
  while (length && !character_at(member, start + length - 1))
    length--;
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  for (size_t i = start; i < start + length; i++) {
    uint32_t code = character_at(member, i);
    if (member->npy.type != CLC_UINT || code < 0x80) {
      luaL_addchar(&text, (char)code);
    } else {
      lua_pushfstring(L, "%U", (long)code);
      luaL_addvalue(&text);
    }
  }
  luaL_pushresult(&text);
}

/* Pushes nested lists for the axes from `axis` on. `first` is the index of their first string. */
static void push_lists_from(lua_State *L, const clc_member *member, unsigned axis, size_t first) {
  const clc_shape *shape = &member->npy.shape;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (axis == shape->rank) {
    push_string(L, member, first);
    return;
  }
  size_t step = 1;
  for (unsigned other = 0; other < shape->rank; other++)
    if (member->npy.fortran_order ? other < axis : other > axis) step *= shape->dims[other];
  lua_newtable(L);
  for (size_t i = 0; i < shape->dims[axis]; i++) {
    push_lists_from(L, member, axis + 1, first + i * step);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

void push_strings(lua_State *L, const clc_member *member) {
  push_lists_from(L, member, 0, 0);
}

int push_names(lua_State *L, const clc_text *names) {
  if (!names->size) return 0;
  lua_newtable(L);
  for (size_t at = 0, column = 1; at < names->size; at += strlen(names->data + at) + 1) {
    lua_pushstring(L, names->data + at);
    lua_rawseti(L, -2, (lua_Integer)column++);
  }
  return 1;
}
