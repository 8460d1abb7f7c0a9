#include "core/base/child.h"

#include "core/base/wide_windows.h"

// NOLINTBEGIN(performance-no-int-to-ptr): a child's id is its handle

/* A program splits its own command line. There, backslashes count double only before a quote. */
static void add_word(clc_text *line, const char *word) {
  clc_text_printf(line, "%s\"", line->size ? " " : "");
  for (size_t backslashes = 0;; word++) {
    for (; (!*word || *word == '"') && backslashes; backslashes--)
      clc_text_add(line, "\\", 1);
    if (!*word) break;
    backslashes = *word == '\\' ? backslashes + 1 : 0;
    clc_text_printf(line, "%s%c", *word == '"' ? "\\" : "", *word);
  }
  clc_text_add(line, "\"", 1);
}

static wchar_t *command_line(const char *const *words) {
  CLC_TEXT(line);
  for (; *words; words++) {
    CLC_AUTO_FREE wchar_t *wide = clc_widen(*words);
    CLC_AUTO_FREE char *word = wide ? clc_narrow(wide) : NULL;
    if (!word) return NULL;
    add_word(&line, word);
  }
  return line.size && !line.failed ? clc_widen(line.data) : NULL;
}

static HANDLE open_for_child(const char *path, DWORD access) {
  SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
  CLC_AUTO_FREE wchar_t *wide = clc_widen(path);
  DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  return wide ? CreateFileW(wide, access, sharing, &inherited, OPEN_EXISTING, 0, NULL)
              : INVALID_HANDLE_VALUE;
}

/* Gives the child's end. Ours does not block, and no child inherits it. */
static HANDLE open_pipe(clc_child *child) {
  enum { CAPACITY = 1 << 20 };
  HANDLE theirs = NULL, ours = NULL;
  if (!CreatePipe(&theirs, &ours, NULL, CAPACITY)) return INVALID_HANDLE_VALUE;
  SetHandleInformation(theirs, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  SetNamedPipeHandleState(ours, &(DWORD){PIPE_NOWAIT}, NULL, NULL);
  child->input = (intptr_t)ours;
  child->has_input = true;
  return theirs;
}

clc_status clc_child_start(const char *const *words, const char *output, const char *errors,
                           bool is_fed, clc_child *out) {
  CLC_AUTO_FREE wchar_t *name = clc_widen(*words);
  CLC_AUTO_FREE wchar_t *line = command_line(words);
  if (!name || !line) return CLC_FAIL_MEMORY();
  wchar_t program[MAX_PATH];
  *out = (clc_child){0, CLC_CHILD_NOT_FOUND};
  if (!clc_find_on_path(name, L".exe", program)) return CLC_OK;

  STARTUPINFOW streams = {sizeof streams};
  if (output) {
    streams.dwFlags = STARTF_USESTDHANDLES;
    streams.hStdInput = is_fed ? open_pipe(out) : open_for_child("NUL", GENERIC_READ);
    streams.hStdOutput = open_for_child(output, GENERIC_WRITE);
    streams.hStdError = open_for_child(errors, GENERIC_WRITE);
  }
  PROCESS_INFORMATION made;
  bool started = CreateProcessW(program, line, NULL, NULL, TRUE, 0, NULL, NULL, &streams, &made);
  DWORD code = GetLastError();
  if (output) {
    CloseHandle(streams.hStdInput);
    CloseHandle(streams.hStdOutput);
    CloseHandle(streams.hStdError);
  }
  if (!started) clc_child_end_input(out);
  if (!started) return CLC_FAIL("cannot start %s (Windows error %lu)", *words, code);
  CloseHandle(made.hThread);
  out->id = (intptr_t)made.hProcess;
  return CLC_OK;
}

/* A write that does not fit into the pipe may take nothing, so each is well below its capacity. */
ptrdiff_t clc_child_feed(clc_child *child, const void *bytes, size_t size) {
  enum { MOST = 1 << 16 };
  DWORD taken = 0;
  if (clc_child_has_ended(child) || !child->has_input ||
      !WriteFile((HANDLE)child->input, bytes, size < MOST ? (DWORD)size : MOST, &taken, NULL))
    return -1;
  if (!taken) Sleep(1);
  return taken;
}

void clc_child_end_input(clc_child *child) {
  if (child->has_input) CloseHandle((HANDLE)child->input);
  child->has_input = false;
}

static void reap(clc_child *child, DWORD patience) {
  HANDLE process = (HANDLE)child->id;
  DWORD status = 1;
  if (!process || WaitForSingleObject(process, patience) == WAIT_TIMEOUT) return;
  GetExitCodeProcess(process, &status);
  CloseHandle(process);
  clc_child_end_input(child);
  *child = (clc_child){0, (int)status};
}

bool clc_child_has_ended(clc_child *child) {
  reap(child, 0);
  return !child->id;
}

static BOOL WINAPI ignore_ctrl_c(DWORD event) {
  return event == CTRL_C_EVENT;
}

void clc_child_wait(clc_child *child) {
  SetConsoleCtrlHandler(ignore_ctrl_c, TRUE);
  reap(child, INFINITE);
  SetConsoleCtrlHandler(ignore_ctrl_c, FALSE);
}

void clc_child_stop(clc_child *child) {
  if (child->id) TerminateProcess((HANDLE)child->id, 1);
  reap(child, INFINITE);
}

// NOLINTEND(performance-no-int-to-ptr)
