/* SPDX-License-Identifier: MIT */
/* A trace's hot spots, with what is needed to show them: names, rows and notes. */
#pragma once

#include <stdio.h>

#include "reader/hotspots.h"
#include "reader/profile.h"
#include "reader/wave_limit.h"

struct instruction_row {
    uint32_t shader, index;
};

struct shader_view {
    const struct profile *profile;
    struct hotspots *hotspots;
    bool *is_selected;         /* for each of the profile's pipeline names; NULL if all are */
    char **pipeline_names;     /* for each of the hot spots' shaders; NULL if it has no pipeline */
    struct wave_limit *limits; /* likewise */
    ARRAY_OF(struct instruction_row) rows; /* every shader's instructions, in order */
};

/* Follows the trace's waves, and adds what the user should know to the profile's notes. Returns 0
 * or -errno. Always finish the view. */
int shader_view_init(struct shader_view *view, struct profile *profile,
                     const struct hotspot_request *request, struct error *error);
void shader_view_finish(struct shader_view *view);
