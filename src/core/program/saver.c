#include "core/program/saver.h"

#include "core/base/process.h"

/* These bound the wait at exit. What is dropped is saved by a later run. */
enum { MAX_WAITING = 64 };
static const double most_seconds = 10;

typedef struct {
  clc_link link;
  clc_cache_slot slot;
  clc_text binary;
  char *text, *options; /* if the binary still lacks its code */
  clc_target target;
  double deadline; /* if it is not 0, the entry is dropped after it */
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t saved = PTHREAD_COND_INITIALIZER;
static clc_list waiting; /* the thread runs while there are any, and works on the first */
/* Those that lack their code. PoCL compiles again for that, and meanwhile holds up every launch in
 * the process. So they are put off until nothing will be launched, or until one is asked for. */
static clc_list deferred;

static void free_entry(entry *item) {
  clc_cache_slot_free(&item->slot);
  free(item->target.devices);
  clc_text_free(&item->binary);
  free(item->text);
  free(item->options);
  free(item);
}

static clc_status add_code(entry *item) {
  if (item->deadline && clc_clock() > item->deadline) return CLC_ERROR;
  return clc_binary_finish_anew(&item->target, item->text, item->options, &item->binary);
}

static void *run(void *first) {
  for (entry *item = first, *next; item; item = next) {
    if (!item->text || !add_code(item))
      clc_cache_write(&item->slot, (clc_bytes){item->binary.data, item->binary.size});
    pthread_mutex_lock(&lock);
    clc_list_remove(&waiting, &item->link);
    next = CLC_OWNER(waiting.first, entry, link);
    pthread_cond_broadcast(&saved);
    pthread_mutex_unlock(&lock);
    free_entry(item);
  }
  clc_process_work_end();
  return NULL;
}

static bool same_text(const clc_text *a, const clc_text *b) {
  return a->size == b->size && !memcmp(a->data, b->data, a->size);
}

static entry *find(clc_list *entries, const clc_cache_slot *slot) {
  CLC_EACH (entry, item, entries, link) {
    if (same_text(&item->slot.key, &slot->key) && same_text(&item->slot.folder, &slot->folder))
      return item;
  }
  return NULL;
}

static bool start_thread(entry *first) {
  pthread_t thread;
  clc_process_work_begin();
  if (!clc_process_thread(&thread, run, first)) return pthread_detach(thread), true;
  clc_process_work_end();
  return false;
}

/* With the lock held. Returns whether the entry was taken. */
static bool dispatch(entry *item) {
  if (!waiting.count && !start_thread(item)) return false;
  clc_list_append(&waiting, &item->link);
  return true;
}

static void dispatch_deferred(entry *item) {
  clc_list_remove(&deferred, &item->link);
  if (!dispatch(item)) free_entry(item);
}

static bool dispatch_all_deferred(void) {
  pthread_mutex_lock(&lock);
  bool any = deferred.count;
  CLC_EACH (entry, item, &deferred, link) {
    item->deadline = clc_clock() + most_seconds;
    dispatch_deferred(item);
  }
  pthread_mutex_unlock(&lock);
  return any;
}

static bool enqueue(entry *item) {
  clc_process_at_end(dispatch_all_deferred);
  pthread_mutex_lock(&lock);
  clc_list *list = item->text ? &deferred : &waiting;
  bool taken = list->count < MAX_WAITING && !find(list, &item->slot);
  if (taken && list == &deferred)
    clc_list_append(&deferred, &item->link);
  else if (taken)
    taken = dispatch(item);
  pthread_mutex_unlock(&lock);
  return taken;
}

static clc_status pack(entry *item, const clc_context *context, const clc_manifest *manifest,
                       cl_program program, const char *text) {
  CLC_TRY(clc_binary_start(manifest, &item->binary));
  if (!context) return clc_binary_finish(&(clc_target){0}, program, &item->binary);
  if (!text) return clc_binary_finish(&context->target, program, &item->binary);
  item->text = CLC_TRY_ALLOC(strdup(text));
  item->options = CLC_TRY_ALLOC(strdup(manifest->options.data));
  item->target.devices = CLC_TRY_ALLOC(calloc(context->device_count, sizeof(cl_device_id)));
  /* The entry may wait long, and must not keep a dropped context alive. Root devices are never
   * freed, and their code is that of their sub-devices. */
  for (size_t i = 0; i < context->device_count; i++) {
    const clc_device *root = context->devices[i];
    while (root->parent)
      root = root->parent;
    item->target.devices[item->target.count++] = root->handle;
  }
  return CLC_OK;
}

void clc_saver_add(clc_cache_slot *slot, const clc_context *context, const clc_manifest *manifest,
                   cl_program program, const char *text) {
  entry *item = clc_cache_prepare(slot) ? calloc(1, sizeof *item) : NULL;
  if (!item) return;
  item->slot = *slot;
  *slot = (clc_cache_slot){0};
  if (pack(item, context, manifest, program, text) || !enqueue(item)) free_entry(item);
}

clc_bytes clc_saver_read(const clc_cache_slot *slot, clc_text *storage) {
  pthread_mutex_lock(&lock);
  entry *item = find(&deferred, slot);
  if (item) dispatch_deferred(item);
  while (find(&waiting, slot))
    pthread_cond_wait(&saved, &lock);
  pthread_mutex_unlock(&lock);
  return clc_cache_read(slot, storage);
}
