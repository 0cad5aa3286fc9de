/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "command.h"
#include "doctor/checks.h"
#include "doctor/self_test.h"
#include "doctor/steps.h"
#include "launch/environment.h"

static void print_system(void)
{
    struct utsname system;
    uname(&system);
    findings_print("sqtt-capture " SQTT_CAPTURE_VERSION " on %s %s %s, glibc %s\n\n",
                   system.sysname, system.release, system.machine, gnu_get_libc_version());
}

/* The user's way of tracing stays; their triggers, filters and files would upset the checks. */
static void drop_other_settings(void)
{
    for (size_t i = 0; i < settings_table_length; i++) {
        const struct setting *setting = &settings_table[i];
        if (!parse_choice(setting->option.name, "mode|pstate|buffer-size|instruction-timing",
                          &(unsigned){0}))
            unsetenv(setting_variable(setting).text);
    }
}

/* False if it did not load. */
static bool check_layer_loaded(struct findings *findings, const struct manifests *manifests,
                               struct journal_file *journal)
{
    struct error cause;
    journal_file_read(journal);
    if (journal->loaded.count)
        finding(findings, VERDICT_OK, "layer", "the loader loads it");
    else if (environment_blocks_layer(manifests, &cause))
        finding(findings, VERDICT_FAILURE, "layer", "not loaded: %s", cause.text);
    else if (findings->gpu_count)
        finding(findings, VERDICT_FAILURE, "layer",
                "not loaded; if nothing above failed, VK_LOADER_DEBUG=layer shows why");
    return journal->loaded.count > 0;
}

/* `self_test` is NULL unless one is wanted. */
static void examine(struct findings *findings, const struct self_test_request *self_test,
                    struct archive *archive)
{
    struct manifests manifests;
    manifests_find(&manifests);
    check_manifests(findings, &manifests);
    check_settings(findings);
    findings_gather_apart(findings, "kernel", check_amdgpu, NULL);

    struct error error;
    struct journal_file journal;
    if (journal_file_create(&journal, &error) < 0) {
        finding(findings, VERDICT_FAILURE, "layer", "%s", error.text);
        return;
    }
    drop_other_settings();
    environment_enable_layer(&manifests);
    findings_gather_apart(findings, "driver", check_vulkan, NULL);
    if (check_layer_loaded(findings, &manifests, &journal) && self_test)
        self_test_run(findings, self_test, &journal, archive);
    journal_file_remove(&journal);
}

static void print_summary(const struct findings *findings,
                          const struct self_test_request *self_test)
{
    unsigned failures = findings->counts[VERDICT_FAILURE];
    unsigned warnings = findings->counts[VERDICT_WARNING];
    findings_print(
        "\n%u failure%s, %u warning%s.%s\n", failures, plural(failures), warnings, plural(warnings),
        failures           ? ""
        : !self_test       ? " `sqtt-capture doctor --self-test` takes captures and checks them."
        : self_test->steps ? ""
                           : " The self-test passed.");
}

static void finish_archive(struct archive *archive)
{
    struct error error;
    archive_set_report(archive, findings_transcript());
    if (archive_close(archive, &error) < 0)
        message("%s", error.text);
    else
        printf("This report and the captures are in %s; attach that to a bug report.\n",
               archive->path);
}

static int doctor(const struct arguments *arguments)
{
    struct error error;
    const struct self_test_request request = {
        .folder = argument_text(arguments, "output"),
        .steps = argument_text(arguments, "step"),
    };
    const struct self_test_request *self_test =
        argument_text(arguments, "self-test") ? &request : NULL;
    if (!self_test && (request.folder || request.steps))
        return usage_error(arguments->command, "--%s is for --self-test",
                           request.folder ? "output" : "step");
    if (steps_check_list(request.steps, &error) < 0)
        return usage_error(arguments->command, "%s", error.text);
    struct findings *findings = findings_create();
    if (!findings) {
        message("out of memory");
        return EXIT_FAILURE;
    }

    print_system();
    struct archive archive = {0};
    if (self_test && archive_create(&archive, request.folder ? request.folder : ".", &error) < 0)
        finding(findings, VERDICT_WARNING, "archive", "%s", error.text);
    examine(findings, self_test, &archive);
    print_summary(findings, self_test);
    if (archive.is_open)
        finish_archive(&archive);

    const bool failed = findings->counts[VERDICT_FAILURE] > 0;
    findings_destroy(findings);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct subcommand doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "Check the set-up",
    .description = "Checks the manifests, the Vulkan loader and drivers, and each AMD GPU's access "
                   "rights, kernel and clocks, with a cure for each failure. The output is meant "
                   "for a bug report. Exits with status 1 if a check failed.",
    .options =
        (const struct option_text[]){
            {.name = "self-test",
             .help = "Also capture known work on each GPU, in steps of rising risk, and check each "
                     "file. Where thread traces cannot run, timing mode is checked. It "
                     "leaves " ARCHIVE_STEM ".tar.gz to attach to a bug report."},
            {.name = "step",
             .argument = "LIST",
             .help = "Run only these steps of the self-test, as in draw,kill."},
            {.name = "output",
             .argument = "DIR",
             .help =
                 "Put the self-test's archive in this folder, and keep its captures there too."},
            {0},
        },
    .run = doctor,
};
