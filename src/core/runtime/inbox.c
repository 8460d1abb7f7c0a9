#include "core/runtime/inbox.h"

#include "core/base/list.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_MESSAGES = 256 }; /* later ones are dropped */

struct clc_inbox {
  clc_link link;
  uintptr_t key;
  clc_bell *bell;
  char *messages[MOST_MESSAGES];
  size_t first, count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static clc_list inboxes;
static uintptr_t last_key;

clc_inbox *clc_inbox_open(clc_bell *bell) {
  clc_inbox *inbox = calloc(1, sizeof *inbox);
  if (!inbox) return NULL;
  inbox->bell = bell;
  pthread_mutex_lock(&lock);
  inbox->key = ++last_key;
  clc_list_append(&inboxes, &inbox->link);
  pthread_mutex_unlock(&lock);
  return inbox;
}

void clc_inbox_close(clc_inbox *inbox) {
  if (!inbox) return;
  pthread_mutex_lock(&lock);
  clc_list_remove(&inboxes, &inbox->link);
  pthread_mutex_unlock(&lock);
  while (inbox->count)
    clc_inbox_drop(inbox);
  free(inbox);
}

void *clc_inbox_key(const clc_inbox *inbox) {
  return (void *)inbox->key; // NOLINT(performance-no-int-to-ptr): it is only compared
}

void CL_CALLBACK clc_inbox_post(const char *message, const void *data, size_t size, void *key) {
  (void)data;
  (void)size;
  pthread_mutex_lock(&lock);
  CLC_EACH (clc_inbox, inbox, &inboxes, link) {
    if (clc_inbox_key(inbox) != key || inbox->count == MOST_MESSAGES || !message) continue;
    char *copy = strdup(message);
    if (copy) inbox->messages[(inbox->first + inbox->count++) % MOST_MESSAGES] = copy;
    clc_bell_ring(inbox->bell);
  }
  pthread_mutex_unlock(&lock);
}

const char *clc_inbox_peek(clc_inbox *inbox) {
  pthread_mutex_lock(&lock);
  const char *message = inbox->count ? inbox->messages[inbox->first] : NULL;
  pthread_mutex_unlock(&lock);
  return message;
}

void clc_inbox_drop(clc_inbox *inbox) {
  pthread_mutex_lock(&lock);
  if (inbox->count) {
    free(inbox->messages[inbox->first]);
    inbox->first = (inbox->first + 1) % MOST_MESSAGES;
    inbox->count--;
  }
  pthread_mutex_unlock(&lock);
}
