/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "input.h"
#include "output/destination.h"
#include "present/page.h"
#include "present/shaders/cards.h"
#include "present/shaders/tables.h"
#include "present/view.h"
#include "reader/groupings.h"
#include "rgp/reader.h"
#include "selection.h"

#define OVERVIEW_KINDS                                                                             \
    (ROWS_ALL | ROW(DIMENSION_DRAW) | ROW(ROWS_HITCH) | ROW(ROWS_CALL) | ROW(ROWS_QUEUE_EVENT))
/* The dimensions whose names can be combined. */
#define COMBINABLE_KINDS (ROW(DIMENSION_DRAW) - 1)

/* What --by asks for. */
struct grouping {
    unsigned kinds;
    bool has_pattern;
    regex_t label_pattern;
};

/* ROW() of the kind, or 0. */
static unsigned find_kind(const char *text, size_t length)
{
    char word[32];
    snprintf(word, sizeof(word), "%.*s", (int)length, text);
    if (parse_choice(word, "all", &(unsigned){0}))
        return OVERVIEW_KINDS;
    for (unsigned kind = 0; kind < ROWS_KIND_COUNT; kind++) {
        if (kind != DIMENSION_COMBINED && parse_choice(word, view_kinds[kind].word, &(unsigned){0}))
            return ROW(kind);
    }
    return 0;
}

static const char *list_keys(void)
{
    static char words[256];
    char *end = stpcpy(words, "all");
    for (unsigned kind = 0; kind < ROWS_KIND_COUNT; kind++) {
        if (kind != DIMENSION_COMBINED)
            end = stpcpy(stpcpy(end, "|"), view_kinds[kind].word);
    }
    return words;
}

static int refuse_key(const struct subcommand *command, const char *text, size_t length)
{
    return usage_error(command, "--by cannot be \"%.*s\": it takes one of %s", (int)length, text,
                       list_keys());
}

static int read_pattern(const struct subcommand *command, const char *pattern,
                        struct grouping *grouping)
{
    int code = regcomp(&grouping->label_pattern, pattern, REG_EXTENDED);
    grouping->has_pattern = code == 0;
    if (code == 0)
        return EXIT_SUCCESS;
    char cause[128];
    regerror(code, &grouping->label_pattern, cause, sizeof(cause));
    return usage_error(command, "--by label=%s is not a regular expression: %s", pattern, cause);
}

/* A pattern may hold commas, so it takes the rest of the text. */
static int read_grouping(const struct arguments *arguments, struct grouping *grouping)
{
    for (const char *text = argument_text(arguments, "by");; text++) {
        size_t length = strcspn(text, ",=");
        unsigned kind = find_kind(text, length);
        if (!kind)
            return refuse_key(arguments->command, text, length);
        if (grouping->kinds && (grouping->kinds | kind) & ~COMBINABLE_KINDS)
            return usage_error(arguments->command, "--by combines only label, pipeline, type, "
                                                   "queue, frame, pass, size and shaders");
        grouping->kinds |= kind;
        text += length;
        if (*text == '=')
            return kind == ROW(DIMENSION_LABEL)
                       ? read_pattern(arguments->command, text + 1, grouping)
                       : usage_error(arguments->command, "--by takes a pattern only for label");
        if (*text == '\0')
            return EXIT_SUCCESS;
    }
}

static bool selects_events(const struct arguments *arguments)
{
    return argument_text(arguments, "pipeline") || argument_text(arguments, "event");
}

/* The options about shaders choose a table if --by does not. */
static int choose_shader_table(const struct arguments *arguments, struct grouping *grouping)
{
    bool selects = selects_events(arguments);
    if ((!selects && !argument_text(arguments, "code")) || grouping->kinds & ROWS_OF_SHADERS)
        return EXIT_SUCCESS;
    if (grouping->kinds != OVERVIEW_KINDS)
        return usage_error(arguments->command,
                           "--pipeline, --event and --code go with --by instruction, listing or "
                           "stage; --filter picks the rows of other tables");
    grouping->kinds = ROW(selects ? ROWS_LISTING : ROWS_INSTRUCTION);
    return EXIT_SUCCESS;
}

static int print(struct view view, const struct grouping *grouping, struct profile *profile,
                 enum format format, struct error *error)
{
    view.is_overview = grouping->kinds == OVERVIEW_KINDS;
    view.combined =
        !view.is_overview && grouping->kinds & (grouping->kinds - 1) ? grouping->kinds : 0;
    view.kinds = view.combined ? ROW(DIMENSION_COMBINED) : grouping->kinds;
    if ((grouping->has_pattern && !profile_group_labels(profile, &grouping->label_pattern)) ||
        (view.combined && !profile_group_combined(profile, view.combined)) ||
        (view.kinds & ROW(DIMENSION_DRAW) && !profile_group_draws(profile)))
        return profile_out_of_memory(error);
    return view_print(view, profile, stdout, format, error);
}

/* Whether the capture has both instruction tokens and code. */
static bool has_hot_spots(const struct profile *profile)
{
    const struct analysis *trace = profile->trace;
    return trace && trace->container && trace->container->code_objects.count > 0 &&
           analysis_has_instructions(trace);
}

static int require_counters(const char *path, const struct profile *profile)
{
    const struct analysis *trace = profile->trace;
    if (profile->counters.sample_count > 0)
        return EXIT_SUCCESS;
    message("%s has no cache counters%s", path,
            !trace || !trace->container ? ": only a thread trace's .rgp file has them"
            : trace->container->counters.sample_count > 0
                ? " that can be used, as nothing relates their times to the trace's"
                : ": they need GFX10 or later and `run --counters on`, and the capture's message "
                  "says if they failed");
    return EXIT_FAILURE;
}

