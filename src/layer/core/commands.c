/* SPDX-License-Identifier: MIT */
#include "commands.h"

#include "parameters.h"

const struct command_info command_infos[COMMAND_ID_COUNT] = {
#define X(name, kind, type, call, event, ...)                                                      \
    {"vkCmd" #name, type, COMMAND_KIND_##kind, MARKER_CALL_##call, MARKER_EVENT_##event},
    ALL_COMMANDS(X)
#undef X
};

#define X(name, kind, type, call, event, details, ...)                                             \
    _Static_assert(_Generic((PFN_vkCmd##name)0, void(VKAPI_PTR *)(PARAMETERS(__VA_ARGS__)) : 1),   \
                   "the parameters are those of the Vulkan headers");
PLAIN_COMMANDS(X)
STATE_COMMANDS(X)
#undef X
