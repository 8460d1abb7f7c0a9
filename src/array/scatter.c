#include "array/scatter.h"

#include "array/algorithm.h"
#include "array/elementwise.h"
#include "array/sort.h"
#include "embedded.h"

#include <math.h>

enum { CPU_SPAN = 4096, LEAST_CHUNK = 256 };

/* A launch over every element of the dense array. */
typedef struct {
  size_t span, groups;
} spread;

static spread spread_over(const clc_scatter *where) {
  const clc_engine *engine = where->places->engine;
  size_t span = engine->cpu_shaped ? CPU_SPAN : 1;
  return (spread){span,
                  clc_divide_up(where->places->count * where->inner, span * engine->group_size)};
}

static clc_status define_moves(clc_text *defines, const clc_array *array) {
  return clc_define(defines, clc_style_of(array->engine), "#define T %s\n",
                    clc_bits_name(array->type));
}

clc_status clc_scatter_resolve(clc_array *indices, size_t length, size_t stride, clc_array *fault,
                               unsigned key, clc_array **out) {
  clc_engine *engine = indices->engine;
  CLC_TEXT(defines);
  CLC_TRY(clc_define(&defines, clc_style_of(engine), "#define INDEX %s\n",
                     clc_dtypes[indices->type].name));
  clc_template code = {clc_embedded_scatter_cl, defines.data, "scatter_resolve", NULL};
  CLC_AUTO clc_array *places = NULL;
  CLC_TRY(clc_array_evaluate(indices));
  CLC_TRY(clc_array_create(engine, CLC_LONG, &indices->shape, &places));
  CLC_TRY(CLC_LAUNCH_ITEMS(engine, &code, indices->count, CLC_ARRAY_ARG(indices),
                           CLC_ARRAY_ARG(places), CLC_ARRAY_ARG(fault),
                           CLC_INTEGER_ARG(indices->count), CLC_INTEGER_ARG(length),
                           CLC_INTEGER_ARG(stride), CLC_INTEGER_ARG(key)));
  *out = clc_retain(places);
  return CLC_OK;
}

clc_status clc_scatter_take(const clc_scatter *where, clc_array *array, const clc_shape *shape,
                            clc_array **out) {
  clc_engine *engine = array->engine;
  CLC_TEXT(defines);
  CLC_TRY(define_moves(&defines, array));
  clc_template code = {clc_embedded_scatter_cl, defines.data, "scatter_take", NULL};
  CLC_AUTO clc_array *taken = NULL;
  CLC_TRY(clc_array_evaluate(array));
  CLC_TRY(clc_array_create(engine, array->type, shape, &taken));
  spread all = spread_over(where);
  CLC_TRY(CLC_LAUNCH(engine, &code, all.groups, engine->group_size, CLC_ARRAY_ARG(array),
                     CLC_ARRAY_ARG(taken), CLC_ARRAY_ARG(where->places),
                     CLC_ARRAY_ARG(where->columns), CLC_INTEGER_ARG(where->places->count),
                     CLC_INTEGER_ARG(where->inner), CLC_INTEGER_ARG(all.span)));
  *out = clc_retain(taken);
  return CLC_OK;
}

static clc_status sort_places(const clc_scatter *where, size_t limit, clc_array **sorted,
                              clc_array **order) {
  CLC_AUTO clc_array *list = NULL;
  CLC_TRY(clc_array_flat(where->places, &list));
  CLC_TRY(clc_array_evaluate(list));
  return clc_array_sort_places(list, limit, sorted, order);
}

