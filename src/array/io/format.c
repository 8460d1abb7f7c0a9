#include "array/io/format.h"

#include "array/io/npy.h"
#include "core/formats/safetensors.h"
#include "core/formats/sound.h"

static const struct {
  const char *ending;
  clc_file_format format;
} endings[] = {{"npy", CLC_NPY},
               {"npz", CLC_NPZ},
               {"png", CLC_PNG},
               {"jpg", CLC_JPEG},
               {"jpeg", CLC_JPEG},
               {"csv", CLC_CSV},
               {"tsv", CLC_TSV},
               {"txt", CLC_TXT},
               {"dat", CLC_TXT},
               {"wav", CLC_WAV},
               {"flac", CLC_FLAC},
               {"ogg", CLC_OGG},
               {"safetensors", CLC_SAFETENSORS}};

/* Not strcasecmp, which follows the locale. */
static bool is_ending(const char *text, const char *ending) {
  for (; *ending; text++, ending++)
    if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *ending) return false;
  return !*text;
}

clc_status clc_format_named(const char *name, clc_file_format *out) {
  for (size_t i = 0; i < CLC_LENGTH(endings); i++) {
    if (!is_ending(name + (*name == '.'), endings[i].ending)) continue;
    *out = endings[i].format;
    return CLC_OK;
  }
  return CLC_FAIL("the format must be one of the endings " CLC_FILE_ENDINGS ", got %s",
                  clc_excerpt_of(name).text);
}

clc_status clc_format_of_path(const char *path, clc_file_format *out) {
  const char *dot = strrchr(path, '.');
  if (dot && !clc_format_named(dot, out)) return CLC_OK;
  return CLC_FAIL("the name must end in " CLC_FILE_ENDINGS ", got \"%s\"", path);
}

static bool begins_with(const char *bytes, size_t size, const char *mark) {
  return size >= strlen(mark) && !memcmp(bytes, mark, strlen(mark));
}

bool clc_format_of_bytes(const char *bytes, size_t size, clc_file_format *out) {
  if (clc_is_npy(bytes, size))
    *out = CLC_NPY;
  else if (clc_is_safetensors(bytes, size))
    *out = CLC_SAFETENSORS;
  else if (begins_with(bytes, size, "PK\3\4") || begins_with(bytes, size, "PK\5\6"))
    *out = CLC_NPZ;
  else if (begins_with(bytes, size, "\x89PNG"))
    *out = CLC_PNG;
  else if (begins_with(bytes, size, "\xFF\xD8\xFF"))
    *out = CLC_JPEG;
  else if (clc_is_sound(bytes, size))
    *out = CLC_WAV; /* one decoder reads all three */
  else
    return false;
  return true;
}
