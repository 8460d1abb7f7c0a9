/* The options that a build gives the driver's compiler. */
#pragma once

#include "core/program/build.h"

#define CLC_ARG_INFO "-cl-kernel-arg-info"

/* Appends ours, the context's and the recipe's, and refuses what would crash a driver. */
clc_status clc_options_write(const clc_context *context, const clc_recipe *recipe, clc_text *out);

clc_status clc_options_check_encoding(const clc_context *context, const char *options);

/* Blanks out CLC_ARG_INFO. */
void clc_options_ask_for_no_info(char *options);
