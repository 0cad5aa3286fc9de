/* SPDX-License-Identifier: MIT */
/* Requests for a capture from outside the process: `sqtt-capture trigger`, the trigger file and the
 * hotkey. One thread waits for all three, with every signal blocked. After fork() the child has no
 * listener and none of its descriptors, and may start its own. */
#pragma once

#include <stdint.h>

#include "settings/settings.h"

enum control_source {
    CONTROL_COMMAND,
    CONTROL_FILE,
    CONTROL_HOTKEY,
};

/* It may be copied freely. Answer only one of the copies. */
struct control_request {
    enum control_source source;
    uint64_t count;  /* frames or submissions in a row: the command's --count, else the setting */
    uint64_t ticket; /* names whoever waits for the answer; 0 if nobody does */
};

/* Must not call control_start() or control_stop(). It may answer at once. */
typedef void control_handler(struct control_request request);

/* Counted: the listener runs from the first start to the last stop, with the first start's
 * arguments; `settings` must live that long. A source that cannot be opened is reported once. Hold
 * no lock that the handler takes: starting passes on a trigger file that is already there, on the
 * calling thread, and stopping waits for the listener. */
void control_start(const struct settings *settings, control_handler *handler);
void control_stop(void);

/* Every process that sees the trigger file gets a request, but only the one that removes the file
 * may capture. Call this once for each such request, and only when there is work to capture, so
 * that an idle launcher does not take the file. True if this process removed it. The file gives no
 * further request until then. Any thread. */
bool control_claim_file(void);

/* Each tells whoever waits how the request ended. They never block, may be called on any thread,
 * also after control_stop(), and ignore a request that is answered already or has no ticket.
 * Whoever still waits when the process ends is told so. */
void control_answer_file(struct control_request request, const char *path);
void control_answer_failure(struct control_request request, const char *reason);
