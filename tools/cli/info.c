/* SPDX-License-Identifier: MIT */
/* `info`: what a file holds, and what is wrong with it. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "command.h"
#include "info_lists.h"
#include "output/document.h"
#include "present/totals.h"
#include "present/view.h"
#include "reader/open.h"
#include "rgp/reader.h"

#define PIPELINES_IN_TEXT 20

struct trace_info {
    const struct analysis *analysis;
    struct engine_lists *lists; /* by engine */
};

static struct cell count_if(bool known, uint64_t count)
{
    return known ? cell_count(count) : cell_none();
}

static struct cell text_if_any(const char *text)
{
    return cell_text(*text ? text : NULL);
}

static struct cell megahertz(uint64_t hertz)
{
    return hertz ? cell_real((double)hertz / 1e6, 0) : cell_none();
}

static void print_chip(struct document *document, const char *path, const struct analysis *analysis)
{
    const struct analysis_chip *chip = &analysis->chip;
    const struct rgp_file *file = analysis->container;
    const struct field fields[] = {
        {"file", "File", cell_text(path)},
        {"kind", "Kind", cell_text(file ? "rgp" : "sqtt")},
        {"version", "Version",
         file ? cell_printf("%u.%u", file->header.version_major, file->header.version_minor)
              : cell_none()},
        {"bytes", "Bytes", cell_count(analysis->file_size)},
        {"chip", "Chip", text_if_any(chip->name)},
        {"device_id", "PCI device",
         file && file->asic.device_id ? cell_printf("0x%04x", file->asic.device_id) : cell_none()},
        {"generation", "Generation", text_if_any(chip->generation)},
        {"shader_clock_mhz", "Shader clock (MHz)", megahertz(chip->shader_clock_hz)},
        {"shader_clock_source", "Shader clock from",
         text_if_any(chip->shader_clock_is_measured ? "tokens"
                     : chip->shader_clock_hz        ? "file"
                                                    : "")},
        {"memory_clock_mhz", "Memory clock (MHz)", megahertz(chip->memory_clock_hz)},
        {"wave_slots", "Wave slots", count_if(chip->wave_slots, chip->wave_slots)},
        {"code_objects", "Code objects", file ? cell_count(file->code_objects.count) : cell_none()},
        {"queue_events", "Queue events", file ? cell_count(file->queue_events.count) : cell_none()},
        {"counter_samples", "Counter samples",
         file ? cell_count(file->counters.sample_count) : cell_none()},
        {"skipped_chunks", "Chunks skipped", file ? cell_count(file->skipped_chunks) : cell_none()},
    };
    document_fields(document, fields, ARRAY_LENGTH(fields));
}

static void print_totals(struct document *document, const struct profile *profile)
{
    struct field origin[ORIGIN_FIELD_COUNT];
    totals_describe_origin(profile, origin);
    document_fields(document, origin, ARRAY_LENGTH(origin));

    const struct analysis *analysis = profile->trace;
    uint64_t waves = 0, losses = 0;
    bool truncated = false, decoded = analysis->decoded;
    for (size_t i = 0; i < analysis->engines.count; i++) {
        waves += analysis->engines.items[i].figures.wave_starts;
        losses += analysis->engines.items[i].figures.packet_losses;
        truncated |= analysis->engines.items[i].truncated;
    }
    const struct field fields[] = {
        {"event_count", "Events", count_if(decoded, analysis->events.count)},
        {"label_count", "Labels", count_if(decoded, analysis->labels.count)},
        {"barrier_count", "Barriers", count_if(decoded, analysis->barriers.count)},
        {"pipeline_count", "Pipelines", cell_count(analysis->pipelines.count)},
        {"waves", "Waves", count_if(decoded, waves)},
        {"cycles", "Cycles", count_if(decoded, analysis->end - analysis->start)},
        {"truncated", "Truncated", decoded ? cell_flag(truncated) : cell_none()},
        {"packet_losses", "Packet losses", count_if(decoded, losses)},
        {NULL, "Cut off", cell_text(profile->cut_off)},
        {"incomplete", NULL, cell_flag(profile_lacks_work(profile))},
    };
    document_fields(document, fields, ARRAY_LENGTH(fields));
}

static const struct column engine_columns[] = {
    {"engine", "Engine"},      {"bytes", "Bytes"},
    {"gfxip", NULL},           {"wave_starts", "Waves"},
    {"wave_ends", NULL},       {"first_start", "First start"},
    {"last_end", "Last end"},  {"wave_cycles", "Wave cycles"},
    {"start_pc", NULL},        {"traced_waves", "Traced waves"},
    {"insts", "Instructions"}, {"insts_per_wave", NULL},
    {"inst_categories", NULL}, {"reg_writes", NULL},
    {"events", NULL},          {"userdata", NULL},
    {"userdata_dwords", NULL}, {"truncated", NULL},
    {"packet_losses", NULL},
};

