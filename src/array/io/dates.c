/* strptime would follow the locale, takes one form at a time, and is not on Windows. */
#include "array/io/dates.h"

typedef struct {
  const char *at, *end;
} cursor;

typedef struct {
  int year, month, day;
} day;

static inline bool take(cursor *c, char mark) {
  if (c->at == c->end || *c->at != mark) return false;
  c->at++;
  return true;
}

/* Takes one of the marks and gives it, or gives 0. */
static inline char take_any(cursor *c, const char *marks) {
  for (; *marks; marks++)
    if (take(c, *marks)) break;
  return *marks;
}

/* Takes up to `most` digits, and returns how many. */
static inline int take_digits(cursor *c, int most, int *out) {
  int count = 0;
  for (*out = 0; count < most && c->at < c->end && clc_is_digit(*c->at); count++)
    *out = *out * 10 + (*c->at++ - '0');
  return count;
}

/* Newer programs put a narrow no-break space before AM and PM. */
static bool take_spaces(cursor *c) {
  const char *start = c->at;
  while (take(c, ' '))
    continue;
  if (c->end - c->at >= 3 && !memcmp(c->at, "\u202F", 3)) c->at += 3;
  return c->at > start;
}

/* Takes one of the words, or its first three letters, in any case. Gives its place from 1, or 0. */
static int take_word(cursor *c, const char *const *words) {
  char word[12] = {0};
  size_t length = 0;
  for (; c->at + length < c->end && length + 1 < sizeof word; length++) {
    char small = (char)(c->at[length] | 0x20);
    if (small < 'a' || small > 'z') break;
    word[length] = small;
  }
  for (int i = 0; length && words[i]; i++) {
    bool may_be_short = length == 3 || !strcmp(word, "sept");
    if (may_be_short ? strncmp(word, words[i], length) != 0 : strcmp(word, words[i]) != 0) continue;
    c->at += length;
    return i + 1;
  }
  return 0;
}

static int take_month(cursor *c) {
  static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                       "june",     "july",     "august", "september", "october",
                                       "november", "december", NULL};
  int month = take_word(c, months);
  if (month) take(c, '.');
  return month;
}

/* Two digits are a year from 1969 to 2068, as in strptime. */
static int take_year(cursor *c, int *out) {
  int digits = take_digits(c, 4, out);
  if (digits == 2) *out += *out < 69 ? 2000 : 1900;
  return digits == 2 || digits == 4 ? digits : 0;
}

/* "Jan 5 2024", "January 5, 2024" or "Jan 2024", after the month. */
static bool take_after_month(cursor *c, day *out) {
  char mark = take(c, '-') ? '-' : take_spaces(c) ? ' ' : 0;
  int digits = mark ? take_digits(c, 4, &out->day) : 0;
  if (digits == 4) *out = (day){out->day, out->month, 1};
  if (digits != 1 && digits != 2) return digits == 4;
  bool has_comma = take(c, ',');
  return (take_spaces(c) || has_comma || take(c, mark)) && take_year(c, &out->year);
}

/* "01/02/2024", after its first number, which is in `month`, and its first mark. */
static bool take_after_number(cursor *c, char mark, int digits, clc_date_order order, day *out,
                              clc_date *date) {
  int second_digits = take_digits(c, 2, &out->day);
  int year_digits = second_digits && take(c, mark) ? take_year(c, &out->year) : 0;
  if (!year_digits) return false;
  if (mark != '/' && year_digits == 2 && digits + second_digits < 4) return false; /* as 1.2.10 */
  date->shows = out->month > 12 ? CLC_DAY_FIRST
                : out->day > 12 ? CLC_MONTH_FIRST
                                : CLC_EITHER_FIRST;
  date->reads_two_ways = !date->shows && out->day != out->month;
  if ((date->shows ? date->shows : order) == CLC_DAY_FIRST)
    *out = (day){out->year, out->day, out->month};
  return true;
}

