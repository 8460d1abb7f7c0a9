#include "core/base/system.h"

#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <math.h>
#include <stdatomic.h>
#include <winsock2.h>

/* These need winsock2.h first. */
#include "core/base/wide_windows.h"
#include <bcrypt.h>

const char clc_system_name[] = "Windows";
const char *const clc_system_openblas_names[] = {"libopenblas.dll", "openblas.dll", NULL};

double clc_clock(void) {
  LARGE_INTEGER ticks, per_second;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&per_second);
  return (double)ticks.QuadPart / (double)per_second.QuadPart;
}

void clc_sleep(double seconds) {
  Sleep((DWORD)ceil(seconds * 1000));
}

bool clc_system_entropy(void *out, size_t size) {
  return !BCryptGenRandom(NULL, out, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG);
}

bool clc_system_stderr_is_terminal(void) {
  return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &(DWORD){0});
}

/* With msvcrt.dll, which has no locale for one thread, other threads see the change meanwhile. */
clc_status clc_system_in_plain_locale(clc_status (*run)(void *data), void *data) {
  if (!strcmp(localeconv()->decimal_point, ".")) return run(data);
  char *before = strdup(setlocale(LC_NUMERIC, NULL));
  if (!before) return CLC_FAIL_MEMORY();
  int scope = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
  setlocale(LC_NUMERIC, "C");
  clc_status status = run(data);
  setlocale(LC_NUMERIC, before);
  if (scope > 0) _configthreadlocale(scope);
  free(before);
  return status;
}

/* Wake-ups. Event loops can poll only sockets, so a pair is made for the first that asks. */

struct clc_wakeup {
  HANDLE signalled, timer;
  SOCKET reader;
  _Atomic SOCKET writer;
};

clc_status clc_wakeup_open(clc_wakeup **out) {
  enum { HIGH_RESOLUTION = 2 }; /* or a pause lasts 16 ms; from Windows 10, version 1803 */
  clc_wakeup *wakeup = CLC_TRY_ALLOC(malloc(sizeof *wakeup));
  *wakeup = (clc_wakeup){CreateEventW(NULL, TRUE, FALSE, NULL),
                         CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS),
                         INVALID_SOCKET, INVALID_SOCKET};
  if (wakeup->signalled && wakeup->timer) {
    *out = wakeup;
    return CLC_OK;
  }
  DWORD code = GetLastError();
  clc_wakeup_close(wakeup);
  return CLC_FAIL("cannot make a timer (Windows error %lu); clcore needs Windows 10, version 1803",
                  code);
}

void clc_wakeup_close(clc_wakeup *wakeup) {
  if (!wakeup) return;
  if (wakeup->signalled) CloseHandle(wakeup->signalled);
  if (wakeup->timer) CloseHandle(wakeup->timer);
  if (wakeup->reader != INVALID_SOCKET) {
    closesocket(wakeup->reader);
    closesocket(wakeup->writer);
    WSACleanup();
  }
  free(wakeup);
}

void clc_wakeup_signal(clc_wakeup *wakeup) {
  SetEvent(wakeup->signalled);
  if (wakeup->writer != INVALID_SOCKET) send(wakeup->writer, "", 1, 0);
}

bool clc_wakeup_wait(clc_wakeup *wakeup, double seconds) {
  LARGE_INTEGER from_now = {.QuadPart = -1 - (LONGLONG)(seconds * 1e7)};
  SetWaitableTimer(wakeup->timer, &from_now, 0, NULL, NULL, FALSE);
  return WaitForMultipleObjects(2, (HANDLE[]){wakeup->signalled, wakeup->timer}, FALSE, 1000) ==
         WAIT_OBJECT_0;
}

bool clc_wakeup_clear(clc_wakeup *wakeup) {
  char bytes[256];
  bool was_signalled = false;
  while (wakeup->reader != INVALID_SOCKET && recv(wakeup->reader, bytes, sizeof bytes, 0) > 0)
    was_signalled = true;
  if (WaitForSingleObject(wakeup->signalled, 0) != WAIT_OBJECT_0) return was_signalled;
  ResetEvent(wakeup->signalled);
  return true;
}

