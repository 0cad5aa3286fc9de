/* SPDX-License-Identifier: MIT */
#include "session.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture/process.h"
#include "capture/session_capture.h"
#include "core/arming.h"
#include "core/backend.h"
#include "ending.h"
#include "frame_log.h"
#include "survey.h"
#include "trigger/frame_wait.h"
#include "trigger/marks.h"
#include "trigger/rerecording.h"
#include "trigger/swapchains.h"
#include "util/clock.h"
#include "util/thread.h"

/* A worker that has used no CPU for this long is stuck: in a file system, or on a lock of the
 * thread that has called exit(). Its own waits for the GPU are shorter. */
#define WORKER_IDLE_LIMIT_NS (20 * NS_PER_SECOND)

struct session {
    struct arming arming;

    /* The device's lock, for what follows, up to `history`. It is taken under a queue's, and those
     * of the requests, the worker and the back end are taken under it. Back-end calls hold it,
     * which gives a capture one order for all queues. Such a call may block in the driver until
     * another thread makes progress. So a thread whose wait for this lock runs out passes its call
     * straight down. */
    struct bounded_lock lock;
    bool holds_signals;   /* the lock's holder has blocked the exit signals */
    sigset_t signal_mask; /* the mask that it restores when it unlocks */
    struct device *device;
    struct triggers triggers;
    struct swapchain_lead swapchains;
    struct frame_wait frame_wait;
    struct request request; /* behind the triggers' live request, if that is TRIGGER_REQUEST */
    struct session_capture *current; /* of the open range, unless that was refused */
    bool is_running;                 /* the back end has started `current` */
    bool expects_frames, has_frames, is_closed;
    /* The program has submitted a one-time command buffer that it began in an earlier frame or,
     * without frames, before an earlier submit. */
    bool records_ahead;
    struct session_capture *excerpt; /* the same for the triggers' excerpt */
    struct frame_log frame_log;
    execution_array executions;

    struct capture_history history;
    atomic_bool is_listening, worker_is_stuck;
    atomic_uint missed_submits; /* since the last capture began */
    struct ending ending;
    /* The worker's last task, and the capture that it is to refuse, if any. */
    struct worker_task closing_task;
    struct session_capture *never_started;
};

/* See struct frame_outlook. */
static atomic_uint sessions_expecting_frames, sessions_with_frames, frames_ended;

/* Whether a one-time command buffer that is begun now can be expected to run in a capture. */
static bool takes_new_work(const struct session *session)
{
    const struct triggers *triggers = &session->triggers;
    if (triggers->is_open && !session->is_running)
        return false;
    if (session->records_ahead || !session->device->backend->has_light_probes)
        return triggers_end_is_far(triggers);
    return triggers_take_next_submit(triggers);
}

static void update_arming(struct session *session)
{
    bool is_armed = !session->is_closed && triggers_are_armed(&session->triggers);
    if (session->arming.is_armed != is_armed)
        session->arming.is_armed = is_armed;
    cpu_log_switch(&session->device->cpu_log, is_armed);
    bool takes_work = is_armed && takes_new_work(session);
    if (session->arming.takes_new_work != takes_work)
        session->arming.takes_new_work = takes_work;
}

static void refuse(struct session_capture **refused)
{
    (*refused)->capture.outcome = CAPTURE_FAILED;
    capture_finish(&(*refused)->capture);
    *refused = NULL;
}

/* The layer has just started or stopped a capture on one of the program's threads. */
static void note_own_time(struct session *session, uint64_t start_ns)
{
    cpu_log_call(&session->device->cpu_log, CPU_CALL_LAYER, start_ns, 0);
    if (start_ns)
        triggers_discount_time(&session->triggers, monotonic_ns() - start_ns);
}

