/* SPDX-License-Identifier: MIT */
#include "run_summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "settings/program.h"
#include "util/clock.h"

static void raise_to(uint64_t *highest, uint64_t value)
{
    if (value > *highest)
        *highest = value;
}

void run_summary_add(struct run_summary *summary, const struct triggers *triggers)
{
    raise_to(&summary->frames, triggers->frame);
    raise_to(&summary->frames_begun, triggers->frame + triggers->frame_has_work);
    raise_to(&summary->submits, triggers->submit);
    raise_to(&summary->longest_frame_ns, triggers->slow.longest_ns);
    /* A request goes back to the process, where another device may serve it. */
    summary->has_unserved_trigger |=
        triggers->live.is_pending && triggers->live.cause != TRIGGER_REQUEST;
}

static void tell_of_unreached(const struct range_list *list, const char *unit, uint64_t begun,
                              uint64_t made)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].first >= begun) {
            message("%s %" PRIu64 " never came: %s made %" PRIu64 " %s%s, counted from 0", unit,
                    list->items[i].first, program_name(), made, unit, plural(made));
            return;
        }
    }
}

/* What the counts alone do not show, as a clause. */
static void find_cause(char *text, size_t size, const struct run_summary *summary,
                       const struct settings *settings, uint64_t duration_ns)
{
    if (settings->delay_ns > duration_ns)
        snprintf(text, size, "; --delay is longer than the run, of %" PRIu64 " ms",
                 duration_ns / NS_PER_MS);
    else if (summary->frames == 0 && settings->frame_label)
        snprintf(text, size, "; no label \"%.200s\" came after a submit", settings->frame_label);
    else if (summary->frames == 0 && settings->frame_source != FRAME_SOURCE_AUTO)
        snprintf(text, size, "; nothing that --frame-source names ended a frame");
    else if (summary->longest_frame_ns)
        snprintf(text, size, "; the slowest frame that was watched took %" PRIu64 " ms",
                 summary->longest_frame_ns / NS_PER_MS);
}

static void tell_of_idle_run(const struct run_summary *summary, const struct settings *settings,
                             uint64_t duration_ns)
{
    char cause[256] = "", advice[256];
    find_cause(cause, sizeof(cause), summary, settings, duration_ns);
    if (summary->frames > 0) {
        snprintf(advice, sizeof(advice),
                 "--frame %" PRIu64 " (SQTT_CAPTURE_FRAME), or any up to %" PRIu64
                 ", would have captured one",
                 summary->frames / 2, summary->frames - 1);
    } else {
        snprintf(advice, sizeof(advice),
                 "--submit all (SQTT_CAPTURE_SUBMIT), or any up to %" PRIu64
                 ", would have captured it%s",
                 summary->submits - 1,
                 settings->frame_label ? "" : ", and --frame-label can give it frames");
    }
    message("no trigger fired in %s, which made %" PRIu64 " frame%s and %" PRIu64 " submit%s%s; %s",
            program_name(), summary->frames, plural(summary->frames), summary->submits,
            plural(summary->submits), cause, advice);
}

void run_summary_tell(const struct run_summary *summary, const struct settings *settings,
                      bool has_captured, uint64_t duration_ns)
{
    if (summary->submits == 0)
        return;
    if (summary->has_unserved_trigger) {
        message("a trigger fired, but %s ended before the capture could start; trigger earlier, or "
                "use --frame or --submit",
                program_name());
    } else if (!has_captured) {
        tell_of_idle_run(summary, settings, duration_ns);
        return;
    }
    tell_of_unreached(&settings->frames, "frame", summary->frames_begun, summary->frames);
    tell_of_unreached(&settings->submits, "submit", summary->submits, summary->submits);
}
