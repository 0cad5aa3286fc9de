/* SPDX-License-Identifier: MIT */
/* Captures the known workload, and compares the file with what it must hold. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "context/format.h"
#include "doctor/checks.h"
#include "doctor/workload.h"
#include "launch/variables.h"
#include "reader/open.h"
#include "rgp/reader.h"

struct known_shader {
    uint64_t address;
    uint32_t wave_size; /* 0 if the file lacks the shader */
};

static void expect(struct findings *findings, bool holds, const char *topic, const char *found,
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

static struct known_shader check_shader(struct findings *findings, const struct rgp_file *file)
{
    const uint32_t signature = WORKLOAD_SIGNATURE;
    for (size_t i = 0; i < file->code_objects.count; i++) {
        struct error error;
        struct rgp_code_object object;
        const struct rgp_shader *shader = &object.shaders[0];
        if (rgp_code_object_parse(&object, &file->code_objects.items[i], &error) < 0) {
            finding(findings, VERDICT_FAILURE, "shader", "%s", error.text);
        } else if (object.shader_count == 1 && shader->stage == HARDWARE_STAGE_CS &&
                   memmem(shader->code, shader->size, &signature, sizeof(signature))) {
            struct known_shader known = {load_address(file, &object) + shader->offset,
                                         shader->resources.wave_size};
            finding(findings, VERDICT_OK, "shader",
                    "%zu bytes of wave%u code at 0x%" PRIx64 " hold the known constant",
                    shader->size, known.wave_size, known.address);
            return known;
        }
    }
    finding(findings, VERDICT_FAILURE, "shader",
            "none of the file's %zu code objects holds the known constant",
            file->code_objects.count);
    return (struct known_shader){0};
}

static void check_markers(struct findings *findings, const struct analysis *trace, size_t index)
{
    const struct workload_dispatch *known = &workload_dispatches[index];
    const struct analysis_event *event = &trace->events.items[index];
    const char *label = event->label == ANALYSIS_NONE ? "" : trace->labels.items[event->label].text;
    char found[256], expected[256];
    snprintf(found, sizeof(found), "%s of %ux%ux%u groups under \"%s\", %s", event->name,
             event->groups[0], event->groups[1], event->groups[2], label,
             event->pipeline == ANALYSIS_NONE ? "with no pipeline" : "with its pipeline");
    snprintf(expected, sizeof(expected),
             "vkCmdDispatch of %ux1x1 groups under \"%s\", with its pipeline", known->groups,
             known->label);
    expect(findings, strcmp(found, expected) == 0, "markers", found, expected);
}

static void check_waves(struct findings *findings, const struct analysis *trace, size_t index,
                        uint32_t wave_size)
{
    const struct workload_dispatch *known = &workload_dispatches[index];
    uint64_t waves = trace->events.items[index].work.waves;
    uint32_t wanted = known->groups * WORKLOAD_GROUP_SIZE / wave_size;
    char found[128], expected[16];
    snprintf(found, sizeof(found), "%" PRIu64 " under \"%s\"", waves, known->label);
    snprintf(expected, sizeof(expected), "%u", wanted);
    expect(findings, waves == wanted, "waves", found, expected);
}

static void check_start_addresses(struct findings *findings, const struct analysis *trace,
                                  uint64_t address)
{
    /* Registers hold 48 bits of an address; a loader event may extend its sign. */
    const uint64_t mask = (UINT64_C(1) << 48) - 1;
    size_t engines = 0;
    for (size_t i = 0; i < trace->engines.count; i++) {
        const struct engine_figures *figures = &trace->engines.items[i].figures;
        for (size_t j = 0; j < figures->start_pcs.count; j++)
            engines += ((figures->start_pcs.items[j] ^ address) & mask) == 0;
    }
    char found[128];
    snprintf(found, sizeof(found), "start at the shader's address on %zu of %zu shader engines",
             engines, trace->engines.count);
    expect(findings, engines == trace->engines.count, "waves", found, "that on all of them");
}

static void check_trace(struct findings *findings, const struct analysis *trace)
{
    struct known_shader shader = check_shader(findings, trace->container);
    if (!trace->decoded) {
        finding(findings, VERDICT_WARNING, "tokens",
                "those of %s cannot be decoded, so waves and markers are unchecked; keep the file "
                "with --output and open it in Radeon GPU Profiler",
                trace->chip.generation);
        return;
    }
    for (size_t i = 0; i < trace->defects.count; i++)
        finding(findings, VERDICT_FAILURE, "tokens", "%s", trace->defects.items[i]);

    char found[64];
    snprintf(found, sizeof(found), "%zu events and %zu barrier%s", trace->events.count,
             trace->barriers.count, plural(trace->barriers.count));
    bool has_events = trace->events.count == WORKLOAD_DISPATCHES;
    expect(findings, has_events && trace->barriers.count == WORKLOAD_DISPATCHES - 1, "markers",
           found, "two dispatches with a barrier between them");
    for (size_t i = 0; has_events && i < WORKLOAD_DISPATCHES; i++)
        check_markers(findings, trace, i);
    for (size_t i = 0; has_events && shader.wave_size && i < WORKLOAD_DISPATCHES; i++)
        check_waves(findings, trace, i, shader.wave_size);
    if (shader.wave_size)
        check_start_addresses(findings, trace, shader.address);
}

static void check_timing(struct findings *findings, const struct profile *profile)
{
    if (profile->events.count != WORKLOAD_DISPATCHES) {
        finding(findings, VERDICT_FAILURE, "timing", "%zu rows; expected %d", profile->events.count,
                WORKLOAD_DISPATCHES);
        return;
    }
    for (size_t i = 0; i < WORKLOAD_DISPATCHES; i++) {
        const struct profile_event *event = &profile->events.items[i];
        char found[256], expected[256];
        snprintf(found, sizeof(found), "a %s row under \"%s\", %s",
                 names_text(&profile->names[DIMENSION_TYPE], event->name[DIMENSION_TYPE]),
                 names_text(&profile->names[DIMENSION_LABEL], event->name[DIMENSION_LABEL]),
                 event->timed && event->time > 0 ? "with its time" : "with no time");
        snprintf(expected, sizeof(expected), "a compute row under \"%s\", with its time",
                 workload_dispatches[i].label);
        expect(findings, strcmp(found, expected) == 0, "timing", found, expected);
    }
}

static void check_capture(struct findings *findings, unsigned gpu, const char *path)
{
    struct error error;
    struct profile profile;
    if (profile_open(&profile, path, NULL, &error) < 0) {
        finding(findings, VERDICT_FAILURE, "self-test", "the capture is unreadable: %s",
                error.text);
    } else if (profile.trace) {
        check_trace(findings, profile.trace);
    } else {
        if (findings->gpus[gpu].is_radv)
            finding(findings, VERDICT_WARNING, "self-test",
                    "it ran in timing mode, so thread traces are unchecked; SQTT_CAPTURE_MODE=sqtt "
                    "insists on one");
        check_timing(findings, &profile);
    }
    profile_finish(&profile);
}

void check_self_test(struct findings *findings, unsigned gpu, struct journal_file *journal,
                     const char *folder)
{
    char scratch[PATH_MAX];
    if (!folder && !mkdtemp(temporary_name(scratch, "self-test"))) {
        finding(findings, VERDICT_FAILURE, "self-test", "cannot create %s: %s; give --output",
                scratch, strerror(errno));
        return;
    }
    variable_set("SQTT_CAPTURE_OUTPUT", "%s", folder ? folder : scratch);
    variable_set("SQTT_CAPTURE_SUBMIT", "0");

    finding(findings, VERDICT_NOTE, "self-test", "capturing on %s", findings->gpus[gpu].name);
    unsigned failures = findings->counts[VERDICT_FAILURE];
    size_t earlier = journal->captures.count;
    bool ran = findings_gather_apart(findings, "self-test", workload_run, gpu);
    journal_file_read(journal);

    const char *path = journal->captures.count > earlier ? journal->captures.items[earlier] : NULL;
    if (path)
        check_capture(findings, gpu, path);
    else if (ran)
        finding(findings, VERDICT_FAILURE, "self-test", "no file was written; see the lines above");

    if (path && findings->counts[VERDICT_FAILURE] > failures)
        finding(findings, VERDICT_NOTE, "self-test", "please attach %s to a bug report", path);
    else if (path && !folder)
        context_remove_capture(path);
    if (!folder)
        rmdir(scratch);
}