static void create_capture(struct session *session)
{
    struct device *device = session->device;
    const struct trigger_range *range = &session->triggers.range;
    ending_note_start();
    if (range->cause != TRIGGER_RECORDER)
        ending_note_capture();
    session->missed_submits = 0;
    session->current = session_capture_create(device, &session->history, range, range->first);
    if (!session->current) {
        message_once("no capture: out of memory");
        if (range->cause == TRIGGER_REQUEST)
            request_fail(&session->request, "out of memory");
        return;
    }
    if (range->cause == TRIGGER_REQUEST)
        session->current->request = session->request;
    bool begins_frame = range->by_frame || range->first == 0;
    cpu_records_begin(&session->current->capture.cpu, &device->cpu_log,
                      begins_frame
                          ? frame_log_position(&session->frame_log, session->triggers.frame)
                          : cpu_log_position(&device->cpu_log),
                      begins_frame);

    struct error *error = &session->current->capture.error;
    int result = worker_start(&device->worker);
    if (result < 0)
        error_set(error, result, "cannot start a thread: %s", strerror(-result));
    else
        result = output_check_folder(device->settings->output, error);
    if (result < 0)
        refuse(&session->current);
}

static void start_capture(struct session *session, struct queue *queue)
{
    int result = session->device->backend->capture_start(&session->current->capture, queue);
    session->is_running = result == 0;
    if (result < 0 && result != -EAGAIN)
        refuse(&session->current);
}

/* After the triggers may have opened a range. */
static void follow_opening(struct session *session, struct queue *queue, bool was_open)
{
    struct triggers *triggers = &session->triggers;
    if (triggers->is_open && (!was_open || (session->current && !session->is_running))) {
        update_arming(session);
        uint64_t start_ns = cpu_log_now(&session->device->cpu_log);
        if (!was_open)
            create_capture(session);
        if (session->current)
            start_capture(session, queue);
        note_own_time(session, start_ns);
    }
    if (triggers->missed) {
        message("of the listed frames and submits, %" PRIu64 " went by during another capture; "
                "list them further apart",
                triggers->missed);
        triggers->missed = 0;
    }
}

/* What a capture learns just before it passes to the worker thread. */
static void note_end(const struct session *session, struct session_capture *ended,
                     const struct trigger_range *range)
{
    ended->range = *range;
    ended->missed_submits = session->missed_submits;
    ended->frame_source = session->triggers.source;
    ended->hitches = session->triggers.slow.hitches;
    cpu_records_end(&ended->capture.cpu);
}

static void start_excerpt(struct session *session)
{
    struct device *device = session->device;
    const struct triggers *triggers = &session->triggers;
    uint64_t start_ns = cpu_log_now(&device->cpu_log);
    ending_note_capture();
    session->excerpt = session_capture_create(device, &session->history, &triggers->excerpt,
                                              triggers->slow.hitches.first_frame);
    if (!session->excerpt) {
        message_once("no capture: out of memory");
        return;
    }
    struct capture *excerpt = &session->excerpt->capture;
    cpu_records_begin(&excerpt->cpu, &device->cpu_log,
                      frame_log_position(&session->frame_log, excerpt->first), true);
    if (device->backend->excerpt_start(&session->current->capture, excerpt) < 0)
        refuse(&session->excerpt);
    note_own_time(session, start_ns);
}

static void stop_excerpt(struct session *session)
{
    note_end(session, session->excerpt, &session->triggers.excerpt);
    session->device->backend->excerpt_stop(&session->current->capture, &session->excerpt->capture);
    session->excerpt = NULL;
}

static void stop_capture(struct session *session, struct queue *queue, bool at_exit)
{
    const struct triggers *triggers = &session->triggers;
    const struct backend *backend = session->device->backend;
    struct session_capture *current = session->current;
    note_end(session, current, &triggers->range);
    uint64_t start_ns = session->is_closed ? 0 : cpu_log_now(&session->device->cpu_log);
    if (!session->is_running) {
        error_set(&current->capture.error, 0,
                  "the chosen work was not on a graphics or compute queue; choose other work");
        if (session->is_closed)
            session->never_started = current;
        else
            refuse(&session->current);
    } else if (at_exit) {
        backend->capture_stop_at_exit(&current->capture);
    } else {
        backend->capture_stop(&current->capture, queue);
    }
    note_own_time(session, start_ns);
    session->current = NULL;
    session->is_running = false;
}

