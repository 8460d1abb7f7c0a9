#include "core/base/system.h"

#include "core/base/file.h"

#include <stdatomic.h>
#include <sys/sysinfo.h>

const char clc_system_name[] = "Linux";
const char *const clc_system_openblas_names[] = {"libopenblas.so.0", "libopenblas.so.3", NULL};

/* The module is linked with -z nodelete. */
void clc_system_stay_loaded(void) {}

/* The number after `label` in a file of the kernel's, or SIZE_MAX. */
static size_t read_number(const char *path, const char *label) {
  CLC_TEXT(file);
  const char *start = clc_file_read(path, 1 << 16, &file) ? NULL : strstr(file.data, label);
  if (!start) return SIZE_MAX;
  char *end = NULL;
  start += strlen(label);
  size_t number = strtoull(start, &end, 10);
  return end == start ? SIZE_MAX : number;
}

/* The least limit of the process's control group and those above it, as a container sets. */
static size_t group_limit(void) {
  size_t least = read_number("/sys/fs/cgroup/memory/memory.limit_in_bytes", "");
  CLC_TEXT(groups);
  char *group = clc_file_read("/proc/self/cgroup", 1 << 16, &groups) ? NULL : groups.data;
  if (!group || !(group = strstr(group, "0::/"))) return least;
  group += strlen("0::");
  group[strcspn(group, "\n")] = '\0';
  for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
    char path[4096];
    *end = '\0';
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group);
    size_t limit = read_number(path, "");
    if (limit < least) least = limit;
  }
  return least;
}

bool clc_system_has_memory(size_t nbytes, size_t taken) {
  static atomic_size_t limit;
  struct sysinfo machine;
  if (sysinfo(&machine)) return true;
  if (!limit) limit = group_limit();
  size_t total = (machine.totalram + machine.totalswap) * machine.mem_unit;
  if (taken + nbytes > (total < limit ? total : limit)) return false;
  if (nbytes <= machine.freeram * machine.mem_unit) return true;
  size_t swap = machine.freeswap * machine.mem_unit;
  return nbytes <= swap || (nbytes - swap) / 1024 <= read_number("/proc/meminfo", "MemAvailable:");
}
