#include "core/base/room.h"

#include "core/base/system.h"

#include <stdatomic.h>

/* A compiler's thread takes a stack, an arena of 64 MiB, and up to 100 MiB of heap. */
static const size_t reserve = (size_t)256 << 20;
/* The system is asked once for this many bytes. */
static const size_t batch = (size_t)16 << 20;
/* What a driver and clcore keep beside each allocation. */
static const size_t overhead = 4096;

static atomic_size_t taken, unchecked = SIZE_MAX / 2;

clc_status clc_room_take(size_t nbytes) {
  if (unchecked + nbytes + overhead > batch) {
    if (!clc_system_has_memory(nbytes + reserve, taken) || !clc_system_can_map(nbytes + reserve))
      return CLC_FAIL_AS(
          CLC_NO_MEMORY,
          "not enough host memory for %zu bytes: %zu are in use, and %zu must stay free "
          "for the driver",
          nbytes, (size_t)taken, reserve);
    unchecked = 0;
  } else {
    unchecked += nbytes + overhead;
  }
  taken += nbytes;
  return CLC_OK;
}

void clc_room_give_back(size_t nbytes) {
  taken -= nbytes;
}

clc_status clc_room_check(size_t nbytes) {
  CLC_TRY(clc_room_take(nbytes));
  clc_room_give_back(nbytes);
  return CLC_OK;
}

void *clc_room_allocate(size_t nbytes) {
  if (clc_room_check(nbytes)) return NULL;
  void *block = malloc(nbytes + 1);
  if (block)
    clc_system_expect_filling(block, nbytes);
  else
    (void)CLC_FAIL_AS(CLC_NO_MEMORY, "not enough host memory for %zu bytes", nbytes);
  return block;
}

clc_status clc_room_check_reserve(void) {
  if (clc_system_can_map(reserve / 2)) return CLC_OK;
  return CLC_FAIL_AS(CLC_NO_MEMORY, "not enough host memory to run the compiler");
}
