/* SPDX-License-Identifier: MIT */
/* Run by the build: prints the man page, the bash completion or docs/settings.md from the tables
 * that the command itself uses. */
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "help.h"
#include "settings/settings.h"

static const struct option_text other_variables[] = {
    {ENABLE_VARIABLE, NULL,
     "Set to exactly 1, it turns the layer on, as does VK_INSTANCE_LAYERS=" LAYER_NAME "."},
    {DISABLE_VARIABLE, NULL, "Set to anything, even 0, it keeps the layer off."},
    {JOURNAL_VARIABLE, NULL,
     "Set by sqtt-capture run: the file through which the layer reports back to it."},
};

static const char value_rules[] =
    "Each option of sqtt-capture run is also a variable, which the layer reads with or without the "
    "wrapper. The option wins, and an empty variable counts as not set. Case and surrounding "
    "spaces do not matter in words, sizes and times. A relative path starts where the wrapper, or "
    "else the program, was started. Given a bad value, the wrapper exits with status 2 before it "
    "launches "
    "anything; the layer names the variable and stays passive.";

static void print_roff(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        const char *escaped = *text == '-'    ? "\\-"
                              : *text == '\\' ? "\\e"
                              : *text == '`'  ? "\\(dq"
                              : *text == '\n' ? "\n.PP\n\\&"
                                              : NULL;
        if (escaped)
            fputs(escaped, stdout);
        else
            putchar(*text);
    }
}

static void print_roff_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_roff(text);
    fputs(after, stdout);
}

static void print_man_option(const struct option_text *option, const struct setting *setting)
{
    if (setting && setting->heading)
        print_roff_between(".PP\n.I \"", setting->heading, "\"\n");
    printf(".TP\n\\fB%s", option_has_letter(option) ? "\\-o, " : "");
    print_roff_between("\\-\\-", option->name, "\\fR");
    if (option->argument)
        print_roff_between(" \\fI", option->argument, "\\fR");
    if (setting)
        printf(" (%s)", setting_variable(setting).text);
    print_roff_between("\n", option->help, "\n");
    if (option->fallback)
        print_roff_between("Default: \\fB", option->fallback, "\\fR\n");
}

static void print_man_page(void)
{
    puts(".TH SQTT\\-CAPTURE 1 \"\" \"sqtt\\-capture " SQTT_CAPTURE_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\nsqtt\\-capture \\- " TOOL_SUMMARY "\n.SH SYNOPSIS");
    for (const struct subcommand *const *command = commands; *command; command++) {
        printf("\\fBsqtt\\-capture %s\\fR [options] ", (*command)->name);
        print_roff_between("", (*command)->operands, "\n.br\n");
    }
    puts(".SH DESCRIPTION\nThe Vulkan layer " LAYER_NAME " captures the GPU work of an unmodified "
         "program: as a thread trace for Radeon GPU Profiler on AMD GPUs, or as the time of each "
         "command on any GPU. This command launches programs with the layer and reads its files.\n"
         ".SH COMMANDS");
    for (const struct subcommand *const *command = commands; *command; command++) {
        printf(".SS %s\n", (*command)->name);
        print_roff_between("", (*command)->description, "\n");
        const struct option_text *option;
        for (size_t i = 0; (option = command_option(*command, i)); i++)
            print_man_option(option, (*command)->launches_program ? &settings_table[i] : NULL);
    }
    print_roff_between(".SH ENVIRONMENT\n", value_rules, "\n");
    for (size_t i = 0; i < ARRAY_LENGTH(other_variables); i++) {
        printf(".TP\n.B %s\n", other_variables[i].name);
        print_roff_between("", other_variables[i].help, "\n");
    }
    puts(".SH EXIT STATUS\n0 on success, 1 on failure and 2 for a usage error. \\fBrun\\fR passes "
         "on the program's status, or gives 127 if it is not found and 126 if it cannot be "
         "executed.\n"
         ".SH EXAMPLES\n.nf");
    print_roff_between("", "sqtt-capture run --frame 100 -- vkcube", "\n");
    print_roff_between("", "sqtt-capture run --submit all --mode timing -- ./compute-job", "\n");
    print_roff_between("", "sqtt-capture report \"$(sqtt-capture trigger)\"", "\n.fi\n");
}

/* The cases of two functions; completion.bash has the logic. */
static void print_completion_tables(void)
{
    printf("# bash completion for sqtt-capture\n\n_sqtt_capture_commands() { echo");
    for (const struct subcommand *const *command = commands; *command; command++)
        printf(" %s", (*command)->name);
    puts("; }\n\n# One line for each option of a command: its name and what it takes.\n"
         "_sqtt_capture_options() {\n    case $1 in");
    for (const struct subcommand *const *command = commands; *command; command++) {
        printf("    %s) printf '%%s\\n' --help", (*command)->name);
        const struct option_text *option;
        for (size_t i = 0; (option = command_option(*command, i)); i++) {
            const char *argument = option->argument ? option->argument : "";
            if (strcmp(argument, "KEYS") == 0)
                printf(" '--%s %s,...'", option->name, (*command)->list_keys());
            else
                printf(" '--%s %s'", option->name, argument);
        }
        puts(" ;;");
    }
    puts("    esac\n}\n");
}

static void print_table_cell(const char *text)
{
    for (; *text; text++) {
        if (*text == '|' || *text == '*')
            putchar('\\');
        putchar(*text);
    }
}

static void print_settings_page(void)
{
    printf("# Settings\n\n<!-- Made from src/settings/table.c by `ninja -C build update-docs`. -->"
           "\n\n%s\n",
           value_rules);
    for (size_t i = 0; i < settings_table_length; i++) {
        const struct setting *setting = &settings_table[i];
        if (setting->heading)
            printf("\n## %s\n\n| Option and variable | Default | Meaning |\n|---|---|---|\n",
                   setting->heading);
        printf("| `--%s ", setting->option.name);
        print_table_cell(setting->option.argument);
        printf("`<br>`%s` | ", setting_variable(setting).text);
        if (setting->option.fallback)
            printf("`%s` ", setting->option.fallback);
        fputs("| ", stdout);
        print_table_cell(setting->option.help);
        puts(" |");
    }
    puts("\n## Other variables\n\n| Variable | Meaning |\n|---|---|");
    for (size_t i = 0; i < ARRAY_LENGTH(other_variables); i++)
        printf("| `%s` | %s |\n", other_variables[i].name, other_variables[i].help);
}

static bool copy_file(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    for (int c; (c = getc(file)) != EOF;)
        putchar(c);
    return fclose(file) == 0;
}

int main(int argc, char **argv)
{
    bool good = true;
    if (argc == 2 && strcmp(argv[1], "man") == 0) {
        print_man_page();
    } else if (argc == 2 && strcmp(argv[1], "settings") == 0) {
        print_settings_page();
    } else if (argc == 3 && strcmp(argv[1], "bash") == 0) {
        print_completion_tables();
        good = copy_file(argv[2]);
    } else {
        message("usage: manual man | settings | bash completion.bash");
        return EXIT_USAGE;
    }
    return good && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
