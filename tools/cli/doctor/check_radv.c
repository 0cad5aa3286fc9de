/* SPDX-License-Identifier: MIT */
/* RGP opens RADV's files, so ours should say the same of the same work. check_work() has already
 * held each file's events and waves to the workload. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "doctor/capture_checks.h"
#include "rgp/reader.h"
#include "tracer/shader_code.h"

struct description {
    char text[512];
};

/* What RGP needs in order to decode the tokens and to turn them into occupancy and time. */
static struct description describe_gpu(const struct rgp_file *file)
{
    const struct rgp_asic_info *asic = &file->asic;
    struct description gpu;
    snprintf(gpu.text, sizeof(gpu.text),
             "PCI %04x rev %02x, GFXIP 0x%x, %u CUs an engine, %u waves a SIMD, timestamps at %.0f "
             "kHz, traced engine:unit",
             asic->device_id, asic->revision_id, asic->gfxip, asic->cus_per_engine,
             asic->waves_per_simd, (double)asic->timestamp_hz / 1e3);
    for (size_t i = 0; i < file->traces.count; i++) {
        size_t used = strlen(gpu.text);
        snprintf(gpu.text + used, sizeof(gpu.text) - used, " %u:%u", file->traces.items[i].engine,
                 file->traces.items[i].traced_unit);
    }
    return gpu;
}

/* The driver's own events have no label, and each capture names them in its own way. */
static struct description describe_events(const struct analysis *trace)
{
    struct description events = {""};
    for (size_t i = 0; i < trace->events.count; i++) {
        const struct analysis_event *event = &trace->events.items[i];
        size_t used = strlen(events.text);
        if (event->label != ANALYSIS_NONE)
            snprintf(events.text + used, sizeof(events.text) - used, "%s%s on %s", used ? ", " : "",
                     event->name, trace->queues.items[event->queue].name);
    }
    return events;
}

static void compare(struct findings *findings, struct description ours, struct description theirs)
{
    if (strcmp(ours.text, theirs.text) == 0)
        finding(findings, VERDICT_OK, "radv", "both files have %s", ours.text);
    else
        finding(findings, VERDICT_FAILURE, "radv", "our file has %s; RADV's has %s", ours.text,
                theirs.text);
}

bool is_same_shader(const struct known_shader *ours, const struct known_shader *radv)
{
    if (!ours->code || !radv->code || ours->size > radv->size)
        return false;
    uint32_t next = SHADER_END_MARKER;
    memcpy(&next, (const char *)radv->code + ours->size,
           MIN(radv->size - ours->size, sizeof(next)));
    return next == SHADER_END_MARKER && memcmp(ours->code, radv->code, ours->size) == 0 &&
           ours->resources.wave_size == radv->resources.wave_size;
}

static void compare_shader(struct findings *findings, const struct rgp_file *our_file,
                           const struct rgp_file *their_file, enum work_kind kind)
{
    const struct known_shader ours = find_known_shader(our_file, kind);
    const struct known_shader theirs = find_known_shader(their_file, kind);
    const bool is_same = is_same_shader(&ours, &theirs);
    finding(findings, is_same ? VERDICT_OK : VERDICT_FAILURE, "radv",
            "the %s shader's code and wave size %s", kind == WORK_DRAW ? "pixel" : "compute",
            is_same ? "are the same in both" : "differ between the files");
}

void check_against_radv(struct findings *findings, const struct evidence *evidence)
{
    if (!evidence->previous) {
        finding(findings, VERDICT_NOTE, "radv", "there is no capture of ours to compare it with");
        return;
    }
    const struct analysis *ours = evidence->previous->trace, *theirs = evidence->profile->trace;
    compare(findings, describe_gpu(ours->container), describe_gpu(theirs->container));
    if (ours->decoded)
        compare(findings, describe_events(ours), describe_events(theirs));
    compare_shader(findings, ours->container, theirs->container, WORK_DISPATCH);
    compare_shader(findings, ours->container, theirs->container, WORK_DRAW);
}
