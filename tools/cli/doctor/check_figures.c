/* SPDX-License-Identifier: MIT */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "doctor/capture_checks.h"
#include "reader/hotspots.h"
#include "rgp/reader.h"
#include "util/clock.h"

/* Under load, firmware holds a clock a little below the level's own. */
#define CLOCK_TOLERANCE 0.15
/* The last writes stay in the L2 cache, and the counters also see other programs. */
#define TRAFFIC_TOLERANCE 1.5

static double milliseconds(uint64_t ns)
{
    return (double)ns / NS_PER_MS;
}

/* The hits of the one instruction in the loop's body that holds the known constant. */
static uint64_t loop_hits(const struct hotspot_shader *shader)
{
    const uint32_t signature = work_signature(WORK_LOOP);
    for (size_t i = 0; i < shader->instruction_count; i++) {
        const struct hotspot_instruction *instruction = &shader->instructions[i];
        if (memmem(shader->code + instruction->offset, instruction->size, &signature,
                   sizeof(signature)))
            return instruction->figures.hits;
    }
    return 0;
}

static void check_hits(struct findings *findings, const struct hotspots *hotspots,
                       const struct known_shader *known, uint32_t wave_size)
{
    uint64_t waves = 0, hits = 0;
    for (size_t i = 0; i < hotspots->shaders.count; i++) {
        const struct hotspot_shader *shader = hotspots->shaders.items[i];
        if (((shader->address ^ known->address) & RGP_ADDRESS_MASK) == 0) {
            waves = shader->waves;
            hits = loop_hits(shader);
        }
    }
    /* A wave that was preempted gives only some of its turns. */
    const uint64_t slack = hotspots->waves.cut_off * WORKLOAD_LOOP_TURNS;
    const uint64_t wanted = waves * WORKLOAD_LOOP_TURNS;
    char found[160], expected[64];
    snprintf(found, sizeof(found),
             "%" PRIu64 " hits in %" PRIu64 " traced waves of size %u; %" PRIu64 " waves unmatched",
             hits, waves, known->resources.wave_size, hotspots->waves.unmatched);
    snprintf(expected, sizeof(expected), "%d hits in each wave of size %u", WORKLOAD_LOOP_TURNS,
             wave_size);
    expect(findings,
           waves > hotspots->waves.cut_off && hits + slack >= wanted && hits <= wanted + slack &&
               known->resources.wave_size == wave_size && hotspots->waves.unmatched == 0,
           "loop", found, expected);
}

void check_loop(struct findings *findings, const struct evidence *evidence)
{
    const struct analysis *trace = evidence->profile->trace;
    const struct known_shader shader = find_known_shader(trace->container, WORK_LOOP);
    const struct work_item *loop = evidence->workload->items[0];
    const size_t event = find_event(trace, loop, 0);
    if (event == trace->events.count || !shader.code)
        return; /* check_work() has said why. */

    /* Naming the event leaves out other programs' waves. */
    bool *selected = calloc(trace->events.count, sizeof(*selected));
    if (!selected) {
        finding(findings, VERDICT_FAILURE, "loop", "out of memory");
        return;
    }
    selected[event] = true;
    const struct hotspot_request request = {.selected_events = selected, .without_text = true};
    struct hotspots *hotspots;
    struct error error;
    if (hotspots_collect(trace, &request, &hotspots, &error) < 0) {
        finding(findings, VERDICT_FAILURE, "loop", "%s", error.text);
    } else {
        check_hits(findings, hotspots, &shader, loop->wave_size);
        hotspots_destroy(hotspots);
    }
    free(selected);
}

void check_clock(struct findings *findings, const struct evidence *evidence)
{
    const struct analysis *trace = evidence->profile->trace;
    const struct rgp_asic_info *asic = &trace->container->asic;
    const double stated_mhz = (double)asic->trace_shader_clock_hz / 1e6;
    if (!trace->real_time) {
        finding(findings, VERDICT_FAILURE, "clock",
                "the trace has no usable readings of the GPU's clock, to check %.0f MHz against",
                stated_mhz);
        return;
    }
    const double measured_mhz =
        real_time_rate(trace->real_time).cycles_per_tick * (double)asic->timestamp_hz / 1e6;
    const bool agrees = fabs(stated_mhz - measured_mhz) <= CLOCK_TOLERANCE * measured_mhz;
    finding(findings, agrees ? VERDICT_OK : VERDICT_WARNING, "clock",
            "the file states %.0f MHz, and the trace ran at %.0f MHz%s", stated_mhz, measured_mhz,
            agrees ? "" : "; times in RGP may be off by as much, so use those of `report`");
}

