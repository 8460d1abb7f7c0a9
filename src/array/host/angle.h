/* Sines of large angles. Some C libraries, MinGW's among them, reduce those by too few digits of
 * pi.
 */
#pragma once

/* The sine of a finite angle, which is at least 1 in size, plus some quarter turns. */
long double clc_large_sine(long double angle, unsigned quarters);