clc_status clc_scatter_put(const clc_scatter *where, clc_array **target, clc_array *values) {
  clc_engine *engine = values->engine;
  if (!values->count) return CLC_OK;
  CLC_TEXT(defines);
  CLC_TRY(define_moves(&defines, values));
  clc_template code = {clc_embedded_scatter_cl, defines.data, "scatter_put", NULL};
  CLC_AUTO clc_array *source = clc_retain(values);
  CLC_AUTO clc_array *places = NULL;
  CLC_AUTO clc_array *order = NULL;
  CLC_TRY(clc_array_evaluate(source));
  if (where->ascending)
    places = clc_retain(where->places);
  else
    CLC_TRY(sort_places(where, (*target)->count - 1, &places, &order));
  CLC_TRY(clc_array_own(target));
  spread all = spread_over(where);
  return CLC_LAUNCH(engine, &code, all.groups, engine->group_size, CLC_ARRAY_ARG(*target),
                    CLC_ARRAY_ARG(source), CLC_ARRAY_ARG(places), CLC_ARRAY_ARG(where->columns),
                    CLC_ARRAY_ARG(order), CLC_INTEGER_ARG(places->count),
                    CLC_INTEGER_ARG(where->inner), CLC_INTEGER_ARG(all.span));
}

/* For any type but half. */
static clc_status add(const clc_scatter *where, clc_array **target, clc_array *values) {
  clc_engine *engine = values->engine;
  clc_dtype type = (*target)->type;
  CLC_TEXT(defines);
  CLC_TRY(clc_define(&defines, clc_style_of(engine), "#define T %s\n#define ADD(a, b) (a %c b)\n",
                     clc_dtype_is_float(type) ? clc_dtypes[type].name : clc_bits_name(type),
                     type == CLC_BOOL ? '|' : '+'));
  clc_template lead = {clc_embedded_scatter_cl, defines.data, "scatter_lead", NULL};
  clc_template finish = {clc_embedded_scatter_cl, defines.data, "scatter_add", NULL};
  size_t count = where->places->count;
  size_t chunk = clc_at_least((size_t)sqrt((double)count), LEAST_CHUNK);
  size_t chunks = clc_divide_up(count, chunk);
  CLC_AUTO clc_array *source = NULL;
  CLC_AUTO clc_array *places = NULL;
  CLC_AUTO clc_array *order = NULL;
  CLC_AUTO clc_array *leads = NULL;
  CLC_TRY(clc_array_dense(values, type, &source));
  CLC_TRY(sort_places(where, (*target)->count - 1, &places, &order));
  if (chunks > 1) {
    CLC_TRY(clc_array_scratch(engine, type, chunks * where->inner, &leads));
    CLC_TRY(CLC_LAUNCH_ITEMS(engine, &lead, leads->count, CLC_ARRAY_ARG(leads),
                             CLC_ARRAY_ARG(source), CLC_ARRAY_ARG(places), CLC_ARRAY_ARG(order),
                             CLC_INTEGER_ARG(count), CLC_INTEGER_ARG(where->inner),
                             CLC_INTEGER_ARG(chunk)));
  }
  CLC_TRY(clc_array_own(target));
  spread all = spread_over(where);
  return CLC_LAUNCH(engine, &finish, all.groups, engine->group_size, CLC_ARRAY_ARG(*target),
                    CLC_ARRAY_ARG(source), CLC_ARRAY_ARG(places), CLC_ARRAY_ARG(where->columns),
                    CLC_ARRAY_ARG(order), CLC_ARRAY_ARG(leads), CLC_INTEGER_ARG(count),
                    CLC_INTEGER_ARG(where->inner), CLC_INTEGER_ARG(all.span),
                    CLC_INTEGER_ARG(chunk));
}

clc_status clc_scatter_add(const clc_scatter *where, clc_array **target, clc_array *values) {
  if (!values->count) return CLC_OK;
  if ((*target)->type != CLC_HALF) return add(where, target, values);
  CLC_AUTO clc_array *before = clc_retain(*target);
  CLC_AUTO clc_array *floats = NULL;
  CLC_TRY(clc_array_cast(before, CLC_FLOAT, &floats));
  CLC_TRY(add(where, &floats, values));
  CLC_TRY(clc_array_cast(floats, CLC_HALF, target));
  clc_release(before);
  return CLC_OK;
}
