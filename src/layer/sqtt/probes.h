/* SPDX-License-Identifier: MIT */
/* What sqtt mode keeps for each probed recording, as its `backend_data`. */
#pragma once

#include "core/recording.h"
#include "rewrite/call_list.h"

/* A logged command's `probe`: the anchor that follows it. */
enum anchor_kind {
    ANCHOR_NONE,
    ANCHOR_PLAIN,
    ANCHOR_ENDS_SERIES,
};

/* A series follows an anchored draw, and holds only draws and labels. */
enum series_state {
    SERIES_NONE,
    SERIES_EMPTY,
    SERIES_HAS_DRAWS,
};

struct probes {
    struct anchors *anchors;
    uint32_t slot; /* Of the next anchor, in the buffer. */
    enum series_state series;
    bool at_start, at_end, ended;
    atomic_bool next_is_anchored; /* For the call list, from its submission until it is copied. */
    /* Its calls are made when a capture first needs them, under the anchors' lock. */
    struct call_list call_list;
    struct api_call *calls;
};

static inline bool probes_is_multi_draw(const struct command *command)
{
    return command->id == COMMAND_DrawMultiEXT || command->id == COMMAND_DrawMultiIndexedEXT;
}

/* Whether `command` gets an anchor after it: it emits work, and leaves no flush pending. */
bool probes_follow(const struct recording *recording, const struct command *command);

/* Whether RADV is sure to emit each of its packets, and no work of its own, after another draw. */
static inline bool probes_can_count(const struct command *command)
{
    const struct command_work *work = &command->work;
    /* RADV drops some empty draws of a multi-draw. */
    return command->kind == COMMAND_KIND_DRAW &&
           (probes_is_multi_draw(command) ? work->draws && work->draws == work->size[0]
                                          : work->draws);
}

/* Turns the log into the call list's calls. False when out of memory. */
bool probes_write_call_list(struct probes *probes, const struct recording *recording);
