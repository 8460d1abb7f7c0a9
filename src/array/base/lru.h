/* Objects by a key of bytes, of which the least recently used give way. It holds them. */
#pragma once

#include "core/runtime/object.h"

typedef struct {
  void *tree;
  clc_list use_order;
} clc_lru;

/* Borrowed, or NULL. */
void *clc_lru_find(clc_lru *table, const void *key, size_t size);
/* Replaces what has that key, and keeps at most `most`. */
clc_status clc_lru_add(clc_lru *table, const void *key, size_t size, void *object, size_t most);

void clc_lru_clear(clc_lru *table);
