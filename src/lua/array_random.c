/* Random arrays. Each Lua state has one generator: a seed, and a count of the arrays since then. */
#include "array/random.h"
#include "lua/array_algorithms.h"

#include <sys/random.h>

typedef struct {
  uint64_t seed, draws;
} generator;

/* Like math.random, it starts from a seed of its own. */
static generator *get_generator(lua_State *L) {
  push_private(L, "array generator", NULL);
  if (lua_rawgeti(L, -1, 1) == LUA_TNIL) {
    lua_pop(L, 1);
    generator *fresh = new_scratch(L, sizeof *fresh);
    fresh->draws = 0;
    if (getentropy(&fresh->seed, sizeof fresh->seed)) fail(L, "the system gave no random seed");
    lua_pushvalue(L, -1);
    lua_rawseti(L, -3, 1);
  }
  generator *self = lua_touserdata(L, -1);
  lua_pop(L, 2);
  return self;
}

/* The shape is at 1, and the call has `arity` arguments. */
static int draw(lua_State *L, clc_engine *engine, clc_random random, clc_dtype type, int arity,
                lua_CFunction again) {
  clc_shape shape = check_shape(L, 1);
  generator *self = get_generator(L);
  clc_array **result = new_array(L);
  random.seed = self->seed;
  random.draw = self->draws;
  clc_status status = clc_array_random(engine, &random, type, &shape, result);
  if (status) return retry(L, status, engine, arity, again);
  self->draws++;
  return return_arrays(L, 1);
}

static int draw_floats(lua_State *L, clc_distribution distribution, lua_CFunction again) {
  clc_dtype type = CLC_FLOAT;
  clc_engine *engine = check_placement(L, 2, &type);
  if (!clc_dtype_is_float(type))
    fail(L, "needs a float type, got %s (see integers)", clc_dtypes[type].name);
  return draw(L, engine, (clc_random){.distribution = distribution}, type, 2, again);
}

/* A.random(shape [, placement]) -> array */
static int array_random(lua_State *L) {
  return draw_floats(L, CLC_UNIFORM, array_random);
}

/* A.normal(shape [, placement]) -> array */
static int array_normal(lua_State *L) {
  return draw_floats(L, CLC_NORMAL, array_normal);
}

/* A.integers(shape, low, high [, placement]) -> array */
static int array_integers(lua_State *L) {
  clc_dtype type = CLC_LONG;
  clc_engine *engine = check_placement(L, 4, &type);
  if (type == CLC_BOOL || clc_dtype_is_float(type))
    fail(L, "needs an integer type, got %s", clc_dtypes[type].name);
  int64_t low = check_number(L, 2, type, "low").integer;
  int64_t high = check_number(L, 3, type, "high").integer;
  if (type == CLC_ULONG ? (uint64_t)low > (uint64_t)high : low > high)
    fail(L, "low is %lld, above high, %lld", (long long)low, (long long)high);
  clc_random random = {CLC_INTEGERS, .low = (uint64_t)low, .high = (uint64_t)high};
  return draw(L, engine, random, type, 4, array_integers);
}

/* A.seed(n) */
static int array_seed(lua_State *L) {
  uint64_t seed = (uint64_t)check_number(L, 1, CLC_LONG, "the seed").integer;
  *get_generator(L) = (generator){seed, 0};
  return 0;
}

static const entry functions[] = {
    {"random", array_random, 2},
    {"normal", array_normal, 2},
    {"integers", array_integers, 4},
    {"seed", array_seed, 1},
    {0},
};

void open_array_random(lua_State *L) {
  add_array_functions(L, functions, false);
}
