/* SPDX-License-Identifier: MIT */
#include "tracer/radv_capture.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool list_has_word(const char *list, const char *word)
{
    while (list && *list) {
        size_t length = strcspn(list, ", \n");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
        list += length ? length : 1;
    }
    return false;
}

/* The variable that turns RADV's own capture on, or NULL. */
static const char *radv_capture_variable(void)
{
    const char *modes = getenv("MESA_VK_TRACE");
    if (list_has_word(modes, "rgp") || list_has_word(modes, "all"))
        return "MESA_VK_TRACE";

    /* As in Mesa 22. */
    static const char *const older[] = {"RADV_THREAD_TRACE", "RADV_THREAD_TRACE_TRIGGER"};
    for (size_t i = 0; i < ARRAY_LENGTH(older); i++) {
        const char *value = getenv(older[i]);
        if (value && *value)
            return older[i];
    }
    return NULL;
}

int radv_capture_check(struct error *error)
{
    const char *variable = radv_capture_variable();
    if (variable)
        return error_set(error, -EBUSY,
                         "RADV's own capture is on, and a GPU runs one trace at a time; unset %s",
                         variable);
    return 0;
}
