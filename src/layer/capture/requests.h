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
    bool is_unclaimed; /* of the trigger file, which is yet to be claimed */
    /* A retry after an overflow is for one device, and owns the path of the cut trace, which stays
     * until a better one has been written. */
    const struct device *device;
    char *overflowed_path;
    uint64_t buffer_size_bytes;
};

/* Call it once, first. Posts the request that --delay stands for. `process_settings` is kept. */
void requests_init(const struct settings *process_settings, uint64_t start_ns);
/* Puts back a request that was taken before. Ends it with a failure when out of memory. */
void requests_post(const struct request *request);

/* Cheap enough for every submit. */
bool requests_are_due(void);

/* Takes the oldest one that is due and that `device` may serve. A retry is served only by frame. */
bool requests_take(const struct device *device, bool by_frame, struct request *request);

/* Ends the retries that wait for the device. */
void requests_cancel_retries(const struct device *device);
/* The process exits: ends those that are due. True if there were any. */
bool requests_give_up(void);

/* Removes a cut trace that the request owns, since a better file stands for it. */
void request_drop_overflowed_trace(struct request *request);
/* Both answer whoever waits for the request; only the first answer counts. If a retry fails, the
 * answer is the overflowed trace that it was to replace. */
void request_succeed(struct request *request, const char *path);
void request_fail(struct request *request, const char *reason);

/* Listens for requests from outside between these two, which are counted. */
void requests_listen(void);
void requests_stop_listening(void);