static SOCKET open_socket(struct sockaddr_in *address) {
  DWORD flags = WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT;
  SOCKET made = WSASocketW(AF_INET, SOCK_DGRAM, 0, NULL, 0, flags);
  *address = (struct sockaddr_in){AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  if (made == INVALID_SOCKET ||
      (!bind(made, (struct sockaddr *)address, sizeof *address) &&
       !getsockname(made, (struct sockaddr *)address, &(int){sizeof *address}) &&
       !ioctlsocket(made, FIONBIO, &(u_long){1})))
    return made;
  closesocket(made);
  return INVALID_SOCKET;
}

/* Each is connected to the other, so neither takes datagrams from anyone else. */
static clc_status open_sockets(clc_wakeup *wakeup) {
  int code = WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
  if (code) return CLC_FAIL("cannot start Windows Sockets (error %d)", code);
  struct sockaddr_in from, to;
  SOCKET writer = open_socket(&from), reader = open_socket(&to);
  if (!connect(writer, (struct sockaddr *)&to, sizeof to) &&
      !connect(reader, (struct sockaddr *)&from, sizeof from)) {
    wakeup->reader = reader;
    wakeup->writer = writer;
    if (WaitForSingleObject(wakeup->signalled, 0) == WAIT_OBJECT_0) clc_wakeup_signal(wakeup);
    return CLC_OK;
  }
  code = WSAGetLastError();
  closesocket(writer);
  closesocket(reader);
  WSACleanup();
  return CLC_FAIL("cannot make a socket (Windows error %d)", code);
}

clc_status clc_wakeup_descriptor(clc_wakeup *wakeup, int64_t *out) {
  if (wakeup->reader == INVALID_SOCKET) CLC_TRY(open_sockets(wakeup));
  *out = (int64_t)wakeup->reader;
  return CLC_OK;
}

/* Threads and the process. Ctrl-C comes on a thread of its own, to a chain of handlers that a
 * driver can only add to. There is no fork. */

typedef struct {
  void *(*run)(void *data);
  void *data;
} thread_start;

/* Wine runs the host's driver on a second stack of 1 MiB, and a compiler that needs more runs on
 * into the top of the thread's own. So the work is done lower down, and the top is put back after
 * it. */
__attribute__((noinline)) static void *run_and_restore(thread_start start, char *top, size_t size) {
  char kept[size];
  memcpy(kept, top, size);
  void *result = start.run(start.data);
  memcpy(top, kept, size);
  return result;
}

static void *run_below_gap(void *data) {
  enum { GAP = 6 << 20 };
  thread_start start = *(thread_start *)data;
  free(data);
  ULONG_PTR bottom = 0, end = 0;
  GetCurrentThreadStackLimits(&bottom, &end);
  char *volatile gap = alloca(GAP);
  void *volatile result = run_and_restore(start, gap + GAP, end - (ULONG_PTR)(gap + GAP));
  return result;
}

int clc_system_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *data),
                      void *data) {
  if (!clc_system_function(GetModuleHandleA("ntdll.dll"), "wine_get_version"))
    return pthread_create(thread, attributes, run, data);
  thread_start *start = malloc(sizeof *start);
  if (!start) return ENOMEM;
  *start = (thread_start){run, data};
  int code = pthread_create(thread, attributes, run_below_gap, start);
  if (code) free(start);
  return code;
}

void clc_system_yield(void) {
  SwitchToThread();
}

void clc_system_save_signals(void) {}

void clc_system_restore_signals(bool host_ran) {
  (void)host_ran;
}

void clc_system_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
  (void)before, (void)in_parent, (void)in_child;
}

/* A DLL's own atexit handlers run once the other threads have been killed. The program's run before
 * that, and are kept by its C library, which may be either of two. */
void clc_system_at_exit(void (*run)(void)) {
  static const char *const adders[][2] = {{"ucrtbase.dll", "_crt_atexit"},
                                          {"msvcrt.dll", "_onexit"}};
  for (size_t i = 0; i < CLC_LENGTH(adders); i++) {
    void (*add)(void (*)(void)) = clc_system_function(GetModuleHandleA(adders[i][0]), adders[i][1]);
    if (add) add(run);
  }
}

void clc_system_before_exit(void (*run)(void)) {
  static atomic_flag added = ATOMIC_FLAG_INIT;
  if (!atomic_flag_test_and_set(&added)) clc_system_at_exit(run);
}

/* Libraries */

void clc_system_stay_loaded(void) {
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     clc_system_name, &(HMODULE){0});
}

/* Beside the program, or on PATH; but not in the current folder, which may hold anyone's files. */
void *clc_system_library(const char *name) {
  CLC_AUTO_FREE wchar_t *wide = clc_widen(name);
  wchar_t path[MAX_PATH];
  DWORD before = 0;
  if (!wide) return NULL;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &before); /* or a damaged file brings up a dialog */
  HMODULE library = LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  if (!library && clc_find_on_path(wide, L".dll", path))
    library = LoadLibraryExW(path, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
  SetThreadErrorMode(before, NULL);
  return library;
}

void *clc_system_opencl_loader(void) {
  return GetModuleHandleA("OpenCL.dll");
}

void *clc_system_function(void *library, const char *name) {
  return library ? (void *)GetProcAddress(library, name) : NULL;
}

/* Memory. Windows promises no more than it can back. */

void *clc_system_allocate(size_t alignment, size_t nbytes) {
  return _aligned_malloc(nbytes, alignment);
}

void clc_system_expect_filling(void *block, size_t nbytes) {
  (void)block, (void)nbytes;
}

void clc_system_free(void *block) {
  _aligned_free(block);
}

bool clc_system_has_memory(size_t nbytes, size_t taken) {
  static SRWLOCK turn = SRWLOCK_INIT; /* Wine gives zeros to the second of two threads */
  MEMORYSTATUSEX machine = {sizeof machine};
  AcquireSRWLockExclusive(&turn);
  bool is_known = GlobalMemoryStatusEx(&machine);
  ReleaseSRWLockExclusive(&turn);
  return !is_known ||
         (nbytes <= machine.ullAvailPageFile && taken + nbytes <= machine.ullTotalPageFile);
}

bool clc_system_can_map(size_t nbytes) {
  void *block = VirtualAlloc(NULL, nbytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  return block && VirtualFree(block, 0, MEM_RELEASE);
}
