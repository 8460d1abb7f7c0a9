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
static inline void clc_chain_split(clc_chain *chain, const clc_order *order) {
  chain->first = chain->second = *order;
  chain->first.event = &chain->filled;
  chain->second.after = &chain->filled;
  chain->second.after_count = 1;
}

/* The same, and makes the scratch buffer. */
static inline clc_status clc_chain_begin(clc_chain *chain, const clc_order *order,
                                         const clc_type *type, size_t count) {
  clc_chain_split(chain, order);
  return clc_buffer_create(order->queue->context, type, count,
                           &(clc_buffer_options){.uninitialized = true}, &chain->scratch);
}

static inline void clc_chain_free(clc_chain *chain) {
  clc_release(chain->filled);
  clc_release(chain->scratch);
}
