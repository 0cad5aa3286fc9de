/* SPDX-License-Identifier: MIT */
#include "requests.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control/journal.h"
#include "util/array.h"
#include "util/clock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY_OF(struct request) waiting;
static atomic_bool any_waiting, has_progressed;

void requests_post(const struct request *request)
{
    pthread_mutex_lock(&lock);
    struct request *slot = ARRAY_PUSH(&waiting);
    if (slot) {
        *slot = *request;
        any_waiting = true;
    }
    pthread_mutex_unlock(&lock);
    if (!slot) {
        struct request lost = *request;
        request_fail(&lost, "out of memory");
    }
}

bool requests_are_waiting(void)
{
    return atomic_load_explicit(&any_waiting, memory_order_relaxed);
}

static bool take(const struct device *device, bool only_retries, uint64_t due_by_ns,
                 struct request *request)
{
    bool found = false;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; !found && i < waiting.count; i++) {
        struct request *candidate = &waiting.items[i];
        found = (candidate->device ? candidate->device == device : !only_retries) &&
                candidate->due_ns <= due_by_ns;
        if (found) {
            *request = *candidate;
            memmove(candidate, candidate + 1, (--waiting.count - i) * sizeof(*candidate));
        }
    }
    any_waiting = waiting.count > 0;
    pthread_mutex_unlock(&lock);
    return found;
}

bool requests_take(const struct device *device, uint64_t due_by_ns, struct request *request)
{
    return take(device, false, due_by_ns, request);
}

void requests_cancel_retries(const struct device *device)
{
    for (struct request retry; take(device, true, UINT64_MAX, &retry);)
        request_fail(&retry, "the program ended");
}

void request_drop_cut_trace(struct request *request)
{
    if (request->cut_path)
        unlink(request->cut_path);
    free(request->cut_path);
    request->cut_path = NULL;
}

void request_succeed(struct request *request, const char *path)
{
    journal_record(JOURNAL_FILE, path);
    control_answer_file(request->control, path);
}

void request_fail(struct request *request, const char *reason)
{
    if (!request->cut_path) {
        control_answer_failure(request->control, reason);
        return;
    }
    message("kept the truncated trace %s, since no retry replaced it; pass --buffer-size %s next "
            "time",
            request->cut_path, size_as_text(request->buffer_size_bytes).text);
    request_succeed(request, request->cut_path);
    free(request->cut_path);
    request->cut_path = NULL;
}

static void on_request(void *context, struct control_request control)
{
    (void)context;
    requests_post(&(struct request){.control = control, .due_ns = monotonic_ns()});
}

static uint64_t progress(void *context)
{
    static _Atomic uint64_t steps;
    (void)context;
    steps += atomic_exchange(&has_progressed, false);
    return steps;
}

void requests_listen(const struct settings *settings)
{
    control_start(settings, (struct control_client){on_request, progress, NULL});
}

void requests_stop_listening(void)
{
    control_stop();
}

void requests_note_progress(void)
{
    if (!atomic_load_explicit(&has_progressed, memory_order_relaxed))
        has_progressed = true;
}

struct size_text size_as_text(uint64_t bytes)
{
    const char *unit = "\0\0K\0M\0G";
    for (int step = 0; step < 3 && bytes && bytes % 1024 == 0; step++, unit += 2)
        bytes /= 1024;
    struct size_text size;
    snprintf(size.text, sizeof(size.text), "%" PRIu64 "%s", bytes, unit);
    return size;
}
