/* The errors that a kernel reports, such as a bad index in one that was compiled from Lua.
 *
 * Each queue has one record in device memory, which the first work-item to fail fills in (see
 * lua/lib/compiler/helpers.lua). It is read and cleared after the next command that has an event,
 * so launches that nobody waits for cost nothing more. */
#pragma once

#include "core/runtime/queue.h"

typedef struct clc_fault {
  cl_uint is_taken, spare;
  cl_long operands[3];
  /* Each of the bytes 1 to 4 stands for the next operand: a long, a double, a bool or a float. */
  char text[480];
} clc_fault;

/* Before a launch that checks: gives the record. */
clc_status clc_faults_open(clc_queue *queue, cl_mem *out);

/* After the command of an event has been sent: makes the event end with a read of the record. */
void clc_faults_read(clc_event *event);

/* After that has ended. An error if the event's own command has a fault. Unless the event keeps it,
 * the next wait for its queue raises the fault, and so does that for the default queue. */
clc_status clc_faults_report(clc_event *event);
