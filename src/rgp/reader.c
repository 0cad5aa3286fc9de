/* SPDX-License-Identifier: MIT */
#include "rgp/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counter_chunk.h"
#include "generation.h"

#define RDF_SIGNATURE "AMD_RDF "
/* Beyond this many, one more defect says that reading stopped. */
#define MAX_DEFECTS 100

struct chunk {
    const char *name;
    const uint8_t *data; /* from its header on */
    size_t offset;
    size_t size; /* of what the file holds of it */
    bool cut;    /* the file ends first, which has been reported */
};

struct parser {
    struct rgp_file *file;
    bool seen[UINT8_MAX + 1]; /* by type: a chunk of it was read */
    /* The trace description that waits for its data, if the offset is not 0. */
    struct rgp_trace_description description;
    size_t description_offset;
    uint32_t engines; /* 1 << engine of each trace */
    bool out_of_memory;
};

#define APPEND(parser, array, ...)                                                                 \
    do {                                                                                           \
        if (ARRAY_RESERVE(array, (array)->count + 1))                                              \
            (array)->items[(array)->count++] = __VA_ARGS__;                                        \
        else                                                                                       \
            (parser)->out_of_memory = true;                                                        \
    } while (0)

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

PRINTF_LIKE(3, 4) static void defect(struct parser *parser, size_t offset, const char *format, ...)
{
    struct rgp_defect found = {.offset = offset, .cause = "too many defects; reading stops here"};
    if (parser->file->defects.count > MAX_DEFECTS)
        return;
    if (parser->file->defects.count < MAX_DEFECTS) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(found.cause, sizeof(found.cause), format, arguments);
        va_end(arguments);
    }
    APPEND(parser, &parser->file->defects, found);
}

/* Other versions of a chunk are longer or shorter than ours; what is missing stays zero. */
static void copy_chunk(void *to, size_t size, const struct chunk *chunk)
{
    memcpy(to, chunk->data, size < chunk->size ? size : chunk->size);
}

static void check_own_offset(struct parser *parser, const struct chunk *chunk, uint32_t stated,
                             size_t actual)
{
    if (stated != actual)
        defect(parser, chunk->offset, "the %s chunk gives offset %" PRIu32 " in place of %zu",
               chunk->name, stated, actual);
}

static void read_cpu(struct parser *parser, const struct chunk *chunk)
{
    struct rgp_cpu_info *cpu = &parser->file->cpu;
    copy_chunk(cpu, sizeof(*cpu), chunk);
    TERMINATE(cpu->vendor);
    TERMINATE(cpu->brand);
}

static void read_api(struct parser *parser, const struct chunk *chunk)
{
    copy_chunk(&parser->file->api, sizeof(parser->file->api), chunk);
    parser->file->cut_off =
        memcmp(parser->file->api.end_marker, RGP_CUT_OFF_MARKER, sizeof(RGP_CUT_OFF_MARKER)) == 0;
}

static bool find_gfx_level(uint32_t gfxip, enum gfx_level *level)
{
    for (enum gfx_level candidate = 0; candidate < GFX_LEVEL_COUNT; candidate++) {
        if (rgp_generations[candidate].gfxip == (gfxip == RGP_GFXIP_8_1 ? RGP_GFXIP_8 : gfxip)) {
            *level = candidate;
            return true;
        }
    }
    return false;
}

static void read_asic(struct parser *parser, const struct chunk *chunk)
{
    struct rgp_asic_info *asic = &parser->file->asic;
    copy_chunk(asic, sizeof(*asic), chunk);
    TERMINATE(asic->name);
    if (!find_gfx_level(asic->gfxip, &parser->file->gfx_level))
        defect(parser, chunk->offset + offsetof(struct rgp_asic_info, gfxip),
               "unknown GPU generation 0x%" PRIx32, asic->gfxip);
}

static void drop_description(struct parser *parser)
{
    if (parser->description_offset)
        defect(parser, parser->description_offset, "no trace data follows this description");
    parser->description_offset = 0;
}

static void read_trace_description(struct parser *parser, const struct chunk *chunk)
{
    drop_description(parser);
    copy_chunk(&parser->description, sizeof(parser->description), chunk);
    parser->description_offset = chunk->offset;
}

