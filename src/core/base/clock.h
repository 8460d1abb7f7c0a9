/* Time, from the files that system.h names. Any thread may ask. */
#pragma once

/* Monotonic seconds. */
double clc_clock(void);

void clc_sleep(double seconds);
