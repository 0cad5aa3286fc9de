/* SPDX-License-Identifier: MIT */
/* The order of the chunks and their versions are those of Mesa's ac_sqtt_dump_data(). */
#include "rgp/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "code_object.h"
#include "counter_chunk.h"
#include "generation.h"
#include "machine.h"
#include "sink.h"

/* Sizes and offsets are cut to 32 bits only in a file that is measured and then refused. */
static struct rgp_chunk_header chunk_header(enum rgp_chunk_type type, size_t index, uint64_t size)
{
    static const struct {
        uint16_t major, minor;
    } versions[] = {
        [RGP_CHUNK_ASIC_INFO] = {.major = 0, .minor = 5},
        [RGP_CHUNK_TRACE_DESCRIPTION] = {.major = 0, .minor = 2},
        [RGP_CHUNK_API_INFO] = {.major = 0, .minor = 2},
        [RGP_CHUNK_QUEUE_EVENTS] = {.major = 1, .minor = 1},
        [RGP_CHUNK_LOADER_EVENTS] = {.major = 1, .minor = 0},
        [RGP_CHUNK_PSO_CORRELATION] = {.major = 0, .minor = 0},
    };
    return (struct rgp_chunk_header){
        .type = (uint8_t)type,
        .index = (uint8_t)index,
        .version_major = versions[type].major,
        .version_minor = versions[type].minor,
        .size = (uint32_t)size,
    };
}

/* What every file begins with. */
struct prologue {
    struct rgp_header header;
    struct rgp_cpu_info cpu;
    struct rgp_asic_info asic;
    struct rgp_api_info api;
};
RGP_ASSERT_LAYOUT(prologue, 1496, api, 936);

static void write_prologue(struct sink *sink, const struct rgp_capture *capture)
{
    struct tm now = {0};
    localtime_r(&(time_t){time(NULL)}, &now);
    struct prologue prologue = {
        .header =
            {
                .magic = RGP_MAGIC,
                .version_major = RGP_VERSION_MAJOR,
                .version_minor = RGP_VERSION_MINOR,
                .flags = RGP_HEADER_SEMAPHORE_TIMING_ETW,
                .first_chunk_offset = sizeof(struct rgp_header),
                .second = now.tm_sec,
                .minute = now.tm_min,
                .hour = now.tm_hour,
                .day_of_month = now.tm_mday,
                .month = now.tm_mon,
                .year = now.tm_year,
                .day_of_week = now.tm_wday,
                .day_of_year = now.tm_yday,
                .is_dst = now.tm_isdst,
            },
        .cpu = machine_describe_cpu(),
        .asic = machine_describe_gpu(capture),
        .api = {.api = RGP_API_VULKAN},
    };
    /* As Mesa does from 26.2. Earlier releases say "disabled" of every trace. */
    if (capture->instruction_timing) {
        prologue.api.instruction_trace_mode = RGP_INSTRUCTION_TRACE_FULL_FRAME;
        prologue.api.instruction_trace_data = UINT32_MAX;
    }
    if (capture->cut_off)
        memcpy(prologue.api.end_marker, RGP_CUT_OFF_MARKER, sizeof(RGP_CUT_OFF_MARKER));
    prologue.cpu.header = chunk_header(RGP_CHUNK_CPU_INFO, 0, sizeof(prologue.cpu));
    prologue.asic.header = chunk_header(RGP_CHUNK_ASIC_INFO, 0, sizeof(prologue.asic));
    prologue.api.header = chunk_header(RGP_CHUNK_API_INFO, 0, sizeof(prologue.api));
    sink_put(sink, &prologue, sizeof(prologue));
}

static void write_code_object_records(struct sink *sink, const struct rgp_capture *capture)
{
    for (size_t i = 0; i < capture->code.object_count; i++)
        code_object_write_record(sink, &capture->code.objects[i],
                                 rgp_generations[capture->chip->level].elf_machine);
}

/* 0 if there is no such chunk. */
static uint64_t code_object_chunk_size(const struct rgp_capture *capture)
{
    struct sink measure = {0};
    write_code_object_records(&measure, capture);
    return measure.offset ? sizeof(struct rgp_code_object_table) + measure.offset : 0;
}

static void write_code_objects(struct sink *sink, const struct rgp_capture *capture, uint64_t size)
{
    if (size == 0)
        return;
    const struct rgp_code_object_table table = {
        .header = chunk_header(RGP_CHUNK_CODE_OBJECTS, 0, size),
        .offset = (uint32_t)sink->offset,
        .size = (uint32_t)size,
        .count = (uint32_t)capture->code.object_count,
    };
    sink_put(sink, &table, sizeof(table));
    write_code_object_records(sink, capture);
}

static void write_records(struct sink *sink, enum rgp_chunk_type type, const void *records,
                          size_t count, uint32_t record_size)
{
    if (count == 0)
        return;
    const struct rgp_record_table table = {
        .header = chunk_header(type, 0, sizeof(table) + count * record_size),
        .offset = (uint32_t)sink->offset,
        .record_size = record_size,
        .count = (uint32_t)count,
    };
    sink_put(sink, &table, sizeof(table));
    sink_put(sink, records, count * record_size);
}

