/* SPDX-License-Identifier: MIT */
#include "doctor/self_test.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#include "context/format.h"
#include "doctor/capture_checks.h"
#include "doctor/clock_level.h"
#include "doctor/radv_run.h"
#include "launch/variables.h"
#include "reader/open.h"
#include "util/clock.h"
#include "util/path.h"

/* The test of one GPU. */
struct test {
    struct findings *findings;
    struct journal_file *journal;
    struct archive *archive;
    const char *folder; /* of the captures */
    unsigned gpu;
    const struct gpu_facts *facts;

    const struct step *step;
    struct radv_run radv;
    struct profile previous; /* the capture of the step before */
    bool is_timing;          /* the layer takes no thread traces here */
    bool has_traced;
};

static void apply_settings(const struct step *step)
{
    /* By default, a capture of submits would take all the memory that is free. */
    setenv("SQTT_CAPTURE_BUFFER_SIZE", "32M", false);
    for (const char *const *setting = step->settings; *setting; setting++) {
        char name[64];
        const int length = (int)strcspn(*setting, "=");
        snprintf(name, sizeof(name), "SQTT_CAPTURE_%.*s", length, *setting);
        variable_set(name, "%s", *setting + length + 1);
    }
}

static void run_in_child(struct findings *findings, const void *argument)
{
    const struct test *test = argument;
    if (test->step->runner == RUN_STOP_ALONE) {
        stop_without_trace(findings, test->facts);
        return;
    }
    if (test->step->runner == RUN_UNDER_RADV)
        radv_run_set_variables(&test->radv);
    else
        apply_settings(test->step);
    workload_run(findings, test->gpu, &test->step->workload);
}

/* Returns whether the step's process ran as it should. `path` is left empty without a capture. */
static bool capture(struct test *test, char path[PATH_MAX])
{
    const char *topic = test->step->name;
    path[0] = '\0';
    if (test->step->runner == RUN_UNDER_RADV) {
        const struct clock_level level = clock_level_read(test->facts);
        int result = radv_run_prepare(&test->radv);
        if (result < 0) {
            finding(test->findings, VERDICT_FAILURE, topic, "RADV needs to write to /tmp: %s",
                    strerror(-result));
            return true;
        }
        bool ran = findings_gather_apart(test->findings, topic, run_in_child, test);
        clock_level_restore(&level);
        if (!radv_run_collect(&test->radv, test->folder, path))
            path[0] = '\0';
        return ran;
    }

    const text_list *captures = &test->journal->captures;
    const size_t earlier = captures->count;
    bool ran = findings_gather_apart(test->findings, topic, run_in_child, test);
    journal_file_read(test->journal);
    if (captures->count > earlier)
        path_format(path, "%s", captures->items[captures->count - 1]);
    return ran;
}

/* Says what the kind of this GPU's captures leaves unchecked. */
static void note_limits(struct test *test, const struct profile *profile)
{
    if (!profile->trace && !test->is_timing)
        finding(test->findings, VERDICT_WARNING, "self-test",
                "it ran in timing mode, so thread traces are unchecked; SQTT_CAPTURE_MODE=sqtt "
                "insists on one");
    if (profile->trace && !profile->trace->decoded && !test->has_traced)
        finding(test->findings, VERDICT_WARNING, "tokens",
                "those of %s cannot be decoded, so waves and markers are unchecked; open the "
                "archive's captures in Radeon GPU Profiler",
                profile->trace->chip.generation);

    /* One step alone may be refused a trace, as that with a transfer queue is on Navi 10. */
    test->has_traced |= profile->trace != NULL;
    test->is_timing = !test->has_traced;
}

/* `profile` gets the capture, and must be finished. */
static void check_capture(struct test *test, const char *path, struct evidence evidence,
                          struct profile *profile)
{
    struct error error;
    if (profile_open(profile, path, NULL, &error) < 0) {
        finding(test->findings, VERDICT_FAILURE, test->step->name, "the capture is unreadable: %s",
                error.text);
        profile_finish(profile);
        *profile = (struct profile){0};
        return;
    }
    note_limits(test, profile);
    if (!profile->trace && !test->step->works_in_timing_mode)
        return;
    evidence.profile = profile;
    check_work(test->findings, &evidence);
    if (profile->trace && test->step->check)
        test->step->check(test->findings, &evidence);
}

