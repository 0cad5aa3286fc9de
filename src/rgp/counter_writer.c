/* SPDX-License-Identifier: MIT */
/* The layout and the formulas are those of Mesa's ac_sqtt_dump_derived_spm() and
 * ac_spm_get_derived_trace(). */
#include <string.h>

#include "counter_chunk.h"
#include "util/macros.h"

#define BUSY_COMPONENT_NAME "Gpu Busy Cycles"

static const struct group {
    const char *name;
    enum rgp_counter first, last;
} groups[] = {
    {.name = "Cache", .first = RGP_COUNTER_INSTRUCTION_CACHE_HIT, .last = RGP_COUNTER_L2_CACHE_HIT},
    {.name = "LDS", .first = RGP_COUNTER_LDS_BANK_CONFLICT, .last = RGP_COUNTER_LDS_BANK_CONFLICT},
    {.name = "Memory (bytes)", .first = RGP_COUNTER_FETCHED, .last = RGP_COUNTER_PCIE},
    {.name = "Memory (%)",
     .first = RGP_COUNTER_MEMORY_UNIT_BUSY,
     .last = RGP_COUNTER_WRITE_UNIT_STALLED},
    {.name = "Ray tracing",
     .first = RGP_COUNTER_RAY_BOX_TESTS,
     .last = RGP_COUNTER_RAY_TRIANGLE_TESTS},
};

/* A cache's `count` is its requests or, with `counts_hits`, its hits. */
static const struct source {
    enum spm_quantity count, misses;
    bool counts_hits;
    const char *cycles_name; /* of a time share's own component */
} sources[RGP_COUNTER_COUNT] = {
    [RGP_COUNTER_INSTRUCTION_CACHE_HIT] = {.count = SPM_INSTRUCTION_HITS,
                                           .misses = SPM_INSTRUCTION_MISSES,
                                           .counts_hits = true},
    [RGP_COUNTER_SCALAR_CACHE_HIT] = {.count = SPM_SCALAR_HITS,
                                      .misses = SPM_SCALAR_MISSES,
                                      .counts_hits = true},
    [RGP_COUNTER_L0_CACHE_HIT] = {.count = SPM_L0_REQUESTS, .misses = SPM_L0_MISSES},
    [RGP_COUNTER_L1_CACHE_HIT] = {.count = SPM_L1_REQUESTS, .misses = SPM_L1_MISSES},
    [RGP_COUNTER_L2_CACHE_HIT] = {.count = SPM_L2_REQUESTS, .misses = SPM_L2_MISSES},
    [RGP_COUNTER_LDS_BANK_CONFLICT] = {.count = SPM_LDS_CONFLICT_CYCLES,
                                       .cycles_name = "LDS Busy Cycles"},
    [RGP_COUNTER_FETCHED] = {.count = SPM_FETCHED_BYTES},
    [RGP_COUNTER_WRITTEN] = {.count = SPM_WRITTEN_BYTES},
    [RGP_COUNTER_VIDEO_MEMORY] = {.count = SPM_VRAM_BYTES},
    [RGP_COUNTER_PCIE] = {.count = SPM_PCIE_BYTES},
    [RGP_COUNTER_MEMORY_UNIT_BUSY] = {.count = SPM_MEMORY_BUSY_CYCLES,
                                      .cycles_name = "Memory unit busy cycles"},
    [RGP_COUNTER_MEMORY_UNIT_STALLED] = {.count = SPM_MEMORY_STALL_CYCLES,
                                         .cycles_name = "Memory unit stalled cycles"},
    [RGP_COUNTER_WRITE_UNIT_STALLED] = {.count = SPM_WRITE_STALL_CYCLES,
                                        .cycles_name = "Write unit stalled cycles"},
    [RGP_COUNTER_RAY_BOX_TESTS] = {.count = SPM_RAY_BOX_TESTS},
    [RGP_COUNTER_RAY_TRIANGLE_TESTS] = {.count = SPM_RAY_TRIANGLE_TESTS},
};

