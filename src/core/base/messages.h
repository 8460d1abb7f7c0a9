/* A driver's own messages about a context. They arrive on any thread, and wait here. */
#pragma once

#include "core/base/system.h"

typedef struct clc_messages clc_messages;

/* Each message signals the wakeup. Returns NULL if memory has run out. */
clc_messages *clc_messages_open(clc_wakeup *wakeup);
void clc_messages_close(clc_messages *self);

/* The driver's callback. Its last argument is clc_messages_key, since a driver may call it after
 * clc_messages_close. */
void CL_CALLBACK clc_messages_post(const char *message, const void *data, size_t size, void *key);
void *clc_messages_key(const clc_messages *self);

/* The oldest message, which stays until it is dropped, or NULL. */
const char *clc_messages_peek(clc_messages *self);
void clc_messages_drop(clc_messages *self);
