/* SPDX-License-Identifier: MIT */
#include "present/page_timeline.h"

#include <stdlib.h>

#include "present/cells.h"
#include "present/counters.h"
#include "present/frame_spans.h"
#include "present/view.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void print_table(struct document *document, const char *key, const char *const *keys,
                        size_t row_count, void (*fill_row)(const void *, size_t, struct cell *),
                        const void *context)
{
    struct column columns[TABLE_MAX_COLUMNS];
    struct table table = {
        .key = key,
        .columns = columns,
        .row_count = row_count,
        .fill_row = fill_row,
        .context = context,
        .compact = true,
    };
    for (; *keys; keys++)
        columns[table.column_count++] = (struct column){.key = *keys};
    document_table(document, &table);
}

static void fill_name(const void *context, size_t row, struct cell *cells)
{
    cells[0] = cell_text(names_text(context, (uint32_t)row));
    cells[1] = cell_count(names_parent(context, (uint32_t)row));
}

static void print_names(struct document *document, const struct profile *profile)
{
    for (enum dimension dimension = 0; dimension < DIMENSION_DRAW; dimension++) {
        char key[32];
        snprintf(key, sizeof(key), "%s_names", view_kinds[dimension].word);
        print_table(document, key, KEYS("text", "parent"), names_end(&profile->names[dimension]),
                    fill_name, &profile->names[dimension]);
    }
}

static void fill_label_region(const void *context, size_t row, struct cell *cells)
{
    const struct profile *profile = context;
    const struct profile_region *region = &profile->regions.items[row];
    cells[0] = cell_ticks(profile, region->start);
    cells[1] = cell_ticks(profile, region->end);
    cells[2] = cell_count(region->queue);
    cells[3] = cell_count(region->label);
}

static void fill_pass_region(const void *context, size_t row, struct cell *cells)
{
    const struct profile *profile = context;
    const struct profile_pass_run *run = &profile->pass_runs.items[row];
    cells[0] = cell_ticks(profile, run->start);
    cells[1] = cell_ticks(profile, run->end);
    cells[2] = cell_count(run->queue);
    cells[3] = cell_count(run->pass);
}

/* An event ends after its time and this, which is 0 unless it merges commands. */
static void fill_event_idle(const void *context, size_t row, struct cell *cells)
{
    const struct profile *profile = context;
    const struct profile_event *event = &profile->events.items[row];
    cells[0] = cell_ticks(profile, event->timed ? event->end - event->start - event->time : 0);
}

struct frames {
    const struct profile *profile;
    struct frame_span *spans;
};

static void fill_frame_span(const void *context, size_t row, struct cell *cells)
{
    const struct frames *frames = context;
    if (frames->spans[row].is_known) {
        cells[0] = cell_ticks(frames->profile, frames->spans[row].start);
        cells[1] = cell_ticks(frames->profile, frames->spans[row].end);
    }
}

static void print_frame_spans(struct document *document, const struct profile *profile)
{
    struct frames frames = {.profile = profile, .spans = frame_spans_create(profile)};
    if (frames.spans)
        print_table(document, "frame_spans", KEYS("start", "end"),
                    names_end(&profile->names[DIMENSION_FRAME]), fill_frame_span, &frames);
    document->out_of_memory |= !frames.spans;
    free(frames.spans);
}

static void fill_thread(const void *context, size_t row, struct cell *cells)
{
    const struct profile *profile = context;
    cells[0] = cell_text(profile->cpu.threads.items[row].name);
}

static void fill_call_kind(const void *context, size_t row, struct cell *cells)
{
    (void)context;
    cells[0] = cell_text(cpu_call_word((enum cpu_call_kind)row));
    cells[1] = cell_text(cpu_call_detail_word((enum cpu_call_kind)row));
}

static void fill_call(const void *context, size_t row, struct cell *cells)
{
    const struct profile *profile = context;
    const struct cpu_call *call = &profile->cpu.calls.items[row];
    cells[0] = cell_ticks(profile, call->start);
    cells[1] = cell_ticks(profile, call->end);
    cells[2] = cell_count(call->kind);
    cells[3] = cell_count(call->thread);
    cells[4] = cell_count(call->detail);
}

static void print_cpu(struct document *document, const struct profile *profile)
{
    const struct cpu_timeline *cpu = &profile->cpu;
    document_fields(document,
                    &(struct field){.key = "is_calibrated", .value = cell_flag(cpu->is_calibrated)},
                    1);
    print_table(document, "threads", KEYS("text"), cpu->threads.count, fill_thread, profile);
    print_table(document, "call_kinds", KEYS("text", "detail"), CPU_CALL_KIND_COUNT, fill_call_kind,
                NULL);
    print_table(document, "call_slices", KEYS("start", "end", "kind", "thread", "detail"),
                cpu->calls.count, fill_call, profile);
}

