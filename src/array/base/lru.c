#include "array/base/lru.h"

#include <search.h>

typedef struct {
  const void *key; /* follows it */
  size_t size;
  void *object;
  clc_link link;
} item;

static int compare(const void *left, const void *right) {
  const item *a = left, *b = right;
  return a->size == b->size ? memcmp(a->key, b->key, a->size) : a->size < b->size ? -1 : 1;
}

static void forget(clc_lru *table, item *old) {
  tdelete(old, &table->tree, compare);
  clc_list_remove(&table->use_order, &old->link);
  clc_release(old->object);
  free(old);
}

void *clc_lru_find(clc_lru *table, const void *key, size_t size) {
  item **found = tfind(&(item){.key = key, .size = size}, &table->tree, compare);
  if (!found) return NULL;
  clc_list_remove(&table->use_order, &(*found)->link);
  clc_list_append(&table->use_order, &(*found)->link);
  return (*found)->object;
}

clc_status clc_lru_add(clc_lru *table, const void *key, size_t size, void *object, size_t most) {
  if (clc_lru_find(table, key, size)) forget(table, CLC_OWNER(table->use_order.last, item, link));
  if (table->use_order.count >= most) forget(table, CLC_OWNER(table->use_order.first, item, link));
  item *fresh = CLC_TRY_ALLOC(malloc(sizeof *fresh + size));
  *fresh = (item){.key = memcpy(fresh + 1, key, size), .size = size};
  if (!tsearch(fresh, &table->tree, compare)) {
    free(fresh);
    return CLC_FAIL_MEMORY();
  }
  fresh->object = clc_retain(object);
  clc_list_append(&table->use_order, &fresh->link);
  return CLC_OK;
}

void clc_lru_clear(clc_lru *table) {
  CLC_EACH (item, old, &table->use_order, link)
    forget(table, old);
}
