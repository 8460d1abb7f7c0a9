/* An array as text. */
#include "array/io/print.h"
#include "lua/array/array.h"

#include <math.h>

static int print_elements(lua_State *L, const clc_array *shown, const void *elements) {
  clc_text *text = new_text(L);
  const clc_array *array = check_first_part(L, 1);
  const char *type =
      test_complex(L, 1) ? complex_type_name(array->type) : clc_dtypes[array->type].name;
  check(L, clc_array_print(array, type, shown, elements, text));
  lua_pushlstring(L, text->data, text->size);
  return 1;
}

static clc_status pairs_shown(const clc_variable *complex, clc_array **out) {
  CLC_AUTO clc_array *real = NULL;
  CLC_AUTO clc_array *imaginary = NULL;
  CLC_TRY(clc_array_shown(complex->parts[0]->value, &real));
  CLC_TRY(clc_array_shown(complex->parts[1]->value, &imaginary));
  return clc_operate(&(clc_request){&clc_interleave_operation, (clc_array *[]){real, imaginary}, 2},
                     out);
}

int array_tostring(lua_State *L) {
  clc_array **shown = new_reading(L, INFINITY, print_elements);
  const clc_variable *complex = test_complex(L, 1);
  check(L, complex ? pairs_shown(complex, shown) : clc_array_shown(check_array(L, 1), shown));
  return return_read(L);
}
