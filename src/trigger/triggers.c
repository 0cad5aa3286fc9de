/* SPDX-License-Identifier: MIT */
#include "trigger/triggers.h"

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

static bool is_capturing(const struct triggers *triggers)
{
    return triggers->is_open && !triggers->range.tentative;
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

static bool may_open_at_submit(const struct triggers *triggers)
{
    return triggers->inside_labels || has_submits_to_come(triggers) ||
           (triggers->live.is_pending && !triggers->live.by_frame);
}

static void open_at_frame_start(struct triggers *triggers)
{
    if (open_listed(triggers, true))
        return;
    if (triggers->live.is_pending && triggers->live.by_frame && triggers->live.is_ready) {
        open_live(triggers);
    } else if (triggers->keeps_past_frames && frame_may_be_slow(triggers) &&
               !may_open_at_submit(triggers)) {
        open_range(triggers, TRIGGER_SLOW_FRAME, true, triggers->frame);
        triggers->range.tentative = true;
    }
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

static void check_frame_time(struct triggers *triggers, uint64_t now_ns)
{
    uint64_t duration_ns = now_ns - triggers->slow.frame_start_ns;
    bool is_watched = frame_may_be_slow(triggers) && !triggers->slow.frame_is_disturbed;
    triggers->slow.frame_start_ns = now_ns;
    triggers->slow.frame_is_disturbed = is_capturing(triggers);
    if (is_watched && duration_ns > triggers->slow.longest_ns)
        triggers->slow.longest_ns = duration_ns;
    if (!is_watched || duration_ns <= triggers->settings->slow_frame_ns)
        return;

    if (triggers->is_open && triggers->range.tentative) {
        triggers->range.tentative = false;
        triggers->range.last = last_of(triggers->frame, triggers->settings->count);
    } else if (!triggers->live.is_pending) {
        request(triggers, TRIGGER_SLOW_FRAME, true, triggers->settings->count);
    } else {
        return;
    }
    triggers->slow.watch_from_ns = UINT64_MAX;
    triggers->slow.frame = triggers->frame;
    triggers->slow.duration_ns = duration_ns;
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
    if (watches_for_slow_frame(triggers))
        check_frame_time(triggers, now_ns);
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
}

void triggers_begin_label(struct triggers *triggers)
{
    triggers->inside_labels = triggers->saw_labels = true;
    if (triggers->range.tentative)
        triggers_close(triggers);
}

void triggers_end_label(struct triggers *triggers)
{
    triggers->inside_labels = false;
    if (triggers->range.cause == TRIGGER_LABEL)
        triggers_close(triggers);
}
