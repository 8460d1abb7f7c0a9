#include "core/program/source.h"

#include "core/base/file.h"

enum { MAX_INCLUDE_DEPTH = 64, MAX_INCLUDES = 65536, MAX_REENTRIES = 256 };
#define NO_FILE SIZE_MAX

typedef struct {
  const clc_source_parts *parts;
  clc_source *source;
  size_t *branches; /* an id for each #if branch that is open */
  size_t branch_depth, last_branch;
  size_t counted, lines; /* how many line ends the first `counted` bytes of the text have */
  unsigned depth, includes, reentries;
  bool is_tangled; /* writing the headers in may never end */
  bool delegates;  /* so it leaves those on disk to the compiler */
} assembly;

void clc_source_free(clc_source *source) {
  for (size_t i = 0; i < source->file_count; i++) {
    free(source->files[i].name);
    free(source->files[i].real_path);
    clc_text_free(&source->files[i].text);
  }
  for (size_t i = 0; i < source->caller_count; i++)
    free(source->callers[i].path);
  for (size_t i = 0; i < source->folder_count; i++)
    free(source->folders[i]);
  free((void *)source->folders);
  free(source->files);
  free(source->spans);
  free(source->callers);
  clc_text_free(&source->text);
  clc_text_free(&source->options);
  *source = (clc_source){0};
}

void clc_source_normalize(const char *bytes, size_t size, clc_text *out) {
  const char *end = bytes + size;
  while (end - bytes >= 3 && !memcmp(bytes, "\xEF\xBB\xBF", 3))
    bytes += 3;
  for (const char *cr; (cr = memchr(bytes, '\r', (size_t)(end - bytes))); bytes = cr + 1) {
    clc_text_add(out, bytes, (size_t)(cr - bytes));
    if (cr + 1 == end || cr[1] != '\n') clc_text_add(out, "\n", 1);
  }
  clc_text_add(out, bytes, (size_t)(end - bytes));
}

static size_t count_lines(const char *from, const char *to) {
  size_t count = 0;
  for (; from < to; from++)
    count += *from == '\n';
  return count;
}

/* Files */

static bool is_pragma_once(clc_lexer directive) {
  return clc_lex_accept(&directive, "pragma") && clc_lex_accept(&directive, "once");
}

/* Moves to the X of `ifndef X`, `if !defined X` or `if !defined(X)`. */
static bool accept_guard(clc_lexer *directive) {
  if (clc_lex_accept(directive, "ifndef")) return true;
  if (!clc_lex_accept(directive, "if") || !clc_lex_accept(directive, "!") ||
      !clc_lex_accept(directive, "defined"))
    return false;
  bool has_brackets = clc_lex_accept(directive, "(");
  clc_lexer rest = *directive;
  clc_lex_next(&rest);
  return (!has_brackets || clc_lex_accept(&rest, ")")) && rest.token.kind == CLC_TOKEN_END;
}

/* Whether the text is `#ifndef X`, `#define X`, and all else before the matching `#endif`. */
static bool has_guard(const clc_text *text) {
  clc_lexer lexer = clc_lex(text->data, text->size);
  if (lexer.token.kind == CLC_TOKEN_DIRECTIVE && is_pragma_once(clc_lex_directive(lexer.token)))
    clc_lex_next(&lexer);
  clc_token names[2];
  for (int i = 0; i < 2; i++) {
    if (lexer.token.kind != CLC_TOKEN_DIRECTIVE) return false;
    clc_lexer directive = clc_lex_directive(clc_lex_next(&lexer));
    if (!(i ? clc_lex_accept(&directive, "define") : accept_guard(&directive))) return false;
    names[i] = directive.token;
  }
  if (!clc_token_same(names[0], names[1])) return false;
  for (size_t depth = 1; depth;) {
    clc_token token = clc_lex_next_directive(&lexer);
    if (token.kind == CLC_TOKEN_END) return false;
    clc_token name = clc_lex_directive(token).token;
    if (depth == 1 && clc_token_among(name, "else elif")) return false;
    depth += clc_token_among(name, "if ifdef ifndef");
    depth -= clc_token_is(name, "endif");
  }
  return lexer.token.kind == CLC_TOKEN_END;
}

#define NOT_TEXT "has a NUL byte, so it is binary or UTF-16: source must be UTF-8 text"

