/* SPDX-License-Identifier: MIT */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "doctor/capture_checks.h"
#include "rgp/reader.h"

void expect(struct findings *findings, bool holds, const char *topic, const char *found,
            const char *expected)
{
    if (holds)
        finding(findings, VERDICT_OK, topic, "%s", found);
    else
        finding(findings, VERDICT_FAILURE, topic, "%s; expected %s", found, expected);
}

static uint64_t load_address(const struct rgp_file *file, const struct rgp_code_object *object)
{
    for (size_t i = 0; i < file->loads.count; i++) {
        if (memcmp(&file->loads.items[i].code_object, &object->hash, sizeof(object->hash)) == 0)
            return file->loads.items[i].address;
    }
    return 0;
}

struct known_shader find_known_shader(const struct rgp_file *file, enum work_kind kind)
{
    const uint32_t signature = work_signature(kind);
    const enum hardware_stage stage = kind == WORK_DRAW ? HARDWARE_STAGE_PS : HARDWARE_STAGE_CS;
    for (size_t i = 0; i < file->code_objects.count; i++) {
        struct rgp_code_object object;
        if (rgp_code_object_parse(&object, &file->code_objects.items[i], &(struct error){0}) < 0)
            continue;
        for (size_t j = 0; j < object.shader_count; j++) {
            const struct rgp_shader *shader = &object.shaders[j];
            if (shader->stage == stage &&
                memmem(shader->code, shader->size, &signature, sizeof(signature)))
                return (struct known_shader){
                    .code = shader->code,
                    .size = shader->size,
                    .address = load_address(file, &object) + shader->offset,
                    .resources = shader->resources,
                };
        }
    }
    return (struct known_shader){0};
}

size_t find_event(const struct analysis *trace, const struct work_item *item, size_t first)
{
    for (size_t i = first; i < trace->events.count; i++) {
        uint32_t label = trace->events.items[i].label;
        if (label != ANALYSIS_NONE && strcmp(trace->labels.items[label].text, item->label) == 0)
            return i;
    }
    return trace->events.count;
}

static void check_shader(struct findings *findings, const struct rgp_file *file,
                         enum work_kind kind)
{
    const struct known_shader shader = find_known_shader(file, kind);
    const char *stage = kind == WORK_DRAW ? "pixel" : "compute";
    if (shader.code)
        finding(findings, VERDICT_OK, "shader",
                "%zu bytes of wave%u %s code at 0x%" PRIx64 " hold the known constant", shader.size,
                shader.resources.wave_size, stage, shader.address);
    else
        finding(findings, VERDICT_FAILURE, "shader",
                "none of the file's %zu code objects has the %s shader with the known constant",
                file->code_objects.count, stage);
}

static void check_markers(struct findings *findings, const struct evidence *evidence,
                          const struct work_item *item)
{
    const struct analysis *trace = evidence->profile->trace;
    const bool draws = item->kind == WORK_DRAW;
    const char *name = draws ? "vkCmdDraw" : "vkCmdDispatch";
    const uint32_t groups[3] = {item->groups, 1, 1};
    size_t all = 0, right = 0;
    for (size_t i = 0; (i = find_event(trace, item, i)) < trace->events.count; i++) {
        const struct analysis_event *event = &trace->events.items[i];
        all++;
        right += strcmp(event->name, name) == 0 && event->pipeline != ANALYSIS_NONE &&
                 (draws || memcmp(event->groups, groups, sizeof(groups)) == 0);
    }

    const size_t wanted = (size_t)item->repeats * evidence->workload->submits;
    char size[32] = "", found[192], expected[48];
    if (!draws)
        snprintf(size, sizeof(size), " of %ux1x1 groups", item->groups);
    snprintf(found, sizeof(found), "%zu %s%s with a pipeline, of %zu event%s under \"%s\"", right,
             name, size, all, plural(all), item->label);
    snprintf(expected, sizeof(expected), "%zu of %zu", wanted, wanted);
    expect(findings, right == wanted && all == wanted, "markers", found, expected);
}

static void check_barriers(struct findings *findings, const struct evidence *evidence)
{
    size_t wanted = 0;
    for (const struct work_item *const *item = evidence->workload->items; *item; item++)
        wanted += (size_t)(*item)->repeats * evidence->workload->submits;
    /* The driver adds some of its own, around a render pass. */
    size_t barriers = evidence->profile->trace->barriers.count;
    if (barriers < wanted)
        finding(findings, VERDICT_FAILURE, "markers", "%zu barriers; expected at least %zu",
                barriers, wanted);
}

/* Each event of a dispatch has exactly the waves that its size implies. A draw adds vertex waves
 * and partly filled pixel waves. An event whose waves are inferred can also be given a
 * compositor's, so too many are only a warning there. */
