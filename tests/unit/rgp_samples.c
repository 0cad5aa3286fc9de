/* SPDX-License-Identifier: MIT */
#include "rgp_samples.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "random.h"

static void fill(uint64_t *seed, void *memory, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)memory)[i] = (uint8_t)random_next(seed);
}

/* Of every width, since msgpack has an encoding for each. */
static uint64_t any_number(uint64_t *seed)
{
    uint32_t shift = random_below(seed, 64);
    return random_next(seed) >> shift;
}

static void make_object(uint64_t *seed, struct rgp_code_object *object, const uint8_t *bytes)
{
    const bool is_function = random_below(seed, 4) == 0;
    const uint32_t first_stage = random_below(seed, HARDWARE_STAGE_COUNT);
    object->hash.low = any_number(seed);
    object->hash.high = any_number(seed);
    object->shader_count = is_function ? 1 : 1 + random_below(seed, HARDWARE_STAGE_COUNT);
    if (is_function) {
        memset(object->function_name, 'n', 1 + random_below(seed, RGP_FUNCTION_NAME_SIZE - 1));
        memset(object->function_kind, 'k', 1 + random_below(seed, RGP_FUNCTION_KIND_SIZE - 1));
    }
    uint64_t offset = 0;
    for (uint32_t i = 0; i < object->shader_count; i++) {
        struct rgp_shader *shader = &object->shaders[i];
        shader->stage = (first_stage + i) % HARDWARE_STAGE_COUNT;
        shader->api_stages = 1u << shader->stage | (i == 0 ? 1u << SHADER_STAGE_TASK : 0);
        fill(seed, &shader->resources, sizeof(shader->resources));
        shader->hash = any_number(seed);
        shader->offset = offset;
        shader->code = bytes + random_below(seed, 1000);
        shader->size = (size_t)4 * (1 + random_below(seed, 80));
        offset = align_up(offset + shader->size + random_below(seed, 200), 256);
    }
}

static void make_traces(uint64_t *seed, struct rgp_sample *sample, uint32_t max_bytes)
{
    struct chip *chip = &sample->chip;
    *chip = (struct chip){.name = "SAMPLE", .level = random_below(seed, GFX_LEVEL_COUNT)};
    chip->engine_count = 1 + random_below(seed, CHIP_MAX_ENGINES);
    for (uint32_t engine = 0; engine < chip->engine_count; engine++) {
        if (engine > 0 && random_below(seed, 4) == 0)
            continue;
        chip->cu_mask[engine][0] = 0x3ff;
        struct rgp_trace *trace = &sample->traces[sample->capture.trace_count++];
        *trace = (struct rgp_trace){engine, random_below(seed, 5), sample->bytes + engine};
        trace->size = (size_t)32 * random_below(seed, max_bytes / 32 + 1);
    }
}

struct rgp_sample *rgp_sample_create(uint64_t seed, uint32_t least_records,
                                     uint32_t max_trace_bytes)
{
    struct rgp_sample *sample = calloc(1, sizeof(*sample));
    if (!sample)
        abort();
    size_t counts[6];
    for (size_t i = 0; i < ARRAY_LENGTH(counts); i++)
        counts[i] = least_records + random_below(&seed, SAMPLE_MAX_RECORDS + 1 - least_records);
    sample->capture = (struct rgp_capture){
        .chip = &sample->chip,
        .traces = sample->traces,
        .code = {sample->objects, counts[0], sample->loads, counts[1], sample->correlations,
                 counts[2]},
        .timeline = {sample->queues, counts[3], sample->events, counts[3] ? counts[4] : 0,
                     sample->clock_samples, counts[5]},
    };
    fill(&seed, sample->bytes, max_trace_bytes + 2000);
    fill(&seed, sample->loads, sizeof(sample->loads));
    fill(&seed, sample->queues, sizeof(sample->queues));
    fill(&seed, sample->events, sizeof(sample->events));
    fill(&seed, sample->clock_samples, sizeof(sample->clock_samples));
    for (size_t i = 0; i < SAMPLE_MAX_RECORDS; i++) {
        make_object(&seed, &sample->objects[i], sample->bytes);
        fill(&seed, &sample->correlations[i], sizeof(sample->correlations[i]) - 1);
    }
    make_traces(&seed, sample, max_trace_bytes);
    return sample;
}

uint8_t *rgp_sample_file(const struct rgp_sample *sample, size_t *size)
{
    struct error error;
    int fd = memfd_create("sample", 0);
    if (fd < 0 || rgp_write(descriptor_of(fd), &sample->capture, &error) != 0)
        abort();
    *size = (size_t)lseek(fd, 0, SEEK_CUR);
    uint8_t *file = malloc(*size);
    if (!file || pread(fd, file, *size, 0) != (ssize_t)*size)
        abort();
    close(fd);
    return file;
}
