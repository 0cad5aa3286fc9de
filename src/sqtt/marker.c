/* SPDX-License-Identifier: MIT */
#include "sqtt/marker.h"

#include <stddef.h>

#define NAME_CASE(identifier, number, name)                                                        \
    case number:                                                                                   \
        return name;

const char *marker_event_name(uint32_t event)
{
    switch (event) {
        MARKER_EVENTS(NAME_CASE)
    default:
        return NULL;
    }
}

const char *marker_call_name(uint32_t call)
{
    switch (call) {
        MARKER_CALLS(NAME_CASE)
    default:
        return NULL;
    }
}