void check_counters(struct findings *findings, const struct evidence *evidence)
{
    const struct profile *profile = evidence->profile;
    const struct work_item *copy = evidence->workload->items[0];
    const size_t event = find_event(profile->trace, copy, 0);
    if (event == profile->trace->events.count)
        return;
    if (!profile->counters.sample_count) {
        finding(findings, VERDICT_FAILURE, "counters",
                "the file has no usable samples; --counters off captures without them");
        return;
    }

    const struct counter_sums sums = cache_counters_of_event(profile, (uint32_t)event);
    /* The ring keeps only the latest samples, and a busy CPU can stop the trace late. */
    if (sums.sampled_time < sums.time - sums.time / 10) {
        finding(findings, VERDICT_WARNING, "counters",
                "the samples miss the copy, so they are unchecked; try again on an idle machine");
        return;
    }
    const double copied = (double)(copy->groups * WORKLOAD_COPIED_GROUP_BYTES);
    const enum rgp_counter counters[] = {RGP_COUNTER_FETCHED, RGP_COUNTER_WRITTEN};
    for (size_t i = 0; i < ARRAY_LENGTH(counters); i++) {
        const double bytes = cache_counters_value(&profile->counters, &sums, counters[i]);
        char found[96];
        snprintf(found, sizeof(found), "%s is %.1f MB for a copy of %.1f MB",
                 rgp_counter_infos[counters[i]].name, bytes / 1e6, copied / 1e6);
        expect(findings, bytes >= copied / TRAFFIC_TOLERANCE && bytes <= copied * TRAFFIC_TOLERANCE,
               "counters", found, "about the same");
    }

    /* These depend on the chip's caches, so they are only put on record. */
    char rates[256] = "";
    for (enum rgp_counter counter = 0; counter < RGP_COUNTER_COUNT; counter++) {
        size_t used = strlen(rates);
        const double rate = cache_counters_value(&profile->counters, &sums, counter);
        if (rgp_counter_infos[counter].form == RGP_FORM_HIT_RATE && !isnan(rate))
            snprintf(rates + used, sizeof(rates) - used, "%s%s %.0f%%", used ? ", " : "",
                     rgp_counter_infos[counter].name, rate);
    }
    finding(findings, VERDICT_NOTE, "counters", "%s",
            rates[0] ? rates : "no cache counted a request");
}

void check_retry(struct findings *findings, const struct evidence *evidence)
{
    const char *outcome = evidence->profile->context.outcome;
    const size_t retries = evidence->attempts - 1;
    if (!outcome || strcmp(outcome, "complete") != 0)
        finding(findings, VERDICT_FAILURE, "overflow", "no retry got the whole frame");
    else if (retries == 0)
        finding(findings, VERDICT_FAILURE, "overflow",
                "none was noticed, though the frame cannot fit in the buffer");
    else if (retries == 1)
        finding(findings, VERDICT_OK, "overflow", "it was noticed, and one retry was enough");
    else
        finding(findings, VERDICT_WARNING, "overflow",
                "it took %zu retries, not one; a larger --grow saves some", retries);
}

void check_rescue(struct findings *findings, const struct evidence *evidence)
{
    const struct analysis *trace = evidence->profile->trace;
    char found[128];
    snprintf(found, sizeof(found), "%s %" PRIu64 " bytes, %.0f ms after the program's death",
             trace->container->cut_off ? "saved" : "did not mark as cut off its", trace->file_size,
             milliseconds(evidence->end_ns - findings->planned_death_ns));
    expect(findings, trace->container->cut_off, "guardian", found, "that mark");
}

void note_costs(struct findings *findings, const struct evidence *evidence)
{
    const struct context_cpu *cpu = &evidence->profile->context.cpu;
    uint64_t held_ns = 0;
    for (size_t i = 0; i < cpu->holds.count; i++)
        held_ns += (uint64_t)(cpu->holds.items[i].end_ns - cpu->holds.items[i].start_ns);
    finding(findings, VERDICT_NOTE, "cost",
            "the first submit took %.1f ms, with the buffer, the clocks and the guardian; reading "
            "and marking the commands took %.1f ms",
            milliseconds(findings->first_submit_ns), milliseconds(held_ns));
}
