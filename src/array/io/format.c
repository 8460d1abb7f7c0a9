#include "array/io/format.h"

#include "array/io/npy.h"
#include "core/base/disk.h"

static const struct {
  const char *ending;
  clc_file_format format;
} endings[] = {{".npy", CLC_NPY},  {".npz", CLC_NPZ},   {".png", CLC_PNG},
               {".jpg", CLC_JPEG}, {".jpeg", CLC_JPEG}, {".csv", CLC_CSV},
               {".tsv", CLC_TSV},  {".txt", CLC_TXT},   {".dat", CLC_TXT}};

/* Not strcasecmp, which follows the locale. */
static bool is_ending(const char *text, const char *ending) {
  for (; *ending; text++, ending++)
    if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *ending) return false;
  return !*text;
}

static bool find_format(const char *path, clc_file_format *out) {
  const char *dot = strrchr(path, '.');
  for (size_t i = 0; dot && i < CLC_LENGTH(endings); i++) {
    if (!is_ending(dot, endings[i].ending)) continue;
    *out = endings[i].format;
    return true;
  }
  return false;
}

clc_status clc_format_to_save(const char *path, clc_file_format *out) {
  if (find_format(path, out)) return CLC_OK;
  return CLC_FAIL("the name must end in " CLC_FILE_ENDINGS ", got \"%s\"", path);
}

/* A pipe is left alone, since it can be read only once. */
static bool holds_npy(const char *path) {
  FILE *file = clc_disk_look(path).kind == CLC_DISK_FILE ? clc_disk_read(path) : NULL;
  if (!file) return false;
  char start[8];
  size_t size = fread(start, 1, sizeof start, file);
  (void)fclose(file);
  return clc_is_npy(start, size);
}

clc_file_format clc_format_to_load(const char *path) {
  clc_file_format format = CLC_NPY;
  find_format(path, &format);
  return format == CLC_NPY || format == CLC_PNG || !holds_npy(path) ? format : CLC_NPY;
}
