#include "array/io/numeral.h"

#include "core/base/text.h"

#include <math.h>

/* A double that lies halfway between two others has at most 768 digits. Later ones matter only in
 * whether any is not zero. */
enum { MOST_DIGITS = 780, EXACT_DIGITS = 19 };

typedef struct {
  const char *at, *end;
} cursor;

/* A number is its digits, read as a whole number, times ten to the exponent. */
typedef struct {
  size_t count;   /* from the first that is not zero */
  uint64_t value; /* of all of them, modulo 2^64 */
  int64_t exponent;
  const char *start; /* of their text, with any marks in it */
  const char *end;
} digits;

static inline bool take(cursor *c, const char *word) {
  size_t length = strlen(word);
  if ((size_t)(c->end - c->at) < length || memcmp(c->at, word, length) != 0) return false;
  c->at += length;
  return true;
}

/* Returns whether it is a minus. */
static inline bool take_sign(cursor *c) {
  return !take(c, "+") && (take(c, "-") || take(c, "\u2212"));
}

/* Returns how many there were. */
static inline size_t take_digits(cursor *c, digits *number) {
  const char *start = c->at, *at = start;
  uint64_t value = number->value;
  while (!number->count && at < c->end && *at == '0')
    at++;
  const char *first = at;
  for (; at < c->end && clc_is_digit(*at); at++)
    value = value * 10 + (*at - '0');
  number->value = value;
  number->count += at - first;
  c->at = at;
  return at - start;
}

static bool is_rest(const cursor *c, const char *word) {
  if ((size_t)(c->end - c->at) != strlen(word)) return false;
  for (size_t i = 0; word[i]; i++)
    if ((c->at[i] | 0x20) != word[i]) return false;
  return true;
}

static bool read_word(const cursor *c, clc_numeral *out) {
  out->real = is_rest(c, "nan") ? NAN : out->is_negative ? -INFINITY : INFINITY;
  return is_rest(c, "nan") || is_rest(c, "inf") || is_rest(c, "infinity");
}

/* Takes what follows the first digits of 1,234,567.8, and sets the mark that this implies. A plain
 * space is no such mark, since "1 234" may be two numbers. */
static void take_groups(cursor *c, char decimal, digits *number, clc_numeral *out) {
  static const char *const marks[] = {".", ",", "'", "\u2019", "\u00A0", "\u202F", "\u2009"};
  for (size_t i = 0; i < CLC_LENGTH(marks); i++) {
    cursor next = *c;
    if (!take(&next, marks[i])) continue;
    char implied = i == 0 ? ',' : i == 1 ? '.' : 0;
    digits longer = *number;
    size_t groups = 0;
    do {
      if (take_digits(&next, &longer) != 3) return;
      groups++;
    } while (take(&next, marks[i]));
    if (implied && groups == 1 && (next.at == next.end || *next.at != implied)) {
      out->is_doubtful = next.at == next.end;
      if (!out->is_doubtful || decimal != implied) return;
    }
    *c = next;
    *number = longer;
    out->mark = implied;
    out->has_groups = implied;
    return;
  }
}

static bool take_exponent(cursor *c, digits *number) {
  const int64_t past_any_text = INT64_C(1) << 52;
  bool is_negative = take_sign(c);
  const char *start = c->at;
  int64_t exponent = 0;
  for (; c->at < c->end && clc_is_digit(*c->at); c->at++)
    if (exponent < past_any_text) exponent = exponent * 10 + (*c->at - '0');
  number->exponent += is_negative ? -exponent : exponent;
  return c->at > start;
}

/* strtod gets the digits with no decimal mark, which is all that a locale changes. */
static double round_slowly(const digits *number) {
  enum { EXPONENT_DIGITS = 4, PAST_A_DOUBLE = 9999 };
  char text[MOST_DIGITS + EXPONENT_DIGITS + 4];
  size_t length = 0;
  for (const char *at = number->start; at < number->end; at++) {
    if (!clc_is_digit(*at) || (!length && *at == '0')) continue;
    if (length < MOST_DIGITS)
      text[length++] = *at;
    else if (*at != '0')
      text[MOST_DIGITS - 1] = '1';
  }
  int64_t exponent = number->exponent + (int64_t)(number->count - length);
  int64_t magnitude = llabs(exponent) < PAST_A_DOUBLE ? llabs(exponent) : PAST_A_DOUBLE;
  text[length++] = 'e';
  text[length++] = exponent < 0 ? '-' : '+';
  for (size_t i = EXPONENT_DIGITS; i--; magnitude /= 10)
    text[length + i] = (char)('0' + magnitude % 10);
  text[length + EXPONENT_DIGITS] = '\0';
  return strtod(text, NULL);
}

