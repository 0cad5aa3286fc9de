/* SPDX-License-Identifier: MIT */
/* One capture in sqtt mode. trace_capture.c runs it on the program's threads, up to its stop;
 * trace_file.c takes it from there on the worker thread. */
#pragma once

#include "counter_saver.h"
#include "sequencer.h"

/* Captures that come faster than they are written would fill VRAM. Past this many, one waits. */
#define TRACE_CAPTURE_SLOTS 3

/* What a capture knows of one queue. */
struct traced_queue {
    bool is_used;
    /* Its last submit returned before any job had reached the kernel: RADV may hold the work in a
     * thread of its own until a semaphore is signalled. */
    bool may_hold_work;
    bool owes_stop_sentinel; /* Another thread had the queue when the capture ended. */
};

/* A capture's `backend_data`. */
struct trace_capture {
    struct sqtt_device *sqtt;
    struct capture *capture;
    struct gpu_trace trace;
    struct trace_span span;
    struct counter_saver counter_saver;
    struct shader_collector *shaders;
    struct queue_events *events;
    struct worker_task task;

    bool has_slot;
    bool ended_at_exit;           /* without stop sentinels */
    struct traced_queue queues[]; /* by their index in the device */
};

/* The capture calls of struct backend. */
int trace_capture_start(struct capture *capture, struct queue *queue);
VkResult trace_capture_submit(struct capture *capture, struct submission *submission);
void trace_capture_present(struct capture *capture, struct queue *queue,
                           const VkPresentInfoKHR *info);
void trace_capture_stop(struct capture *capture, struct queue *queue);
void trace_capture_stop_at_exit(struct capture *capture);

/* On the worker thread: sends the stop sentinels that are owed, where their queues are now free,
 * and tells whether any is left. With `give_up`, it takes them all back instead. */
bool trace_capture_send_owed_sentinels(struct trace_capture *trace_capture, bool give_up);

/* No job that uses its buffers may be running. */
void trace_capture_destroy(struct trace_capture *trace_capture);

/* The capture's task on the worker thread. */
void trace_file_write(struct worker_task *task);
