/* Numbers as people write them in tables, whatever the locale. Any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  double real;        /* correctly rounded */
  uint64_t magnitude; /* exact, if `is_whole` and not `is_huge` */
  bool is_negative;
  bool is_whole;    /* it has no decimal mark and no exponent */
  bool is_huge;     /* past 64 bits if it is whole, and else past a double */
  bool is_doubtful; /* as 1,234 and 1.234, whose mark may instead set off thousands */
  bool has_groups;  /* points or commas set off its thousands */
  char mark;        /* the decimal mark that it has or implies: '.', ',' or 0 */
} clc_numeral;

/* Reads the whole text, or gives false. It takes a sign, a decimal point or comma, an exponent,
 * digits in groups of three, "nan", "inf" and "infinity". A doubtful mark is taken as the decimal
 * one, unless `decimal`, which may be 0, says that the other is. */
bool clc_numeral_read(const char *text, size_t size, char decimal, clc_numeral *out);

/* The quick way to the same result, for a text that begins with a number as programs write it: with
 * no groups, and no mark but `decimal`. Returns where that ends, or NULL. */
const char *clc_numeral_take_plain(const char *text, const char *end, char decimal,
                                   clc_numeral *out);