/* A power of ten is one of five, which fits 64 bits up to here, and one of two, which is exact. */
#define FIVES(first) first, 5 * (first), 25 * (first), 125 * (first)
static const uint64_t fives[] = {FIVES(1ULL),
                                 FIVES(625ULL),
                                 FIVES(390625ULL),
                                 FIVES(244140625ULL),
                                 FIVES(152587890625ULL),
                                 FIVES(95367431640625ULL),
                                 FIVES(59604644775390625ULL)};

/* For digits that fit 64 bits, and a power that is in that table. */
static double round_in_128_bits(const digits *number, size_t power) {
#ifdef __SIZEOF_INT128__
  if (number->exponent > 0)
    return ldexp((double)((unsigned __int128)number->value * fives[power]), (int)power);
  /* The quotient has ten bits more than a double, and its last one stands for any remainder. So
   * converting it is the only rounding. */
  int upper = __builtin_clzll(number->value), lower = __builtin_clzll(fives[power]);
  unsigned __int128 dividend = (unsigned __int128)(number->value << upper) << 63;
  uint64_t divisor = fives[power] << lower, quotient = dividend / divisor;
  quotient |= (unsigned __int128)quotient * divisor != dividend;
  return ldexp((double)quotient, lower - upper - 63 - (int)power);
#else
  (void)power;
  return round_slowly(number);
#endif
}

/* Most digits and powers of ten are exact as doubles, so that dividing is the only rounding. */
static inline double round_digits(const digits *number) {
  enum { EXACT_POWER = 22 };
  size_t power = llabs(number->exponent);
  if (!number->count) return 0;
  if (number->count > EXACT_DIGITS || power >= CLC_LENGTH(fives)) return round_slowly(number);
  if (!power) return (double)number->value;
  if (number->exponent > 0 || number->value >> 53 || power > EXACT_POWER)
    return round_in_128_bits(number, power);
  return (double)number->value / ((double)fives[power] * (double)(1 << power));
}

/* Takes the rest of a numeral after the digits before its decimal mark. */
static inline __attribute__((always_inline)) bool take_rest(cursor *c, bool has_mark,
                                                            digits *number, clc_numeral *out) {
  if (has_mark) {
    out->mark = *c->at++;
    number->exponent = -(int64_t)take_digits(c, number);
    if (!number->exponent && out->mark == ',') return false;
  }
  number->end = c->at;
  if (number->end - number->start == has_mark) return false;
  bool has_exponent = take(c, "e") || take(c, "E");
  if (has_exponent && !take_exponent(c, number)) return false;

  double real = round_digits(number);
  out->real = copysign(real, -(int)out->is_negative);
  out->is_whole = !has_mark && !has_exponent;
  out->magnitude = number->value;
  /* Just under 2^64 rounds up to it, and just over has wrapped around to a small value. */
  out->is_huge =
      out->is_whole ? real > 0x1p64 || (real == 0x1p64 && !(number->value >> 63)) : isinf(real);
  return true;
}

static inline bool may_begin_groups(const digits *number, size_t length) {
  return length && length <= 3 && *number->start != '0';
}

bool clc_numeral_read(const char *text, size_t size, char decimal, clc_numeral *out) {
  cursor c = {text, text + size};
  *out = (clc_numeral){.is_negative = take_sign(&c)};
  if (read_word(&c, out)) return true;
  digits number = {.start = c.at};
  if (may_begin_groups(&number, take_digits(&c, &number))) take_groups(&c, decimal, &number, out);
  bool has_mark = c.at < c.end && (*c.at == '.' || *c.at == ',');
  if (has_mark && out->mark && out->mark != *c.at) return false;
  return take_rest(&c, has_mark, &number, out) && c.at == c.end;
}

const char *clc_numeral_take_plain(const char *text, const char *end, char decimal,
                                   clc_numeral *out) {
  bool is_negative = text < end && *text == '-';
  cursor c = {text + is_negative, end};
  *out = (clc_numeral){.is_negative = is_negative};
  digits number = {.start = c.at};
  size_t before = take_digits(&c, &number);
  const char *mark = c.at;
  if (!take_rest(&c, decimal && mark < end && *mark == decimal, &number, out)) return NULL;
  out->is_doubtful =
      out->mark && c.at == mark + 4 && c.at == number.end && may_begin_groups(&number, before);
  return c.at;
}
