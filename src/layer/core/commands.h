/* SPDX-License-Identifier: MIT */
/* The vkCmd* commands that the layer logs. registry/commands.txt is their table. */
#pragma once

#include <stdint.h>

#include "registry/command_lists.h"
#include "sqtt/marker.h"
#include "vulkan.h"

enum command_kind {
    /* Work whose packets and shaders are the program's own. */
    COMMAND_KIND_DRAW,
    COMMAND_KIND_DISPATCH,
    COMMAND_KIND_TRACE_RAYS,
    /* Work that the driver carries out as it likes: copies, clears, builds, generated commands. */
    COMMAND_KIND_DRIVER_WORK,
    COMMAND_KIND_BARRIER,
    COMMAND_KIND_PASS_BEGIN,
    COMMAND_KIND_PASS_NEXT,
    COMMAND_KIND_PASS_END,
    COMMAND_KIND_EXECUTE,
    COMMAND_KIND_BIND,
    COMMAND_KIND_LABEL_BEGIN,
    COMMAND_KIND_LABEL_END,
    COMMAND_KIND_LABEL_INSERT,
    /* Queries, events and the like, for which a driver may emit work or flushes. */
    COMMAND_KIND_OTHER,
};

enum command_id {
#define X(name, ...) COMMAND_##name,
    LOGGED_COMMANDS(X)
#undef X
    COMMAND_ID_COUNT
};

struct command_info {
    const char *name;     /* "vkCmdDraw" */
    const char *csv_type; /* empty unless it is work */
    enum command_kind kind;
    enum marker_call call;
    enum marker_event event; /* of the draws and dispatches that it emits */
};

extern const struct command_info command_infos[COMMAND_ID_COUNT];

/* The compiler works this out for a hook, whose `id` is a constant. */
static inline enum command_kind command_kind_of(enum command_id id)
{
#define X(name, kind, ...) COMMAND_KIND_##kind,
    static const uint8_t kinds[COMMAND_ID_COUNT] = {LOGGED_COMMANDS(X)};
#undef X
    return (enum command_kind)kinds[id];
}

static inline bool kind_is_work(enum command_kind kind)
{
    return kind <= COMMAND_KIND_DRIVER_WORK;
}

static inline bool kind_is_label(enum command_kind kind)
{
    return kind >= COMMAND_KIND_LABEL_BEGIN && kind <= COMMAND_KIND_LABEL_INSERT;
}
