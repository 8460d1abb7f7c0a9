#include "core/base/messages.h"

#include "core/base/list.h"

enum { MOST_MESSAGES = 256 }; /* later ones are dropped */

struct clc_messages {
  clc_link link;
  uintptr_t key;
  clc_wakeup *wakeup;
  char *messages[MOST_MESSAGES];
  size_t count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static clc_list all_open;
static uintptr_t last_key;

clc_messages *clc_messages_open(clc_wakeup *wakeup) {
  clc_messages *self = calloc(1, sizeof *self);
  if (!self) return NULL;
  self->wakeup = wakeup;
  pthread_mutex_lock(&lock);
  self->key = ++last_key;
  clc_list_append(&all_open, &self->link);
  pthread_mutex_unlock(&lock);
  return self;
}

void clc_messages_close(clc_messages *self) {
  if (!self) return;
  pthread_mutex_lock(&lock);
  clc_list_remove(&all_open, &self->link);
  pthread_mutex_unlock(&lock);
  while (self->count)
    clc_messages_drop(self);
  free(self);
}

void *clc_messages_key(const clc_messages *self) {
  return (void *)self->key; // NOLINT(performance-no-int-to-ptr): it is only compared
}

void CL_CALLBACK clc_messages_post(const char *message, const void *data, size_t size, void *key) {
  (void)data;
  (void)size;
  pthread_mutex_lock(&lock);
  CLC_EACH (clc_messages, self, &all_open, link) {
    if (clc_messages_key(self) != key || self->count == MOST_MESSAGES || !message) continue;
    char *copy = strdup(message);
    if (copy) self->messages[self->count++] = copy;
    clc_wakeup_signal(self->wakeup);
  }
  pthread_mutex_unlock(&lock);
}

const char *clc_messages_peek(clc_messages *self) {
  pthread_mutex_lock(&lock);
  const char *message = self->count ? self->messages[0] : NULL;
  pthread_mutex_unlock(&lock);
  return message;
}

void clc_messages_drop(clc_messages *self) {
  pthread_mutex_lock(&lock);
  if (self->count) {
    free(self->messages[0]);
    memmove(self->messages, self->messages + 1, --self->count * sizeof *self->messages);
  }
  pthread_mutex_unlock(&lock);
}