static clc_status add_text(clc_source *source, clc_named_text text, bool may_be_unused) {
  if (text.size > CLC_MAX_SOURCE)
    return CLC_FAIL("%s is larger than the limit of 64 MiB", text.name);
  if (memchr(text.text, 0, text.size)) {
    /* A header may lie in a branch that is not taken. */
    static const char refusal[] = "#error this file " NOT_TEXT;
    if (!may_be_unused) return CLC_FAIL("%s " NOT_TEXT, text.name);
    text = (clc_named_text){text.name, refusal, strlen(refusal)};
  }
  clc_source_file *file = CLC_TRY_ALLOC(CLC_APPEND(source->files, source->file_count));
  CLC_TRY(clc_copy_text(text.name, SIZE_MAX, &file->name));
  clc_source_normalize(text.text, text.size, &file->text);
  CLC_TRY(clc_text_check(&file->text));

  file->guarded = has_guard(&file->text);
  clc_lexer lexer = clc_lex(file->text.data, file->text.size);
  for (clc_token token; (token = clc_lex_next_directive(&lexer)).length;)
    file->once |= is_pragma_once(clc_lex_directive(token));
  /* Otherwise it would swallow what we write after it. */
  if (lexer.open_comment) clc_text_printf(&file->text, "*/\n#error unterminated /* comment */");
  source->unforeseeable |= clc_tells_the_time(file->text.data);
  source->incomplete |= source->unforeseeable || strstr(file->text.data, "__has_include") ||
                        strstr(file->text.data, "include_next");
  return clc_text_check(&file->text);
}

static clc_status add_file(clc_source *source, const char *path, size_t *index) {
  CLC_AUTO_FREE char *real_path = clc_path_real(path);
  for (*index = 0; real_path && *index < source->file_count; ++*index) {
    const char *other = source->files[*index].real_path;
    if (other && !strcmp(other, real_path)) return CLC_OK;
  }
  CLC_TEXT(bytes);
  CLC_TRY(clc_file_read(path, CLC_MAX_SOURCE, &bytes));
  *index = source->file_count;
  while (bytes.size && !bytes.data[bytes.size - 1])
    bytes.size--;
  CLC_TRY(
      add_text(source, (clc_named_text){path, bytes.data, bytes.size}, *index > CLC_SOURCE_MAIN));
  return clc_copy_text(real_path ? real_path : path, SIZE_MAX, &source->files[*index].real_path);
}

static size_t given_header(const assembly *self, const char *name) {
  for (size_t i = self->parts->header_count; i--;)
    if (!strcmp(self->parts->headers[i].name, name)) return CLC_SOURCE_MAIN + 1 + i;
  return NO_FILE;
}

/* Sets `*index` if the header is given or on disk under this folder. */
static clc_status look_in(assembly *self, const char *folder, size_t length, const char *name,
                          size_t *index) {
  if (clc_path_is_absolute(name)) length = 0;
  size_t kept = length - (length && strchr(clc_path_separators, folder[length - 1]));
  CLC_AUTO_FREE char *path =
      CLC_TRY_ALLOC(clc_printed("%.*s%s%s", (int)kept, folder, length ? "/" : "", name));
  *index = given_header(self, path);
  if (*index != NO_FILE || clc_disk_look(path).kind != CLC_DISK_FILE) return CLC_OK;
  return add_file(self->source, path, index);
}

/* Beside the file that asks, among the given headers, in the folders, in the current folder. */
static clc_status find_header(assembly *self, size_t from, const char *name, bool quoted,
                              size_t *index) {
  const char *beside = self->source->files[from].name;
  size_t length = clc_path_folder_length(beside);
  *index = given_header(self, name);
  if (*index == NO_FILE && quoted && (length || self->source->files[from].real_path))
    CLC_TRY(look_in(self, beside, length, name, index));
  for (size_t i = 0; *index == NO_FILE && i < self->source->folder_count; i++)
    CLC_TRY(look_in(self, self->source->folders[i], strlen(self->source->folders[i]), name, index));
  if (*index == NO_FILE) CLC_TRY(look_in(self, beside, length, name, index));
  return *index == NO_FILE ? look_in(self, "", 0, name, index) : CLC_OK;
}

/* Writing */

