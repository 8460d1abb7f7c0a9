/* Linked into the interpreter under ThreadSanitizer, which sees neither libuv close a descriptor
 * nor PoCL make a temporary file. A write to such a file would look like a race on the socket that
 * had its number before. These open the file again, which the sanitizer does see. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int mkostemps(char *template, int suffixlen, int flags) {
  __typeof__(mkostemps) *real = dlsym(RTLD_NEXT, "mkostemps");
  int unseen = real(template, suffixlen, flags);
  if (unseen < 0) return unseen;
  syscall(SYS_close, unseen);
  return open(template, O_RDWR | flags);
}

int mkostemp(char *template, int flags) {
  return mkostemps(template, 0, flags);
}
