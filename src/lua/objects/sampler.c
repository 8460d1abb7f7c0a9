#include "core/memory/sampler.h"

#include "lua/objects/classes.h"
#include "lua/support/options.h"

/* In the order of OpenCL's constants, which are consecutive. */
static const char *const addressings[] = {"none",   "clamp_to_edge",   "clamp",
                                          "repeat", "mirrored_repeat", NULL};
static const char *const filters[] = {"nearest", "linear", NULL};

static clc_sampler *check_sampler(lua_State *L) {
  return check_object(L, 1, CLC_SAMPLER);
}

/* ctx:sampler([options]) -> sampler */
static int context_sampler(lua_State *L) {
  clc_context *context = check_object(L, 1, CLC_CONTEXT);
  check_options(L, 2, "normalized addressing filter");
  clc_sampling how = {
      .normalized = opt_boolean(L, 2, "normalized", false),
      .addressing = CL_ADDRESS_NONE + opt_choice(L, 2, "addressing", addressings,
                                                 CL_ADDRESS_CLAMP_TO_EDGE - CL_ADDRESS_NONE),
      .filter = CL_FILTER_NEAREST + opt_choice(L, 2, "filter", filters, 0),
  };
  check(L, clc_sampler_create(context, how, new_handle(L, CLC_SAMPLER)));
  return 1;
}

static const char *addressing_of(const clc_sampler *sampler) {
  return addressings[sampler->how.addressing - CL_ADDRESS_NONE];
}

static const char *filter_of(const clc_sampler *sampler) {
  return filters[sampler->how.filter - CL_FILTER_NEAREST];
}

static int sampler_addressing(lua_State *L) {
  lua_pushstring(L, addressing_of(check_sampler(L)));
  return 1;
}

static int sampler_filter(lua_State *L) {
  lua_pushstring(L, filter_of(check_sampler(L)));
  return 1;
}

static int sampler_tostring(lua_State *L) {
  const clc_sampler *sampler = check_sampler(L);
  lua_pushfstring(L, "sampler<%s, %s%s> on %s", filter_of(sampler), addressing_of(sampler),
                  sampler->how.normalized ? ", normalized" : "",
                  sampler->context->devices[0]->name);
  return 1;
}

const handle_class sampler_class = {
    .kind = CLC_SAMPLER,
    .properties = ENTRIES({"addressing", sampler_addressing, 1}, {"filter", sampler_filter, 1},
                          MEMBER("normalized", clc_sampler, how.normalized),
                          MEMBER("context", clc_sampler, context)),
    .context_methods = ENTRIES({"sampler", context_sampler, 2}),
    .tostring = sampler_tostring,
};
