#include "array/random.h"

#include "array/algorithm.h"
#include "array/elementwise.h"
#include "embedded.h"

/* How many elements the 128 bits of one block give. */
static unsigned per_block(const clc_random *random, clc_dtype type) {
  if (random->distribution == CLC_INTEGERS) return random->high - random->low > UINT32_MAX ? 1 : 2;
  return type == CLC_DOUBLE ? 2 : 4;
}

clc_status clc_array_random(clc_engine *engine, const clc_random *random, clc_dtype type,
                            const clc_shape *shape, clc_array **out) {
  clc_dtype computed = clc_dtypes[type].computed;
  unsigned per = per_block(random, type);
  /* With more bits than a half has, rounding could give 1. */
  int precision = type == CLC_HALF && random->distribution == CLC_UNIFORM ? 11 : 24;
  CLC_AUTO clc_array *values = NULL;
  CLC_TRY(clc_array_create(engine, computed, shape, &values));
  CLC_TEXT(defines);
  clc_style style = clc_style_of(engine);
  CLC_TRY(clc_define(&defines, style,
                     "#define T %s\n#define PER %u\n#define PRECISION %d\n"
                     "#define NORMAL %d\n#define INTEGERS %d\n",
                     clc_dtypes[computed].name, per, precision, random->distribution == CLC_NORMAL,
                     random->distribution == CLC_INTEGERS));
  clc_template code = {clc_embedded_random_cl, defines.data, "random_fill", NULL};
  size_t blocks = style == CLC_SERIAL ? 8 : 1; /* BLOCKS in random.cl */
  CLC_TRY(CLC_LAUNCH_ITEMS(
      engine, &code, clc_divide_up(values->count, blocks * per), CLC_ARRAY_ARG(values),
      CLC_INTEGER_ARG(values->count), CLC_INTEGER_ARG(random->seed), CLC_INTEGER_ARG(random->draw),
      CLC_INTEGER_ARG(random->low), CLC_INTEGER_ARG(random->high - random->low + 1)));
  return clc_array_cast(values, type, out);
}