static clc_status start_span(assembly *self, size_t file, size_t line) {
  clc_source *source = self->source;
  clc_text_printf(&source->text, "#line %zu \"" CLC_SOURCE_MARK "%zu\"\n", line, file);
  CLC_TRY(clc_text_check(&source->text));
  self->is_tangled |= source->text.size > 2 * CLC_MAX_SOURCE && self->reentries;
  if (source->text.size > 2 * CLC_MAX_SOURCE)
    return CLC_FAIL("the source with its headers is larger than the limit of 128 MiB");
  self->lines +=
      count_lines(source->text.data + self->counted, source->text.data + source->text.size);
  self->counted = source->text.size;
  clc_source_span *span = CLC_TRY_ALLOC(CLC_APPEND(source->spans, source->span_count));
  *span = (clc_source_span){self->lines + 1, file, line};
  return CLC_OK;
}

static clc_status open_branch(assembly *self) {
  size_t *branch = CLC_TRY_ALLOC(CLC_APPEND(self->branches, self->branch_depth));
  *branch = ++self->last_branch;
  return CLC_OK;
}

/* `floor` is the depth at which the file began. A file's guard does not count as a branch. */
static clc_status follow_branches(assembly *self, clc_token name, size_t floor) {
  if (clc_token_among(name, "else elif endif") && self->branch_depth > floor) self->branch_depth--;
  return clc_token_among(name, "if ifdef ifndef else elif") ? open_branch(self) : CLC_OK;
}

/* Whether the compiler is sure to ignore another copy. Leaving those out keeps a web of headers
 * from growing exponentially. */
static bool is_redundant(const assembly *self, const clc_source_file *file) {
  if (!file->guarded && !file->once) return false;
  return file->open || (file->branch && file->branch_depth <= self->branch_depth &&
                        self->branches[file->branch_depth - 1] == file->branch);
}

/* The header that an #include names, or NO_FILE to leave it to the compiler: it may lie in a branch
 * that is not taken. */
static clc_status read_include(assembly *self, size_t from, clc_lexer directive, size_t *index) {
  self->is_tangled = ++self->includes > MAX_INCLUDES;
  if (self->is_tangled)
    return CLC_FAIL("the source has more than the limit of %d includes: %s may need a guard",
                    MAX_INCLUDES, self->source->files[from].name);
  const char *open = directive.token.start;
  bool quoted = *open == '"';
  const char *close = directive.token.kind != CLC_TOKEN_END && (quoted || *open == '<')
                          ? memchr(open + 1, quoted ? '"' : '>', (size_t)(directive.end - open - 1))
                          : NULL;
  if (!close) {
    self->source->incomplete = true;
    return CLC_OK;
  }
  CLC_AUTO_FREE char *name = CLC_TRY_ALLOC(clc_copy_of(open + 1, (size_t)(close - open - 1)));
  return find_header(self, from, name, quoted, index);
}

static clc_status write_file(assembly *self, size_t index);

static clc_status write_header(assembly *self, size_t index) {
  clc_source *source = self->source;
  const clc_source_file *file = &source->files[index];
  if (is_redundant(self, file)) return CLC_OK;
  if (self->delegates && file->real_path) {
    CLC_AUTO_FREE char *path = CLC_TRY_ALLOC(clc_path_for_driver(file->real_path));
    if (strpbrk(path, "\"\n") || strstr(path, "?\?"))
      return CLC_FAIL("the path '%s' cannot be named to the compiler", file->real_path);
    clc_text_printf(&source->text, "#include \"%s\"\n", path);
    source->incomplete = true;
    return CLC_OK;
  }
  self->reentries += file->open > 0;
  self->is_tangled = !self->delegates && self->reentries > MAX_REENTRIES;
  if (self->is_tangled) return CLC_ERROR;
  if (self->delegates && file->open > 2)
    clc_text_printf(
        &source->text,
        "#error this would pass the limit of %d includes: the header may need a guard\n",
        MAX_INCLUDES);
  else if (self->depth == MAX_INCLUDE_DEPTH)
    clc_text_printf(&source->text, "#error includes are nested deeper than the limit of %d\n",
                    MAX_INCLUDE_DEPTH);
  else
    return write_file(self, index);
  return CLC_OK;
}

