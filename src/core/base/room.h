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

/* An error if too little of the reserve is left for a driver's compiler. */
clc_status clc_room_check_reserve(void);
