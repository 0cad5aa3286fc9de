/* SPDX-License-Identifier: MIT */
#include "result/overflow.h"

#include <inttypes.h>
#include <stdio.h>

#include "util/message.h"

struct size_text {
    char text[24];
};

/* "48M", as --buffer-size takes it. */
static struct size_text size_as_text(uint64_t bytes)
{
    static const char *const units[] = {"", "K", "M", "G"};
    size_t unit = 0;
    for (; unit + 1 < ARRAY_LENGTH(units) && bytes && bytes % 1024 == 0; unit++)
        bytes /= 1024;
    struct size_text size;
    snprintf(size.text, sizeof(size.text), "%" PRIu64 "%s", bytes, units[unit]);
    return size;
}

void overflow_note(struct result_notes *notes, const struct overflow *overflow)
{
    if (overflow->next_bytes) {
        result_note(
            notes,
            "TRUNCATED, as the trace buffer of %s for each shader engine overflowed%s: pass "
            "--buffer-size %s next time%s",
            size_as_text(overflow->buffer_bytes).text,
            overflow->lacked_memory ? ", and the GPU had no more memory free" : "",
            size_as_text(overflow->next_bytes).text,
            overflow->exceeds_file ? ", with --instruction-timing off, or capture less" : "");
    } else {
        result_note(notes,
                    "TRUNCATED, as the trace buffer overflowed and a larger one would make the "
                    "file reach 2 GiB: next time pass --buffer-size %s with --instruction-timing "
                    "off, or capture less",
                    size_as_text(overflow->buffer_bytes).text);
    }
}

void overflow_announce_retry(struct capture_extent extent, uint64_t buffer_bytes,
                             uint64_t next_bytes)
{
    message("%s overflowed the trace buffer of %s for each shader engine; trying again with %s",
            extent_as_text(extent).text, size_as_text(buffer_bytes).text,
            size_as_text(next_bytes).text);
}

void overflow_announce_kept(const char *overflowed_path, uint64_t next_bytes)
{
    message("kept the truncated trace %s, since no retry replaced it; pass --buffer-size %s next "
            "time",
            overflowed_path, size_as_text(next_bytes).text);
}