static bool take_day(cursor *c, clc_date_order order, day *out, clc_date *date) {
  static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                         "friday", "saturday", "sunday",    NULL};
  if (!clc_is_digit(*c->at)) {
    if (take_word(c, weekdays)) take(c, ','), take_spaces(c);
    if ((out->month = take_month(c))) return take_after_month(c, out);
  }
  int first = 0, digits = take_digits(c, 4, &first);
  char mark = digits && digits != 3 ? take_any(c, "-/. ") : 0;
  if (!mark) return false;
  if (digits == 4) {
    *out = (day){first, .day = 1};
    int month_digits = mark == ' ' ? 0 : take_digits(c, 2, &out->month);
    if (c->at == c->end) return mark == '-' && month_digits == 2;
    return month_digits && take(c, mark) && take_digits(c, 2, &out->day);
  }
  if ((out->month = take_month(c))) {
    out->day = first;
    return take(c, mark) && take_year(c, &out->year);
  }
  out->month = first;
  return mark != ' ' && take_after_number(c, mark, digits, order, out, date);
}

/* Gives false for one that the calendar lacks. */
static bool count_days(day date, int64_t *out) {
  static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  enum { BEFORE_1970 = 719162 };
  if (!date.year || date.month < 1 || date.month > 12 || date.day < 1) return false;
  bool is_leap = date.year % 4 == 0 && (date.year % 100 || date.year % 400 == 0);
  int years = date.year - 1;
  *out = years * 365 + years / 4 - years / 100 + years / 400 - BEFORE_1970 +
         before[date.month - 1] + (is_leap && date.month > 2) + date.day - 1;
  return date.day <= before[date.month] - before[date.month - 1] + (is_leap && date.month == 2);
}

/* "Z", "UTC", "+02:00", "-0500" or "GMT+2"; or nothing. Gives the seconds ahead of UTC. */
static bool take_zone(cursor *c, int *out) {
  static const char *const names[] = {"z", "utc", "gmt", NULL};
  take_word(c, names);
  char sign = take_any(c, "+-");
  int hours = 0, minutes = 0;
  if (sign && !take_digits(c, 2, &hours)) return false;
  if (sign && c->at < c->end && (take(c, ':'), take_digits(c, 2, &minutes) != 2)) return false;
  *out = (sign == '-' ? -60 : 60) * (hours * 60 + minutes);
  return hours < 24 && minutes < 60;
}

static bool take_time(cursor *c, bool has_day, int64_t *seconds, double *fraction) {
  static const char *const halves[] = {"am", "pm", NULL};
  int hour = 0, minute = 0, second = 0, ahead = 0;
  if (!take_digits(c, 2, &hour) || !take(c, ':') || take_digits(c, 2, &minute) != 2) return false;
  if (take(c, ':')) {
    if (take_digits(c, 2, &second) != 2) return false;
    if (take_any(c, ".,")) {
      int part = 0, digits = take_digits(c, 9, &part), scale = 1;
      if (!digits) return false;
      while (digits--)
        scale *= 10;
      *fraction = (double)part / scale;
      while (take_digits(c, 9, &part)) /* a double has no room for these */
        continue;
    }
  }
  if (c->at < c->end) {
    take_spaces(c);
    int half = take_word(c, halves);
    if (half && (hour < 1 || hour > 12)) return false;
    if (half) hour = hour % 12 + (half == 2 ? 12 : 0);
    take_spaces(c);
    if (has_day && !take_zone(c, &ahead)) return false; /* "9:00-17:00" has none */
  }
  *seconds += hour * 3600 + minute * 60 + second - ahead;
  return hour < 24 && minute < 60 && second <= 60;
}

bool clc_date_read(const char *text, size_t size, clc_date_order order, clc_date *out) {
  enum { SHORTEST = 4, LONGEST = 64, SECONDS_IN_DAY = 86400 };
  if (size < SHORTEST || size > LONGEST) return false;
  cursor c = {text, text + size};
  *out = (clc_date){0};
  int64_t seconds = 0;
  double fraction = 0;
  bool has_day = text[1] != ':' && text[2] != ':';
  if (has_day) {
    day date = {0};
    if (!take_day(&c, order, &date, out) || !count_days(date, &seconds)) return false;
    seconds *= SECONDS_IN_DAY;
    if (c.at < c.end && !take(&c, 'T') && !(take(&c, ','), take_spaces(&c))) return false;
  }
  bool has_time = !has_day || c.at < c.end || !clc_is_digit(c.at[-1]);
  if (has_time && !take_time(&c, has_day, &seconds, &fraction)) return false;
  out->seconds = (double)seconds + fraction;
  return c.at == c.end;
}
