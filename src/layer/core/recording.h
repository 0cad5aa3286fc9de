/* SPDX-License-Identifier: MIT */
/* The log of a probed command buffer, from one vkBeginCommandBuffer. While it is recorded only the
 * recording thread touches it; afterwards it is constant, and lives while a reference is held. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "command_work.h"
#include "commands.h"
#include "held_pipelines.h"
#include "pass_description.h"
#include "pipeline.h"
#include "util/array.h"

struct device;

enum bind_point {
    BIND_POINT_GRAPHICS,
    BIND_POINT_COMPUTE,
    BIND_POINT_RAY_TRACING,
    BIND_POINT_COUNT,
};

/* Where a command buffer stands with respect to render passes. */
struct pass_state {
    bool inside;           /* also throughout a secondary that continues a pass */
    bool is_object;        /* a VkRenderPass, as opposed to dynamic rendering */
    bool secondaries_only; /* the subpass takes vkCmdExecuteCommands and nothing else */
    bool will_suspend;     /* the open pass has VK_RENDERING_SUSPENDING_BIT */
    bool suspended;        /* between a suspended pass and its resumption */
    uint8_t views;         /* at least 1 */
};

/* The `probe` of an entry for one or more calls of a command that got no probe calls: see
 * `joins_work`. */
#define PROBE_MERGED UINT32_MAX

/* A whole label_change in one entry of kind LABEL_BEGIN. */
struct logged_labels {
    size_t ended;
    size_t begun_at, begun_size; /* packed labels, in the recording's `text` */
};

struct command {
    uint16_t id;    /* enum command_id */
    uint8_t kind;   /* enum command_kind */
    uint8_t views;  /* of the subpass that the command was called in; 1 outside */
    uint32_t probe; /* the back end's, and 0 at first; or PROBE_MERGED */
    union {
        struct command_work work; /* DRAW, DISPATCH, TRACE_RAYS, BARRIER */
        struct {
            uint64_t count; /* the sum of theirs; it can be read as `work.count` */
            uint64_t calls;
        } merged;
        struct {
            struct pipeline *pipeline; /* NULL if unknown */
            enum bind_point point;
        } bind;
        struct {
            bool resumes, suspends, has_description;
            size_t description;          /* see recording_pass() */
        } pass;                          /* PASS_BEGIN; `suspends` also at PASS_END */
        struct {                         /* EXECUTE: one entry for each secondary */
            struct recording *secondary; /* NULL if it is unprobed */
            bool runs_original; /* probe_before may set it, if that is for simultaneous use */
        };
        size_t label;                /* LABEL_BEGIN, LABEL_INSERT: see recording_label() */
        struct logged_labels labels; /* instead, if the recording `defers_labels` */
    };
};

struct log_size {
    size_t commands, text_bytes;
};

struct recording {
    atomic_uint references;
    struct device *device;
    /* Where the probes go: the twin or, if `is_in_place`, the program's own buffer. It is valid in
     * the probe calls, and while the program may submit or execute its own. */
    VkCommandBuffer handle;
    uint32_t family;
    VkCommandBufferUsageFlags usage;
    bool is_secondary, is_in_place;
    /* Its probes are in the program's own buffer, and began at a begin_capture label, or at a
     * secondary that holds or follows one. That may be inside a pass, and the command buffer may
     * have earlier commands that are not in the log. */
    bool opened_late;
    bool opened_at_secondary; /* as opposed to a label */
    /* Memory ran out, here or in the back end, which may set it: nothing more is logged or probed,
     * and submissions show the command buffer as unprobed. */
    bool failed;
    /* In probe_before, the state before the command; in probe_after, the state after it. A command
     * that resumes a pass sees `suspended` even when it is the command buffer's first. */
    struct pass_state pass;
    ARRAY_OF(struct command) commands;
    ARRAY_OF(char) text;              /* of labels, and the descriptions of passes */
    struct held_pipelines *pipelines; /* has those that it binds, and perhaps others */
    bool has_secondaries;
    /* recording_begin may set these, to spare the program's thread. */
    bool defers_labels; /* they get no probe calls, and are logged as label_filter.h says */
    bool ignores_binds; /* they are logged, but get no probe calls */
    /* The probes may set these at any time. */
    bool ignores_barriers; /* they are then neither logged nor probed */
    /* Work up to the next pass command or secondary is timed together with the work before it. It
     * may then be logged as PROBE_MERGED, and get no probe calls. That holds for all such work if
     * `merges_work` says that it shares one row too, and otherwise for `joining_count` commands. */
    bool joins_work, merges_work;
    uint32_t joining_count;
    void *backend_data; /* zeroed at first */
    size_t size_bytes;  /* of its block */
};

