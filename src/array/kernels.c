#include "array/kernels.h"

#include <string.h>
#include <zlib.h>

enum { BUCKETS = 256, MAX_PROGRAMS = 1024, MAX_KERNELS = 16 };

typedef struct {
  clc_link in_bucket, in_use_order;
  clc_list *bucket;
  clc_event *build; /* its result is the program */
  clc_kernel *kernels[MAX_KERNELS];
  size_t key_size;
  char key[];
} program_entry;

struct clc_kernel_cache {
  clc_list buckets[BUCKETS], use_order;
};

clc_status clc_kernels_create(clc_kernel_cache **out) {
  *out = calloc(1, sizeof **out);
  return *out ? CLC_OK : CLC_FAIL_MEMORY();
}

static void forget(clc_kernel_cache *cache, program_entry *entry) {
  clc_list_remove(entry->bucket, &entry->in_bucket);
  clc_list_remove(&cache->use_order, &entry->in_use_order);
  for (size_t i = 0; i < MAX_KERNELS; i++)
    clc_release(entry->kernels[i]);
  clc_release(entry->build);
  free(entry);
}

void clc_kernels_free(clc_kernel_cache *cache) {
  if (!cache) return;
  CLC_EACH (program_entry, entry, &cache->use_order, in_use_order)
    forget(cache, entry);
  free(cache);
}

static clc_status start_build(clc_engine *engine, const clc_kernel_recipe *recipe,
                              clc_event **out) {
  CLC_TEXT(body);
  CLC_TEXT(source);
  recipe->write(&body, recipe->data);
  CLC_TRY(clc_text_check(&body));
  /* Oclgrind ignores -w, and counts its warnings on the script's stderr. */
  clc_text_printf(&source, "#pragma clang diagnostic ignored \"-Weverything\"\n"
                           "#pragma OPENCL FP_CONTRACT OFF\n");
  if (engine->has_double && strstr(body.data, "double"))
    clc_text_printf(&source, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
  clc_text_add(&source, body.data, body.size);
  CLC_TRY(clc_text_check(&source));
  return clc_program_build_internal(engine->context, source.data, engine->build_options, out);
}

static clc_status find_program(clc_engine *engine, const clc_kernel_recipe *recipe,
                               program_entry **out) {
  clc_kernel_cache *cache = engine->kernels;
  const clc_text *key = recipe->key;
  CLC_TRY(clc_text_check(key));
  clc_list *bucket = &cache->buckets[adler32_z(1, (const Bytef *)key->data, key->size) % BUCKETS];
  CLC_EACH (program_entry, entry, bucket, in_bucket) {
    if (entry->key_size != key->size || memcmp(entry->key, key->data, key->size) != 0) continue;
    /* Whoever waited for a failed build has its error, and the cause may have passed. */
    if (entry->build->state == CLC_FAILED) {
      forget(cache, entry);
      break;
    }
    clc_list_remove(&cache->use_order, &entry->in_use_order);
    clc_list_append(&cache->use_order, &entry->in_use_order);
    *out = entry;
    return CLC_OK;
  }

  CLC_AUTO clc_event *build = NULL;
  CLC_TRY(start_build(engine, recipe, &build));
  if (cache->use_order.count == MAX_PROGRAMS)
    forget(cache, CLC_OWNER(cache->use_order.first, program_entry, in_use_order));
  program_entry *entry = calloc(1, sizeof *entry + key->size);
  if (!entry) return CLC_FAIL_MEMORY();
  entry->build = clc_retain(build);
  entry->bucket = bucket;
  entry->key_size = key->size;
  memcpy(entry->key, key->data, key->size);
  clc_list_append(bucket, &entry->in_bucket);
  clc_list_append(&cache->use_order, &entry->in_use_order);
  *out = entry;
  return CLC_OK;
}

clc_status clc_kernels_get(clc_engine *engine, const clc_kernel_recipe *recipe, const char *name,
                           clc_kernel **out) {
  program_entry *entry = NULL;
  CLC_TRY(find_program(engine, recipe, &entry));
  if (entry->build->state != CLC_COMPLETE) return clc_engine_await(engine, entry->build);

  for (size_t i = 0; i < MAX_KERNELS; i++) {
    clc_kernel **kernel = &entry->kernels[i];
    if (!*kernel) {
      const clc_signature *signature = NULL;
      CLC_TRY(clc_program_signature(entry->build->result, name, &signature));
      CLC_TRY(clc_kernel_create(entry->build->result, signature, kernel));
      (*kernel)->object.hidden = true;
    }
    if (strcmp((*kernel)->signature->name, name) != 0) continue;
    *out = *kernel;
    return CLC_OK;
  }
  return CLC_FAIL("a template has more than %d kernels", MAX_KERNELS);
}

clc_status clc_launch(clc_engine *engine, clc_kernel *kernel, size_t groups, size_t group_size,
                      const clc_operand *operands, size_t count) {
  const clc_signature *signature = kernel->signature;
  if (count != signature->count)
    return CLC_FAIL("%s takes %zu arguments, not %zu", signature->name, signature->count, count);
  if (!groups) return CLC_OK;

  CLC_ARGUMENTS(arguments, kernel);
  for (size_t i = 0; i < count; i++) {
    const clc_param *param = &signature->params[i];
    const clc_operand *operand = &operands[i];
    arguments.objects[i] = operand->array ? clc_array_buffer(operand->array) : NULL;
    if (operand->array && !arguments.objects[i])
      return CLC_FAIL("%s: argument %zu is not evaluated", signature->name, i + 1);
    if (param->kind == CLC_PARAM_VALUE)
      clc_number_store((clc_dtype)param->type->scalar, operand->number,
                       clc_argument(&arguments, i));
  }
  clc_range range = {1, true, {groups * group_size, 1, 1}, {group_size, 1, 1}, {0}};
  clc_order order;
  CLC_TRY(clc_engine_order(engine, NULL, &order));
  return clc_kernel_launch(&order, &range, &arguments);
}
