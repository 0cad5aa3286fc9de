/* SPDX-License-Identifier: MIT */
/* Says what a trace lacks, and what the user can do about it. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "builder.h"

bool add_defect(struct analysis *analysis, const char *format, ...)
{
    if (!ARRAY_RESERVE(&analysis->defects, analysis->defects.count + 1))
        return false;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&analysis->defects.items[analysis->defects.count], format, arguments);
    va_end(arguments);
    analysis->defects.count += length >= 0;
    return length >= 0;
}

static size_t file_offset(const struct builder *builder, const struct engine *engine, size_t offset)
{
    return (size_t)(engine->output->data - builder->file) + offset;
}

struct subject {
    char text[24];
};

/* A raw stream does not say which engine wrote it. */
static struct subject subject_of(const struct builder *builder, const struct engine *engine)
{
    struct subject subject = {.text = "the stream"};
    if (builder->analysis->container)
        snprintf(subject.text, sizeof(subject.text), "engine %u", engine->output->index);
    return subject;
}

static bool find_damage(const struct builder *builder, const struct engine *engine)
{
    struct analysis *analysis = builder->analysis;
    size_t size = engine->output->size;
    struct subject subject = subject_of(builder, engine);
    if (engine->ending == SQTT_RECORD_CORRUPT) {
        analysis->damaged = true;
        return add_defect(analysis, "offset %zu: %s is corrupt: no valid %s token is here",
                          file_offset(builder, engine, engine->end_offset), subject.text,
                          analysis->chip.generation);
    }
    size_t rest = (size - engine->output->format.prefix_size) % SQTT_BLOCK_SIZE;
    if (!analysis->container && rest != 0) {
        analysis->damaged = true;
        return add_defect(analysis,
                          "offset %zu: the file is cut short: it ends inside one of the %u-byte "
                          "blocks that the hardware writes. Copy it again, or read its first %zu "
                          "bytes alone",
                          size, SQTT_BLOCK_SIZE, size - rest);
    }
    return true;
}

/* GFX9 has no header, so a GFX9 stream is wrong only if it has another generation's header. */
static bool opens_as_expected(const struct engine *engine)
{
    struct sqtt_format found;
    if (sqtt_detect(engine->output->data, engine->output->size, &found) != 0)
        return engine->output->format.level == GFX9 || engine->output->size == 0;
    return gfx_level_major(found.level) == gfx_level_major(engine->output->format.level);
}

static bool find_gaps(const struct builder *builder, const struct engine *engine)
{
    struct analysis *analysis = builder->analysis;
    const struct analysis_engine *output = engine->output;
    struct subject subject = subject_of(builder, engine);
    bool ok = true;
    if (!opens_as_expected(engine))
        ok &= add_defect(analysis,
                         "offset %zu: %s does not open as a %s stream does, so its figures may be "
                         "wrong",
                         file_offset(builder, engine, 0), subject.text, analysis->chip.generation);
    if (output->truncated && engine->ending != SQTT_RECORD_CORRUPT)
        ok &= add_defect(analysis,
                         "%s is truncated at offset %zu: later work is missing. If its buffer was "
                         "full, raise --buffer-size",
                         subject.text, file_offset(builder, engine, output->size));
    if (output->figures.packet_losses > 0)
        ok &= add_defect(analysis,
                         "%s lost packets (gaps: %" PRIu64
                         ", the first near offset %zu): waves and events are missing there. "
                         "--instruction-timing off makes fewer tokens",
                         subject.text, output->figures.packet_losses,
                         file_offset(builder, engine, engine->first_loss_offset));
    else if (engine->unfinished_waves > 0 && !output->truncated)
        ok &= add_defect(analysis, "waves of %s that have no end token: %" PRIu64, subject.text,
                         engine->unfinished_waves);
    if (engine->unstarted_waves > 0)
        ok &= add_defect(
            analysis,
            "waves of %s whose start was not traced, so that their time is not counted: %" PRIu64,
            subject.text, engine->unstarted_waves);
    return ok;
}

static bool explain_no_events(const struct builder *builder)
{
    struct analysis *analysis = builder->analysis;
    uint64_t bytes = 0, userdata = 0;
    for (size_t i = 0; i < analysis->engines.count; i++) {
        bytes += analysis->engines.items[i].size;
        userdata += analysis->engines.items[i].figures.userdata_dwords;
    }

    const char *cause = "the GPU ran nothing while it was traced. Capture another frame or submit";
    if (bytes == 0)
        cause = "the file holds no tokens, so the trace never started on the GPU";
    else if (analysis->unattributed.waves > 0 && userdata == 0)
        cause = "waves ran, but nothing marked them. Markers are written by the tool that takes "
                "the capture, and its token mask must include register writes";
    else if (analysis->unattributed.waves > 0)
        cause = "waves ran, but no marker is a draw's or a dispatch's. They may be another "
                "program's, or from command buffers that were submitted unmarked";
    else if (userdata > 0)
        cause = "the traced command buffers hold no draw or dispatch; copies done by DMA leave "
                "none. Capture another frame or submit";
    return add_defect(analysis, "no events: %s", cause);
}

static bool find_marker_faults(const struct builder *builder)
{
    struct analysis *analysis = builder->analysis;
    size_t unclosed = 0;
    for (size_t i = 0; i < analysis->labels.count; i++)
        unclosed += analysis->labels.items[i].unclosed;

    bool ok = true;
    if (builder->reference->log.stray_dwords > 0)
        ok &= add_defect(analysis, "dwords of user data that are of no known marker: %" PRIu64,
                         builder->reference->log.stray_dwords);
    if (builder->unmatched_pops > 0)
        ok &= add_defect(
            analysis,
            "labels that end but began before the trace, so that their names are missing: %" PRIu64,
            builder->unmatched_pops);
    if (unclosed > 0)
        ok &= add_defect(analysis, "labels that are still open when the trace ends: %zu", unclosed);
    if (analysis->events.count > 0 && analysis->unattributed.waves > 0)
        ok &= add_defect(analysis,
                         "waves that belong to no event, such as another program's: %" PRIu64
                         ". They are in no table, and may lie in what looks like an idle gap",
                         analysis->unattributed.waves);
    return ok;
}

bool find_defects(const struct builder *builder)
{
    struct analysis *analysis = builder->analysis;
    if (analysis->engines.count == 0)
        return explain_no_events(builder);
    if (!analysis->decoded)
        return add_defect(analysis, "%s tokens are not decoded, so no events or waves are listed",
                          analysis->chip.generation);

    bool ok = true;
    for (size_t i = 0; i < analysis->engines.count; i++)
        ok &= find_damage(builder, &builder->engines[i]);
    for (size_t i = 0; i < analysis->engines.count; i++)
        ok &= find_gaps(builder, &builder->engines[i]);
    const struct sqtt_format *format = &analysis->engines.items[0].format;
    if (!analysis->container && format->level == GFX9 && format->prefix_size == 0)
        ok &= add_defect(
            analysis,
            "a raw GFX9 stream does not name its traced CU: the instruction figures assume CU 0");
    ok &= find_marker_faults(builder);
    return ok && (analysis->events.count > 0 || explain_no_events(builder));
}
