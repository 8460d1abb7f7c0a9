/* Two commands that do the work of one, most often by way of a scratch buffer that the first fills
 * and the second empties. This serves what drivers refuse or get wrong, such as an overlap. */
#pragma once

#include "core/memory/buffer.h"

typedef struct {
  clc_buffer *scratch;
  clc_event *filled;
  clc_order first, second; /* these point into the chain, which must not be moved */
} clc_chain;

/* Splits `order` in two. The second command comes after the first, and fails if that does. */
void clc_chain_split(clc_chain *chain, const clc_order *order);

/* The same, and makes the scratch buffer. */
clc_status clc_chain_begin(clc_chain *chain, const clc_order *order, const clc_type *type,
                           size_t count);
void clc_chain_end(clc_chain *chain);

/* CLC_CHAIN(chain); declares a chain that is ended with its scope. */
#define CLC_CHAIN(name) __attribute__((cleanup(clc_chain_end))) clc_chain name = {0}