static inline bool command_is_work(const struct command *command)
{
    return kind_is_work((enum command_kind)command->kind);
}

/* How many calls the entry stands for. */
static inline uint64_t command_calls(const struct command *command)
{
    return command->probe == PROBE_MERGED ? command->merged.calls : 1;
}

/* The size that a capture gives a draw: vertices or indices count once for each view. */
static inline uint64_t command_draw_count(const struct command *draw)
{
    enum marker_event event = command_infos[draw->id].event;
    bool counts_vertices = event == MARKER_EVENT_DRAW || event == MARKER_EVENT_DRAW_INDEXED;
    return draw->work.count * (counts_vertices ? draw->views : 1);
}

/* Whether Vulkan allows a probe here. Ask at each one. */
static inline bool recording_takes_probes(const struct recording *recording)
{
    return !recording->pass.secondaries_only && !recording->pass.suspended;
}

static inline const char *recording_label(const struct recording *recording,
                                          const struct command *command)
{
    return recording->text.items + command->label;
}

/* NULL if the pass that `begin` begins is not known. */
static inline const struct pass_description *recording_pass(const struct recording *recording,
                                                            const struct command *begin)
{
    return begin->pass.has_description
               ? (const void *)(recording->text.items + begin->pass.description)
               : NULL;
}

/* The recording, its `backend_data` and a log of `expected` size share one block of the device's
 * recycler. NULL when out of memory. */
struct recording *recording_create(struct device *device, VkCommandBuffer handle, uint32_t family,
                                   struct log_size expected);
/* For one that the back end has not accepted. */
void recording_destroy(struct recording *recording);
struct recording *recording_ref(struct recording *recording);
/* Takes NULL too. Any thread, with any lock but the recycler's and recording_release's. */
void recording_unref(struct recording *recording);

#define RECORDING_PREFETCH_BYTES 256

static inline bool recording_has_room(const struct recording *recording)
{
    return recording->commands.count < recording->commands.capacity;
}

/* recording_append() for a log that has room. It calls no function, so a hook needs no stack. */
static inline struct command *recording_append_in_room(struct recording *recording,
                                                       enum command_id id)
{
    struct command *command = &recording->commands.items[recording->commands.count++];
    /* The worker thread's core was the last to read this memory. */
    __builtin_prefetch((char *)command + RECORDING_PREFETCH_BYTES, 1);
    *command = (struct command){
        .id = (uint16_t)id,
        .kind = (uint8_t)command_kind_of(id),
        .views = recording->pass.views,
    };
    return command;
}

/* False when out of memory. */
bool recording_grow_log(struct recording *recording);

/* Appends a command, which stays at that address until the next one. NULL once it has failed. */
static inline struct command *recording_append(struct recording *recording, enum command_id id)
{
    if (!recording->failed && (recording_has_room(recording) || recording_grow_log(recording)))
        return recording_append_in_room(recording, id);
    recording->failed = true;
    return NULL;
}

/* Gives an entry of no calls yet. The log must have room. */
static inline struct command *recording_append_merged(struct recording *recording,
                                                      enum command_id id)
{
    struct command *command = recording_append_in_room(recording, id);
    command->probe = PROBE_MERGED;
    return command;
}

/* Logs work that needs no probe calls. False if it does, or if the log would have to grow. In a
 * merged row, calls of one command that follow each other share an entry. */
static inline bool recording_join(struct recording *recording, enum command_id id, uint64_t count)
{
    struct command *entry = NULL;
    if (recording->merges_work) {
        entry = &recording->commands.items[recording->commands.count - 1];
        if (entry->id != id || entry->probe != PROBE_MERGED)
            entry = recording_has_room(recording) ? recording_append_merged(recording, id) : NULL;
    } else if (recording->joins_work && recording->joining_count > 0 &&
               recording_has_room(recording)) {
        recording->joining_count--;
        entry = recording_append_merged(recording, id);
    }
    if (!entry)
        return false;
    entry->merged.count += count;
    entry->merged.calls++;
    return true;
}

/* Keeps a pipeline, or NULL, for as long as the recording lives. */
void recording_hold_pipeline(struct recording *recording, struct pipeline *pipeline);
/* Takes over `description`, which may be NULL, as that of the pass which `command` begins. */
void recording_set_pass(struct recording *recording, struct command *command,
                        struct pass_description *description);
/* Appends bytes to `text`. False when out of memory. */
bool recording_add_text(struct recording *recording, const char *bytes, size_t size);
/* Keeps a copy of `text` as the command's label. */
void recording_set_label(struct recording *recording, struct command *command, const char *text);
