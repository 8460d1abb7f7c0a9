#include "core/program/plain_build.h"

#include "core/program/log.h"
#include "core/program/saver.h"

static clc_status load(const clc_cache_slot *slot, const clc_target *target, cl_program *out) {
  CLC_SCOPED(clc_manifest, manifest);
  clc_bytes codes[target->count];
  CLC_TEXT(storage);
  clc_bytes binary = clc_saver_read(slot, &storage);
  if (!binary.size) return CLC_ERROR;
  CLC_TRY(clc_binary_read(binary, target, &manifest, codes));
  return clc_compiler_from_codes(target, codes, manifest.options.data, true, NULL, out);
}

clc_status clc_plain_build(const clc_context *context, const clc_cache_slot *where,
                           const char *text, const char *options, clc_text *log, cl_program *out) {
  const clc_target *target = &context->target;
  CLC_SCOPED(clc_cache_slot, slot);
  CLC_SCOPED(clc_manifest, manifest);
  clc_text_add(&slot.folder, where->folder.data, where->folder.size);
  clc_text_add(&slot.key, where->key.data, where->key.size);
  bool caching = slot.folder.size && !clc_cache_complete_key(&slot, target, options, text);
  if (caching && !load(&slot, target, out)) return CLC_OK;

  CLC_TEXT(raw);
  clc_status status = clc_compiler_from_text(target, text, options, true, &raw, out);
  if (raw.size) clc_log_translate(raw.data, &(clc_source){0}, log);
  clc_text_printf(&manifest.options, "%s", options);
  if (!status && caching && !manifest.options.failed)
    clc_saver_add(&slot, context, &manifest, *out,
                  context->quirks.compiles_at_launch ? text : NULL);
  return status;
}