static void read_trace_data(struct parser *parser, const struct chunk *chunk)
{
    size_t description_offset = parser->description_offset;
    uint32_t engine = parser->description.engine;
    parser->description_offset = 0;
    if (!description_offset) {
        defect(parser, chunk->offset, "trace data without a description");
        return;
    }
    if (engine >= RGP_MAX_ENGINES || parser->engines & 1u << engine) {
        defect(parser, description_offset, "shader engine %" PRIu32 " %s", engine,
               engine >= RGP_MAX_ENGINES ? "cannot exist" : "has a second trace");
        return;
    }
    parser->engines |= 1u << engine;

    struct rgp_trace_data data;
    copy_chunk(&data, sizeof(data), chunk);
    check_own_offset(parser, chunk, data.offset, chunk->offset + sizeof(data));
    size_t room = chunk->size - sizeof(data);
    if (data.size != room && !chunk->cut)
        defect(parser, chunk->offset, "a trace of %" PRIu32 " bytes in a chunk that holds %zu",
               data.size, room);
    APPEND(parser, &parser->file->traces,
           (struct rgp_trace){
               .engine = engine,
               .traced_unit = parser->description.traced_unit,
               .data = chunk->data + sizeof(data),
               .size = data.size < room ? data.size : room,
           });
}

static void report_overrun(struct parser *parser, const struct chunk *chunk, size_t at,
                           uint32_t index, uint32_t count)
{
    if (!chunk->cut)
        defect(parser, chunk->offset + at,
               "record %" PRIu32 " of %" PRIu32 " does not fit in the %s chunk", index + 1, count,
               chunk->name);
}

static void read_code_objects(struct parser *parser, const struct chunk *chunk)
{
    struct rgp_code_object_table table;
    copy_chunk(&table, sizeof(table), chunk);
    check_own_offset(parser, chunk, table.offset, chunk->offset);

    size_t at = sizeof(table);
    for (uint32_t i = 0; i < table.count; i++) {
        uint32_t size = UINT32_MAX;
        if (chunk->size - at >= sizeof(size))
            memcpy(&size, chunk->data + at, sizeof(size));
        if ((uint64_t)size + sizeof(size) > chunk->size - at) {
            report_overrun(parser, chunk, at, i, table.count);
            return;
        }
        at += sizeof(size);
        const struct rgp_elf elf = {.data = chunk->data + at, .size = size};
        struct rgp_code_object object;
        struct error error;
        if (rgp_code_object_parse(&object, &elf, &error) == -EBADMSG)
            defect(parser, chunk->offset + at, "code object %" PRIu32 ": %s", i, error.text);
        else
            APPEND(parser, &parser->file->code_objects, elf);
        at += size;
    }
}

/* Records of one size in a chunk. A later version may have made them longer than we know. */
struct records {
    const struct chunk *chunk;
    size_t at; /* in the chunk: the next record */
    uint32_t size, count, next;
};

static bool next_record(struct parser *parser, struct records *records, void *record, size_t size)
{
    const struct chunk *chunk = records->chunk;
    if (records->next == records->count)
        return false;
    if (records->size < size) {
        defect(parser, chunk->offset, "the %s chunk has records of %" PRIu32 " bytes, not %zu",
               chunk->name, records->size, size);
        return false;
    }
    if (records->size > chunk->size - records->at) {
        report_overrun(parser, chunk, records->at, records->next, records->count);
        return false;
    }
    memcpy(record, chunk->data + records->at, size);
    records->at += records->size;
    records->next++;
    return true;
}

static struct records open_record_table(struct parser *parser, const struct chunk *chunk)
{
    struct rgp_record_table table;
    copy_chunk(&table, sizeof(table), chunk);
    check_own_offset(parser, chunk, table.offset, chunk->offset);
    return (struct records){
        .chunk = chunk,
        .at = sizeof(table),
        .size = table.record_size,
        .count = table.count,
    };
}

static void read_loader_events(struct parser *parser, const struct chunk *chunk)
{
    struct records records = open_record_table(parser, chunk);
    for (struct rgp_loader_event event; next_record(parser, &records, &event, sizeof(event));)
        APPEND(parser, &parser->file->loads, event);
}

static void read_correlations(struct parser *parser, const struct chunk *chunk)
{
    struct records records = open_record_table(parser, chunk);
    for (struct rgp_correlation record; next_record(parser, &records, &record, sizeof(record));) {
        TERMINATE(record.name);
        APPEND(parser, &parser->file->correlations, record);
    }
}

