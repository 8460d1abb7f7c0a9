/* What the commands on buffers and images share. Each exists twice: q:read(memory, ...) returns an
 * event, and memory:read(...) is safe and waits. One function serves both. */
#pragma once

#include "lua/support/options.h"

/* How a read's event presents its host array. */
typedef enum { AS_TABLE, AS_STRING, AS_HOST, AS_NOTHING } result_form;

typedef struct {
  clc_order order; /* complete after read_command_options */
  int at;          /* the index of the memory object; the other arguments follow it */
  bool is_short;
  double deadline;
  int event; /* the index of the event's handle */
} request;

/* Checks the option table, which may have `names`, `after`, and in a short form `timeout`. Pushes
 * the handle for the event. */
void read_command_options(lua_State *L, request *call, int index, const char *names);

/* `as`, for `count` elements: raises if a table cannot take them. */
result_form opt_form(lua_State *L, int options, const clc_type *type, size_t count);

/* Pushes elements as a table or as a string. */
void push_host_data(lua_State *L, const clc_type *type, size_t count, const void *bytes,
                    result_form form);

/* For a read of `count` elements: the array `into`, or a new one that suits `as`. */
clc_host *read_destination(lua_State *L, const request *call, int options, const clc_type *type,
                           size_t count, result_form *form);

/* Use as `return finish_command(...)` once it is issued: returns the event, or waits for its
 * value. `result`, unless NULL, becomes that value. */
int finish_command(lua_State *L, const request *call, clc_host *result, result_form form);

/* The image forms of read, write, fill, map, and of a copy with an image on either side. */
int image_read(lua_State *L, request *call);
int image_write(lua_State *L, request *call);
int image_fill(lua_State *L, request *call);
int image_map(lua_State *L, request *call);
int image_copy(lua_State *L, request *call);

/* `offset` and `count` among `total` elements, checked. The count defaults to the rest. */
typedef struct {
  size_t offset, count;
} span;
span opt_span(lua_State *L, int options, size_t total, const char *what);

/* Starts a request of a queue's command, whose queue is at 1. */
request queue_request(lua_State *L);
