/* SPDX-License-Identifier: MIT */
#include "trigger/triggers.h"

#include <sys/param.h>

void triggers_init(struct triggers *triggers, const struct settings *settings,
                   bool keeps_past_frames, uint64_t start_ns)
{
    *triggers = (struct triggers){
        .settings = settings,
        .keeps_past_frames = keeps_past_frames,
        .source = settings->frame_source,
        .slow.watch_from_ns = settings->slow_frame_ns ? start_ns + settings->delay_ns : UINT64_MAX,
    };
}

static uint64_t last_of(uint64_t first, uint64_t count)
{
    return count - 1 > UINT64_MAX - first ? UINT64_MAX : first + count - 1;
}

static void open_range(struct triggers *triggers, enum trigger_cause cause, bool by_frame,
                       uint64_t last)
{
    triggers->is_open = true;
    triggers->range = (struct trigger_range){
        .cause = cause,
        .by_frame = by_frame,
        .first = by_frame ? triggers->frame : triggers->submit,
        .last = last,
    };
}

/* Opens the listed range that covers the present position, if any. */
static bool open_listed(struct triggers *triggers, bool by_frame)
{
    const struct range_list *list =
        by_frame ? &triggers->settings->frames : &triggers->settings->submits;
    size_t *next = by_frame ? &triggers->next_frame_range : &triggers->next_submit_range;
    uint64_t position = by_frame ? triggers->frame : triggers->submit;

    while (*next < list->count && list->items[*next].first <= position) {
        struct range range = list->items[(*next)++];
        if (range.last < position) {
            triggers->missed += range.last - range.first + 1;
            continue;
        }
        triggers->missed += position - range.first;
        uint64_t counted = last_of(position, triggers->settings->count);
        open_range(triggers, TRIGGER_LIST, by_frame, range.last > counted ? range.last : counted);
        return true;
    }
    return false;
}

static void open_live(struct triggers *triggers)
{
    bool by_frame = triggers->live.by_frame;
    open_range(triggers, triggers->live.cause, by_frame,
               last_of(by_frame ? triggers->frame : triggers->submit, triggers->live.count));
    triggers->live.is_pending = false;
}

static bool is_recording(const struct triggers *triggers)
{
    return triggers->is_open && triggers->range.cause == TRIGGER_RECORDER;
}

static bool is_capturing(const struct triggers *triggers)
{
    return triggers->is_open && !is_recording(triggers);
}

static bool watches_for_slow_frame(const struct triggers *triggers)
{
    return triggers->slow.watch_from_ns != UINT64_MAX;
}

/* Frame 0 holds the program's start-up, so it is always slow. */
static bool frame_may_be_slow(const struct triggers *triggers)
{
    return triggers->frame > 0 && triggers->slow.frame_start_ns >= triggers->slow.watch_from_ns;
}

static bool has_submits_to_come(const struct triggers *triggers)
{
    return triggers->next_submit_range < triggers->settings->submits.count;
}

static bool is_due(const struct range_list *list, size_t next, uint64_t position)
{
    return next < list->count && list->items[next].first <= position;
}

/* Whether the next submit or present may open a range other than the recorder's. */
static bool another_trigger_is_due(const struct triggers *triggers)
{
    const struct settings *settings = triggers->settings;
    if (triggers->inside_labels || (triggers->live.is_pending && !triggers->live.by_frame) ||
        is_due(&settings->submits, triggers->next_submit_range, triggers->submit))
        return true;
    return !triggers->frame_has_work &&
           ((triggers->live.is_pending && triggers->live.is_ready) ||
            is_due(&settings->frames, triggers->next_frame_range, triggers->frame));
}

static void open_at_frame_start(struct triggers *triggers)
{
    if (open_listed(triggers, true))
        return;
    if (triggers->live.is_pending && triggers->live.by_frame && triggers->live.is_ready)
        open_live(triggers);
    else if (triggers->keeps_past_frames && frame_may_be_slow(triggers) &&
             !another_trigger_is_due(triggers))
        open_range(triggers, TRIGGER_RECORDER, true, UINT64_MAX);
}