/* An event's queue is not checked against the table: RADV writes its family's number there. */
static void read_queue_events(struct parser *parser, const struct chunk *chunk)
{
    struct rgp_queue_table table;
    copy_chunk(&table, sizeof(table), chunk);

    struct records queues = {.chunk = chunk, .at = sizeof(table), .count = table.queue_count};
    queues.size = queues.count ? table.queues_size / queues.count : 0;
    for (struct rgp_queue queue; next_record(parser, &queues, &queue, sizeof(queue));)
        APPEND(parser, &parser->file->queues, queue);
    if (queues.next < queues.count)
        return;

    struct records events = {.chunk = chunk, .at = queues.at, .count = table.event_count};
    events.size = events.count ? table.events_size / events.count : 0;
    for (struct rgp_queue_event event; next_record(parser, &events, &event, sizeof(event));)
        APPEND(parser, &parser->file->queue_events, event);
}

static void read_clock_calibration(struct parser *parser, const struct chunk *chunk)
{
    struct rgp_clock_calibration calibration;
    copy_chunk(&calibration, sizeof(calibration), chunk);
    APPEND(parser, &parser->file->clock_samples, calibration.sample);
}

static void read_counters(struct parser *parser, const struct chunk *chunk)
{
    const char *fault = counter_chunk_parse(&parser->file->counters, chunk->data, chunk->size);
    if (fault && !chunk->cut)
        defect(parser, chunk->offset, "the counter chunk's %s", fault);
}

static const struct chunk_kind {
    const char *name;
    void (*read)(struct parser *parser, const struct chunk *chunk);
    size_t least_size;
    bool exactly_once;
} chunk_kinds[] = {
    [RGP_CHUNK_CPU_INFO] = {.name = "CPU",
                            .read = read_cpu,
                            .least_size = sizeof(struct rgp_cpu_info),
                            .exactly_once = true},
    [RGP_CHUNK_ASIC_INFO] = {.name = "ASIC",
                             .read = read_asic,
                             .least_size = offsetof(struct rgp_asic_info, cu_mask),
                             .exactly_once = true},
    [RGP_CHUNK_API_INFO] = {.name = "API",
                            .read = read_api,
                            .least_size = offsetof(struct rgp_api_info, profiling_mode),
                            .exactly_once = true},
    [RGP_CHUNK_TRACE_DESCRIPTION] = {.name = "trace description",
                                     .read = read_trace_description,
                                     .least_size =
                                         offsetof(struct rgp_trace_description, traced_unit)},
    [RGP_CHUNK_TRACE_DATA] = {.name = "trace data",
                              .read = read_trace_data,
                              .least_size = sizeof(struct rgp_trace_data)},
    [RGP_CHUNK_CODE_OBJECTS] = {.name = "code object",
                                .read = read_code_objects,
                                .least_size = sizeof(struct rgp_code_object_table)},
    [RGP_CHUNK_LOADER_EVENTS] = {.name = "loader event",
                                 .read = read_loader_events,
                                 .least_size = sizeof(struct rgp_record_table)},
    [RGP_CHUNK_PSO_CORRELATION] = {.name = "PSO correlation",
                                   .read = read_correlations,
                                   .least_size = sizeof(struct rgp_record_table)},
    [RGP_CHUNK_QUEUE_EVENTS] = {.name = "queue event",
                                .read = read_queue_events,
                                .least_size = sizeof(struct rgp_queue_table)},
    [RGP_CHUNK_CLOCK_CALIBRATION] = {.name = "clock calibration",
                                     .read = read_clock_calibration,
                                     .least_size = sizeof(struct rgp_clock_calibration)},
    [RGP_CHUNK_COUNTERS] = {.name = "counter",
                            .read = read_counters,
                            .least_size = sizeof(struct rgp_counter_table)},
};

/* Returns the chunk's size, or 0 if the next chunk cannot be found. */
static size_t read_chunk(struct parser *parser, const uint8_t *data, size_t offset, size_t left)
{
    struct rgp_chunk_header header;
    if (left < sizeof(header)) {
        defect(parser, offset, "the file is cut short inside a chunk's header");
        return 0;
    }
    memcpy(&header, data, sizeof(header));
    if (header.size < sizeof(header) || header.size > RGP_MAX_FILE_SIZE) {
        defect(parser, offset, "a chunk cannot have %" PRId32 " bytes", (int32_t)header.size);
        return 0;
    }

    bool known = header.type < ARRAY_LENGTH(chunk_kinds) && chunk_kinds[header.type].read;
    const struct chunk chunk = {
        .name = known ? chunk_kinds[header.type].name : "next",
        .data = data,
        .offset = offset,
        .size = header.size < left ? header.size : left,
        .cut = header.size > left,
    };
    if (chunk.cut)
        defect(parser, offset,
               "the file is cut short: %zu of the %s chunk's %" PRIu32 " bytes are there", left,
               chunk.name, header.size);

    if (!known) {
        parser->file->skipped_chunks++;
    } else if (chunk.size < chunk_kinds[header.type].least_size) {
        if (!chunk.cut)
            defect(parser, offset, "the %s chunk has only %zu bytes", chunk.name, chunk.size);
    } else if (chunk_kinds[header.type].exactly_once && parser->seen[header.type]) {
        defect(parser, offset, "a second %s chunk", chunk.name);
    } else {
        parser->seen[header.type] = true;
        chunk_kinds[header.type].read(parser, &chunk);
    }
    return chunk.cut ? 0 : chunk.size;
}

