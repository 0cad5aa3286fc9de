/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "control/journal.h"
#include "launch/child.h"
#include "launch/environment.h"
#include "launch/journal_file.h"
#include "launch/summary.h"
#include "util/output.h"

/* As env(1) and the shells. */
#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127

static bool is_assignment(const char *word)
{
    size_t length = strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    return length > 0 && word[length] == '=';
}

/* Puts the leading VAR=value words into the environment. NULL after a message. */
static char **find_program(const struct arguments *arguments)
{
    char **word = arguments->operands;
    while (*word && is_assignment(*word))
        putenv(*word++);
    if (*word && strcmp(*word, "--") == 0) {
        word++;
    } else if (*word && **word == '-' && word != arguments->operands) {
        usage_error(arguments->command, "put %s before the VAR=value words", *word);
        return NULL;
    }
    if (!*word)
        usage_error(arguments->command, "run needs a program to launch");
    return *word ? word : NULL;
}

/* Returns 0 with the program's wait status, or the wrapper's own exit status. */
static int launch(char **program, const struct settings *settings, int *wait_status)
{
    struct manifests manifests;
    manifests_find(&manifests);
    environment_enable_layer(&manifests);

    struct error error;
    struct journal_file journal;
    bool has_journal = journal_file_create(&journal, &error) == 0;
    if (has_journal)
        journal_announce_wrapper(fileno(journal.file));
    else
        message("the files written will not be counted: %s", error.text);

    int result = child_run(program, wait_status);
    if (result < 0)
        message("cannot run %s: %s", program[0], strerror(-result));
    if (has_journal) {
        journal_file_await_guardians(&journal);
        journal_file_read(&journal);
        if (result == 0)
            summary_tell(&journal, settings, &manifests, program[0]);
        journal_file_remove(&journal);
    }
    return result == 0 ? 0 : result == -ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

static int run(const struct arguments *arguments)
{
    char **program = find_program(arguments);
    if (!program)
        return EXIT_USAGE;

    struct error error;
    struct settings settings;
    int result = settings_read(&settings, arguments->values, &error);
    /* Steam hides stderr, so the log gets even a usage error. The layer reports a bad log file. */
    if (settings.log_file)
        message_log_to(settings.log_file);
    settings_warn_of_unknown_variables();

    int status, wait_status = 0;
    if (result < 0) {
        status = usage_error(arguments->command, "%s", error.text);
    } else {
        /* Steam's container shares only folders that exist. The layer reports a bad one. */
        output_check_folder(settings.output, &error);
        environment_pass_settings(&settings, arguments->values);
        status = launch(program, &settings, &wait_status);
    }
    settings_finish(&settings);
    return status ? status : child_pass_status_on(wait_status);
}

const struct subcommand run_command = {
    .name = "run",
    .operands = "[VAR=value...] [--] PROGRAM [ARGUMENT...]",
    .max_operands = ANY_NUMBER,
    .summary = "Launch a program with the layer",
    .description =
        "Launches PROGRAM with the layer, which also loads into every Vulkan program that it "
        "starts, and ends by counting the files written. Signals and the exit status are passed "
        "on. As a Steam launch option: sqtt-capture run --hotkey F9 %command%\n"
        "Each option --some-name is also the variable SQTT_CAPTURE_SOME_NAME, over which it wins. "
        "`sqtt-capture trigger` works with or without the triggers below.",
    .launches_program = true,
    .run = run,
};
