/* An intrusive, doubly linked list. A zeroed list is empty. It owns nothing. */
#pragma once

#include <stddef.h>

typedef struct clc_link {
  struct clc_link *prev, *next;
} clc_link;

typedef struct {
  clc_link *first, *last;
  size_t count;
} clc_list;

static inline void clc_list_append(clc_list *list, clc_link *link) {
  *link = (clc_link){list->last, NULL};
  *(list->last ? &list->last->next : &list->first) = link;
  list->last = link;
  list->count++;
}

static inline void clc_list_insert(clc_list *list, clc_link *link, clc_link *before) {
  *link = (clc_link){before->prev, before};
  *(before->prev ? &before->prev->next : &list->first) = link;
  before->prev = link;
  list->count++;
}

static inline void clc_list_remove(clc_list *list, clc_link *link) {
  *(link->prev ? &link->prev->next : &list->first) = link->next;
  *(link->next ? &link->next->prev : &list->last) = link->prev;
  list->count--;
}

static inline void *clc_link_owner(clc_link *link, size_t offset) {
  return link ? (char *)link - offset : NULL;
}

/* The `type` whose `member` is `link`, or NULL. */
#define CLC_OWNER(link, type, member) ((type *)clc_link_owner(link, offsetof(type, member)))

/* Visits each item. The body may remove the current item, but no other. */
// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` form a declaration
#define CLC_EACH(type, item, list, member)                                                         \
  for (type *item = CLC_OWNER((list)->first, type, member), *item##_next = NULL;                   \
       item && (item##_next = CLC_OWNER(item->member.next, type, member), 1); item = item##_next)
// NOLINTEND(bugprone-macro-parentheses)