/* After the triggers may have closed the range or the excerpt. */
static void follow_closing(struct session *session, struct queue *queue, bool at_exit)
{
    const struct triggers *triggers = &session->triggers;
    struct session_capture *current = session->current;
    if (session->excerpt && !triggers->has_excerpt)
        stop_excerpt(session);
    if (current && !triggers->is_open)
        stop_capture(session, queue, at_exit);
    update_arming(session);
}

static void take_request(struct session *session, bool by_frame)
{
    if (session->triggers.live.is_pending || !requests_are_due())
        return;
    struct frame_outlook outlook = {
        .frames_ended = frames_ended,
        .has_frames = sessions_with_frames > 0,
        .expects_frames = sessions_expecting_frames > 0,
    };
    if ((by_frame || frame_wait_has_expired(&session->frame_wait, outlook, monotonic_ns())) &&
        requests_take(session->device, by_frame, &session->request))
        triggers_request(&session->triggers, by_frame, session->request.control.count);
}

static void measure_frame(struct capture_history *history, uint64_t end_ns)
{
    history->frame_ns = history->frame_end_ns ? end_ns - history->frame_end_ns : 0;
    history->frame_end_ns = end_ns;
}

static void end_frame(struct session *session, struct queue *queue, enum boundary boundary)
{
    struct triggers *triggers = &session->triggers;
    struct cpu_log *log = &session->device->cpu_log;
    bool had_excerpt = triggers->has_excerpt;
    uint64_t now_ns = monotonic_ns();
    if (!triggers_boundary(triggers, boundary, now_ns))
        return;
    measure_frame(&session->history, now_ns);
    frame_log_end(&session->frame_log, log, triggers->frame - 1, triggers->slow.last_frame_was_slow,
                  now_ns);
    if (triggers->has_excerpt && !had_excerpt && session->is_running)
        start_excerpt(session);
    if (!session->has_frames)
        sessions_with_frames++;
    session->has_frames = true;
    frames_ended++;
    session->arming.tick += RERECORDING_TICKS_PER_FRAME;
    follow_closing(session, queue, false);
    take_request(session, true);
    update_arming(session);
    frame_log_begin(&session->frame_log, log, now_ns);
}

static bool chain_ends_frame(const void *chain)
{
    const struct frame_boundary *boundary = chain_find(chain, STRUCTURE_TYPE_FRAME_BOUNDARY);
    return boundary && (boundary->flags & FRAME_BOUNDARY_FRAME_END);
}

/* Marks that stand before the work of their submission. */
static void apply_leading_marks(struct session *session, struct queue *queue, unsigned marks)
{
    if (marks & MARK_FRAME_LABEL)
        end_frame(session, queue, BOUNDARY_LABEL);
    if (marks & MARK_AMD_FRAME_BEGIN)
        end_frame(session, queue, BOUNDARY_AMD_BEGIN);
    if (marks & MARK_BEGIN_CAPTURE) {
        triggers_begin_label(&session->triggers);
        follow_closing(session, queue, false);
    }
}

static void apply_trailing_marks(struct session *session, struct queue *queue, unsigned marks)
{
    if (marks & MARK_END_CAPTURE)
        triggers_end_label(&session->triggers);
    follow_closing(session, queue, false);
    if (marks & MARK_AMD_FRAME_END)
        end_frame(session, queue, BOUNDARY_AMD_END);
    if (marks & MARK_VR_FRAME_END)
        end_frame(session, queue, BOUNDARY_VR_MARKER);
}

