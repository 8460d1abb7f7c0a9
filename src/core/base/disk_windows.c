#include "core/base/disk.h"

#include "core/base/system.h"
#include "core/base/wide_windows.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#include <sys/utime.h>

const char clc_path_separators[] = "/\\";

static const wchar_t long_prefix[] = L"\\\\?\\", long_share_prefix[] = L"\\\\?\\UNC\\";

static bool begins_with(const wchar_t *text, const wchar_t *start) {
  return !wcsncmp(text, start, wcslen(start));
}

static bool fail_as_windows_did(void) {
  DWORD code = GetLastError();
  errno = code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND      ? ENOENT
          : code == ERROR_ACCESS_DENIED                                     ? EACCES
          : code == ERROR_SHARING_VIOLATION || code == ERROR_LOCK_VIOLATION ? EBUSY
          : code == ERROR_DISK_FULL                                         ? ENOSPC
                                                                            : EINVAL;
  return false;
}

/* The full path, in the form that may be longer than 260 characters where it has to be. */
static wchar_t *native(const char *path) {
  enum { LONGEST_PLAIN = MAX_PATH - 16, ROOM = CLC_LENGTH(long_share_prefix) };
  CLC_AUTO_FREE wchar_t *wide = clc_widen(path);
  DWORD size = wide ? GetFullPathNameW(wide, 0, NULL, NULL) : 0;
  wchar_t *result = size ? calloc(ROOM + size, sizeof *result) : NULL;
  if (!result) return errno = wide && !size ? ENOENT : ENOMEM, NULL;
  wchar_t *full = result + ROOM;
  GetFullPathNameW(wide, size, full, NULL);
  if (size > LONGEST_PLAIN && !begins_with(full, long_prefix)) {
    bool is_share = begins_with(full, L"\\\\");
    full += is_share ? 2 : 0;
    const wchar_t *prefix = is_share ? long_share_prefix : long_prefix;
    full = wmemcpy(full - wcslen(prefix), prefix, wcslen(prefix));
  }
  return wmemmove(result, full, wcslen(full) + 1);
}

static char *plain(const wchar_t *wide) {
  bool is_share = begins_with(wide, long_share_prefix);
  size_t skipped = is_share                         ? wcslen(long_share_prefix) - 2
                   : begins_with(wide, long_prefix) ? wcslen(long_prefix)
                                                    : 0;
  char *path = clc_narrow(wide + skipped);
  if (path && is_share) *path = '/';
  for (char *at = path; at && (at = strchr(at, '\\'));)
    *at = '/';
  return path;
}

