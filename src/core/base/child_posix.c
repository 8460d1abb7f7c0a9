#include "core/base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration): no header of macOS has it

/* Gives an error number, or 0. macOS has no pipe2. */
static int open_pipe(int ends[2]) {
  if (pipe(ends)) return errno;
  fcntl(ends[0], F_SETFD, FD_CLOEXEC);
  fcntl(ends[1], F_SETFD, FD_CLOEXEC);
  fcntl(ends[1], F_SETFL, O_NONBLOCK);
  return 0;
}

clc_status clc_child_start(const char *const *words, const char *output, const char *errors,
                           bool is_fed, clc_child *out) {
  posix_spawn_file_actions_t streams;
  if (posix_spawn_file_actions_init(&streams)) return CLC_FAIL_MEMORY();
  const char *paths[] = {"/dev/null", output, errors};
  int ends[2] = {-1, -1}, code = is_fed ? open_pipe(ends) : 0;
  if (is_fed && !code) code = posix_spawn_file_actions_adddup2(&streams, ends[0], 0);
  for (int fd = is_fed; output && !code && fd < 3; fd++)
    code = posix_spawn_file_actions_addopen(&streams, fd, paths[fd], fd ? O_WRONLY : O_RDONLY, 0);
  pid_t id = 0;
  if (!code) code = posix_spawnp(&id, *words, &streams, NULL, (char *const *)words, environ);
  posix_spawn_file_actions_destroy(&streams);
  if (ends[0] >= 0) close(ends[0]);
  *out = (clc_child){code ? 0 : id, code ? CLC_CHILD_NOT_FOUND : 0, ends[1], ends[1] >= 0};
  if (code) clc_child_end_input(out);
  return code && code != ENOENT ? CLC_FAIL("cannot start %s: %s", *words, strerror(code)) : CLC_OK;
}

ptrdiff_t clc_child_feed(clc_child *child, const void *bytes, size_t size) {
  enum { MOMENT_MS = 20 };
  if (!child->has_input) return -1;
  poll(&(struct pollfd){(int)child->input, POLLOUT}, 1, MOMENT_MS);
  ptrdiff_t taken = write((int)child->input, bytes, size);
  return taken < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : taken;
}

void clc_child_end_input(clc_child *child) {
  if (child->has_input) close((int)child->input);
  child->has_input = false;
}

/* A host that reaps all its children leaves no status, which then counts as success. */
static void reap(clc_child *child, int options) {
  int status = 0;
  pid_t ended = 0;
  while (child->id && (ended = waitpid((pid_t)child->id, &status, options)) < 0 && errno == EINTR)
    continue;
  if (!ended) return;
  clc_child_end_input(child);
  *child = (clc_child){0, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)};
}

bool clc_child_has_ended(clc_child *child) {
  reap(child, WNOHANG);
  return !child->id;
}

void clc_child_wait(clc_child *child) {
  struct sigaction before;
  sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
  reap(child, 0);
  sigaction(SIGINT, &before, NULL);
}

/* Until it is reaped the child keeps its number, so no other process can be hit. */
void clc_child_stop(clc_child *child) {
  if (!clc_child_has_ended(child)) kill((pid_t)child->id, SIGKILL);
  reap(child, 0);
}