static void write_timeline(struct sink *sink, const struct rgp_timeline *timeline)
{
    if (timeline->queue_count > 0) {
        struct rgp_queue_table table = {
            .queue_count = (uint32_t)timeline->queue_count,
            .queues_size = (uint32_t)(timeline->queue_count * sizeof(*timeline->queues)),
            .event_count = (uint32_t)timeline->event_count,
            .events_size = (uint32_t)(timeline->event_count * sizeof(*timeline->events)),
        };
        table.header = chunk_header(RGP_CHUNK_QUEUE_EVENTS, 0,
                                    sizeof(table) + table.queues_size + table.events_size);
        sink_put(sink, &table, sizeof(table));
        SINK_PUT_ARRAY(sink, timeline->queues, timeline->queue_count);
        SINK_PUT_ARRAY(sink, timeline->events, timeline->event_count);
    }
    for (size_t i = 0; i < timeline->clock_sample_count; i++) {
        const struct rgp_clock_calibration calibration = {
            .header = chunk_header(RGP_CHUNK_CLOCK_CALIBRATION, i, sizeof(calibration)),
            .sample = timeline->clock_samples[i],
        };
        sink_put(sink, &calibration, sizeof(calibration));
    }
}

static void write_trace(struct sink *sink, const struct rgp_capture *capture, size_t index)
{
    const struct rgp_trace *trace = &capture->traces[index];
    const struct rgp_trace_description description = {
        .header = chunk_header(RGP_CHUNK_TRACE_DESCRIPTION, index, sizeof(description)),
        .engine = trace->engine,
        .token_version = rgp_generations[capture->chip->level].token_version,
        .marker_spec_version = 1,
        .marker_api_version = 5,
        .traced_unit = trace->traced_unit,
    };
    sink_put(sink, &description, sizeof(description));

    const struct rgp_trace_data data = {
        .header = chunk_header(RGP_CHUNK_TRACE_DATA, index, sizeof(data) + trace->size),
        .offset = (uint32_t)(sink->offset + sizeof(data)),
        .size = (uint32_t)trace->size,
    };
    sink_put(sink, &data, sizeof(data));
    sink_put(sink, trace->data, trace->size);
}

/* All that follows the code objects. */
static void write_rest(struct sink *sink, const struct rgp_capture *capture)
{
    const struct rgp_code *code = &capture->code;
    write_records(sink, RGP_CHUNK_LOADER_EVENTS, code->loads, code->load_count,
                  sizeof(*code->loads));
    write_records(sink, RGP_CHUNK_PSO_CORRELATION, code->correlations, code->correlation_count,
                  sizeof(*code->correlations));
    write_timeline(sink, &capture->timeline);
    for (size_t i = 0; i < capture->trace_count; i++)
        write_trace(sink, capture, i);
    counter_chunk_write(sink, capture->chip, &capture->counters);
}

static uint64_t size_without_code_objects(const struct rgp_capture *capture)
{
    struct sink measure = {.offset = sizeof(struct prologue)};
    write_rest(&measure, capture);
    return measure.offset;
}

uint64_t rgp_file_size(const struct rgp_capture *capture)
{
    return code_object_chunk_size(capture) + size_without_code_objects(capture);
}

bool rgp_shorten_traces(const struct rgp_capture *capture, struct rgp_trace *traces)
{
    const uint64_t unit = 32; /* in which the hardware writes */
    uint64_t size = rgp_file_size(capture), total = 0;
    for (size_t i = 0; i < capture->trace_count; i++)
        total += traces[i].size;
    if (size <= RGP_MAX_FILE_SIZE || size - total >= RGP_MAX_FILE_SIZE)
        return false;

    /* Each keeps the same share, so that all end at about the same moment. */
    uint64_t room = RGP_MAX_FILE_SIZE - (size - total);
    for (size_t i = 0; i < capture->trace_count; i++)
        traces[i].size = (size_t)(traces[i].size * room / total / unit * unit);
    return true;
}

int rgp_write(struct descriptor file, const struct rgp_capture *capture, struct error *error)
{
    uint64_t code_size = code_object_chunk_size(capture);
    uint64_t size = code_size + size_without_code_objects(capture);
    if (size > RGP_MAX_FILE_SIZE)
        return error_set(error, -EFBIG,
                         "the capture has %" PRIu64 " MiB, but an .rgp file must stay below 2 GiB",
                         size >> 20);

    struct sink sink = {.buffer = malloc(SINK_BUFFER_SIZE), .file = file};
    if (!sink.buffer)
        return error_set(error, -ENOMEM, "out of memory");
    write_prologue(&sink, capture);
    write_code_objects(&sink, capture, code_size);
    write_rest(&sink, capture);
    int result = sink_flush(&sink);
    free(sink.buffer);
    return result < 0 ? error_set(error, result, "%s", strerror(-result)) : 0;
}