static void check_waves(struct findings *findings, const struct analysis *trace,
                        const struct work_item *item, uint32_t wave_size)
{
    const bool draws = item->kind == WORK_DRAW;
    const uint64_t threads = draws ? (uint64_t)WORKLOAD_TARGET_SIZE * WORKLOAD_TARGET_SIZE
                                   : (uint64_t)item->groups * WORKLOAD_GROUP_SIZE;
    const uint64_t least = threads / wave_size, most = draws ? 2 * least : least;
    uint64_t fewest = UINT64_MAX, largest = 0;
    enum verdict verdict = VERDICT_OK;
    for (size_t i = 0; (i = find_event(trace, item, i)) < trace->events.count; i++) {
        const struct analysis_event *event = &trace->events.items[i];
        const uint64_t waves = event->work.waves;
        fewest = waves < fewest ? waves : fewest;
        largest = waves > largest ? waves : largest;
        if (waves < least || (waves > most && !event->inferred))
            verdict = VERDICT_FAILURE;
        else if (waves > most && verdict == VERDICT_OK)
            verdict = VERDICT_WARNING;
    }
    if (fewest > largest)
        return; /* check_markers() has said that there are no events. */

    char found[48], expected[160] = "";
    if (fewest == largest)
        snprintf(found, sizeof(found), "%" PRIu64, fewest);
    else
        snprintf(found, sizeof(found), "%" PRIu64 " to %" PRIu64, fewest, largest);
    if (verdict != VERDICT_OK)
        snprintf(expected, sizeof(expected), "; expected %" PRIu64 "%s%s", least,
                 draws ? " to twice that" : "",
                 verdict == VERDICT_WARNING ? "; try again while nothing else draws" : "");
    finding(findings, verdict, "waves", "%s under \"%s\"%s", found, item->label, expected);
}

void check_start_addresses(struct findings *findings, const struct evidence *evidence)
{
    const struct analysis *trace = evidence->profile->trace;
    const struct known_shader shader = find_known_shader(trace->container, WORK_DISPATCH);
    if (!trace->decoded || !shader.code)
        return;
    size_t engines = 0;
    for (size_t i = 0; i < trace->engines.count; i++) {
        const struct engine_figures *figures = &trace->engines.items[i].figures;
        for (size_t j = 0; j < figures->start_pcs.count; j++)
            engines += ((figures->start_pcs.items[j] ^ shader.address) & RGP_ADDRESS_MASK) == 0;
    }
    char found[128];
    snprintf(found, sizeof(found), "start at the shader's address on %zu of %zu shader engines",
             engines, trace->engines.count);
    expect(findings, engines == trace->engines.count, "waves", found, "that on all of them");
}

static void check_trace(struct findings *findings, const struct evidence *evidence)
{
    const struct analysis *trace = evidence->profile->trace;
    const struct work_item *const *items = evidence->workload->items;
    unsigned seen_kinds = 0;
    for (size_t i = 0; items[i]; i++) {
        if (!(seen_kinds & 1u << items[i]->kind))
            check_shader(findings, trace->container, items[i]->kind);
        seen_kinds |= 1u << items[i]->kind;
    }
    if (!trace->decoded)
        return;

    for (size_t i = 0; i < trace->defects.count; i++)
        finding(findings, VERDICT_FAILURE, "tokens", "%s", trace->defects.items[i]);
    check_barriers(findings, evidence);
    for (size_t i = 0; items[i]; i++) {
        check_markers(findings, evidence, items[i]);
        /* The other kinds have checks of their own. */
        const bool counts_waves = items[i]->kind == WORK_DISPATCH || items[i]->kind == WORK_DRAW;
        uint32_t wave_size =
            find_known_shader(trace->container, items[i]->kind).resources.wave_size;
        if (counts_waves && wave_size)
            check_waves(findings, trace, items[i], wave_size);
    }
}

static bool has_name(const struct profile *profile, const struct profile_event *event,
                     enum dimension dimension, const char *name)
{
    const char *text = names_text(&profile->names[dimension], event->name[dimension]);
    return text && strcmp(text, name) == 0;
}

static void check_rows(struct findings *findings, const struct profile *profile,
                       const struct work_item *item)
{
    const char *type = item->kind == WORK_DRAW ? "draw" : "compute";
    size_t all = 0, right = 0;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        if (!has_name(profile, event, DIMENSION_LABEL, item->label))
            continue;
        all++;
        /* A short command's time can be all timestamp cost, which the reader removes. */
        right += event->timed && event->time + event->removed > 0 &&
                 has_name(profile, event, DIMENSION_TYPE, type);
    }
    char found[160];
    snprintf(found, sizeof(found), "%zu %s row%s with a time, of %zu under \"%s\"", right, type,
             plural(right), all, item->label);
    expect(findings, right == 1 && all == 1, "timing", found, "1 of 1");
}

void check_work(struct findings *findings, const struct evidence *evidence)
{
    if (evidence->profile->trace) {
        check_trace(findings, evidence);
        return;
    }
    for (const struct work_item *const *item = evidence->workload->items; *item; item++)
        check_rows(findings, evidence->profile, *item);
}
