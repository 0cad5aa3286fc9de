/* SPDX-License-Identifier: MIT */
#include "help.h"

#include <string.h>

#include "settings/settings.h"

#define LINE_WIDTH 80
#define OPTION_HELP_INDENT 8

/* Continues the line at `column`, and returns the column reached. */
static size_t print_wrapped(const char *text, size_t indent, size_t column)
{
    while (*text) {
        size_t length = strcspn(text, " \n");
        if (column && column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        size_t gap = column ? 1 : indent;
        printf("%*s%.*s", (int)gap, "", (int)length, text);
        column += gap + length;
        text += length;
        if (*text == '\n') {
            fputs("\n\n", stdout);
            column = 0;
        }
        text += *text != '\0';
    }
    return column;
}

static void print_option(const struct option_text *option)
{
    printf("  %s--%s", option_has_letter(option) ? "-o, " : "", option->name);
    if (option->argument)
        printf(" %s", option->argument);
    putchar('\n');
    size_t column = print_wrapped(option->help, OPTION_HELP_INDENT, 0);
    if (option->fallback) {
        char fallback[64];
        snprintf(fallback, sizeof(fallback), "[default: %s]", option->fallback);
        print_wrapped(fallback, OPTION_HELP_INDENT, column);
    }
    putchar('\n');
}

void help_print_command(const struct subcommand *command)
{
    printf("Usage: sqtt-capture %s%s%s%s\n\n", command->name,
           command_option(command, 0) ? " [options]" : "", *command->operands ? " " : "",
           command->operands);
    print_wrapped(command->description, 0, 0);
    putchar('\n');

    const struct option_text *option;
    for (size_t i = 0; (option = command_option(command, i)); i++) {
        const char *heading = i == 0 ? "Options" : NULL;
        if (command->launches_program)
            heading = settings_table[i].heading;
        if (heading)
            printf("\n%s:\n", heading);
        print_option(option);
    }
}

void help_print_overview(FILE *out)
{
    fputs("sqtt-capture: " TOOL_SUMMARY "\n\nUsage: sqtt-capture COMMAND [options] ...\n\n", out);
    for (const struct subcommand *const *command = commands; *command; command++)
        fprintf(out, "  %-9s%s\n", (*command)->name, (*command)->summary);
    fputs("\nFor example: sqtt-capture run --frame 100 -- vkcube\n"
          "`sqtt-capture COMMAND --help` describes a command; --version prints the version.\n",
          out);
}
