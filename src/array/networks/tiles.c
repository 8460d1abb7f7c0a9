#include "array/networks/tiles.h"

#include "embedded.h"

clc_status clc_tile_kernels(const clc_call *call, const char *source, size_t columns, size_t depth,
                            const char *defines, clc_kernels **out) {
  clc_engine *engine = call->engine;
  size_t longest = engine->longest_run / 8;
  if (depth > longest)
    return CLC_FAIL("this device's driver cannot sum %zu terms in a loop, only %zu", depth,
                    longest);
  return clc_template_get(engine, &(clc_template){source, CLC_COOPERATING}, out,
                          "#define T %s\n#define SIZE %u\n#define COLUMNS %zu\n%s%s",
                          clc_dtypes[call->type].name, clc_dtypes[call->type].size, columns,
                          defines, clc_embedded_tiles_cl);
}