static void fill_engine(const void *context, size_t row, struct cell *cells)
{
    const struct trace_info *info = context;
    const struct analysis_engine *engine = &info->analysis->engines.items[row];
    const struct engine_figures *figures = &engine->figures;
    const struct engine_lists *lists = &info->lists[row];

    *cells++ = count_if(info->analysis->container, engine->index);
    *cells++ = cell_count(engine->size);
    *cells++ = cell_count(info->analysis->chip.gfxip);
    if (!info->analysis->decoded)
        return;
    *cells++ = cell_count(figures->wave_starts);
    *cells++ = cell_count(figures->wave_ends);
    *cells++ = count_if(figures->wave_starts, figures->first_start);
    *cells++ = count_if(figures->wave_ends, figures->last_end);
    *cells++ = cell_count(figures->work.wave_cycles);
    *cells++ = cell_text(lists->start_pcs);
    *cells++ = cell_count(figures->work.traced_waves);
    *cells++ = cell_count(analysis_work_instructions(&figures->work));
    *cells++ = cell_text(lists->wave_instructions);
    *cells++ = cell_text(lists->categories);
    *cells++ = cell_count(figures->register_writes);
    *cells++ = cell_count(figures->event_tokens);
    *cells++ = cell_text(lists->userdata);
    *cells++ = cell_count(figures->userdata_dwords);
    *cells++ = cell_flag(engine->truncated);
    *cells = cell_count(figures->packet_losses);
}

static const struct column pipeline_columns[] = {
    {"hash", "Hash"},
    {"events", "Events"},
    {"name", "Name"},
};

static void fill_pipeline(const void *context, size_t row, struct cell *cells)
{
    const struct analysis *analysis = context;
    const struct analysis_pipeline *pipeline = &analysis->pipelines.items[row];
    cells[0] = cell_printf("0x%016" PRIx64, pipeline->hash);
    cells[1] = count_if(analysis->decoded, pipeline->events);
    cells[2] = cell_text(pipeline->name);
}

static void print_tables(struct document *document, const struct trace_info *info)
{
    const struct analysis *analysis = info->analysis;
    document_table(document, &(struct table){
                                 .key = "engines",
                                 .title = "Shader engines (times in cycles)",
                                 .columns = engine_columns,
                                 .column_count = ARRAY_LENGTH(engine_columns),
                                 .row_count = analysis->engines.count,
                                 .fill_row = fill_engine,
                                 .context = info,
                                 .in_csv = true,
                             });

    bool shortened =
        document->format == FORMAT_TEXT && analysis->pipelines.count > PIPELINES_IN_TEXT;
    document_table(document,
                   &(struct table){
                       .key = "pipelines",
                       .title = shortened ? "First pipelines (JSON has all)" : "Pipelines",
                       .columns = pipeline_columns,
                       .column_count = ARRAY_LENGTH(pipeline_columns),
                       .row_count = shortened ? PIPELINES_IN_TEXT : analysis->pipelines.count,
                       .fill_row = fill_pipeline,
                       .context = analysis,
                   });
}

static int print_trace(const char *path, const struct profile *profile, enum format format,
                       struct error *error)
{
    const struct analysis *analysis = profile->trace;
    size_t count = analysis->engines.count;
    struct trace_info info = {analysis, calloc(count + 1, sizeof(*info.lists))};
    bool ok = info.lists;
    for (size_t i = 0; ok && i < count; i++)
        ok = engine_lists_init(&info.lists[i], &analysis->engines.items[i].figures);

    int result;
    if (ok) {
        struct document document = document_begin(stdout, format);
        print_chip(&document, path, analysis);
        print_totals(&document, profile);
        print_tables(&document, &info);
        document_notes(&document, "defects", "Defects",
                       (const char *const *)analysis->defects.items, analysis->defects.count);
        result = document_end(&document, error);
    } else {
        result = profile_out_of_memory(error);
    }
    for (size_t i = 0; info.lists && i < count; i++)
        engine_lists_finish(&info.lists[i]);
    free(info.lists);
    return result;
}

static int describe_trace(const char *path, struct profile *profile, enum format format,
                          struct error *error)
{
    int result = analysis_salvage(path, &profile->trace, error);
    if (result == 0)
        result = profile_open_trace(profile, path, NULL, error);
    if (result == 0)
        result = print_trace(path, profile, format, error);
    if (result == 0 && profile->trace->damaged)
        result = error_set(error, -EBADMSG, "%s", profile->trace->defects.items[0]);
    return result;
}

static int print_timing(const char *path, const struct profile *profile, enum format format,
                        struct error *error)
{
    const struct view view = {
        .path = path, .kinds = ROW(DIMENSION_TYPE) | ROW(DIMENSION_QUEUE), .top = SIZE_MAX};
    return view_print(view, profile, stdout, format, error);
}

static int describe(const char *path, enum format format, struct error *error)
{
    struct profile profile;
    int result = profile_open_timing(&profile, path, NULL, error);
    if (result == PROFILE_NOT_TEXT)
        result = describe_trace(path, &profile, format, error);
    else if (result == 0)
        result = print_timing(path, &profile, format, error);
    profile_finish(&profile);
    return result;
}

static int run_info(const struct arguments *arguments)
{
    const char *path = arguments->operands[0];
    struct error error;
    if (describe(path, argument_choice(arguments, "format"), &error) == 0)
        return EXIT_SUCCESS;
    message("%s: %s", path, error.text);
    return EXIT_FAILURE;
}

const struct subcommand info_command = {
    .name = "info",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Describe a capture and list its defects",
    .description =
        "Describes an .rgp file, a raw .sqtt stream or a timing CSV. For a trace it gives the chip "
        "and its clocks, each shader engine's waves and instructions, the events and pipelines, "
        "and every defect, such as truncation or lost packets. It says why a capture has no "
        "events.\n"
        "JSON has the most figures, and CSV is the table of engines. Of a cut or corrupt file it "
        "prints what could be read, and exits with status 1.",
    .options = (const struct option_text[]){FORMAT_OPTION, {0}},
    .run = run_info,
};
