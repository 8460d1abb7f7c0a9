#include "core/memory/chain.h"

void clc_chain_split(clc_chain *chain, const clc_order *order) {
  chain->first = chain->second = *order;
  chain->first.event = &chain->filled;
  chain->second.after = &chain->filled;
  chain->second.after_count = 1;
}

clc_status clc_chain_begin(clc_chain *chain, const clc_order *order, const clc_type *type,
                           size_t count) {
  clc_chain_split(chain, order);
  return clc_buffer_create(order->queue->context, type, count,
                           &(clc_buffer_options){.uninitialized = true}, &chain->scratch);
}

void clc_chain_end(clc_chain *chain) {
  clc_release(chain->filled);
  clc_release(chain->scratch);
}