static void leave(struct session *session)
{
    if (!session->holds_signals) {
        bounded_lock_release(&session->lock);
        return;
    }
    sigset_t mask = session->signal_mask;
    bounded_lock_release(&session->lock);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* Locks the session, unless it has been closed or is stuck.
 * Only a device that is used listens for requests. */
static bool enter(struct session *session)
{
    if (!session->is_listening && !atomic_exchange(&session->is_listening, true))
        requests_listen();
    sigset_t mask;
    bool holds_signals = session->arming.is_armed && thread_exit_signals_have_handler();
    if (holds_signals)
        thread_hold_exit_signals(&mask);
    if (!bounded_lock_take(&session->lock)) {
        if (holds_signals)
            pthread_sigmask(SIG_SETMASK, &mask, NULL);
        return false;
    }
    session->holds_signals = holds_signals;
    if (holds_signals)
        session->signal_mask = mask;
    if (!session->is_closed)
        return true;
    leave(session);
    return false;
}

void session_note_missed_submit(struct session *session)
{
    session->missed_submits++;
}

bool session_submit(struct session *session, struct submission *submission, VkResult *result)
{
    if (!enter(session)) {
        session_note_missed_submit(session);
        return false;
    }
    struct triggers *triggers = &session->triggers;
    const struct backend *backend = session->device->backend;
    struct queue *queue = submission->queue;

    take_request(session, false);
    struct survey survey = {0};
    if (session->arming.recorded_marks || triggers_are_armed(triggers))
        survey = survey_submission(submission, &session->executions);
    apply_leading_marks(session, queue, survey.marks);
    if (survey.has_one_time_buffer && survey.begin_tick != session->arming.tick)
        session->records_ahead = true;
    if (triggers_yield_recorder(triggers))
        follow_closing(session, queue, false);
    bool was_open = triggers->is_open;
    triggers_before_submit(triggers, survey.work);
    follow_opening(session, queue, was_open);

    bool is_captured = session->is_running;
    submission->number = triggers->submit;
    submission->frame = triggers->frame;
    if (is_captured) {
        survey_explain_gaps(submission);
        uint64_t start_ns = cpu_log_now(&session->device->cpu_log);
        submission->start_ns = start_ns ? start_ns : monotonic_ns();
        *result = backend->submit(&session->current->capture, submission);
        cpu_log_call(&session->device->cpu_log, CPU_CALL_SUBMIT, start_ns, submission->number);
    }

    triggers_after_submit(triggers);
    if (!session->has_frames)
        session->arming.tick++;
    apply_trailing_marks(session, queue, survey.marks);
    for (uint32_t batch = 0; batch < submission->batch_count; batch++) {
        if (chain_ends_frame(submission_batch_chain(submission, batch)))
            end_frame(session, queue, BOUNDARY_EXTENSION);
    }
    leave(session);
    return is_captured;
}

void session_before_present(struct session *session, struct queue *queue,
                            const VkPresentInfoKHR *info)
{
    if (!enter(session))
        return;
    const struct backend *backend = session->device->backend;
    if (triggers_yield_recorder(&session->triggers))
        follow_closing(session, queue, false);
    bool was_open = session->triggers.is_open;
    triggers_before_present(&session->triggers);
    follow_opening(session, queue, was_open);
    if (session->is_running && backend->present)
        backend->present(&session->current->capture, queue, info);
    leave(session);
}

void session_after_present(struct session *session, struct queue *queue,
                           const VkPresentInfoKHR *info)
{
    if (!enter(session))
        return;
    bool leads = false;
    for (uint32_t i = 0; i < info->swapchainCount; i++)
        leads |= swapchain_lead_present(&session->swapchains, HANDLE_KEY(info->pSwapchains[i]));
    if (chain_ends_frame(info->pNext))
        end_frame(session, queue, BOUNDARY_EXTENSION);
    if (leads)
        end_frame(session, queue, BOUNDARY_PRESENT);
    leave(session);
}

void session_queue_marks(struct session *session, struct queue *queue, unsigned marks)
{
    if (enter(session)) {
        apply_leading_marks(session, queue, marks);
        apply_trailing_marks(session, queue, marks);
        leave(session);
    }
}

void session_check_frame_boundary(struct session *session, struct queue *queue, const void *chain)
{
    if (chain_ends_frame(chain) && enter(session)) {
        end_frame(session, queue, BOUNDARY_EXTENSION);
        leave(session);
    }
}

void session_retire_swapchain(struct session *session, VkSwapchainKHR swapchain,
                              VkSwapchainKHR successor)
{
    if (session_is_inherited(session) || !bounded_lock_take(&session->lock))
        return;
    swapchain_lead_retire(&session->swapchains, HANDLE_KEY(swapchain), HANDLE_KEY(successor));
    bounded_lock_release(&session->lock);
}

bool session_is_inherited(const struct session *session)
{
    return session->ending.pid != getpid();
}

/* A request that this device took and never served goes back for another. */
static void return_request(struct session *session)
{
    const struct triggers *triggers = &session->triggers;
    if (triggers->live.is_pending && triggers->live.cause == TRIGGER_REQUEST)
        requests_post(&session->request);
}

static void run_closing(struct worker_task *task)
{
    struct session *session = CONTAINER_OF(task, struct session, closing_task);
    if (session->never_started)
        refuse(&session->never_started);
    requests_cancel_retries(session->device);
}

static void close_triggers(struct session *session, bool at_exit)
{
    const struct trigger_range *range = &session->triggers.range;
    if (session->is_running)
        session->current->ended_early = range->last != UINT64_MAX || range->cause == TRIGGER_LABEL;
    session->is_closed = true;
    triggers_close(&session->triggers);
    follow_closing(session, NULL, at_exit);
    return_request(session);
    session->closing_task.run = run_closing;
    worker_post(&session->device->worker, &session->closing_task);
    sessions_expecting_frames -= session->expects_frames;
    sessions_with_frames -= session->has_frames;
}

/* A program may call exit() in a signal handler, while its thread holds a lock of malloc, libdrm or
 * the driver. So at exit this thread calls none of them, and leaves that to the worker, for which
 * it waits only so long. A device without a worker has had no capture, and has nothing to leave. */
static const struct triggers *close_session(struct ending *ending, bool at_exit)
{
    struct session *session = CONTAINER_OF(ending, struct session, ending);
    struct device *device = session->device;
    session->history.is_ending = true;
    if (at_exit && device->backend->process_exiting)
        device->backend->process_exiting(device);

    bool is_locked = bounded_lock_take(&session->lock);
    if (is_locked) {
        if (!session->is_closed)
            close_triggers(session, at_exit);
        bounded_lock_release(&session->lock);
    } else if (session->arming.is_armed) {
        message_once(
            "the program exited in the middle of a queue call, so a capture that was under "
            "way is lost or unfinished; choose work that ends sooner");
    }

    /* Earlier captures are still worth the wait. */
    if (at_exit)
        worker_detach(&device->worker);
    if (!session->worker_is_stuck && !worker_stop(&device->worker, WORKER_IDLE_LIMIT_NS)) {
        session->worker_is_stuck = true;
        message_once(
            "a capture could not be finished in time, and the program is not kept waiting; either "
            "it called exit() in a signal handler, or the output folder is slow (see --output)");
    }
    return is_locked && !session->worker_is_stuck ? &session->triggers : NULL;
}

bool session_create(struct device *device, const VkDeviceCreateInfo *info)
{
    const struct settings *settings = device->settings;
    struct session *session = aligned_alloc(_Alignof(struct session), sizeof(*session));
    if (!session)
        return false;
    *session = (struct session){
        .lock = BOUNDED_LOCK_INITIALIZER,
        .device = device,
        .expects_frames = settings->frame_source != FRAME_SOURCE_AUTO ||
                          device_info_enables_extension(info, VK_KHR_SWAPCHAIN_EXTENSION_NAME) ||
                          device_info_enables_extension(info, FRAME_BOUNDARY_EXTENSION),
        .history.buffer_size_bytes = settings->buffer_size,
        .ending.close = close_session,
    };
    triggers_init(&session->triggers, settings, device->backend->excerpt_start != NULL,
                  process_start_ns());
    update_arming(session);
    frame_log_begin(&session->frame_log, &device->cpu_log, monotonic_ns());
    sessions_expecting_frames += session->expects_frames;
    device->session = session;
    device->arming = &session->arming;
    ending_register(&session->ending);
    return true;
}

bool session_destroy(struct session *session)
{
    if (!ending_run(&session->ending))
        return false;
    if (session->is_listening)
        requests_stop_listening();
    session->device->session = NULL;
    session->device->arming = NULL;
    free(session->executions.items);
    free(session);
    return true;
}