/* A file that was cut between two chunks shows it only by what it lacks. */
static void check_complete(struct parser *parser, size_t end)
{
    const struct rgp_file *file = parser->file;
    drop_description(parser);
    for (size_t type = 0; type < ARRAY_LENGTH(chunk_kinds); type++) {
        if (chunk_kinds[type].exactly_once && !parser->seen[type])
            defect(parser, end, "the file ends without its %s chunk", chunk_kinds[type].name);
    }
    /* RADV and the layer trace each engine whose first array has compute units. */
    size_t working = 0;
    for (size_t engine = 0; engine < RGP_MAX_ENGINES && engine < file->asic.engines; engine++)
        working += file->asic.cu_mask[engine][0] != 0;
    if (file->traces.count == 0)
        defect(parser, end, "the file ends without a trace");
    else if (file->traces.count < working)
        defect(parser, end, "the file ends with traces of only %zu of its %zu shader engines",
               file->traces.count, working);
}

static void read_container(struct parser *parser, const uint8_t *data, size_t size)
{
    const struct rgp_file *file = parser->file;
    size_t offset = file->header.first_chunk_offset;
    if (offset < sizeof(file->header) || offset > size) {
        defect(parser, offsetof(struct rgp_header, first_chunk_offset),
               "the first chunk cannot be at offset %zu", offset);
        return;
    }
    while (offset < size) {
        size_t chunk_size = read_chunk(parser, data + offset, offset, size - offset);
        if (chunk_size == 0 || file->defects.count > MAX_DEFECTS)
            return;
        offset += chunk_size;
    }
    check_complete(parser, size);
}

static bool begins_with(const void *data, size_t size, const void *signature, size_t length)
{
    return size >= length && memcmp(data, signature, length) == 0;
}

static bool is_rdf(const void *data, size_t size)
{
    return begins_with(data, size, RDF_SIGNATURE, strlen(RDF_SIGNATURE));
}

bool rgp_has_signature(const void *data, size_t size)
{
    return begins_with(data, size, &(uint32_t){RGP_MAGIC}, sizeof(uint32_t)) || is_rdf(data, size);
}

int rgp_file_parse(struct rgp_file *file, const void *data, size_t size, struct error *error)
{
    *file = (struct rgp_file){0};
    struct parser parser = {.file = file};
    if (is_rdf(data, size))
        return error_set(
            error, -ENOTSUP,
            "offset 0: this .rgp file is an RDF container, as AMD's own drivers write; "
            "only the classic container of RADV and sqtt-capture can be read");

    if (size == 0) {
        defect(&parser, 0, "the file is empty");
    } else if (!rgp_has_signature(data, size)) {
        defect(&parser, 0, "not an .rgp file: it does not begin with \"B00P\"");
    } else if (size < sizeof(file->header)) {
        defect(&parser, size, "the file is cut short inside its header");
    } else {
        memcpy(&file->header, data, sizeof(file->header));
        if (file->header.version_major != RGP_VERSION_MAJOR)
            return error_set(error, -ENOTSUP,
                             "offset 4: version %" PRIu32
                             " of the format; only version %d can be read",
                             file->header.version_major, RGP_VERSION_MAJOR);
        read_container(&parser, data, size);
    }

    /* Tokens mean nothing without their generation. */
    if (!find_gfx_level(file->asic.gfxip, &file->gfx_level))
        file->traces.count = 0;
    if (parser.out_of_memory)
        return error_set(error, -ENOMEM, "out of memory");
    if (file->defects.count > 0)
        return error_set(error, -EBADMSG, "offset %" PRIu64 ": %s", file->defects.items[0].offset,
                         file->defects.items[0].cause);
    return 0;
}

void rgp_file_finish(struct rgp_file *file)
{
    free(file->traces.items);
    free(file->code_objects.items);
    free(file->loads.items);
    free(file->correlations.items);
    free(file->queues.items);
    free(file->queue_events.items);
    free(file->clock_samples.items);
    free(file->defects.items);
}