static void open_at_submit(struct triggers *triggers, enum submitted_work work)
{
    if (open_listed(triggers, false))
        return;
    if (triggers->inside_labels)
        open_range(triggers, TRIGGER_LABEL, false, UINT64_MAX);
    else if (triggers->live.is_pending && !triggers->live.by_frame &&
             (work == WORK_PROBED || ++triggers->live.waited > TRIGGER_LEAD_SUBMITS))
        open_live(triggers);
}

bool triggers_end_is_far(const struct triggers *triggers)
{
    /* Programs submit a one-time command buffer within a few frames of recording it. */
    enum {
        FAR_FRAMES = 16,
        FAR_SUBMITS = 256
    };
    const struct trigger_range *range = &triggers->range;
    return triggers->is_open && range->cause != TRIGGER_LABEL &&
           range->last >=
               (range->by_frame ? triggers->frame + FAR_FRAMES : triggers->submit + FAR_SUBMITS);
}

bool triggers_are_armed(const struct triggers *triggers)
{
    const struct range_list *frames = &triggers->settings->frames;
    bool frame_is_near =
        triggers->next_frame_range < frames->count &&
        frames->items[triggers->next_frame_range].first <= triggers->frame + TRIGGER_LEAD_FRAMES;
    /* Listed submits and labelled work may never recur, and give no warning. */
    return triggers->is_open || triggers->live.is_pending || frame_is_near ||
           has_submits_to_come(triggers) || triggers->saw_labels ||
           (triggers->keeps_past_frames && watches_for_slow_frame(triggers));
}

bool triggers_yield_recorder(struct triggers *triggers)
{
    if (!is_recording(triggers) || !another_trigger_is_due(triggers))
        return false;
    triggers_close(triggers);
    return true;
}

void triggers_before_present(struct triggers *triggers)
{
    if (!triggers->is_open && !triggers->frame_has_work)
        open_at_frame_start(triggers);
    triggers->frame_has_work = true;
    triggers->slow.frame_is_disturbed |= is_capturing(triggers);
}

void triggers_before_submit(struct triggers *triggers, enum submitted_work work)
{
    triggers_before_present(triggers);
    if (!triggers->is_open)
        open_at_submit(triggers, work);
    triggers->slow.frame_is_disturbed |= is_capturing(triggers);
    if (work == WORK_UNPROBED)
        triggers->live.saw_unprobed_work = true;
}

bool triggers_take_next_submit(const struct triggers *triggers)
{
    struct triggers trial = *triggers;
    triggers_before_submit(&trial, WORK_PROBED);
    return trial.is_open;
}

void triggers_after_submit(struct triggers *triggers)
{
    if (triggers->is_open && !triggers->range.by_frame && triggers->range.last == triggers->submit)
        triggers->is_open = false;
    triggers->submit++;
}

static void request(struct triggers *triggers, enum trigger_cause cause, bool by_frame,
                    uint64_t count)
{
    triggers->live.is_pending = true;
    triggers->live.is_ready = triggers->settings->probe == PROBE_ALWAYS;
    triggers->live.by_frame = by_frame;
    triggers->live.saw_unprobed_work = false;
    triggers->live.cause = cause;
    triggers->live.count = count;
    triggers->live.waited = 0;
}

void triggers_request(struct triggers *triggers, bool by_frame, uint64_t count)
{
    request(triggers, TRIGGER_REQUEST, by_frame, count);
}

/* Whether the boundary is of the one source that counts. The first to appear becomes that. */
static bool boundary_counts(struct triggers *triggers, enum boundary boundary)
{
    static const enum frame_source sources[] = {
        [BOUNDARY_PRESENT] = FRAME_SOURCE_PRESENT,
        [BOUNDARY_AMD_BEGIN] = FRAME_SOURCE_AMD_LABEL,
        [BOUNDARY_AMD_END] = FRAME_SOURCE_AMD_LABEL,
        [BOUNDARY_EXTENSION] = FRAME_SOURCE_EXTENSION,
        [BOUNDARY_VR_MARKER] = FRAME_SOURCE_VR_MARKER,
        [BOUNDARY_LABEL] = FRAME_SOURCE_LABEL,
    };
    if (triggers->source == FRAME_SOURCE_AUTO)
        triggers->source = sources[boundary];
    if (triggers->source != sources[boundary])
        return false;

    /* Programs send AMD's two labels in either order, or only one of them. */
    if (boundary == BOUNDARY_AMD_END)
        triggers->saw_amd_end = true;
    if (boundary == BOUNDARY_AMD_BEGIN && triggers->saw_amd_end)
        return false;
    return triggers->frame_has_work;
}

