/* SPDX-License-Identifier: MIT */
#include "result/wording.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/message.h"

void result_vnote(struct result_notes *notes, const char *format, va_list arguments)
{
    char clause[sizeof(notes->text)];
    vsnprintf(clause, sizeof(clause), format, arguments);
    size_t used = strlen(notes->text);
    snprintf(notes->text + used, sizeof(notes->text) - used, "; %.*s", (int)sizeof(clause) - 3,
             clause);
}

void result_note(struct result_notes *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    result_vnote(notes, format, arguments);
    va_end(arguments);
}

struct extent_text extent_as_text(struct capture_extent extent)
{
    const char *unit = extent_unit(extent);
    struct extent_text result;
    if (extent.last == extent.first || extent.last == UINT64_MAX) {
        snprintf(result.text, sizeof(result.text), "%s %" PRIu64, unit, extent.first);
    } else {
        snprintf(result.text, sizeof(result.text), "%ss %" PRIu64 "-%" PRIu64, unit, extent.first,
                 extent.last);
    }
    return result;
}

struct capture_title capture_title(const char *program, pid_t pid, struct capture_extent extent)
{
    struct capture_title title;
    snprintf(title.text, sizeof(title.text), "%s %" PRIu64 " of %.100s (process %d)",
             extent_unit(extent), extent.first, program, (int)pid);
    return title;
}

void result_announce(const char *path, struct capture_extent extent,
                     const struct result_notes *notes)
{
    message("wrote %s (%s%s)", path, extent_as_text(extent).text, notes->text);
}