/* One double for each sample: a counter's values, or one of its components'. */
struct series {
    enum rgp_counter counter;
    unsigned part; /* the component's index among the counter's, or OWN_VALUES */
};
#define OWN_VALUES RGP_MAX_COMPONENTS

struct contents {
    const struct spm_samples *samples;
    double simd_count;
    struct series counters[RGP_COUNTER_COUNT], components[RGP_COUNTER_COUNT * RGP_MAX_COMPONENTS];
    uint32_t component_indices[RGP_COUNTER_COUNT][RGP_MAX_COMPONENTS];
    uint32_t group_count, counter_count, component_count;
};

static bool chip_has(enum gfx_level level, enum rgp_counter counter)
{
    if (counter == RGP_COUNTER_L1_CACHE_HIT)
        return level < GFX12;
    if (counter == RGP_COUNTER_WRITE_UNIT_STALLED)
        return level >= GFX12;
    return counter < RGP_COUNTER_RAY_BOX_TESTS || level >= GFX10_3;
}

static void list_contents(struct contents *contents, const struct chip *chip)
{
    for (uint32_t engine = 0; engine < chip->engine_count; engine++) {
        for (uint32_t array = 0; array < CHIP_MAX_ARRAYS; array++)
            contents->simd_count +=
                chip->simds_per_cu * (double)__builtin_popcount(chip->cu_mask[engine][array]);
    }
    while (contents->group_count < ARRAY_LENGTH(groups) &&
           chip_has(chip->level, groups[contents->group_count].first))
        contents->group_count++;

    for (enum rgp_counter counter = 0; counter < RGP_COUNTER_COUNT; counter++) {
        if (!chip_has(chip->level, counter))
            continue;
        contents->counters[contents->counter_count++] =
            (struct series){.counter = counter, .part = OWN_VALUES};
        for (unsigned part = 0; part < rgp_counter_component_count(counter); part++) {
            uint32_t *index = &contents->component_indices[counter][part];
            /* The time shares all use the first one's busy cycles. */
            if (part == 0 && counter > RGP_COUNTER_LDS_BANK_CONFLICT) {
                *index = contents->component_indices[RGP_COUNTER_LDS_BANK_CONFLICT][0];
                continue;
            }
            *index = contents->component_count++;
            contents->components[*index] = (struct series){.counter = counter, .part = part};
        }
    }
}

static double value_of(const struct contents *contents, struct series series,
                       const uint32_t *counts)
{
    const struct source *source = &sources[series.counter];
    double count = counts[source->count], parts[RGP_MAX_COMPONENTS] = {0};
    switch (rgp_counter_infos[series.counter].form) {
    case RGP_FORM_AMOUNT:
        return count;
    case RGP_FORM_HIT_RATE:
        parts[2] = counts[source->misses];
        parts[0] = source->counts_hits ? count + parts[2] : count;
        /* A miss may be counted one sample after its request. */
        parts[1] = parts[0] > parts[2] ? parts[0] - parts[2] : 0;
        break;
    case RGP_FORM_TIME_SHARE:
        parts[0] = counts[SPM_BUSY_CYCLES];
        parts[1] = source->count == SPM_LDS_CONFLICT_CYCLES ? count / contents->simd_count : count;
        break;
    }
    if (series.part != OWN_VALUES)
        return parts[series.part];
    return parts[0] > 0 ? parts[1] / parts[0] * 100 : 0;
}

static void write_series(struct sink *sink, const struct contents *contents,
                         const struct series *series, uint32_t count)
{
    const struct spm_samples *samples = contents->samples;
    if (!sink->buffer) {
        sink->offset += (uint64_t)count * samples->count * sizeof(double);
        return;
    }
    for (const struct series *end = series + count; series < end; series++) {
        for (size_t i = 0; i < samples->count; i++) {
            double value = value_of(contents, *series, samples->items[i].counts);
            sink_put(sink, &value, sizeof(value));
        }
    }
}

