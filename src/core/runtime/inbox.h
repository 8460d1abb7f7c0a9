/* A driver's own messages about a context. They arrive on any thread, and wait here. */
#pragma once

#include "core/base/system.h"

typedef struct clc_inbox clc_inbox;

/* Each message rings the bell. Returns NULL if memory has run out. */
clc_inbox *clc_inbox_open(clc_bell *bell);
void clc_inbox_close(clc_inbox *inbox);

/* The driver's callback. Its last argument is the inbox's key, since a driver may call it after
 * the inbox has closed. */
void CL_CALLBACK clc_inbox_post(const char *message, const void *data, size_t size, void *key);
void *clc_inbox_key(const clc_inbox *inbox);

/* The oldest message, which stays until it is dropped, or NULL. */
const char *clc_inbox_peek(clc_inbox *inbox);
void clc_inbox_drop(clc_inbox *inbox);
