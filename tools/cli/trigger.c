/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "control/remote.h"
#include "settings/settings.h"
#include "util/clock.h"

/* A script may trigger a program that it has only just started. */
#define DEFAULT_WAIT_NS (3 * NS_PER_SECOND)
#define SEARCH_INTERVAL_US 50000

struct options {
    pid_t pid; /* 0: the only candidate */
    uint64_t count, timeout_ns;
};

static int read_options(const struct arguments *arguments, struct options *options)
{
    const struct subcommand *command = arguments->command;
    const char *pid = arguments->operands[0], *timeout = argument_text(arguments, "timeout");
    uint64_t number = 0;
    if (pid && (!parse_number(pid, "", &number) || number == 0 || number > INT_MAX))
        return usage_error(command, "\"%s\" is no process id; without one, candidates are listed",
                           pid);
    *options = (struct options){.pid = (pid_t)number};

    if (argument_number(arguments, "count", &options->count))
        return EXIT_USAGE;
    if (argument_text(arguments, "count") && (options->count == 0 || options->count > MAX_COUNT))
        return usage_error(command, "--count takes a whole number from 1 to %u", MAX_COUNT);
    if (timeout && (!parse_time(timeout, NS_PER_SECOND, &options->timeout_ns) ||
                    options->timeout_ns < NS_PER_MS))
        return usage_error(command, "--timeout cannot be \"%s\": it takes a time such as 30s",
                           timeout);
    return 0;
}

static int check_process(pid_t pid, struct error *error)
{
    if (kill(pid, 0) == 0)
        return 0;
    if (errno == EPERM)
        return error_set(error, -EPERM, "process %d is another user's; only they may trigger it",
                         pid);
    return error_set(error, -ESRCH, "there is no process %d", pid);
}

static int find_candidates(const struct options *options, uint64_t start_ns, remote_list *found,
                           struct error *error)
{
    uint64_t wait_ns = options->timeout_ns ? options->timeout_ns
                       : options->pid      ? DEFAULT_WAIT_NS
                                           : 0;
    for (;; usleep(SEARCH_INTERVAL_US)) {
        int result = options->pid ? check_process(options->pid, error) : 0;
        if (result == 0)
            result = remote_find(options->pid, found, error);
        if (result < 0 || found->count)
            return result;
        if (monotonic_ns() - start_ns >= wait_ns)
            break;
    }

    static const char cure[] = "A program takes them from its own user, once it has submitted "
                               "work, if it was started with `sqtt-capture run` or SQTT_CAPTURE=1 "
                               "and passes --process";
    if (options->pid)
        return error_set(error, -ENOENT, "process %d takes no requests, nor does any below it. %s",
                         options->pid, cure);
    return error_set(error, -ENOENT, "no process takes requests. %s", cure);
}

static int capture(const struct remote *remote, const struct options *options, uint64_t start_ns)
{
    uint64_t left_ns = options->timeout_ns, spent_ns = monotonic_ns() - start_ns;
    if (left_ns)
        left_ns = left_ns > spent_ns + NS_PER_MS ? left_ns - spent_ns : NS_PER_MS;

    struct error error;
    char path[PATH_MAX];
    if (remote_capture(remote, options->count, left_ns, path, &error) < 0) {
        message("%s (%d): %s", remote->program, remote->pid, error.text);
        return EXIT_FAILURE;
    }
    if (isatty(STDOUT_FILENO))
        text_make_printable(path);
    puts(path);
    return EXIT_SUCCESS;
}

static int trigger(const struct arguments *arguments)
{
    struct options options = {0};
    if (read_options(arguments, &options))
        return EXIT_USAGE;

    int status = EXIT_FAILURE;
    struct error error;
    remote_list found = {0};
    uint64_t start_ns = monotonic_ns();
    if (find_candidates(&options, start_ns, &found, &error) < 0) {
        message("%s", error.text);
    } else if (found.count == 1) {
        status = capture(&found.items[0], &options, start_ns);
    } else {
        message("%zu processes take requests; name one:", found.count);
        for (size_t i = 0; i < found.count; i++)
            message("  sqtt-capture trigger %-8d # %s", found.items[i].pid, found.items[i].program);
    }
    free(found.items);
    return status;
}

const struct subcommand trigger_command = {
    .name = "trigger",
    .operands = "[PID]",
    .max_operands = 1,
    .summary = "Take a capture in a running program",
    .description =
        "Takes a capture in a program that runs with the layer, waits for the file, and prints its "
        "path. PID may also be a process above the program, such as the wrapper or a launcher. "
        "Without PID it takes the only candidate, or lists them. Only the user who runs a program "
        "can trigger it.",
    .options =
        (const struct option_text[]){
            {"count", "N",
             "How many frames or submissions in a row to capture, instead of the program's "
             "setting."},
            {"timeout", "TIME",
             "Wait this long, such as 30s, for the program to start its work and finish the file. "
             "Without it, the wait for the file has no limit."},
            {0},
        },
    .run = trigger,
};
