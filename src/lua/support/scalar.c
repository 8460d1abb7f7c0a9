#include "lua/support/scalar.h"

#include <math.h>

#define STORE(ctype, value) memcpy(out, &(ctype){(ctype)(value)}, sizeof(ctype))

#define INTEGER(name, ctype)                                                                       \
  static inline bool store_##name(lua_State *L, int index, void *out) {                            \
    int whole = 0;                                                                                 \
    lua_Integer value = lua_tointegerx(L, index, &whole);                                          \
    STORE(ctype, value);                                                                           \
    return whole && (lua_Integer)(ctype)value == value;                                            \
  }                                                                                                \
  static inline void push_##name(lua_State *L, ctype value) {                                      \
    lua_pushinteger(L, value);                                                                     \
  }
INTEGER(char, int8_t)
INTEGER(uchar, uint8_t)
INTEGER(short, int16_t)
INTEGER(ushort, uint16_t)
INTEGER(int, int32_t)
INTEGER(uint, uint32_t)
INTEGER(long, int64_t)

#define REAL(name, ctype, from_double, to_double)                                                  \
  static inline bool store_##name(lua_State *L, int index, void *out) {                            \
    STORE(ctype, from_double(lua_tonumber(L, index)));                                             \
    return true;                                                                                   \
  }                                                                                                \
  static inline void push_##name(lua_State *L, ctype value) {                                      \
    lua_pushnumber(L, to_double(value));                                                           \
  }
REAL(half, uint16_t, clc_half_from_double, clc_half_to_double)
REAL(float, float, , )
REAL(double, double, , )

/* An integer gives its 64 bits; a float gives its value. */
static inline bool store_ulong(lua_State *L, int index, void *out) {
  if (lua_isinteger(L, index)) return store_long(L, index, out);
  double value = lua_tonumber(L, index);
  if (!(value >= 0 && value < 0x1p64 && value == floor(value))) return false;
  STORE(uint64_t, value);
  return true;
}

static inline void push_ulong(lua_State *L, uint64_t value) {
  lua_pushinteger(L, (lua_Integer)value);
}

/* The loops over a list, one pair for each scalar. `take` pops the items in batches, which is
 * faster than one by one. */

enum { BATCH = 32 };

#define X(id, name, ctype)                                                                         \
  static size_t take_##name(lua_State *L, int list, size_t count, char *out) {                     \
    luaL_checkstack(L, BATCH, NULL);                                                               \
    int top = lua_gettop(L);                                                                       \
    size_t i = 0;                                                                                  \
    for (; i < count; i++) {                                                                       \
      if (i % BATCH == 0) lua_settop(L, top);                                                      \
      if (lua_rawgeti(L, list, (lua_Integer)i + 1) != LUA_TNUMBER ||                               \
          !store_##name(L, -1, out + i * sizeof(ctype)))                                           \
        break;                                                                                     \
    }                                                                                              \
    lua_settop(L, top);                                                                            \
    return i;                                                                                      \
  }                                                                                                \
  static inline void load_##name(lua_State *L, const char *bytes) {                                \
    ctype value;                                                                                   \
    memcpy(&value, bytes, sizeof value);                                                           \
    push_##name(L, value);                                                                         \
  }                                                                                                \
  static void give_##name(lua_State *L, size_t count, const char *bytes) {                         \
    for (size_t i = 0; i < count; i++) {                                                           \
      load_##name(L, bytes + i * sizeof(ctype));                                                   \
      lua_rawseti(L, -2, (lua_Integer)i + 1);                                                      \
    }                                                                                              \
  }
CLC_SCALARS(X)
#undef X

const scalar_codec scalar_codecs[] = {
#define X(id, name, ctype) {store_##name, load_##name, take_##name, give_##name},
    CLC_SCALARS(X)
#undef X
};