static void archive_capture(const struct test *test, const char *path)
{
    char context[PATH_MAX];
    const char *const files[] = {path, context_path_of(path, context) ? context : path};
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        char name[64];
        snprintf(name, sizeof(name), "gpu%u/%02td-%s%s", test->gpu, test->step - steps + 1,
                 test->step->name, strrchr(files[i], '.'));
        archive_add_file(test->archive, name, files[i]);
    }
}

/* False if the GPU may be in trouble, so that no riskier step should follow. */
static bool run_step(struct test *test)
{
    struct findings *findings = test->findings;
    const struct step *step = test->step;
    finding(findings, VERDICT_STEP, step->name, "%s", step->description);
    archive_set_report(test->archive, findings_transcript());

    const unsigned failures = findings->counts[VERDICT_FAILURE];
    const size_t earlier_attempts = test->journal->started_count;
    const struct clock_level level = clock_level_read(test->facts);
    char path[PATH_MAX];
    bool is_safe = capture(test, path);

    struct profile profile = {0};
    if (path[0]) {
        const struct evidence evidence = {
            .workload = &step->workload,
            .previous = test->previous.trace ? &test->previous : NULL,
            .attempts = test->journal->started_count - earlier_attempts,
            .end_ns = monotonic_ns(),
        };
        check_capture(test, path, evidence, &profile);
    } else if (step->runner != RUN_STOP_ALONE && findings->counts[VERDICT_FAILURE] == failures) {
        finding(findings, VERDICT_FAILURE, step->name, "no file was written; see the lines above");
        is_safe = step->runner == RUN_UNDER_RADV;
    }
    profile_finish(&test->previous);
    test->previous = profile;

    check_clock_level(findings, test->facts, &level);
    if (path[0] && (!step->is_large || findings->counts[VERDICT_FAILURE] > failures))
        archive_capture(test, path);
    return is_safe;
}

static void test_gpu(struct test *test, const char *listed_steps)
{
    struct findings *findings = test->findings;
    test->facts = &findings->gpus[test->gpu];
    test->is_timing = !test->facts->is_radv;
    findings_print("\nTesting GPU %u, %s\n", test->gpu, test->facts->name);

    for (test->step = steps; test->step < steps + step_count; test->step++) {
        const struct step *step = test->step;
        if (!step_is_listed(step, listed_steps))
            continue;
        const char *obstacle = test->is_timing && !step->works_in_timing_mode
                                   ? "it needs a thread trace"
                               : step->obstacle ? step->obstacle(test->facts)
                                                : NULL;
        if (!obstacle && !run_step(test)) {
            finding(findings, VERDICT_NOTE, "self-test",
                    "any riskier steps are left out; --step runs the ones that you name");
            break;
        }
        if (obstacle && (listed_steps || !test->is_timing))
            finding(findings, VERDICT_STEP, step->name, "%s: skipped, as %s", step->description,
                    obstacle);
    }
    profile_finish(&test->previous);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

void self_test_run(struct findings *findings, const struct self_test_request *request,
                   struct journal_file *journal, struct archive *archive)
{
    char scratch[PATH_MAX];
    if (!request->folder && !mkdtemp(temporary_name(scratch, "self-test"))) {
        finding(findings, VERDICT_FAILURE, "self-test", "cannot create %s: %s; give --output",
                scratch, strerror(errno));
        return;
    }
    const char *folder = request->folder ? request->folder : scratch;
    variable_set("SQTT_CAPTURE_OUTPUT", "%s", folder);

    /* A software renderer is tested only where there is nothing else. */
    unsigned tested = 0;
    for (int software = 0; software <= 1 && !tested; software++) {
        for (unsigned gpu = 0; gpu < findings->gpu_count; gpu++) {
            if (findings->gpus[gpu].is_software != software || !findings->gpus[gpu].can_be_timed)
                continue;
            struct test test = {
                .findings = findings,
                .journal = journal,
                .archive = archive,
                .folder = folder,
                .gpu = gpu,
            };
            test_gpu(&test, request->steps);
            tested++;
        }
    }
    if (!tested)
        finding(findings, VERDICT_FAILURE, "self-test", "no GPU can run it");
    if (!request->folder)
        nftw(scratch, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}
