/* Payne and Hanek's reduction: only a window of the bits of 2 / pi can change the last turn. */
#include "array/host/angle.h"

#include <math.h>
#include <stdint.h>

__extension__ typedef unsigned __int128 wide;

/* The first two words are before the point. */
static const uint64_t two_over_pi[] = {0x0000000000000000, 0x0000000000000000, 0xA2F9836E4E441529,
                                       0xFC2757D1F534DDC0, 0xDB6295993C439041, 0xFE5163ABDEBBC561,
                                       0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E,
                                       0xE88235F52EBB4484, 0xE99C7026B45F7E41, 0x3991D639835339F4,
                                       0x9C845F8BBDF9283B, 0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F,
                                       0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B,
                                       0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB};

static uint64_t bits_from(int place) {
  const uint64_t *words = two_over_pi + place / 64;
  return (uint64_t)(((wide)words[0] << 64 | words[1]) >> (64 - place % 64));
}

long double clc_large_sine(long double angle, unsigned quarters) {
  int exponent = 0;
  uint64_t digits = (uint64_t)ldexpl(frexpl(fabsl(angle), &exponent), 64);
  /* Quarter turns, with two bits before the point. */
  wide turns = ((wide)bits_from(exponent + 62) << 64 | bits_from(exponent + 126)) * digits +
               ((wide)bits_from(exponent + 190) * digits >> 64);
  if (angle < 0) turns = 0 - turns;
  quarters += (unsigned)((turns + ((wide)1 << 125)) >> 126);
  wide rest = turns << 2;
  long double share = rest >> 127 ? -(long double)(0 - rest) : (long double)rest;
  long double reduced = ldexpl(share, -128) * 1.57079632679489661923132169163975144L;
  return (quarters & 2 ? -1 : 1) * (quarters & 1 ? cosl(reduced) : sinl(reduced));
}