static clc_status write_lines(assembly *self, size_t index) {
  clc_text *out = &self->source->text;
  const clc_source_file file = self->source->files[index]; /* the list may move */
  const char *written = file.text.data;
  size_t line = 1, floor = self->branch_depth;
  CLC_TRY(start_span(self, index, line));
  clc_lexer lexer = clc_lex(file.text.data, file.text.size);
  bool before_guard = file.guarded;
  for (clc_token token; (token = clc_lex_next_directive(&lexer)).length;) {
    clc_lexer directive = clc_lex_directive(token);
    clc_token name = directive.token;
    if (!before_guard) CLC_TRY(follow_branches(self, name, floor));
    if (clc_token_among(name, "if ifndef")) before_guard = false;
    size_t header = NO_FILE;
    bool once = is_pragma_once(directive);
    if (clc_lex_accept(&directive, "include"))
      CLC_TRY(read_include(self, index, directive, &header));
    /* A skipped branch skips its #line too, so the count must be set again after one. */
    bool renumber = clc_token_among(name, "else elif endif") &&
                    self->source->spans[self->source->span_count - 1].line > 1;
    if (header == NO_FILE && !once && !renumber) continue;

    const char *end = token.start + token.length;
    clc_text_add(out, written, (size_t)((renumber ? end : token.start) - written));
    clc_text_add(out, "\n", 1);
    if (header != NO_FILE) CLC_TRY(write_header(self, header));
    line += count_lines(written, end) + 1;
    written = end + (*end == '\n');
    CLC_TRY(start_span(self, index, line));
  }
  clc_text_printf(out, "%s\n\n", written); /* two, in case it ends with a backslash */
  self->branch_depth = floor;
  return CLC_OK;
}

static clc_status write_file(assembly *self, size_t index) {
  clc_source *source = self->source;
  clc_source_file *file = &source->files[index];
  bool once = file->once;
  file->open++;
  file->branch_depth = self->branch_depth;
  file->branch = self->branches[self->branch_depth - 1];
  if (once)
    clc_text_printf(&source->text, "#ifndef CLCORE_ONCE_%zu\n#define CLCORE_ONCE_%zu\n", index,
                    index);
  self->depth++;
  CLC_TRY(write_lines(self, index));
  self->depth--;
  if (once) clc_text_printf(&source->text, "#endif\n");
  source->files[index].open--;
  return CLC_OK;
}

static clc_status write_define(const clc_named_text *define, clc_text *out) {
  clc_lexer name = clc_lex(define->name, strlen(define->name));
  bool valid = clc_lex_next(&name).kind == CLC_TOKEN_WORD;
  if (clc_lex_accept(&name, "(")) {
    while (name.token.kind == CLC_TOKEN_WORD || clc_token_among(name.token, ", ."))
      clc_lex_next(&name);
    valid &= clc_lex_accept(&name, ")");
  }
  if (!valid || name.token.kind != CLC_TOKEN_END || strpbrk(define->name, "/\\\r\n"))
    return CLC_FAIL("'%.64s' in the option 'defines' is not a macro's name", define->name);

  clc_lexer value = clc_lex(define->text, define->size);
  while (value.token.kind != CLC_TOKEN_END)
    clc_lex_next(&value);
  size_t size = define->size;
  while (size && strchr(" \t\f\v", define->text[size - 1]))
    size--;
  if (value.open_comment || strpbrk(define->text, "\r\n") ||
      (size && define->text[size - 1] == '\\') || strstr(define->text, "?\?/"))
    return CLC_FAIL("the value of %.64s in the option 'defines' must end on its own line",
                    define->name);
  clc_text_printf(out, "#define %s %s\n", define->name, define->text);
  return CLC_OK;
}

static clc_status add_folder(assembly *self, const char *path, size_t length) {
  char **folder = CLC_APPEND(self->source->folders, self->source->folder_count);
  return folder ? clc_copy_text(path, length, folder) : CLC_NO_MEMORY;
}

/* Takes the next word of the compiler's options, without its quotes. */
static clc_token next_option(const char **options) {
  const char *start = *options + strspn(*options, " \t\r\n");
  bool quoted = *start == '"';
  size_t length = strncmp(start, "-I", 2) ? strcspn(start + quoted, quoted ? "\"" : " \t\r\n") : 2;
  *options = start + quoted + length;
  if (quoted && **options) ++*options;
  return (clc_token){CLC_TOKEN_WORD, start + quoted, length};
}

