/* SPDX-License-Identifier: MIT */
/* Timing mode's writer, from logs and timestamps to a file, beside a plain write of as many bytes.
 * Both are in CPU time, and the file is a temporary one. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "timing/row_builder.h"
#include "timing/row_file.h"
#include "timing/spans.h"
#include "util/io.h"

#define ROWS 1000000u
#define ROUNDS 5

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void *present(void *pointer)
{
    if (!pointer) {
        perror("bench_timing_writer");
        exit(EXIT_FAILURE);
    }
    return pointer;
}

static struct command *append(struct recording *recording, enum command_id id)
{
    struct command *command = present(ARRAY_PUSH(&recording->commands));
    *command = (struct command){(uint16_t)id, (uint8_t)command_infos[id].kind, 1};
    return command;
}

static void begin_label(struct recording *recording, struct label_change *all, const char *text)
{
    size_t start = all->begun.count;
    label_change_begin(all, text);
    append(recording, COMMAND_BeginDebugUtilsLabelEXT)->labels =
        (struct logged_labels){.begun_at = start, .begun_size = all->begun.count - start};
}

static void end_labels(struct recording *recording, size_t count)
{
    append(recording, COMMAND_BeginDebugUtilsLabelEXT)->labels.ended = count;
}

/* One pass in two labels, with another pipeline and a further label every `period` draws. */
static void record_frame(struct recording *recording, uint32_t draws, uint32_t period)
{
    static struct pipeline pipelines[] = {
        {.hash = 0x1234567890abcdef, .stage_hashes = {0x12345678, [4] = 0x9abcdef0}},
        {.stage_hashes = {0x23456789, [4] = 0xabcdef01}, .name = {"gbuffer, skinned"}},
    };
    struct label_change labels = {0};
    begin_label(recording, &labels, "Deferred frame");
    begin_label(recording, &labels, "Opaque geometry");
    append(recording, COMMAND_BeginRendering);
    for (uint32_t i = 0; i < draws; i++) {
        if (i % period == 0) {
            begin_label(recording, &labels, "Material batch");
            append(recording, COMMAND_BindPipeline)->bind.pipeline = &pipelines[i / period % 2];
        }
        struct command *draw = append(recording, COMMAND_DrawIndexed);
        draw->work.count = 3 * (uint64_t)i;
        draw->probe = probe_of_span(i, i + 1);
        if ((i + 1) % period == 0)
            end_labels(recording, 1);
    }
    append(recording, COMMAND_EndRendering);
    end_labels(recording, 2);
    recording->text.items = labels.begun.items;
}

static double plain_write_seconds(const struct row_file *file)
{
    FILE *stream = present(tmpfile());
    double start = cpu_seconds();
    for (uint64_t done = 0; done < file->written_bytes; done += sizeof(file->buffer))
        write_all(fileno(stream), file->buffer, sizeof(file->buffer));
    double seconds = cpu_seconds() - start;
    fclose(stream);
    return seconds;
}

struct times {
    double rows, plain;
};

static struct times time_rows(uint32_t draws, uint32_t period)
{
    struct queries queries = {.access = ACCESS_BY_COMMANDS};
    struct recording recording = {.backend_data = &queries};
    record_frame(&recording, draws, period);
    struct stamp *stamps = present(calloc(draws + 1, sizeof(*stamps)));
    struct timed_execution execution = {&recording};
    struct timed_submission submission = {
        .valid_bits = 64,
        .queue_name = "graphics0.0",
        .queue_labels = "",
        .stamps = stamps,
        .execution_count = 1,
        .executions = &execution,
    };

    static struct row_file file;
    const struct settings settings = {.interval = 1};
    struct gpu_clock clock;
    struct row_builder builder;
    FILE *stream = present(tmpfile());
    gpu_clock_init(&clock, 10, 0);
    row_file_init(&file, descriptor_of(fileno(stream)));
    present(row_builder_init(&builder, &settings, 1, &clock, &file.sink) ? &builder : NULL);

    double start = cpu_seconds();
    for (uint64_t ticks = 0; file.taken.rows < ROWS; submission.number = ++submission.frame) {
        for (uint32_t i = 0; i <= draws; i++)
            stamps[i] = (struct stamp){ticks += 100 + i % 900, true};
        row_builder_add(&builder, &submission);
    }
    row_builder_finish(&builder);
    present(row_file_flush(&file) == 0 ? &file : NULL);
    double seconds = cpu_seconds() - start;
    fclose(stream);

    free(stamps);
    free(recording.commands.items);
    free(recording.text.items);
    return (struct times){seconds, plain_write_seconds(&file)};
}

/* `draws` divides ROWS. The best round counts. */
static void measure(uint32_t draws, uint32_t period)
{
    struct times best = time_rows(draws, period);
    for (int round = 1; round < ROUNDS; round++) {
        struct times times = time_rows(draws, period);
        best.rows = times.rows < best.rows ? times.rows : best.rows;
        best.plain = times.plain < best.plain ? times.plain : best.plain;
    }
    printf("%6u draws a frame, a label and a pipeline every %2u: %.1f million rows/s, %.1fx the "
           "time of a plain write\n",
           draws, period, ROWS / best.rows / 1e6, best.rows / best.plain);
}

int main(void)
{
    measure(10, 10);
    measure(5000, 10);
    measure(5000, 1);
    measure(200000, 10);
    return EXIT_SUCCESS;
}
