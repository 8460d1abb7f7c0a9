#include "core/runtime/faults.h"

#include "core/base/text.h"
#include "core/runtime/discard.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct clc_faults {
  clc_object object;
  clc_context *context; /* its queue's */
  cl_mem record;
};

static void destroy(void *object) {
  const struct clc_faults *self = object;
  clc_discard_mem(self->context, self->record);
}

static const clc_class faults_class = {CLC_INTERNAL, sizeof(struct clc_faults), 0, destroy, NULL};

/* The barriers keep the record's commands in turn on an out-of-order queue. */
static cl_int clear(const clc_queue *queue) {
  static const cl_uint zero = 0;
  cl_int code =
      queue->out_of_order ? clEnqueueBarrierWithWaitList(queue->target, 0, NULL, NULL) : 0;
  cl_event filled = NULL; /* PoCL aborts if a command with no event comes after one that fails */
  if (!code)
    code = clEnqueueFillBuffer(queue->target, queue->faults->record, &zero, sizeof zero, 0,
                               offsetof(clc_fault, operands), 0, NULL, &filled);
  if (!code) clReleaseEvent(filled);
  if (code || !queue->out_of_order) return code;
  return clEnqueueBarrierWithWaitList(queue->target, 0, NULL, NULL);
}

clc_status clc_faults_open(clc_queue *queue, cl_mem *out) {
  cl_int code = CL_SUCCESS;
  if (!queue->faults) queue->faults = CLC_TRY_ALLOC(clc_new(NULL, &faults_class));
  queue->faults->context = queue->context;
  if (!queue->faults->record)
    queue->faults->record =
        clCreateBuffer(queue->context->handle, CL_MEM_READ_WRITE, sizeof(clc_fault), NULL, &code);
  if (!code && !queue->has_unread_faults) code = clear(queue);
  CLC_TRY_CL(code, "cannot make room for a kernel's errors");
  queue->has_unread_faults = true;
  *out = queue->faults->record;
  return CLC_OK;
}

void clc_faults_read(clc_event *event) {
  clc_queue *queue = event->queue;
  event->fault = calloc(1, sizeof *event->fault);
  cl_int code = event->fault ? clEnqueueReadBuffer(queue->target, queue->faults->record, CL_FALSE,
                                                   0, sizeof *event->fault, event->fault, 1,
                                                   &event->handle, &event->end_marker)
                             : CL_OUT_OF_HOST_MEMORY;
  queue->has_unread_faults = false;
  /* For the fill and the read. */
  event->load += 2 * (size_t)CLC_EVENT_LOAD;
  queue->load += 2 * (size_t)CLC_EVENT_LOAD;
  if (!CLC_CL(code, "cannot read a kernel's errors")) return;
  clc_queue_note_error(queue, clc_error_message());
  free(event->fault);
  event->fault = NULL;
  event->end_marker = NULL;
}

/* As Lua's tostring. */
static void write_operand(clc_text *out, char mark, cl_long bits) {
  union {
    cl_long bits;
    double wide;
    float narrow;
  } value = {bits};
  char digits[32];
  snprintf(digits, sizeof digits, mark == 4 ? "%.7g" : "%.14g",
           mark == 4 ? value.narrow : value.wide);
  if (mark == 1)
    clc_text_printf(out, "%" PRId64, (int64_t)bits);
  else if (mark == 3)
    clc_text_printf(out, bits ? "true" : "false");
  else
    clc_text_printf(out, digits[strspn(digits, "-0123456789")] ? "%s" : "%s.0", digits);
}

clc_status clc_faults_report(clc_event *event) {
  CLC_AUTO_FREE clc_fault *fault = event->fault;
  event->fault = NULL;
  if (!fault->is_taken) return CLC_OK;
  CLC_TEXT(message);
  clc_text_printf(&message, "%s", "");
  for (size_t at = 0, used = 0; at < sizeof fault->text && fault->text[at]; at++) {
    if ((unsigned char)fault->text[at] <= 4 && used < CLC_LENGTH(fault->operands))
      write_operand(&message, fault->text[at], fault->operands[used++]);
    else
      clc_text_add(&message, &fault->text[at], 1);
  }
  CLC_TRY(clc_text_check(&message));
  clc_queue *usual = event->context->default_queues[event->queue->device_index];
  if (!event->keeps_fault) clc_queue_note_error(event->queue, message.data);
  if (!event->keeps_fault && usual) clc_queue_note_error(usual, message.data);
  return event->checks ? CLC_FAIL("%s", message.data) : CLC_OK;
}
