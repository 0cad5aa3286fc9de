/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "help.h"

static const struct subcommand *find_command(const char *name)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (const struct subcommand *const *command = commands; *command; command++) {
        size_t distance = misspelling_distance(name, strlen(name), (*command)->name);
        if (distance == 0)
            return *command;
        if (distance < least) {
            least = distance;
            nearest = (*command)->name;
        }
    }
    if (nearest)
        message("unknown command \"%s\"; did you mean %s?", name, nearest);
    else
        message("unknown command \"%s\"; `sqtt-capture run` launches a program, and "
                "`sqtt-capture --help` lists the other commands",
                name);
    return NULL;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("sqtt-capture " SQTT_CAPTURE_VERSION);
        return EXIT_SUCCESS;
    }
    bool wants_help = parse_choice(argv[1], "help|--help|-h", &(unsigned){0});
    if (wants_help && argc == 2) {
        help_print_overview(stdout);
        return EXIT_SUCCESS;
    }

    const struct subcommand *command = find_command(argv[wants_help ? 2 : 1]);
    struct arguments arguments;
    if (!command || (!wants_help && arguments_parse(&arguments, command, argc - 1, argv + 1)))
        return EXIT_USAGE;
    if (wants_help || arguments.wants_help) {
        help_print_command(command);
        return EXIT_SUCCESS;
    }
    return command->run(&arguments);
}

/* With stderr closed, the next file that is opened would get its number, and then the messages.
 * The same holds for a program that `run` starts, so it inherits this one. */
static void ensure_stderr(void)
{
    if (fcntl(STDERR_FILENO, F_GETFD) >= 0)
        return;
    int null = open("/dev/null", O_WRONLY);
    if (null >= 0 && null != STDERR_FILENO) {
        dup2(null, STDERR_FILENO);
        close(null);
    }
}

int main(int argc, char **argv)
{
    ensure_stderr();
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        message("cannot write the output: %s", strerror(errno));
        return status ? status : EXIT_FAILURE;
    }
    return status;
}
