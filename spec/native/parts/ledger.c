#include "ledger.h"

#include <assert.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *ledger;
static void *walk_data;

static void walk(void (*visit)(const void *, VISIT, int), void *data) {
  walk_data = data;
  twalk(ledger, visit);
  walk_data = NULL;
}

static int compare(const void *a, const void *b) {
  return memcmp(a, b, sizeof(void *));
}

static bool is_inside(size_t edge, cl_buffer_region region) {
  return edge > region.origin && edge < region.origin + region.size;
}

/* NVIDIA crashes, sometimes, when it releases a sub-buffer that has a twin, or that a newer one
 * cuts. */
static void refuse_overlap(const void *node, VISIT visit, int depth) {
  const account *other = *(account *const *)node, *going = walk_data;
  (void)visit, (void)depth;
  if (other == going || other->parent != going->parent) return;
  assert(memcmp(&other->region, &going->region, sizeof going->region) != 0);
  assert(other->age < going->age ||
         !(is_inside(other->region.origin, going->region) ||
           is_inside(other->region.origin + other->region.size, going->region)));
}

account ledger_note(const void *handle, const char *maker, long change, bool polled, bool doomed) {
  if (!handle) return (account){0};
  pthread_mutex_lock(&lock);
  account **found = tfind(&handle, &ledger, compare);
  account *self = found ? *found : calloc(1, sizeof *self);
  assert(self);
  if (!found) {
    *self = (account){.handle = handle, .maker = maker};
    tsearch(self, &ledger, compare);
  }
  account before = *self;
  self->references += change;
  self->polled |= polled;
  self->doomed |= doomed;
  if (self->references < 0 || (!change && !found)) {
    (void)fprintf(stderr, "shim: %s on an object with no reference\n", maker);
    abort();
  }
  if (!self->references) {
    if (self->parent) walk(refuse_overlap, self);
    tdelete(self, &ledger, compare);
    free(self);
  }
  pthread_mutex_unlock(&lock);
  return before;
}

void ledger_watch_region(cl_mem handle, cl_mem parent, cl_buffer_region region) {
  pthread_mutex_lock(&lock);
  account *fresh = *(account **)tfind((const void *)&handle, &ledger, compare);
  static long made;
  fresh->age = ++made;
  fresh->parent = parent;
  fresh->region = region;
  pthread_mutex_unlock(&lock);
}

enum { LONGEST_LIST = 1 << 18 };

static void list_account(const void *node, VISIT visit, int depth) {
  char *list = walk_data;
  size_t length = strlen(list);
  (void)depth;
  if (visit == postorder || visit == leaf)
    (void)snprintf(list + length, LONGEST_LIST - length, "%s ", (*(account **)node)->maker);
}

int ledger_held(lua_State *L) {
  char list[LONGEST_LIST] = "";
  pthread_mutex_lock(&lock);
  walk(list_account, list);
  pthread_mutex_unlock(&lock);
  lua_pushstring(L, list);
  return 1;
}
