/* SPDX-License-Identifier: MIT */
/* The process's live requests for a capture, until a device takes them. Thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "control/control.h"

struct device;

/* Whoever holds one must post it again or end it. */
struct request {
    struct control_request control;
    uint64_t due_ns;
    /* A retry after an overflow is for one device, and owns the path of the cut trace, which stays
     * until a better one has been written. */
    const struct device *device;
    char *cut_path;
    uint64_t buffer_size_bytes;
};

/* Ends it with a failure when out of memory. */
void requests_post(const struct request *request);

/* Cheap enough for every submit. */
bool requests_are_waiting(void);

/* Takes the oldest one that `device` may serve and that was due by `due_by_ns`. */
bool requests_take(const struct device *device, uint64_t due_by_ns, struct request *request);

/* Ends the retries that wait for the device. */
void requests_cancel_retries(const struct device *device);

/* Removes a cut trace that the request owns, since a better file stands for it. */
void request_drop_cut_trace(struct request *request);
/* Both tell whoever waits. A failed retry falls back on its cut trace. */
void request_succeed(struct request *request, const char *path);
void request_fail(struct request *request, const char *reason);

/* Listens for requests from outside between these two, which are counted. */
void requests_listen(const struct settings *settings);
void requests_stop_listening(void);
/* The program has submitted work. */
void requests_note_progress(void);

/* "48M", as --buffer-size takes it. */
struct size_text {
    char text[24];
};
struct size_text size_as_text(uint64_t bytes);
