/* For the cache's key, when a macro makes a header's name, so that only the compiler knows which
 * file it reads. Nothing here expands a macro. But a name can be made only of the words in the
 * directives and the options, so this takes every file whose ending is one of those words, in every
 * folder that they could name. Any thread may call it. */
#include "core/program/source.h"

#include "core/base/file.h"

#include <zlib.h>

enum { MOST_ENTRIES = 50000, MOST_ROUNDS = 8, MOST_ROOTS = 256 };

typedef struct {
  clc_text words; /* the directives and the options */
  clc_text lower; /* the same in lower case, since Windows and macOS ignore case in names */
  clc_text seen; /* the real paths of the files and folders of this round, each between line ends */
  clc_text more; /* the directives of those files */
  size_t entries, bytes, files;
  uint64_t sum;
  bool gave_up;
} search;

static void add_directives(const clc_text *text, clc_text *out) {
  clc_lexer lexer = clc_lex(text->data, text->size);
  for (clc_token token; (token = clc_lex_next_directive(&lexer)).length;)
    clc_text_printf(out, "%.*s\n", (int)token.length, token.start);
}

static bool is_in_word(char c) {
  return c == '_' || clc_is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

static char *make_lower(char *text) {
  for (char *at = text; *at; at++)
    if (*at >= 'A' && *at <= 'Z') *at |= 32;
  return text;
}

static bool has_word(const search *self, const char *name) {
  char word[strlen(name) + 1];
  make_lower(memcpy(word, name, sizeof word));
  for (const char *at = self->lower.data; *word && (at = strstr(at, word)); at++)
    if (!is_in_word(at[-1]) && !is_in_word(at[strlen(word)])) return true;
  return false;
}

/* Macros may paste a name together, but a file's ending appears as a whole word. */
static bool can_be_named(const search *self, const char *name, bool is_folder) {
  const char *dot = strrchr(name, '.');
  if (dot && !is_folder) return has_word(self, dot + 1);
  return has_word(self, name) || (!dot && strstr(self->words.data, "##"));
}

static void add_file(search *self, const char *path) {
  CLC_TEXT(text);
  self->gave_up |=
      clc_file_read(path, CLC_MAX_SOURCE, &text) || (self->bytes += text.size) > CLC_MAX_SOURCE;
  if (self->gave_up) return;
  uLong name = crc32_z(0, (const Bytef *)path, strlen(path));
  const Bytef *bytes = (const Bytef *)text.data;
  /* The order of a folder's entries must not matter. */
  self->sum +=
      (uint64_t)crc32_z(name, bytes, text.size) << 32 ^ adler32_z(name % 65521, bytes, text.size);
  self->files++;
  if (!text.size || memchr(text.data, 0, text.size)) return;
  self->gave_up |= clc_tells_the_time(text.data);
  add_directives(&text, &self->more);
}

static void visit(search *self, const char *folder, const char *name, bool is_named);

typedef struct {
  search *search;
  const char *folder;
} listing;

static bool add_entry(void *data, const char *name, bool may_be_folder) {
  const listing *list = data;
  search *self = list->search;
  self->gave_up |= ++self->entries > MOST_ENTRIES;
  if (can_be_named(self, name, false) || (may_be_folder && can_be_named(self, name, true)))
    visit(self, list->folder, name, false);
  return !self->gave_up;
}

static char *join(const char *folder, const char *name) {
  return clc_path_is_absolute(name) ? strdup(name) : clc_printed("%s/%s", folder, name);
}

static void visit(search *self, const char *folder, const char *name, bool is_named) {
  CLC_AUTO_FREE char *path = join(folder, name);
  CLC_AUTO_FREE char *real = path ? clc_path_real(path) : NULL;
  clc_disk_kind kind = real ? clc_disk_look(real).kind : CLC_DISK_NOTHING;
  bool is_folder = kind == CLC_DISK_FOLDER;
  if (!is_folder && kind != CLC_DISK_FILE) return;
  if (!is_named && !can_be_named(self, name, is_folder)) return;
  /* A link that is pointed at another of the files changes nothing else. */
  if (clc_disk_look_at_link(path).kind == CLC_DISK_LINK)
    self->sum +=
        crc32_z(crc32_z(0, (const Bytef *)path, strlen(path)), (const Bytef *)real, strlen(real));
  CLC_AUTO_FREE char *line = clc_printed("\n%s\n", real);
  self->gave_up |= !line || self->seen.failed;
  if (self->gave_up || strstr(self->seen.data, line)) return;
  clc_text_printf(&self->seen, "%s\n", real);
  if (!is_folder)
    add_file(self, real);
  else if (!clc_disk_list(real, add_entry, &(listing){self, real}))
    self->gave_up = true;
}

/* Visits the path; or with `has_macros`, the longest start of it that exists. It is cut short. */
static void follow_path(search *self, const char *folder, char *path, bool has_macros) {
  while (path[strspn(path, clc_path_separators)]) {
    CLC_AUTO_FREE char *whole = join(folder, path);
    self->gave_up |= !whole;
    size_t length = clc_path_folder_length(path);
    if (whole && clc_disk_look(whole).kind) {
      visit(self, folder, path, true);
      return;
    }
    if (!has_macros || !length) return;
    path[length - 1] = '\0';
  }
}

/* Paths that lead out of a folder: from the top, or by `..`. */
static void follow_paths(search *self, const char *folder) {
  static const char ends[] = " \t\n\"<>(),=";
  for (const char *at = self->words.data; *(at += strspn(at, ends)); at += strcspn(at, ends)) {
    bool is_quoted = at[-1] == '"';
    CLC_AUTO_FREE char *path = clc_copy_of(at, strcspn(at, is_quoted ? "\"\n" : ends));
    self->gave_up |= !path;
    if (path && (clc_path_is_absolute(path) || strstr(path, "..")))
      follow_path(self, folder, path, !is_quoted);
  }
}

static void search_once(search *self, const clc_source *source) {
  visit(self, ".", ".", true);
  for (size_t i = 0; i < source->folder_count; i++)
    visit(self, ".", source->folders[i], true);
  for (size_t i = CLC_SOURCE_MAIN; i < source->file_count; i++) {
    const char *path = source->files[i].real_path, *slash = path ? strrchr(path, '/') : NULL;
    CLC_AUTO_FREE char *folder = slash ? clc_copy_of(path, (size_t)(slash - path) + 1) : NULL;
    if (folder) visit(self, ".", folder, true);
    if (path) visit(self, ".", path, true);
  }
  /* The list grows meanwhile. */
  for (size_t at = 1, roots = 0; !self->gave_up && at < self->seen.size;) {
    size_t length = strcspn(self->seen.data + at, "\n");
    CLC_AUTO_FREE char *path = clc_copy_of(self->seen.data + at, length);
    at += length + 1;
    if (!path || clc_disk_look(path).kind != CLC_DISK_FOLDER) continue;
    self->gave_up |= ++roots > MOST_ROOTS;
    follow_paths(self, path);
  }
}

bool clc_header_sum(const clc_source *source, const char *options, uint64_t *out) {
  CLC_TEXT(own);
  clc_text_printf(&own, "%s", "");
  for (size_t i = 0; i < source->file_count; i++)
    add_directives(&source->files[i].text, &own);
  search self = {.gave_up = source->unforeseeable || own.failed};
  clc_text_printf(&self.more, "%s", "");
  /* The directives of the files that are found may name others. */
  for (size_t round = 0, files = SIZE_MAX; !self.gave_up && files != self.files; round++) {
    files = round ? self.files : SIZE_MAX;
    self.entries = self.bytes = self.files = self.sum = 0;
    clc_text_printf(clc_text_clear(&self.words), "\n%s\n%s", options, self.more.data);
    clc_text_add(&self.words, own.data, own.size);
    clc_text_printf(clc_text_clear(&self.more), "%s", "");
    clc_text_printf(clc_text_clear(&self.seen), "\n");
    clc_text_add(clc_text_clear(&self.lower), self.words.data, self.words.size);
    self.gave_up = round == MOST_ROUNDS || self.words.failed || self.lower.failed;
    if (!self.gave_up) make_lower(self.lower.data);
    if (!self.gave_up) search_once(&self, source);
    self.gave_up |= self.more.failed;
  }
  clc_text_free(&self.words);
  clc_text_free(&self.lower);
  clc_text_free(&self.seen);
  clc_text_free(&self.more);
  *out = self.sum;
  return !self.gave_up;
}
