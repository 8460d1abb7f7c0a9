/* The one text that a driver compiles: structs, defines, and the user's source with its headers
 * written in. So no path or value passes through a compiler option, and the text alone says what
 * was built. Where only the compiler can tell which headers count, it is left to read them; see
 * header_sum.c. It is plain data, which belongs to one thread at a time. */
#pragma once

#include "core/program/struct.h"

#define CLC_MAX_SOURCE ((size_t)64 << 20)

/* The name that #line gives to a file: this, then its index. */
#define CLC_SOURCE_MARK "clcore-file-"

typedef struct {
  const char *name, *text;
  size_t size;
} clc_named_text;

/* A line of a script that is running. */
typedef struct {
  char *path;
  int line;
} clc_caller;

typedef struct {
  size_t file, line, column; /* column 0: none was given */
} clc_position;

/* If `text` is a literal in the caller's file, moves a position in the text to that file. It is
 * called on a build's thread. */
typedef bool clc_literal_finder(const clc_caller *caller, const char *text, clc_position *where);

/* All borrowed. */
typedef struct {
  clc_named_text main; /* a path with no text, or a text with no name */
  const clc_named_text *defines, *headers;
  const char *const *folders; /* to search for headers */
  const clc_caller *callers;  /* where the text may be a literal, innermost first */
  clc_literal_finder *find_literal;
  size_t define_count, header_count, folder_count, caller_count;
} clc_source_parts;

typedef struct {
  char *name;      /* for the log */
  char *real_path; /* NULL unless it is on disk */
  clc_text text;   /* with plain line ends */
  bool guarded, once;
  unsigned open;               /* how many times it is being written */
  size_t branch_depth, branch; /* the innermost #if branch that it was last written in */
} clc_source_file;

/* From line `from` on, the text is `file` from its line `line`. */
typedef struct {
  size_t from, file, line;
} clc_source_span;

enum { CLC_SOURCE_PRELUDE, CLC_SOURCE_MAIN }; /* the first two files */

typedef struct {
  clc_text text;
  clc_text options;   /* that the text needs */
  bool incomplete;    /* the compiler will read something that is not in the text */
  bool unforeseeable; /* such as the time, so that no build stands for another */
  char **folders;     /* that are searched for headers */
  size_t folder_count;
  clc_source_file *files;
  clc_source_span *spans;
  clc_caller *callers;
  clc_literal_finder *find_literal;
  size_t file_count, span_count, caller_count;
} clc_source;

/* `options` are the compiler's, whose -I folders are searched too. `out` starts as {0}, and must be
 * freed even after a failure. */
clc_status clc_source_assemble(const clc_source_parts *parts, const clc_structs *structs,
                               const char *options, clc_source *out);
void clc_source_free(clc_source *source);

/* A checksum of the paths and contents of the headers that the compiler may read itself.
 * False if they are too many, or cannot be told. */
bool clc_header_sum(const clc_source *source, const char *options, uint64_t *out);

/* Appends `bytes` with no byte-order mark, and with every line end as "\n". */
void clc_source_normalize(const char *bytes, size_t size, clc_text *out);

static inline bool clc_tells_the_time(const char *text) {
  return strstr(text, "__DATE__") || strstr(text, "__TIME");
}