static void fill_occupancy(const void *context, size_t row, struct cell *cells)
{
    const struct analysis *trace = context;
    const struct analysis_engine *engine = &trace->engines.items[row / trace->bin_count];
    cells[0] = cell_count(engine->index);
    cells[1] = cell_real(engine->occupancy[row % trace->bin_count], 2);
}

static void fill_category(const void *context, size_t row, struct cell *cells)
{
    const struct analysis_work *work = context;
    cells[0] = cell_text(sqtt_category_name((enum sqtt_category)row));
    cells[1] = cell_count(work->instructions[row]);
}

static void print_waves(struct document *document, const struct summary *summary)
{
    const struct profile *profile = summary->profile;
    const struct analysis *trace = profile->trace;
    const struct field fields[] = {
        {.key = "gpu_start", .value = cell_ticks(profile, profile->gpu_start)},
        {.key = "bin_time",
         .value = cell_real(profile_time(profile, (double)trace->bin_cycles), 9)},
        {.key = "wave_slots", .value = cell_count(trace->chip.wave_slots)},
    };
    document_fields(document, fields, ARRAY_LENGTH(fields));
    print_table(document, "occupancy", KEYS("engine", "waves"),
                trace->engines.count * trace->bin_count, fill_occupancy, trace);
    print_table(document, "categories", KEYS("name", "count"), SQTT_CATEGORY_COUNT, fill_category,
                &summary->total_work);
}

static void fill_counter_kind(const void *context, size_t row, struct cell *cells)
{
    const struct profile *profile = context;
    cells[0] = cell_text(rgp_counter_infos[row].key);
    cells[1] = cell_text(counter_texts[row].title);
    cells[2] = cell_text(counter_rate_unit((enum rgp_counter)row));
    cells[3] = cell_flag(counter_texts[row].is_main);
    cells[4] = cell_flag(profile->counters.has[row]);
}

static void fill_counter_time(const void *context, size_t row, struct cell *cells)
{
    const struct counter_steps *steps = context;
    cells[0] = cell_ticks(steps->profile, counter_step_start(steps, row));
}

/* The value is part / whole. Where there is no whole, as for an amount, the step's time is. */
static void fill_counter_step(const void *context, size_t row, struct cell *cells)
{
    struct counter_sums sums = counter_step_sums(context, row);
    for (size_t i = 0; i < RGP_COUNTER_COUNT; i++) {
        cells[2 * i] = cell_real(sums.part[i], rgp_counter_infos[i].form == RGP_FORM_TIME_SHARE);
        if (rgp_counter_infos[i].form != RGP_FORM_AMOUNT)
            cells[2 * i + 1] = cell_real(sums.whole[i], 0);
    }
}

static void print_counters(struct document *document, const struct profile *profile)
{
    struct counter_steps steps = counter_steps_of(profile);
    if (profile->counters.sample_count == 0)
        return;
    char wholes[RGP_COUNTER_COUNT][48];
    const char *keys[2 * RGP_COUNTER_COUNT + 1] = {0};
    for (size_t i = 0; i < RGP_COUNTER_COUNT; i++) {
        snprintf(wholes[i], sizeof(*wholes), "%s_whole", rgp_counter_infos[i].key);
        keys[2 * i] = rgp_counter_infos[i].key;
        keys[2 * i + 1] = wholes[i];
    }
    print_table(document, "counter_kinds", KEYS("key", "title", "unit", "is_main", "exists"),
                RGP_COUNTER_COUNT, fill_counter_kind, profile);
    print_table(document, "counter_times", KEYS("time"), steps.count + 1, fill_counter_time,
                &steps);
    print_table(document, "counter_steps", keys, steps.count, fill_counter_step, &steps);
}

void page_print_timeline(struct document *document, const struct summary *summary)
{
    const struct profile *profile = summary->profile;
    print_names(document, profile);
    print_table(document, "label_regions", KEYS("start", "end", "queue", "name"),
                profile->regions.count, fill_label_region, profile);
    print_table(document, "pass_regions", KEYS("start", "end", "queue", "name"),
                profile->pass_runs.count, fill_pass_region, profile);
    print_table(document, "event_idle", KEYS("idle"), profile->events.count, fill_event_idle,
                profile);
    print_frame_spans(document, profile);
    print_cpu(document, profile);
    if (profile->trace)
        print_waves(document, summary);
    print_counters(document, profile);
}
