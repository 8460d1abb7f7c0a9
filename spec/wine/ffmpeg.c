/* Stands in for ffmpeg.exe, and has the host's ffmpeg do the work: ffmpeg OPTION... file:PATH */
#include "host_program.h"

#include <stdio.h>

enum { MOST_WORDS = 64, LONGEST = 256 };

/* A pipe of Wine's means nothing to the host, so the frames go by a file. */
static void keep_input(const wchar_t *path) {
  FILE *file = _wfopen(path, L"wb");
  char bytes[4096];
  for (DWORD size; ReadFile(GetStdHandle(STD_INPUT_HANDLE), bytes, sizeof bytes, &size, NULL);)
    fwrite(bytes, 1, size, file);
  fclose(file);
}

int main(void) {
  static const char command[] =
      "in=$0 log=$1 out=$2; shift 2; ffmpeg \"$@\" \"file:$out\" <\"$in\" 2>>\"$log\"";
  static char options[MOST_WORDS][LONGEST];
  int count = 0;
  wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &count);
  wchar_t errors[MAX_PATH], frames[MAX_PATH + 8];
  if (count < 2 || count > MOST_WORDS || wcsncmp(words[count - 1], L"file:", 5) != 0 ||
      !GetFinalPathNameByHandleW(GetStdHandle(STD_ERROR_HANDLE), errors, MAX_PATH, 0))
    return 2;
  keep_input(wcscat(wcscpy(frames, errors), L".frames"));
  const char *host[MOST_WORDS + 6] = {"/bin/sh",         "-c",
                                      command,           host_path(frames),
                                      host_path(errors), host_path(words[count - 1] + 5)};
  for (int i = 1; i < count - 1; i++) {
    WideCharToMultiByte(CP_UTF8, 0, words[i], -1, options[i], LONGEST, NULL, NULL);
    host[5 + i] = options[i];
  }
  int status = run_on_host(host);
  DeleteFileW(frames);
  return status;
}
