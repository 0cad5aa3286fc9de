/* SPDX-License-Identifier: MIT */
#include "commands.h"

const struct command_info command_infos[COMMAND_ID_COUNT] = {
#define X(command, kind_name, type, call_name, event_name)                                         \
    {.name = "vkCmd" #command,                                                                     \
     .csv_type = (type),                                                                           \
     .kind = COMMAND_KIND_##kind_name,                                                             \
     .call = MARKER_CALL_##call_name,                                                              \
     .event = MARKER_EVENT_##event_name},
    LOGGED_COMMANDS(X)
#undef X
};
