/* Files, folders and paths, as the operating system has them; see system.h. A call that fails gives
 * false or NULL, and sets errno. Any thread may call these.
 *
 * On Windows a path is in UTF-8, or else in the ANSI code page, as Lua's `arg` is. The paths that
 * these functions give are in UTF-8, with forward slashes, and are for the caller to free. */
#pragma once

#include "core/base/text.h"

/* Paths */

/* The characters that end a folder's name. */
extern const char clc_path_separators[];

/* The length of the part of a path that is its folder, with the last separator. */
static inline size_t clc_path_folder_length(const char *path) {
  size_t length = strlen(path);
  while (length && !strchr(clc_path_separators, path[length - 1]))
    length--;
  return length;
}

/* Whether it would mean nothing after a folder's name. */
bool clc_path_is_absolute(const char *path);

/* Absolute, and with no links. It must exist. */
char *clc_path_real(const char *path);

/* An existing path, as the driver's compiler must be given it. */
char *clc_path_for_driver(const char *path);

/* An environment variable that holds a path; NULL if it is unset or empty. */
char *clc_path_from_variable(const char *name);

/* The folder that holds the user's caches, which may not exist yet. */
char *clc_path_of_caches(void);

/* Facts */

typedef enum {
  CLC_DISK_NOTHING,
  CLC_DISK_FILE,
  CLC_DISK_FOLDER,
  CLC_DISK_LINK,
  CLC_DISK_OTHER
} clc_disk_kind;

typedef struct {
  clc_disk_kind kind;
  uint64_t size;
  double modified; /* in seconds */
  /* No other user can change the file, or replace the user's files in the folder. Windows leaves
   * that to the permissions of the user's profile, so there it is always true. */
  bool is_safe;
} clc_disk_facts;

/* One follows a link, and the other does not. */
clc_disk_facts clc_disk_look(const char *path);
clc_disk_facts clc_disk_look_at_link(const char *path);

bool clc_disk_can_write(const char *path);

/* Calls `visit` with each name but "." and "..", while it returns true. */
typedef bool clc_disk_visitor(void *data, const char *name, bool may_be_folder);
bool clc_disk_list(const char *folder, clc_disk_visitor *visit, void *data);

/* Opening: always as bytes, and never passed on to other programs */

FILE *clc_disk_read(const char *path);

/* For a pipe or a device. */
FILE *clc_disk_write_in_place(const char *path);

/* A file that must be new. It gets the permissions of `like` if that exists, or else `mode` less
 * the umask. On Windows it gets its folder's. */
FILE *clc_disk_create(const char *path, const char *like, unsigned mode);

/* Makes an empty file of the user's own among the temporary ones, and gives its path. */
char *clc_disk_temporary(void);

/* Changes */

/* Renames `from` over `to`, in one step. */
bool clc_disk_replace(const char *from, const char *to);
bool clc_disk_remove(const char *path);
bool clc_disk_make_private_folder(const char *path);
bool clc_disk_touch(const char *path);