struct record {
    uint32_t fields[2], field_count; /* those after struct rgp_counter_record */
    const char *name, *description;
    const uint32_t *members;
    uint32_t member_count;
};

static void write_record(struct sink *sink, const struct record *record)
{
    const char *description = record->description ? record->description : "";
    struct rgp_counter_record head = {
        .name_offset = (uint32_t)(sizeof(head) + record->field_count * sizeof(uint32_t)),
        .name_length = (uint32_t)strlen(record->name),
        .description_length = (uint32_t)strlen(description),
    };
    head.size = head.name_offset + head.name_length + head.description_length +
                record->member_count * (uint32_t)sizeof(uint32_t);
    sink_put(sink, &head, sizeof(head));
    SINK_PUT_ARRAY(sink, record->fields, record->field_count);
    sink_put(sink, record->name, head.name_length);
    sink_put(sink, description, head.description_length);
    SINK_PUT_ARRAY(sink, record->members, record->member_count);
}

static void write_group(struct sink *sink, const struct contents *contents,
                        const struct group *group)
{
    uint32_t members[RGP_COUNTER_COUNT], count = 0;
    for (uint32_t i = 0; i < contents->counter_count; i++) {
        enum rgp_counter counter = contents->counters[i].counter;
        if (counter >= group->first && counter <= group->last)
            members[count++] = i;
    }
    const struct record record = {
        .fields = {count},
        .field_count = 1,
        .name = group->name,
        .members = members,
        .member_count = count,
    };
    write_record(sink, &record);
}

static void write_counter(struct sink *sink, const struct contents *contents,
                          enum rgp_counter counter)
{
    const struct rgp_counter_info *info = &rgp_counter_infos[counter];
    const struct record record = {
        .fields = {rgp_counter_component_count(counter), info->unit},
        .field_count = 2,
        .name = info->name,
        .description = info->description,
        .members = contents->component_indices[counter],
        .member_count = rgp_counter_component_count(counter),
    };
    write_record(sink, &record);
}

static void write_component(struct sink *sink, struct series component)
{
    static const char *const cache_names[RGP_MAX_COMPONENTS] = {"Requests", "Hits", "Misses"};
    const char *cycles_name = sources[component.counter].cycles_name;
    const struct record record = {
        .fields = {cycles_name ? RGP_UNIT_CYCLES : RGP_UNIT_ITEMS},
        .field_count = 1,
        .name = !cycles_name     ? cache_names[component.part]
                : component.part ? cycles_name
                                 : BUSY_COMPONENT_NAME,
    };
    write_record(sink, &record);
}

static void write_body(struct sink *sink, const struct contents *contents)
{
    for (size_t i = 0; i < contents->samples->count; i++)
        sink_put(sink, &contents->samples->items[i].timestamp, sizeof(uint64_t));
    for (uint32_t i = 0; i < contents->group_count; i++)
        write_group(sink, contents, &groups[i]);
    for (uint32_t i = 0; i < contents->counter_count; i++)
        write_counter(sink, contents, contents->counters[i].counter);
    for (uint32_t i = 0; i < contents->component_count; i++)
        write_component(sink, contents->components[i]);
    write_series(sink, contents, contents->counters, contents->counter_count);
    write_series(sink, contents, contents->components, contents->component_count);
}

void counter_chunk_write(struct sink *sink, const struct chip *chip,
                         const struct spm_samples *samples)
{
    if (samples->count == 0)
        return;
    struct contents contents = {.samples = samples};
    list_contents(&contents, chip);
    struct sink measure = {.offset = sizeof(struct rgp_counter_table)};
    write_body(&measure, &contents);

    const struct rgp_counter_table table = {
        .header = {.type = RGP_CHUNK_COUNTERS, .size = (uint32_t)measure.offset},
        .offset = sizeof(table),
        .sample_count = (uint32_t)samples->count,
        .group_count = contents.group_count,
        .counter_count = contents.counter_count,
        .component_count = contents.component_count,
        .interval = samples->interval,
    };
    sink_put(sink, &table, sizeof(table));
    write_body(sink, &contents);
}