/* For questions only, so it stands in nobody's way. */
static HANDLE open_to_ask(const wchar_t *path) {
  DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  return CreateFileW(path, 0, sharing, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

/* Paths */

bool clc_path_is_absolute(const char *path) {
  return *path == '/' || *path == '\\' || (isalpha((unsigned char)*path) && path[1] == ':');
}

char *clc_path_real(const char *path) {
  CLC_AUTO_FREE wchar_t *full = native(path);
  HANDLE handle = full ? open_to_ask(full) : INVALID_HANDLE_VALUE;
  if (handle == INVALID_HANDLE_VALUE) return fail_as_windows_did(), NULL;
  DWORD size = GetFinalPathNameByHandleW(handle, NULL, 0, 0);
  CLC_AUTO_FREE wchar_t *real = calloc(size + 1, sizeof *real);
  /* Some virtual drives cannot tell. */
  bool is_known = size && real && GetFinalPathNameByHandleW(handle, real, size + 1, 0);
  CloseHandle(handle);
  return plain(is_known ? real : full);
}

/* Under Wine the driver is the host's, and reads the host's paths. */
char *clc_path_for_driver(const char *path) {
  char *(*to_host)(const wchar_t *) =
      clc_system_function(GetModuleHandleA("kernel32.dll"), "wine_get_unix_file_name");
  CLC_AUTO_FREE wchar_t *full = native(path);
  if (!full || !to_host) return full ? plain(full) : NULL;
  char *on_host = to_host(full), *copy = on_host ? strdup(on_host) : plain(full);
  HeapFree(GetProcessHeap(), 0, on_host);
  return copy;
}

char *clc_path_from_variable(const char *name) {
  CLC_AUTO_FREE wchar_t *wide_name = clc_widen(name);
  const wchar_t *value = wide_name ? _wgetenv(wide_name) : NULL;
  return value && *value ? plain(value) : NULL;
}

char *clc_path_of_caches(void) {
  return clc_path_from_variable("LOCALAPPDATA");
}

/* Facts */

static clc_disk_facts facts_of(DWORD attributes, DWORD high, DWORD low, FILETIME written) {
  return (clc_disk_facts){
      attributes & FILE_ATTRIBUTE_DIRECTORY ? CLC_DISK_FOLDER : CLC_DISK_FILE,
      (uint64_t)high << 32 | low,
      (double)((uint64_t)written.dwHighDateTime << 32 | written.dwLowDateTime) / 1e7, true};
}

clc_disk_facts clc_disk_look_at_link(const char *path) {
  CLC_AUTO_FREE wchar_t *full = native(path);
  WIN32_FILE_ATTRIBUTE_DATA data;
  /* To ask about a pipe would use it up. NUL and CON have this form too. */
  if (full && begins_with(full, L"\\\\.\\")) return (clc_disk_facts){CLC_DISK_OTHER};
  if (!full || !GetFileAttributesExW(full, GetFileExInfoStandard, &data))
    return (clc_disk_facts){CLC_DISK_NOTHING};
  if (data.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) return (clc_disk_facts){CLC_DISK_LINK};
  return facts_of(data.dwFileAttributes, data.nFileSizeHigh, data.nFileSizeLow,
                  data.ftLastWriteTime);
}

clc_disk_facts clc_disk_look(const char *path) {
  clc_disk_facts facts = clc_disk_look_at_link(path);
  if (facts.kind != CLC_DISK_LINK) return facts;
  CLC_AUTO_FREE wchar_t *full = native(path);
  HANDLE handle = full ? open_to_ask(full) : INVALID_HANDLE_VALUE;
  if (handle == INVALID_HANDLE_VALUE) return (clc_disk_facts){CLC_DISK_NOTHING};
  BY_HANDLE_FILE_INFORMATION data;
  facts = GetFileInformationByHandle(handle, &data)
              ? facts_of(data.dwFileAttributes, data.nFileSizeHigh, data.nFileSizeLow,
                         data.ftLastWriteTime)
              : (clc_disk_facts){CLC_DISK_NOTHING};
  CloseHandle(handle);
  return facts;
}

bool clc_disk_can_write(const char *path) {
  CLC_AUTO_FREE wchar_t *full = native(path);
  /* On a folder, the read-only attribute means something else. */
  return clc_disk_look(path).kind == CLC_DISK_FOLDER || (full && !_waccess(full, W_OK));
}

bool clc_disk_list(const char *folder, clc_disk_visitor *visit, void *data) {
  CLC_AUTO_FREE char *pattern = clc_printed("%s/*", folder);
  CLC_AUTO_FREE wchar_t *full = pattern ? native(pattern) : NULL;
  WIN32_FIND_DATAW entry;
  HANDLE search = full ? FindFirstFileW(full, &entry) : INVALID_HANDLE_VALUE;
  if (search == INVALID_HANDLE_VALUE) return fail_as_windows_did();
  bool is_whole = true, goes_on = true;
  do {
    CLC_AUTO_FREE char *name = clc_narrow(entry.cFileName);
    is_whole = name;
    if (name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
      goes_on = visit(data, name, entry.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY);
  } while (is_whole && goes_on && FindNextFileW(search, &entry));
  FindClose(search);
  return is_whole;
}

/* Opening */

static FILE *open_stream(const char *path, int flags, const char *mode) {
  CLC_AUTO_FREE wchar_t *full = native(path);
  if (!full) return NULL;
  int fd = _wopen(full, flags | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE);
  FILE *file = fd < 0 ? NULL : _fdopen(fd, mode);
  if (!file && fd >= 0) _close(fd);
  /* Windows says only that it may not. */
  if (!file && errno == EACCES)
    errno = clc_disk_look(path).kind == CLC_DISK_FOLDER ? EISDIR : EACCES;
  return file;
}

FILE *clc_disk_read(const char *path) {
  return open_stream(path, _O_RDONLY, "rb");
}

FILE *clc_disk_write_in_place(const char *path) {
  return open_stream(path, _O_WRONLY, "wb");
}

FILE *clc_disk_create(const char *path, const char *like, unsigned mode) {
  (void)like, (void)mode;
  return open_stream(path, _O_WRONLY | _O_CREAT | _O_EXCL, "wb");
}

char *clc_disk_temporary(void) {
  wchar_t folder[MAX_PATH + 1], path[MAX_PATH + 1];
  if (GetTempPathW(CLC_LENGTH(folder), folder) && GetTempFileNameW(folder, L"clc", 0, path))
    return plain(path);
  return fail_as_windows_did(), NULL;
}

/* Changes */

/* A virus scanner or an indexer holds a new file open for a moment. */
bool clc_disk_replace(const char *from, const char *to) {
  enum { TRIES = 5, PAUSE_MS = 20 };
  CLC_AUTO_FREE wchar_t *full_from = native(from);
  CLC_AUTO_FREE wchar_t *full_to = native(to);
  for (int tried = 1; full_from && full_to; tried++) {
    if (MoveFileExW(full_from, full_to, MOVEFILE_REPLACE_EXISTING)) return true;
    fail_as_windows_did();
    if (tried == TRIES || (errno != EACCES && errno != EBUSY)) break;
    Sleep(PAUSE_MS);
  }
  return false;
}

bool clc_disk_remove(const char *path) {
  CLC_AUTO_FREE wchar_t *full = native(path);
  return full && !_wunlink(full);
}

bool clc_disk_make_private_folder(const char *path) {
  CLC_AUTO_FREE wchar_t *full = native(path);
  return full && !_wmkdir(full);
}

bool clc_disk_touch(const char *path) {
  CLC_AUTO_FREE wchar_t *full = native(path);
  return full && !_wutime(full, NULL);
}
