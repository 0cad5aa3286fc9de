/* SPDX-License-Identifier: MIT */
/* Finds the streams in a file, and takes them through the steps of builder.h. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "builder.h"
#include "rgp/reader.h"

struct owned_analysis {
    struct analysis analysis;
    struct rgp_file container;
    void *mapping; /* NULL if the caller keeps the bytes */
};

static int out_of_memory(struct error *error)
{
    return error_set(error, -ENOMEM, "out of memory");
}

static void set_generation(struct analysis_chip *chip, enum gfx_level level)
{
    snprintf(chip->generation, sizeof(chip->generation), "%s", gfx_level_name(level));
    chip->gfxip = gfx_level_major(level);
}

static void describe_chip(struct analysis_chip *chip, const struct rgp_file *file)
{
    const struct rgp_asic_info *asic = &file->asic;
    snprintf(chip->name, sizeof(chip->name), "%s", asic->name);
    chip->shader_clock_hz = asic->trace_shader_clock_hz;
    chip->memory_clock_hz = asic->trace_memory_clock_hz;
    if (file->traces.count > 0)
        set_generation(chip, file->gfx_level);

    /* Engines differ in how many of their compute units work. */
    for (size_t i = 0; i < file->traces.count; i++) {
        const uint16_t *masks = asic->cu_mask[file->traces.items[i].engine % RGP_MAX_ENGINES];
        uint32_t units = (uint32_t)(__builtin_popcount(masks[0]) + __builtin_popcount(masks[1]));
        chip->wave_slots +=
            (units ? units : asic->cus_per_engine) * asic->simds_per_cu * asic->waves_per_simd;
    }
}

static bool make_engines(struct builder *builder, const struct rgp_trace *traces, size_t count,
                         struct sqtt_format format)
{
    struct analysis *analysis = builder->analysis;
    if (count == 0)
        return true;
    analysis->engines.items = calloc(count, sizeof(*analysis->engines.items));
    builder->engines = calloc(count, sizeof(*builder->engines));
    if (!analysis->engines.items || !builder->engines)
        return false;

    analysis->engines.count = analysis->engines.capacity = count;
    analysis->decoded = format.level != GFX8;
    for (size_t i = 0; i < count; i++) {
        struct analysis_engine *output = &analysis->engines.items[i];
        output->index = traces[i].engine;
        output->data = traces[i].data;
        output->size = traces[i].size;
        builder->engines[i].output = output;
        builder->engines[i].drops_pages = analysis->file_is_mapped;
        output->format = format;
        output->format.traced_cu = traces[i].traced_unit;
    }
    return true;
}

static int find_container_streams(struct builder *builder, struct rgp_file *file, size_t size,
                                  struct error *error)
{
    struct analysis *analysis = builder->analysis;
    analysis->container = file;
    int result = rgp_file_parse(file, builder->file, size, error);
    if (result < 0 && result != -EBADMSG)
        return result;

    analysis->damaged = result < 0;
    bool ok = true;
    for (size_t i = 0; i < file->defects.count; i++)
        ok &= add_defect(analysis, "offset %" PRIu64 ": %s", file->defects.items[i].offset,
                         file->defects.items[i].cause);
    describe_chip(&analysis->chip, file);
    ok &= make_engines(builder, file->traces.items, file->traces.count,
                       (struct sqtt_format){.level = file->gfx_level});
    return ok ? 0 : out_of_memory(error);
}

