/* SPDX-License-Identifier: MIT */
#include "pipeline_text.h"

#include <inttypes.h>

#include "util/utf8.h"

/* The file may be shown in a terminal, so control characters other than tabs and line ends go. */
static void write_text(FILE *file, const char *before, const char *text)
{
    if (*text)
        fputs(before, file);
    while (*text) {
        struct utf8_character c = utf8_next(&text);
        bool is_control = c.code < 0x20 || (c.code >= 0x7f && c.code < 0xa0);
        if (!is_control || c.code == '\n' || c.code == '\t')
            fwrite(c.bytes, 1, c.size, file);
    }
}

static void write_executable(FILE *file, const struct context_executable *executable)
{
    write_text(file, "\n== ", executable->name);
    fputc('\n', file);
    for (size_t i = 0; i < executable->statistics.count; i++) {
        const struct context_statistic *statistic = &executable->statistics.items[i];
        write_text(file, "", statistic->name);
        write_text(file, ": ", statistic->text);
        fputc('\n', file);
    }
    for (size_t i = 0; i < executable->listings.count; i++) {
        write_text(file, "\n-- ", executable->listings.items[i].name);
        write_text(file, "\n", executable->listings.items[i].text);
        fputc('\n', file);
    }
}

void pipeline_text_write(FILE *file, const struct context_pipeline *pipeline)
{
    fprintf(file, "pipeline 0x%016" PRIx64, pipeline->hash);
    write_text(file, " ", pipeline->name);
    fputc('\n', file);
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        const struct context_stage *stage = &pipeline->stages.items[i];
        write_text(file, "  ", stage->stage);
        write_text(file, ": ", stage->hash_of);
        fprintf(file, " 0x%016" PRIx64, stage->hash);
        write_text(file, ", entry point ", stage->entry_point);
        write_text(file, ", ", stage->name);
        fputc('\n', file);
    }
    for (size_t i = 0; i < pipeline->executables.count; i++)
        write_executable(file, &pipeline->executables.items[i]);
}
