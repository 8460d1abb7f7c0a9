#include "core/base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

extern char **environ; // NOLINT(readability-redundant-declaration): no header of macOS has it

clc_status clc_child_start(const char *const *words, const char *output, const char *errors,
                           clc_child *out) {
  posix_spawn_file_actions_t streams;
  if (posix_spawn_file_actions_init(&streams)) return CLC_FAIL_MEMORY();
  const char *paths[] = {"/dev/null", output, errors};
  int code = 0;
  for (int fd = 0; output && !code && fd < 3; fd++)
    code = posix_spawn_file_actions_addopen(&streams, fd, paths[fd], fd ? O_WRONLY : O_RDONLY, 0);
  pid_t id = 0;
  if (!code) code = posix_spawnp(&id, *words, &streams, NULL, (char *const *)words, environ);
  posix_spawn_file_actions_destroy(&streams);
  if (code && code != ENOENT) return CLC_FAIL("cannot start %s: %s", *words, strerror(code));
  *out = code ? (clc_child){0, CLC_CHILD_NOT_FOUND} : (clc_child){id};
  return CLC_OK;
}

/* A host that reaps all its children leaves no status, which then counts as success. */
static void reap(clc_child *child, int options) {
  int status = 0;
  pid_t ended = 0;
  while (child->id && (ended = waitpid((pid_t)child->id, &status, options)) < 0 && errno == EINTR)
    continue;
  if (ended)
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
