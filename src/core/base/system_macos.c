#include "core/base/system.h"

#include <dlfcn.h>
#include <sys/sysctl.h>

const char clc_system_name[] = "macOS";
/* Homebrew keeps it off the search path. */
const char *const clc_system_openblas_names[] = {
    "libopenblas.0.dylib", "/opt/homebrew/opt/openblas/lib/libopenblas.0.dylib",
    "/usr/local/opt/openblas/lib/libopenblas.0.dylib", NULL};

void clc_system_stay_loaded(void) {
  Dl_info place;
  if (dladdr(clc_system_name, &place))
    dlopen(place.dli_fname, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD | RTLD_NODELETE);
}

/* Swap grows until the disk is full, so what is free now says little. */
bool clc_system_has_memory(size_t nbytes, size_t taken) {
  uint64_t total = 0;
  return sysctlbyname("hw.memsize", &total, &(size_t){sizeof total}, NULL, 0) ||
         taken + nbytes <= total;
}
