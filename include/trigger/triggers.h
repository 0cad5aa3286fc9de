/* SPDX-License-Identifier: MIT */
/* When one device's captures begin and end. Plain logic: the caller reports what the program does,
 * and after each report makes its capture follow `is_open` and `range`, and likewise the excerpt.
 * Not thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "settings/settings.h"

/* Programs record ahead of what they submit: by up to this many frames, or submits. */
#define TRIGGER_LEAD_FRAMES 4
#define TRIGGER_LEAD_SUBMITS 16

/* The frames that are written around a slow one. With frames in flight, the CPU waits for work that
 * it submitted up to a few frames earlier. */
#define HITCH_FRAMES_BEFORE 8
#define HITCH_FRAMES_AFTER 4

/* Things that may end a frame. */
enum boundary {
    BOUNDARY_PRESENT,
    BOUNDARY_AMD_BEGIN,
    BOUNDARY_AMD_END,
    BOUNDARY_EXTENSION,
    BOUNDARY_VR_MARKER,
    BOUNDARY_LABEL,
};

/* What a submit holds. */
enum submitted_work {
    WORK_NONE, /* nothing that could be measured: no command buffer, or one that takes no probes */
    WORK_PROBED,
    WORK_UNPROBED, /* at least in part */
};

enum trigger_cause {
    TRIGGER_LIST,       /* --frame or --submit */
    TRIGGER_REQUEST,    /* triggers_request() */
    TRIGGER_LABEL,      /* begin_capture */
    TRIGGER_SLOW_FRAME, /* the frames that follow one, where past frames cannot be kept */
    TRIGGER_RECORDER,   /* frames are measured and kept for a while, but make no file */
    TRIGGER_HITCH,      /* an excerpt of those, around slow frames */
};

struct trigger_range {
    enum trigger_cause cause;
    bool by_frame;        /* else by submit */
    uint64_t first, last; /* `last` is final once the range has closed */
};

/* The slow frames for which one capture is taken. */
struct hitches {
    uint64_t count, first_frame;
    uint64_t worst_frame, worst_ns;
    bool reached_limit; /* --max-hitches */
};

struct triggers {
    const struct settings *settings;
    bool keeps_past_frames;

    uint64_t frame;           /* the one under way */
    uint64_t submit;          /* the next one, or the one under way */
    enum frame_source source; /* FRAME_SOURCE_AUTO until the first boundary */
    bool frame_has_work, saw_amd_end;

    bool is_open;
    struct trigger_range range;
    /* Only while the open range is the recorder's. */
    bool has_excerpt;
    struct trigger_range excerpt;

    size_t next_frame_range, next_submit_range;
    /* Listed frames and submits that went by while another capture ran. */
    uint64_t missed;

    /* A live trigger, waiting for the program's work to be probed. */
    struct {
        bool is_pending, is_ready, by_frame, saw_unprobed_work;
        enum trigger_cause cause;
        uint64_t count, waited;
    } live;

    bool inside_labels, saw_labels;

    struct {
        uint64_t watch_from_ns; /* UINT64_MAX: not watching, or no longer */
        uint64_t frame_start_ns;
        bool frame_is_disturbed; /* it holds a capture, or the stopping of one */
        uint64_t longest_ns;     /* of the watched frames */
        bool last_frame_was_slow;
        uint64_t count;
        struct hitches hitches; /* of the latest excerpt, or of TRIGGER_SLOW_FRAME */
    } slow;
};

/* `start_ns` is when the process loaded the layer. `settings` must outlive it. */
void triggers_init(struct triggers *triggers, const struct settings *settings,
                   bool keeps_past_frames, uint64_t start_ns);

/* Whether a capture runs or is near, so that every recording should be probed. */
bool triggers_are_armed(const struct triggers *triggers);
/* Whether the next submit, if its work is probed and no boundary comes first, lies in a range. */
bool triggers_take_next_submit(const struct triggers *triggers);
/* Whether the open range will still be open when work that is being recorded now is submitted. */
bool triggers_end_is_far(const struct triggers *triggers);

/* Call it before either of the next two. If another trigger is due, it closes the recorder's range
 * and returns true. */
bool triggers_yield_recorder(struct triggers *triggers);
/* These two may open a range. `work` matters only while `live.is_pending`. */
void triggers_before_submit(struct triggers *triggers, enum submitted_work work);
void triggers_before_present(struct triggers *triggers);

/* The others may close one. */
void triggers_after_submit(struct triggers *triggers);
/* True if a frame ended. */
bool triggers_boundary(struct triggers *triggers, enum boundary boundary, uint64_t now_ns);
void triggers_begin_label(struct triggers *triggers);
void triggers_end_label(struct triggers *triggers);
/* The program is ending. */
void triggers_close(struct triggers *triggers);

/* The layer has delayed the current frame by this long. That time does not count towards
 * --slow-frame. */
void triggers_discount_time(struct triggers *triggers, uint64_t duration_ns);

/* Asks for `count` frames or submits, as soon as their work is probed. Only while not
 * `live.is_pending`, and by frame only right at a boundary. */
void triggers_request(struct triggers *triggers, bool by_frame, uint64_t count);
