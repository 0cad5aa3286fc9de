/* SPDX-License-Identifier: MIT */
#include "command.h"

#include <assert.h>
#include <getopt.h>
#include <stdarg.h>
#include <string.h>

#include "context/format.h"
#include "settings/settings.h"

/* getopt_long() returns this plus the option's index. */
#define FIRST_OPTION_CODE 256

const struct option_text *command_option(const struct subcommand *command, size_t index)
{
    if (command->launches_program)
        return index < settings_table_length ? &settings_table[index].option : NULL;
    return command->options && command->options[index].name ? &command->options[index] : NULL;
}

int usage_error(const struct subcommand *command, const char *format, ...)
{
    struct error error;
    va_list values;
    va_start(values, format);
    vsnprintf(error.text, sizeof(error.text), format, values);
    va_end(values);
    message("%s (see `sqtt-capture %s --help`)", error.text, command->name);
    return EXIT_USAGE;
}

/* The option's index, or SIZE_MAX. */
static size_t find_option(const struct subcommand *command, const char *name)
{
    const struct option_text *option;
    for (size_t i = 0; (option = command_option(command, i)); i++) {
        if (strcmp(option->name, name) == 0)
            return i;
    }
    return SIZE_MAX;
}

static int refuse_option(const struct subcommand *command, const char *word)
{
    if (optopt >= FIRST_OPTION_CODE || optopt == 'h')
        return usage_error(command, "%.*s takes no value", (int)strcspn(word, "="), word);
    if (optopt)
        return usage_error(command, "unknown option -%c", optopt);

    const char *typed = word + 2, *nearest = NULL;
    size_t length = strcspn(typed, "="), least = SIZE_MAX;
    const struct option_text *option;
    for (size_t i = 0; (option = command_option(command, i)); i++) {
        size_t distance = misspelling_distance(typed, length, option->name);
        if (distance < least) {
            least = distance;
            nearest = option->name;
        }
    }
    if (nearest)
        return usage_error(command, "unknown option --%.*s; did you mean --%s?", (int)length, typed,
                           nearest);
    return usage_error(command, "unknown option --%.*s", (int)length, typed);
}

static int store_option(struct arguments *arguments, size_t index, const char *value)
{
    const struct subcommand *command = arguments->command;
    const struct option_text *option = command_option(command, index);
    if (command->launches_program) {
        /* Taking the last of "--frame 5 --frame 9" would silently lose a capture. */
        if (arguments->values[index] && settings_table[index].type == SETTING_RANGES)
            return usage_error(command, "--%s is given twice: give one list, such as %s,%s",
                               option->name, arguments->values[index], value);
    } else if (value && strchr(option->argument, '|') &&
               !parse_choice(value, option->argument, &(unsigned){0})) {
        return usage_error(command, "--%s cannot be \"%s\": it takes one of %s", option->name,
                           value, option->argument);
    }
    arguments->values[index] = value ? value : "";
    return 0;
}

static bool is_context_of(const char *path, const char *capture)
{
    char context[PATH_MAX];
    return strcmp(path, capture) != 0 && context_path_of(capture, context) &&
           strcmp(path, context) == 0;
}

/* A pattern such as game_*_frame5.* gives a capture beside its context file, which the reader finds
 * by itself. Returns how many operands are left. */
static int drop_context_files(int count, char **operands)
{
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (!(kept > 0 && is_context_of(operands[i], operands[kept - 1])) &&
            !(i + 1 < count && is_context_of(operands[i], operands[i + 1])))
            operands[kept++] = operands[i];
    }
    operands[kept] = NULL;
    return kept;
}

static int take_operands(struct arguments *arguments, int count, char **operands)
{
    const struct subcommand *command = arguments->command;
    arguments->operands = operands;
    arguments->operand_count =
        (size_t)(command->launches_program ? count : drop_context_files(count, operands));
    if (arguments->operand_count < command->min_operands)
        return usage_error(command, "%s needs %s", command->name, command->operands);
    if (arguments->operand_count > command->max_operands)
        return usage_error(command, "unexpected argument \"%s\"", operands[command->max_operands]);
    return 0;
}

int arguments_parse(struct arguments *arguments, const struct subcommand *command, int argc,
                    char **argv)
{
    *arguments = (struct arguments){.command = command};
    struct option options[MAX_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    const struct option_text *option;
    for (size_t i = 0; (option = command_option(command, i)); i++) {
        assert(i < MAX_OPTIONS);
        options[i + 1] = (struct option){option->name, option->argument != NULL, NULL,
                                         FIRST_OPTION_CODE + (int)i};
    }

    size_t output = find_option(command, "output");
    const char *letters = command->launches_program ? "+:ho:" : output != SIZE_MAX ? ":ho:" : ":h";
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (code == 'h') {
            arguments->wants_help = true;
            return 0;
        }
        if (code == ':')
            return usage_error(command, "%s needs a value", argv[optind - 1]);
        if (code == '?')
            return refuse_option(command, argv[optind - 1]);
        size_t index = code == 'o' ? output : (size_t)(code - FIRST_OPTION_CODE);
        if (store_option(arguments, index, optarg))
            return EXIT_USAGE;
    }
    return take_operands(arguments, argc - optind, argv + optind);
}

const char *argument_text(const struct arguments *arguments, const char *name)
{
    size_t index = find_option(arguments->command, name);
    assert(index != SIZE_MAX);
    const char *value = arguments->values[index];
    return value ? value : command_option(arguments->command, index)->fallback;
}

unsigned argument_choice(const struct arguments *arguments, const char *name)
{
    const struct subcommand *command = arguments->command;
    const char *text = argument_text(arguments, name);
    unsigned choice = 0;
    if (text)
        parse_choice(text, command_option(command, find_option(command, name))->argument, &choice);
    return choice;
}

int argument_number(const struct arguments *arguments, const char *name, uint64_t *number)
{
    const char *text = argument_text(arguments, name);
    if (!text || parse_number(text, "", number))
        return 0;
    return usage_error(arguments->command, "--%s cannot be \"%s\": it takes a whole number", name,
                       text);
}
