/* SPDX-License-Identifier: MIT */
/* A subcommand describes itself once; parsing, --help, the manual and completion follow from it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "settings/parse.h"
#include "util/message.h"

/* Beside EXIT_SUCCESS and EXIT_FAILURE. */
#define EXIT_USAGE 2
#define ANY_NUMBER SIZE_MAX
#define MAX_OPTIONS 32

struct arguments;

struct subcommand {
    const char *name;
    const char *operands; /* as in the usage line: "FILE..." */
    size_t min_operands, max_operands;
    const char *summary;     /* one short line without a full stop */
    const char *description; /* sentences; a newline starts a paragraph */
    /* Ends with an empty entry; may be NULL. Lists of words are checked before `run` is called, and
     * an option called "output" is also -o. */
    const struct option_text *options;
    /* For an option that takes "KEYS": the words that commas may join, as "pass|label". */
    const char *(*list_keys)(void);
    /* Its options are the settings, and they end at the first operand. */
    bool launches_program;
    /* Returns the exit status. main() flushes stdout and reports a failure to write it. */
    int (*run)(const struct arguments *arguments);
};

struct arguments {
    const struct subcommand *command;
    const char *values[MAX_OPTIONS]; /* by option: NULL if not given, "" for a flag */
    char **operands;                 /* ends with NULL */
    size_t operand_count;
    bool wants_help;
};

/* Ends with NULL. */
extern const struct subcommand *const commands[];

/* The option at `index`, or NULL just past the last. */
const struct option_text *command_option(const struct subcommand *command, size_t index);

/* Whether it is also -o. */
static inline bool option_has_letter(const struct option_text *option)
{
    return strcmp(option->name, "output") == 0;
}

/* `argv` starts at the command's name. Returns 0, or EXIT_USAGE after a message. */
int arguments_parse(struct arguments *arguments, const struct subcommand *command, int argc,
                    char **argv);

/* The option's value, else its fallback, which may be NULL. Not NULL for a flag that was given. */
const char *argument_text(const struct arguments *arguments, const char *name);
/* The position of that value in the option's list of words; 0 if there is no value. */
unsigned argument_choice(const struct arguments *arguments, const char *name);
/* Leaves `number` alone if there is no value. Returns 0, or EXIT_USAGE after a message. */
int argument_number(const struct arguments *arguments, const char *name, uint64_t *number);

/* Gives the message with a pointer to the command's --help, and returns EXIT_USAGE. */
int usage_error(const struct subcommand *command, const char *format, ...) PRINTF_LIKE(2, 3);

/* For commands that print data: argument_choice(arguments, "format") is an `enum format`. */
#define FORMAT_OPTION                                                                              \
    {                                                                                              \
        "format", "text|csv|json", "How the result is printed.", "text"                            \
    }