static clc_status read_folders(assembly *self, const char *options) {
  for (size_t i = 0; i < self->parts->folder_count; i++)
    CLC_TRY(add_folder(self, self->parts->folders[i], SIZE_MAX));
  while (*options) {
    clc_token option = next_option(&options);
    /* -include, -isystem and their like */
    if (!strncmp(option.start, "-i", 2))
      self->source->incomplete = self->source->unforeseeable = true;
    if (!clc_token_is(option, "-I")) continue;
    clc_token path = next_option(&options);
    CLC_TRY(add_folder(self, path.start, path.length));
  }
  return CLC_OK;
}

static clc_status pass_folder(const char *path, size_t length, clc_text *options) {
  if (!length) return CLC_OK;
  CLC_AUTO_FREE char *ours = CLC_TRY_ALLOC(clc_copy_of(path, length));
  CLC_AUTO_FREE char *folder = CLC_TRY_ALLOC(clc_path_for_driver(ours));
  if (strpbrk(folder, "\"\\\t\r\n"))
    return CLC_FAIL("the folder '%s' cannot be named to the compiler, which has to read the "
                    "headers itself",
                    ours);
  const char *quote = strchr(folder, ' ') ? "\"" : "";
  clc_text_printf(options, " -I %s%s%s", quote, folder, quote);
  return clc_text_check(options);
}

/* For the headers that only the compiler can name. */
static clc_status pass_folders(const assembly *self) {
  clc_source *source = self->source;
  for (size_t i = CLC_SOURCE_MAIN; i < source->file_count; i++) {
    const char *path = source->files[i].real_path;
    if (path) CLC_TRY(pass_folder(path, clc_path_folder_length(path), &source->options));
  }
  for (size_t i = 0; i < self->parts->folder_count; i++)
    CLC_TRY(
        pass_folder(self->source->folders[i], strlen(self->source->folders[i]), &source->options));
  return CLC_OK;
}

static clc_status assemble(assembly *self, const clc_structs *structs, const char *options) {
  const clc_source_parts *parts = self->parts;
  clc_source *source = self->source;
  source->find_literal = parts->find_literal;
  for (size_t i = 0; i < parts->caller_count; i++) {
    clc_caller *caller = CLC_TRY_ALLOC(CLC_APPEND(source->callers, source->caller_count));
    caller->line = parts->callers[i].line;
    CLC_TRY(clc_copy_text(parts->callers[i].path, SIZE_MAX, &caller->path));
  }
  CLC_TRY(read_folders(self, options));

  CLC_TEXT(prelude);
  clc_text_printf(&prelude, "%s", "");
  clc_structs_declare(structs, &prelude);
  for (size_t i = 0; i < parts->define_count; i++)
    CLC_TRY(write_define(&parts->defines[i], &prelude));
  CLC_TRY(clc_text_check(&prelude));
  CLC_TRY(add_text(source, (clc_named_text){"<options>", prelude.data, prelude.size}, false));
  size_t index = 0;
  CLC_TRY(parts->main.text
              ? add_text(source, (clc_named_text){"<source>", parts->main.text, parts->main.size},
                         false)
              : add_file(source, parts->main.name, &index));
  for (size_t i = 0; i < parts->header_count; i++)
    CLC_TRY(add_text(source, parts->headers[i], false));

  CLC_TRY(open_branch(self)); /* the branch that is always taken */
  if (prelude.size) CLC_TRY(write_file(self, CLC_SOURCE_PRELUDE));
  CLC_TRY(write_file(self, CLC_SOURCE_MAIN));
  CLC_TRY(clc_text_check(&source->text));
  return source->incomplete ? pass_folders(self) : CLC_OK;
}

clc_status clc_source_assemble(const clc_source_parts *parts, const clc_structs *structs,
                               const char *options, clc_source *out) {
  for (bool delegates = false;; delegates = true) {
    assembly self = {.parts = parts, .source = out, .delegates = delegates};
    clc_status status = assemble(&self, structs, options);
    free(self.branches);
    if (!status || !self.is_tangled || delegates) return status;
    clc_source_free(out);
  }
}