static bool begins_with(const uint8_t *data, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

static const char *describe_foreign(const uint8_t *data, size_t size)
{
    if (size == 0)
        return "the file is empty";
    if (begins_with(data, size, "PK\3\4"))
        return "a ZIP archive or a spreadsheet; unpack it, or save it as CSV";
    if (begins_with(data, size, "\x1f\x8b") || begins_with(data, size, "\x28\xb5\x2f\xfd") ||
        begins_with(data, size, "\3757zXZ"))
        return "compressed data; unpack it first";
    return "neither an .rgp file nor an SQTT stream of GFX9 to GFX12";
}

static int find_raw_stream(struct builder *builder, size_t size, struct error *error)
{
    struct sqtt_format format;
    int result = sqtt_detect(builder->file, size, &format);
    if (result == -ENOTSUP)
        return error_set(error, result,
                         "offset 0: an SQTT stream of a generation after GFX12, which this version "
                         "cannot decode");
    if (result < 0)
        return error_set(error, result, "offset 0: %s", describe_foreign(builder->file, size));

    set_generation(&builder->analysis->chip, format.level);
    struct rgp_trace trace = {.traced_unit = format.traced_cu, .data = builder->file, .size = size};
    return make_engines(builder, &trace, 1, format) ? 0 : out_of_memory(error);
}

static int analyse_streams(struct builder *builder, struct error *error)
{
    struct analysis *analysis = builder->analysis;
    if (analysis->decoded) {
        int result = engines_read(builder->engines, analysis->engines.count, error);
        if (result < 0)
            return result;
        align_engines(builder);
        if (analysis->engines.count > 0)
            measure_clock(builder);
    }
    bool ok = build_events(builder) && (!analysis->decoded || merge_engines(builder)) &&
              find_defects(builder);
    return ok ? 0 : out_of_memory(error);
}

/* Takes over `mapping`, which is NULL or `data`. */
static int analyse(const void *data, size_t size, void *mapping, struct analysis **analysis,
                   struct error *error)
{
    struct owned_analysis *owned = calloc(1, sizeof(*owned));
    if (!owned) {
        if (mapping)
            munmap(mapping, size);
        return out_of_memory(error);
    }
    owned->mapping = mapping;
    owned->analysis.file_size = size;
    owned->analysis.file_is_mapped = mapping;

    struct builder builder = {.analysis = &owned->analysis, .file = data};
    int result = rgp_has_signature(data, size)
                     ? find_container_streams(&builder, &owned->container, size, error)
                     : find_raw_stream(&builder, size, error);
    if (result == 0)
        result = analyse_streams(&builder, error);
    for (size_t i = 0; i < owned->analysis.engines.count; i++)
        engine_finish(&builder.engines[i]);
    free(builder.engines);

    if (result == 0)
        *analysis = &owned->analysis;
    else
        analysis_close(&owned->analysis);
    return result;
}

/* An empty file has no mapping. */
static int map_file(int fd, void **mapping, size_t *size, struct error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_set(error, -errno, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(error, -EINVAL, "%s",
                         S_ISDIR(status.st_mode) ? "is a folder; name a capture in it"
                                                 : "is not a regular file; save it to one first");
    *size = (size_t)status.st_size;
    if ((off_t)*size != status.st_size)
        return error_set(error, -EFBIG, "is too large for a 32-bit program");
    if (*size == 0)
        return 0;
    *mapping = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0);
    return *mapping == MAP_FAILED ? error_set(error, -errno, "cannot map it: %s", strerror(errno))
                                  : 0;
}

int analysis_salvage(const char *path, struct analysis **analysis, struct error *error)
{
    *analysis = NULL;
    /* Without O_NONBLOCK, a named pipe would wait for a writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_set(error, -errno, "%s", strerror(errno));
    void *mapping = NULL;
    size_t size = 0;
    int result = map_file(fd, &mapping, &size, error);
    close(fd);
    return result < 0 ? result : analyse(mapping, size, mapping, analysis, error);
}

int analysis_salvage_memory(const void *data, size_t size, struct analysis **analysis,
                            struct error *error)
{
    *analysis = NULL;
    return analyse(data, size, NULL, analysis, error);
}

int analysis_open(const char *path, struct analysis **analysis, struct error *error)
{
    int result = analysis_salvage(path, analysis, error);
    if (!*analysis || !(*analysis)->damaged)
        return result;
    result = error_set(error, -EBADMSG, "%s", (*analysis)->defects.items[0]);
    analysis_close(*analysis);
    *analysis = NULL;
    return result;
}

void analysis_close(struct analysis *analysis)
{
    if (!analysis)
        return;
    for (size_t i = 0; i < analysis->engines.count; i++) {
        struct engine_figures *figures = &analysis->engines.items[i].figures;
        free(figures->start_pcs.items);
        free(figures->wave_instructions.items);
        free(figures->userdata.items);
        free(analysis->engines.items[i].real_time.points.items);
        for (size_t pipe = 0; pipe < SQTT_PIPE_COUNT; pipe++)
            free(analysis->engines.items[i].wave_ranges[pipe].items);
    }
    for (size_t i = 0; i < analysis->pipelines.count; i++)
        free(analysis->pipelines.items[i].name);
    for (size_t i = 0; i < analysis->labels.count; i++)
        free(analysis->labels.items[i].text);
    for (size_t i = 0; i < analysis->defects.count; i++)
        free(analysis->defects.items[i]);
    free(analysis->engines.items);
    free(analysis->queues.items);
    free(analysis->pipelines.items);
    free(analysis->events.items);
    free(analysis->labels.items);
    free(analysis->barriers.items);
    free(analysis->command_buffers.items);
    free(analysis->defects.items);

    struct owned_analysis *owned = CONTAINER_OF(analysis, struct owned_analysis, analysis);
    if (analysis->container)
        rgp_file_finish(&owned->container);
    if (owned->mapping)
        munmap(owned->mapping, (size_t)analysis->file_size);
    free(owned);
}