/* A slow frame among those that follow another joins its excerpt, and makes that longer. */
static void take_excerpt(struct triggers *triggers)
{
    uint64_t frame = triggers->frame;
    if (!triggers->has_excerpt) {
        triggers->has_excerpt = true;
        triggers->excerpt = (struct trigger_range){
            .cause = TRIGGER_HITCH,
            .by_frame = true,
            .first = frame - MIN(frame - triggers->range.first, HITCH_FRAMES_BEFORE),
        };
    }
    triggers->excerpt.last = last_of(frame, MAX(triggers->settings->count, HITCH_FRAMES_AFTER + 1));
    if (++triggers->slow.count == triggers->settings->max_hitches) {
        triggers->slow.hitches.reached_limit = true;
        triggers->slow.watch_from_ns = UINT64_MAX;
        triggers->range.last = triggers->excerpt.last;
    }
}

static void note_hitch(struct triggers *triggers, uint64_t duration_ns)
{
    struct hitches *hitches = &triggers->slow.hitches;
    if (!triggers->has_excerpt)
        *hitches = (struct hitches){.first_frame = triggers->frame};
    hitches->count++;
    if (duration_ns > hitches->worst_ns) {
        hitches->worst_frame = triggers->frame;
        hitches->worst_ns = duration_ns;
    }
}

/* Whether the frame was slow. If so, this has also triggered its capture. */
static bool frame_was_slow(struct triggers *triggers, uint64_t now_ns)
{
    uint64_t duration_ns = now_ns - triggers->slow.frame_start_ns;
    bool is_watched =
        frame_may_be_slow(triggers) && !triggers->slow.frame_is_disturbed &&
        (triggers->keeps_past_frames ? is_recording(triggers) : !triggers->live.is_pending);
    triggers->slow.frame_start_ns = now_ns;
    triggers->slow.frame_is_disturbed = is_capturing(triggers);
    if (is_watched && duration_ns > triggers->slow.longest_ns)
        triggers->slow.longest_ns = duration_ns;
    if (!is_watched || duration_ns <= triggers->settings->slow_frame_ns)
        return false;

    note_hitch(triggers, duration_ns);
    if (triggers->keeps_past_frames) {
        take_excerpt(triggers);
    } else {
        request(triggers, TRIGGER_SLOW_FRAME, true, triggers->settings->count);
        triggers->slow.watch_from_ns = UINT64_MAX;
    }
    return true;
}

void triggers_discount_time(struct triggers *triggers, uint64_t duration_ns)
{
    triggers->slow.frame_start_ns += duration_ns;
}

bool triggers_boundary(struct triggers *triggers, enum boundary boundary, uint64_t now_ns)
{
    if (!boundary_counts(triggers, boundary))
        return false;

    if (triggers->live.is_pending && triggers->live.by_frame) {
        triggers->live.is_ready =
            !triggers->live.saw_unprobed_work || ++triggers->live.waited >= TRIGGER_LEAD_FRAMES;
        triggers->live.saw_unprobed_work = false;
    }
    triggers->slow.last_frame_was_slow =
        watches_for_slow_frame(triggers) && frame_was_slow(triggers, now_ns);
    if (triggers->has_excerpt && triggers->excerpt.last == triggers->frame)
        triggers->has_excerpt = false;
    if (triggers->is_open && triggers->range.by_frame && triggers->range.last == triggers->frame)
        triggers->is_open = false;
    triggers->frame++;
    triggers->frame_has_work = false;
    return true;
}

void triggers_close(struct triggers *triggers)
{
    if (!triggers->is_open)
        return;
    triggers->is_open = false;
    if (triggers->range.by_frame)
        triggers->range.last = triggers->frame - !triggers->frame_has_work;
    else
        triggers->range.last = triggers->submit - 1;
    if (triggers->has_excerpt)
        triggers->excerpt.last = triggers->range.last;
    triggers->has_excerpt = false;
}

void triggers_begin_label(struct triggers *triggers)
{
    triggers->inside_labels = triggers->saw_labels = true;
}

void triggers_end_label(struct triggers *triggers)
{
    triggers->inside_labels = false;
    if (triggers->range.cause == TRIGGER_LABEL)
        triggers_close(triggers);
}
