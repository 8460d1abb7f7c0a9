/* Whether the process can take more memory. Linux grants more than it has, and kills the process
 * once that is touched; and a driver aborts when one of its own small allocations fails. So a
 * reserve is always left free. Any thread may call these. */
#pragma once

#include "core/base/error.h"

/* Counts bytes that are about to be allocated, or fails with CLC_NO_MEMORY. */
clc_status clc_room_take(size_t nbytes);
void clc_room_give_back(size_t nbytes);

/* The same error, for bytes that are not counted. */
clc_status clc_room_check(size_t nbytes);

/* As malloc after that check, for a block that will be filled. NULL sets the error. */
void *clc_room_allocate(size_t nbytes);

/* Gives such a block, or returns the failure. */
#define CLC_TRY_ROOM(nbytes)                                                                       \
  __extension__({                                                                                  \
    void *block_ = clc_room_allocate(nbytes);                                                      \
    if (!block_) return CLC_NO_MEMORY;                                                             \
    block_;                                                                                        \
  })

/* An error if too little of the reserve is left for a driver's compiler. */
clc_status clc_room_check_reserve(void);
