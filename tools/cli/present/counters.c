/* SPDX-License-Identifier: MIT */
#include "present/counters.h"

#include <math.h>
#include <sys/param.h>

/* It keeps the page and Perfetto's export to a few megabytes. */
#define MAX_STEPS 8192

#define TEXT(title_, heading_) .title = (title_), .heading = (heading_)

const struct counter_text counter_texts[RGP_COUNTER_COUNT] = {
    [RGP_COUNTER_INSTRUCTION_CACHE_HIT] = {TEXT("Instruction hits", "instr %")},
    [RGP_COUNTER_SCALAR_CACHE_HIT] = {TEXT("Scalar hits", "scalar %")},
    [RGP_COUNTER_L0_CACHE_HIT] = {TEXT("L0 hits", "L0 %"), .is_main = true},
    [RGP_COUNTER_L1_CACHE_HIT] = {TEXT("L1 hits", "L1 %")},
    [RGP_COUNTER_L2_CACHE_HIT] = {TEXT("L2 hits", "L2 %"), .is_main = true},
    [RGP_COUNTER_LDS_BANK_CONFLICT] = {TEXT("LDS conflicts", "LDS conflict %"), .is_main = true},
    [RGP_COUNTER_FETCHED] = {TEXT("Fetched", "fetched"), .is_main = true},
    [RGP_COUNTER_WRITTEN] = {TEXT("Written", "written"), .is_main = true},
    [RGP_COUNTER_VIDEO_MEMORY] = {TEXT("Video memory", NULL)},
    [RGP_COUNTER_PCIE] = {TEXT("PCIe", NULL)},
    [RGP_COUNTER_MEMORY_UNIT_BUSY] = {TEXT("Memory busy", "mem busy %")},
    [RGP_COUNTER_MEMORY_UNIT_STALLED] = {TEXT("Memory stalled", "stalled %")},
    [RGP_COUNTER_WRITE_UNIT_STALLED] = {TEXT("Writes stalled", NULL)},
    [RGP_COUNTER_RAY_BOX_TESTS] = {TEXT("Ray-box tests", NULL)},
    [RGP_COUNTER_RAY_TRIANGLE_TESTS] = {TEXT("Triangle tests", NULL)},
};

struct cell cell_counter(const struct profile *profile, const struct counter_sums *sums,
                         enum rgp_counter counter, size_t frames)
{
    double value = cache_counters_value(&profile->counters, sums, counter);
    switch (rgp_counter_infos[counter].unit) {
    case RGP_UNIT_PERCENT:
        return cell_real(value, 1);
    case RGP_UNIT_BYTES:
        return cell_bytes(value / (double)frames);
    default:
        return cell_real(value / (double)frames, 0);
    }
}

void counters_print_totals(struct document *document, const struct profile *profile,
                           const struct counter_group *total)
{
    bool is_rough = counter_group_is_rough(profile, total);
    char headings[RGP_COUNTER_COUNT][32];
    struct field fields[RGP_COUNTER_COUNT + 2] = {
        {.key = "counter_interval_cycles", .value = cell_count(profile->counters.interval)},
        {.key = "counters_rough", .value = cell_flag(is_rough)},
    };
    for (enum rgp_counter counter = 0; counter < RGP_COUNTER_COUNT; counter++) {
        const struct rgp_counter_info *info = &rgp_counter_infos[counter];
        snprintf(headings[counter], sizeof(*headings), "%s%s%s", counter_texts[counter].title,
                 info->unit == RGP_UNIT_PERCENT ? ", %" : "", is_rough ? " (rough)" : "");
        fields[2 + counter] = (struct field){
            .key = info->key,
            .heading = counter_texts[counter].is_main ? headings[counter] : NULL,
            .value = cell_counter(profile, &total->sums, counter, 1),
        };
    }
    document_fields(document, fields, ARRAY_LENGTH(fields));
}

struct counter_steps counter_steps_of(const struct profile *profile)
{
    const struct cache_counters *counters = &profile->counters;
    size_t first = 0, end = counters->sample_count;
    while (first < end && counters->times[first + 1] <= 0)
        first++;
    while (first < end && counters->times[end - 1] >= profile->span)
        end--;
    size_t samples_per_step = MAX(howmany(end - first, MAX_STEPS), 1);
    return (struct counter_steps){
        .profile = profile,
        .count = howmany(end - first, samples_per_step),
        .first_sample = first,
        .samples_per_step = samples_per_step,
    };
}

int64_t counter_step_start(const struct counter_steps *steps, size_t step)
{
    const struct cache_counters *counters = &steps->profile->counters;
    size_t sample = steps->first_sample + step * steps->samples_per_step;
    int64_t time = counters->times[MIN(sample, counters->sample_count)];
    return MIN(MAX(time, 0), steps->profile->span);
}

struct counter_sums counter_step_sums(const struct counter_steps *steps, size_t step)
{
    return cache_counters_between(&steps->profile->counters, counter_step_start(steps, step),
                                  counter_step_start(steps, step + 1));
}

const char *counter_rate_unit(enum rgp_counter counter)
{
    enum rgp_counter_unit unit = rgp_counter_infos[counter].unit;
    return unit == RGP_UNIT_PERCENT ? "%" : unit == RGP_UNIT_BYTES ? "GB/s" : "G/s";
}
