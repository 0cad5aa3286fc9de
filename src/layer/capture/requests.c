/* SPDX-License-Identifier: MIT */
#include "requests.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "context/format.h"
#include "control/journal.h"
#include "result/overflow.h"
#include "util/array.h"
#include "util/clock.h"

static const struct settings *settings;

/* Guards `waiting`. No lock is taken under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY_OF(struct request) waiting;
static _Atomic uint64_t first_due_ns = UINT64_MAX;

static void update_first_due(void)
{
    uint64_t first_ns = UINT64_MAX;
    for (size_t i = 0; i < waiting.count; i++) {
        if (waiting.items[i].due_ns < first_ns)
            first_ns = waiting.items[i].due_ns;
    }
    first_due_ns = first_ns;
}

void requests_post(const struct request *request)
{
    pthread_mutex_lock(&lock);
    struct request *slot = ARRAY_PUSH(&waiting);
    if (slot) {
        *slot = *request;
        update_first_due();
    }
    pthread_mutex_unlock(&lock);
    if (!slot) {
        struct request lost = *request;
        request_fail(&lost, "out of memory");
    }
}

static bool never_ends(const struct range_list *list)
{
    return list->count > 0 && list->items[list->count - 1].last == UINT64_MAX;
}

/* Posts a new request, unless the settings leave no room for a capture. */
static void ask(struct control_request control, uint64_t due_ns)
{
    static const char reason[] = "the whole run is being captured already, which leaves no room "
                                 "for other triggers; drop `all` from --frame or --submit";
    struct request request = {
        .control = control,
        .due_ns = due_ns,
        .is_unclaimed = control.source == CONTROL_FILE,
    };
    if (!never_ends(&settings->frames) && !never_ends(&settings->submits)) {
        requests_post(&request);
        return;
    }
    message_once("%s", reason);
    request_fail(&request, reason);
}

void requests_init(const struct settings *process_settings, uint64_t start_ns)
{
    settings = process_settings;
    /* Beside --slow-frame, the delay only puts off the watch for slow frames. */
    if (settings->delay_ns && !settings->slow_frame_ns)
        ask((struct control_request){.count = settings->count}, start_ns + settings->delay_ns);
}

bool requests_are_due(void)
{
    uint64_t due_ns = atomic_load_explicit(&first_due_ns, memory_order_relaxed);
    return due_ns != UINT64_MAX && due_ns <= monotonic_ns();
}

/* Takes the oldest that is a retry for `device` or, `with_new_ones`, for no device. */
static bool take(const struct device *device, bool with_new_ones, struct request *request)
{
    bool found = false;
    uint64_t now_ns = monotonic_ns();
    pthread_mutex_lock(&lock);
    for (size_t i = 0; !found && i < waiting.count; i++) {
        struct request *candidate = &waiting.items[i];
        found = candidate->device ? candidate->device == device
                                  : with_new_ones && candidate->due_ns <= now_ns;
        if (found) {
            *request = *candidate;
            memmove(candidate, candidate + 1, (--waiting.count - i) * sizeof(*candidate));
        }
    }
    update_first_due();
    pthread_mutex_unlock(&lock);
    return found;
}

bool requests_take(const struct device *device, bool by_frame, struct request *request)
{
    while (take(by_frame ? device : NULL, true, request)) {
        if (!request->is_unclaimed || control_claim_file()) {
            request->is_unclaimed = false;
            return true;
        }
    }
    return false;
}

void requests_cancel_retries(const struct device *device)
{
    for (struct request retry; take(device, false, &retry);)
        request_fail(&retry, "the program ended");
}

bool requests_give_up(void)
{
    bool any = false;
    for (struct request request; take(NULL, true, &request);) {
        any |= !request.is_unclaimed;
        request_fail(&request, "the program ended before the capture could start");
    }
    return any;
}

void request_drop_overflowed_trace(struct request *request)
{
    if (request->overflowed_path)
        context_remove_capture(request->overflowed_path);
    free(request->overflowed_path);
    request->overflowed_path = NULL;
}

void request_succeed(struct request *request, const char *path)
{
    journal_record(JOURNAL_FILE, path);
    control_answer_file(request->control, path);
}

void request_fail(struct request *request, const char *reason)
{
    if (!request->overflowed_path) {
        control_answer_failure(request->control, reason);
        return;
    }
    overflow_announce_kept(request->overflowed_path, request->buffer_size_bytes);
    request_succeed(request, request->overflowed_path);
    free(request->overflowed_path);
    request->overflowed_path = NULL;
}

static void on_request(struct control_request control)
{
    ask(control, monotonic_ns());
}

void requests_listen(void)
{
    control_start(settings, on_request);
}

void requests_stop_listening(void)
{
    control_stop();
}
