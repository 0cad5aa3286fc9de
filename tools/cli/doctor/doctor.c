/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "command.h"
#include "doctor/checks.h"
#include "launch/environment.h"

static void print_system(void)
{
    struct utsname system;
    uname(&system);
    printf("sqtt-capture " SQTT_CAPTURE_VERSION " on %s %s %s, glibc %s\n\n", system.sysname,
           system.release, system.machine, gnu_get_libc_version());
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

/* A software renderer is tested only where there is nothing else. */
static void run_self_tests(struct findings *findings, struct journal_file *journal,
                           const char *folder)
{
    unsigned tested = 0;
    for (int software = 0; software <= 1 && !tested; software++) {
        for (unsigned gpu = 0; gpu < findings->gpu_count; gpu++) {
            if (findings->gpus[gpu].is_software == software && findings->gpus[gpu].can_be_timed) {
                check_self_test(findings, gpu, journal, folder);
                tested++;
            }
        }
    }
    if (!tested)
        finding(findings, VERDICT_FAILURE, "self-test", "no GPU can run it");
}

static void examine(struct findings *findings, bool self_test, const char *folder)
{
    struct manifests manifests;
    manifests_find(&manifests);
    check_manifests(findings, &manifests);
    check_settings(findings);
    findings_gather_apart(findings, "kernel", check_amdgpu, 0);

    struct error error;
    struct journal_file journal;
    if (journal_file_create(&journal, &error) < 0) {
        finding(findings, VERDICT_FAILURE, "layer", "%s", error.text);
        return;
    }
    drop_other_settings();
    environment_enable_layer(&manifests);
    findings_gather_apart(findings, "driver", check_vulkan, 0);
    if (check_layer_loaded(findings, &manifests, &journal) && self_test)
        run_self_tests(findings, &journal, folder);
    journal_file_remove(&journal);
}

static int doctor(const struct arguments *arguments)
{
    bool self_test = argument_text(arguments, "self-test") != NULL;
    const char *folder = argument_text(arguments, "output");
    if (folder && !self_test)
        return usage_error(arguments->command, "--output is for --self-test");
    struct findings *findings = findings_create();
    if (!findings) {
        message("out of memory");
        return EXIT_FAILURE;
    }

    print_system();
    examine(findings, self_test, folder);
    unsigned failures = findings->counts[VERDICT_FAILURE];
    unsigned warnings = findings->counts[VERDICT_WARNING];
    printf("\n%u failure%s, %u warning%s.", failures, plural(failures), warnings, plural(warnings));
    puts(failures    ? ""
         : self_test ? " The self-test passed."
                     : " `sqtt-capture doctor --self-test` takes a capture and checks it.");
    findings_destroy(findings);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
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
            {"self-test", NULL,
             "Also capture two known dispatches on each GPU, and check the waves, markers and "
             "shader in the file. Where thread traces cannot run, timing mode is checked."},
            {"output", "DIR", "Keep the self-test's captures in this folder."},
            {0},
        },
    .run = doctor,
};
