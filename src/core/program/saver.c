#include "core/program/saver.h"

#include "core/base/process.h"
#include "core/runtime/runtime.h"

#include <math.h>
#include <string.h>

/* Bounds the wait at exit. What is dropped is saved by a later run. */
enum { MAX_WAITING = 64 };
static const double pause_seconds = 1;

typedef struct {
  clc_link link;
  clc_cache_slot slot;
  clc_text binary;
  clc_target target; /* with these two, if the binary still lacks its code */
  clc_text text, options;
} parcel;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t saved = PTHREAD_COND_INITIALIZER;
static clc_list waiting; /* the thread runs while there are any, and works on the first */
static double last_build;
static size_t awaiting;

static void free_parcel(parcel *item) {
  clc_cache_slot_free(&item->slot);
  clc_target_free(&item->target);
  clc_text_free(&item->binary);
  clc_text_free(&item->text);
  clc_text_free(&item->options);
  free(item);
}

/* PoCL compiles one thing at a time, so to compile now would hold up the program's first launch,
 * and then take a core from its kernels. */
static void wait_for_pause(void) {
  for (;; clc_sleep(0.01)) {
    pthread_mutex_lock(&lock);
    double quiet = clc_clock() - fmax(last_build, clc_process_last_activity);
    bool due = awaiting || waiting.count > MAX_WAITING * 3 / 4 || quiet > pause_seconds;
    pthread_mutex_unlock(&lock);
    if (due || clc_process_is_quiescing()) return;
  }
}

static clc_status add_code(parcel *item) {
  wait_for_pause();
  return clc_binary_finish_anew(&item->target, item->text.data, item->options.data, &item->binary);
}

static void *run(void *first) {
  for (parcel *item = first, *next; item; item = next) {
    if (!item->text.size || !add_code(item))
      clc_cache_write(&item->slot, (clc_bytes){item->binary.data, item->binary.size});
    pthread_mutex_lock(&lock);
    clc_list_remove(&waiting, &item->link);
    next = CLC_OWNER(waiting.first, parcel, link);
    pthread_cond_broadcast(&saved);
    pthread_mutex_unlock(&lock);
    free_parcel(item);
  }
  clc_process_work_end();
  return NULL;
}

static bool same_text(const clc_text *a, const clc_text *b) {
  return a->size == b->size && !memcmp(a->data, b->data, a->size);
}

static bool is_waiting(const clc_cache_slot *slot) {
  CLC_EACH (parcel, item, &waiting, link) {
    if (same_text(&item->slot.key, &slot->key) && same_text(&item->slot.folder, &slot->folder))
      return true;
  }
  return false;
}

static bool start_thread(parcel *first) {
  pthread_t thread;
  clc_process_work_begin();
  if (!clc_process_thread(&thread, run, first)) return pthread_detach(thread), true;
  clc_process_work_end();
  return false;
}

static bool enqueue(parcel *item) {
  pthread_mutex_lock(&lock);
  bool taken = waiting.count < MAX_WAITING && !is_waiting(&item->slot) &&
               (waiting.count || start_thread(item));
  if (taken) clc_list_append(&waiting, &item->link);
  last_build = clc_clock();
  pthread_mutex_unlock(&lock);
  return taken;
}

static clc_status pack(parcel *item, const clc_target *target, const clc_manifest *manifest,
                       cl_program program, const char *text) {
  CLC_TRY(clc_binary_start(manifest, &item->binary));
  if (!text) return clc_binary_finish(target, program, &item->binary);
  clc_text_printf(&item->text, "%s", text);
  clc_text_printf(&item->options, "%s", manifest->options.data);
  CLC_TRY(clc_text_check(&item->text));
  CLC_TRY(clc_text_check(&item->options));
  return clc_target_copy(target, &item->target);
}

void clc_saver_add(clc_cache_slot *slot, const clc_target *target, const clc_manifest *manifest,
                   cl_program program, const char *text) {
  parcel *item = clc_cache_prepare(slot) ? calloc(1, sizeof *item) : NULL;
  if (!item) return;
  item->slot = *slot;
  *slot = (clc_cache_slot){0};
  if (pack(item, target, manifest, program, text) || !enqueue(item)) free_parcel(item);
}

void clc_saver_await(const clc_cache_slot *slot) {
  pthread_mutex_lock(&lock);
  awaiting++;
  while (is_waiting(slot))
    pthread_cond_wait(&saved, &lock);
  awaiting--;
  pthread_mutex_unlock(&lock);
}
