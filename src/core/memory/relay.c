#include "core/memory/relay.h"

void clc_relay_split(clc_relay *relay, const clc_order *order) {
  relay->first = relay->second = *order;
  relay->first.event = &relay->filled;
  relay->second.after = &relay->filled;
  relay->second.after_count = 1;
}

clc_status clc_relay_begin(clc_relay *relay, const clc_order *order, const clc_type *type,
                           size_t count) {
  clc_relay_split(relay, order);
  CLC_AUTO clc_event *upload = NULL;
  return clc_buffer_create(order->queue->context, type, count,
                           &(clc_buffer_options){.uninitialized = true}, &upload, &relay->scratch);
}

void clc_relay_end(clc_relay *relay) {
  clc_release(relay->filled);
  clc_release(relay->scratch);
}
