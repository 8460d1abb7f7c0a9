/* Sines of large angles. Some C libraries, MinGW's among them, reduce those by too few digits of
 * pi.
 */
#pragma once

enum { CLC_LARGE_ANGLE = 1024 };

/* The sine of a finite angle, which is at least that large, plus some quarter turns. */
long double clc_large_sine(long double angle, unsigned quarters);
