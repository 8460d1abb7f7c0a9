/* Two commands that do the work of one, most often by way of a scratch buffer that the first fills
 * and the second empties. This serves what drivers refuse or get wrong, such as an overlap. */
#pragma once

#include "core/memory/buffer.h"

typedef struct {
  clc_buffer *scratch;
  clc_event *filled;
  clc_order first, second; /* these point into the relay, which must not be moved */
} clc_relay;

/* Splits `order` in two. The second command comes after the first, and fails if that does. */
void clc_relay_split(clc_relay *relay, const clc_order *order);

/* The same, and makes the scratch buffer. */
clc_status clc_relay_begin(clc_relay *relay, const clc_order *order, const clc_type *type,
                           size_t count);
void clc_relay_end(clc_relay *relay);

/* CLC_RELAY(relay); declares a relay that is ended with its scope. */
#define CLC_RELAY(name) __attribute__((cleanup(clc_relay_end))) clc_relay name = {0}
