#include "core/base/timeline.h"

#include "core/base/vector.h"

static const double longest_poll = 50e-6;

static clc_timed_line *find_line(clc_timeline *self, const char *name) {
  for (size_t i = self->line_count; i--;)
    if (!strcmp(self->lines[i].name, name)) return &self->lines[i];
  char *copy = strdup(name);
  clc_timed_line *line = copy ? CLC_APPEND(self->lines, self->line_count) : NULL;
  if (line)
    line->name = copy;
  else
    free(copy);
  return line;
}

void clc_timeline_charge(clc_timeline *self, const char *line, clc_activity activity,
                         double seconds) {
  clc_timed_line *found = find_line(self, line);
  if (found) found->seconds[activity] += seconds;
  self->charged += seconds;
}

static void add_span(clc_timeline *self, clc_span span) {
  clc_span *added = CLC_APPEND(self->spans, self->span_count);
  if (added) *added = span;
}

void clc_timeline_wait(clc_timeline *self, const char *line, double start, double end) {
  const clc_timed_line *found = find_line(self, line);
  if (!found) return;
  clc_span span = {CLC_WAITING, start, end, (size_t)(found - self->lines)};
  clc_span none = {0}, *last = self->span_count ? &self->spans[self->span_count - 1] : &none;
  bool goes_on = last->activity == CLC_WAITING && last->line == span.line &&
                 start - last->end < longest_poll && self->charged <= last->end;
  self->charged += end - (goes_on ? last->end : start);
  if (goes_on)
    last->end = end;
  else
    add_span(self, span);
}

void clc_timeline_job(clc_timeline *self, clc_activity activity, double start, double end) {
  add_span(self, (clc_span){activity, start, end});
}

void clc_timeline_free(clc_timeline *self) {
  for (size_t i = 0; i < self->line_count; i++)
    free(self->lines[i].name);
  free(self->lines);
  free(self->spans);
}