/* A timing file has no machine code, so the driver's statistics are all of its shaders' cards. */
static int open_cards(const struct arguments *arguments, struct grouping *grouping,
                      struct profile *profile, struct cards *cards)
{
    bool is_for_page = argument_text(arguments, "html") != NULL;
    if (!is_for_page && !(grouping->kinds & (ROW(ROWS_STAGE) | ROW(ROWS_STATISTIC))))
        return EXIT_SUCCESS;
    struct error error;
    if (!cards_collect(cards, profile, CARD_FROM_DRIVER))
        return exit_status(profile_out_of_memory(&error), &error);
    if (!profile->trace && grouping->kinds == ROW(ROWS_STAGE) && !selects_events(arguments))
        grouping->kinds = ROW(ROWS_STATISTIC);
    if (is_for_page || cards->facts.count > 0 || grouping->kinds != ROW(ROWS_STATISTIC))
        return EXIT_SUCCESS;
    message("%s has no statistics of its shaders; capture with --shader-details on, on a driver "
            "that gives them, and keep the .jsonl file beside it",
            arguments->operands[0]);
    return EXIT_FAILURE;
}

static int report(const struct arguments *arguments, struct grouping *grouping, size_t top)
{
    struct cards cards = {0};
    struct shader_view shaders = {0};
    struct view view = {
        .print_shaders = print_shader_table,
        .shaders = &shaders,
        .cards = &cards,
        .path = arguments->operands[0],
        .top = top,
        .filter = argument_text(arguments, "filter"),
        .frame_option = argument_text(arguments, "frame"),
        .with_counters = argument_text(arguments, "counters") != NULL,
    };
    const struct destination page = {
        .path = argument_text(arguments, "html"),
        .input = view.path,
        .force = argument_text(arguments, "force") != NULL,
    };
    struct profile profile;
    int status = input_open(arguments, 0, &profile);
    if (status == EXIT_SUCCESS)
        status = input_require_figures(view.path, &profile);
    if (status == EXIT_SUCCESS && view.with_counters)
        status = require_counters(view.path, &profile);
    if (status == EXIT_SUCCESS)
        status = open_cards(arguments, grouping, &profile, &cards);
    if (status == EXIT_SUCCESS &&
        (grouping->kinds & ROWS_OF_SHADERS || (page.path && has_hot_spots(&profile))))
        status = selection_open(arguments, &profile,
                                page.path || grouping->kinds != ROW(ROWS_STAGE), &shaders);
    if (status == EXIT_SUCCESS) {
        struct error error;
        enum format format = argument_choice(arguments, "format");
        /* The listing comes with the statistics. */
        if (page.path)
            view.kinds = shaders.hotspots        ? ROW(ROWS_LISTING)
                         : cards.facts.count > 0 ? ROW(ROWS_STATISTIC)
                                                 : 0;
        int result = page.path ? page_write(&page, &profile, view, &error)
                               : print(view, grouping, &profile, format, &error);
        status = exit_status(result, &error);
    }
    shader_view_finish(&shaders);
    cards_finish(&cards);
    profile_finish(&profile);
    return status;
}

static int run(const struct arguments *arguments)
{
    size_t top;
    struct grouping grouping = {0};
    int status = input_top(arguments, &top);
    if (status == EXIT_SUCCESS)
        status = read_grouping(arguments, &grouping);
    if (status == EXIT_SUCCESS && argument_text(arguments, "html") &&
        (grouping.kinds != OVERVIEW_KINDS || argument_text(arguments, "filter")))
        message("--by and --filter do not change the page, which has its own tabs and filter");
    if (status == EXIT_SUCCESS)
        status = choose_shader_table(arguments, &grouping);
    if (status == EXIT_SUCCESS)
        status = report(arguments, &grouping, top);
    if (grouping.has_pattern)
        regfree(&grouping.label_pattern);
    return status;
}

const struct subcommand report_command = {
    .name = "report",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Show where the GPU time of a capture went",
    .description =
        "Reads an .rgp file, a raw .sqtt stream or a timing .csv. It opens with how long frames "
        "take, what bounds them, the top passes and the hitches. Tables follow, the longest row "
        "first. Traces also give waves, occupancy and the instruction mix.\n"
        "A row's time is how long at least one of its events ran, so overlapping work counts once.",
    .options =
        (const struct option_text[]){
            FORMAT_OPTION,
            TOP_OPTION,
            {"by", "KEYS",
             "Which table is printed: pass, label, pipeline, type, queue, frame, size or shaders, "
             "which commas combine; or draw, event, barrier, gap, hitch, call or queue_event; or, "
             "for shaders, stage, statistic and, in a thread trace, instruction or listing. As the "
             "last key, label=PATTERN groups labels by what a regular expression matches.",
             "all"},
            {"filter", "TEXT", "Print only the rows with this text in a name, in any letter case."},
            {"counters", NULL,
             "Show a trace's cache hit rates, memory traffic and LDS conflicts in place of its "
             "waves. CSV, JSON and the page always have both."},
            FRAME_OPTION,
            SELECTION_OPTIONS,
            {"html", "PAGE",
             "Instead of printing, write one self-contained page with a timeline and every row."},
            FORCE_OPTION,
            {0},
        },
    .list_keys = list_keys,
    .run = run,
};
