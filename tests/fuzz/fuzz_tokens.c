/* SPDX-License-Identifier: MIT */
/* The token decoder and the analysis, on raw streams and on files of two engines. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "reader/analysis.h"
#include "token_writer.h"

static struct tokens make_frame(enum gfx_level level)
{
    struct tokens tokens = tokens_begin(level);
    tokens_commands_start(&tokens);
    tokens_bind(&tokens, false, 1);
    tokens_label(&tokens, MARKER_LABEL_PUSH, "shadows");
    tokens_work(&tokens, MARKER_EVENT_DRAW, 2, 40);
    tokens_barrier(&tokens, 5000);
    tokens_label(&tokens, MARKER_LABEL_POP, NULL);
    tokens_commands_end(&tokens);
    tokens.pipe = 1;
    tokens_work(&tokens, MARKER_EVENT_DISPATCH, 2, 8);
    tokens_instruction(&tokens, 0, SQTT_CATEGORY_TRAP);
    tokens_loss(&tokens);
    tokens_end(&tokens);
    return tokens;
}

void fuzz_make_seeds(void)
{
    for (enum gfx_level level = GFX9; level <= GFX12; level++) {
        struct tokens tokens = make_frame(level);
        fuzz_add_seed(tokens.bytes.items, tokens.bytes.count);

        uint8_t file[4096];
        int fd = memfd_create("seed", 0);
        tokens_write_rgp(fd, (struct tokens[]){tokens, tokens}, 2);
        ssize_t size = pread(fd, file, sizeof(file), 0);
        if (size <= 0)
            abort();
        fuzz_add_seed(file, (size_t)size);
        close(fd);
        free(tokens.bytes.items);
    }
}

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void require_index(uint32_t index, size_t count)
{
    require(index == ANALYSIS_NONE || index < count);
}

/* What the commands rely on, whatever the file holds. */
static void check(const struct analysis *analysis)
{
    require(analysis->bin_count <= ANALYSIS_TIMELINE_BINS);
    require(!analysis->damaged || analysis->defects.count > 0);
    uint64_t waves = analysis->unattributed.waves;
    for (size_t i = 0; i < analysis->events.count; i++) {
        const struct analysis_event *event = &analysis->events.items[i];
        require(analysis->start <= event->start && event->start <= event->end &&
                event->end <= analysis->end && event->queue < analysis->queues.count);
        require_index(event->label, analysis->labels.count);
        require_index(event->pipeline, analysis->pipelines.count);
        waves += event->work.waves;
    }
    for (size_t i = 0; i < analysis->engines.count; i++)
        waves -= analysis->engines.items[i].figures.wave_starts;
    require(waves == 0);
    for (size_t i = 0; i < analysis->labels.count; i++) {
        require_index(analysis->labels.items[i].parent, i);
        require(analysis->labels.items[i].start <= analysis->labels.items[i].end);
    }
    for (size_t i = 0; i < analysis->barriers.count; i++)
        require(analysis->barriers.items[i].start <= analysis->barriers.items[i].end);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct analysis *analysis;
    struct error error;
    if (analysis_salvage_memory(data, size, &analysis, &error) == 0)
        check(analysis);
    analysis_close(analysis);
    return 0;
}
