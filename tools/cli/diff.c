/* SPDX-License-Identifier: MIT */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "present/cells.h"
#include "present/shaders/card_changes.h"
#include "present/view.h"
#include "reader/compare.h"
#include "reader/decimal.h"
#include "reader/pipeline_names.h"

#define DEFAULT_THRESHOLD 5

struct diff {
    char *const *paths;
    struct profile profiles[2];
    struct comparison comparison;
    struct card_changes *shader_changes;
    struct comparison_limits limits;
    bool is_gate;
    size_t top;
    enum format format;
    struct notes notes;
};

struct diff_table {
    const struct diff *diff;
    const struct comparison_row *rows;
};

/* In the order of the columns in text. */
enum diff_column {
    KIND,
    PER_FRAME_A,
    PER_FRAME_B,
    PER_FRAME_CHANGE,
    PER_FRAME_PERCENT,
    CONFIRMED,
    VERDICT,
    FRAMES_A,
    FRAMES_B,
    INFERRED,
    NAME,
    NAME_B,
    MEDIAN_A,
    MEDIAN_B,
    SPREAD_A,
    SPREAD_B,
    MEDIAN_CHANGE,
    MEDIAN_PERCENT,
    SHADER_CHANGES, /* only in CSV */
    COLUMN_COUNT,
};

/* In CSV and JSON the columns of the first release keep their places. */
static const enum diff_column data_order[COLUMN_COUNT] = {
    KIND,           MEDIAN_A,      SPREAD_A,       FRAMES_A,         MEDIAN_B,          SPREAD_B,
    FRAMES_B,       MEDIAN_CHANGE, MEDIAN_PERCENT, VERDICT,          INFERRED,          NAME,
    NAME_B,         PER_FRAME_A,   PER_FRAME_B,    PER_FRAME_CHANGE, PER_FRAME_PERCENT, CONFIRMED,
    SHADER_CHANGES,
};

static size_t column_count(const struct diff *diff)
{
    return diff->format == FORMAT_CSV ? COLUMN_COUNT : SHADER_CHANGES;
}

static enum diff_column column_at(const struct diff *diff, size_t place)
{
    return diff->format == FORMAT_TEXT ? (enum diff_column)place : data_order[place];
}

/* B's name is given only where it differs, as for a pipeline whose shader was edited. */
static void fill_names(const struct diff *diff, const struct comparison_row *row,
                       struct cell *cells)
{
    size_t side = row->statistic[0].frames == 0;
    cells[NAME] =
        cell_group_name(&diff->profiles[side], row->dimension, row->name[side], diff->format);
    if (side == 1 || row->statistic[1].frames == 0 || row->name[1] == NAME_NONE)
        return;
    const char *in_b = names_text(&diff->profiles[1].names[row->dimension], row->name[1]);
    if (strcmp(in_b, names_text(&diff->profiles[0].names[row->dimension], row->name[0])) != 0)
        cells[NAME_B] = cell_text(in_b);
}

static void fill_figures(const struct diff *diff, const struct comparison_row *row,
                         struct cell *cells)
{
    const struct statistic *a = &row->statistic[0], *b = &row->statistic[1];
    /* Text has the counts only for a row that some frames lack. */
    bool shows_frames = diff->format != FORMAT_TEXT || a->frames != diff->comparison.frames[0] ||
                        b->frames != diff->comparison.frames[1];
    for (size_t side = 0; side < 2; side++) {
        const struct statistic *statistic = &row->statistic[side];
        if (statistic->frames > 0) {
            cells[PER_FRAME_A + side] = cell_time(diff->profiles, statistic->per_frame);
            cells[MEDIAN_A + side] = cell_time(diff->profiles, statistic->median);
        }
        if (statistic->frames > 1)
            cells[SPREAD_A + side] = cell_time(diff->profiles, statistic->spread);
        if (shows_frames)
            cells[FRAMES_A + side] = cell_count(statistic->frames);
    }
    cells[PER_FRAME_CHANGE] = cell_time(diff->profiles, b->per_frame - a->per_frame);
    cells[MEDIAN_CHANGE] = cell_time(diff->profiles, b->median - a->median);
    if (b->frames > 0) {
        cells[PER_FRAME_PERCENT] = cell_percent(b->per_frame - a->per_frame, a->per_frame);
        cells[MEDIAN_PERCENT] = cell_percent(b->median - a->median, a->median);
    }
    if (row->verdict == VERDICT_SLOWER || row->verdict == VERDICT_FASTER)
        cells[CONFIRMED] = cell_real(row->confirmed_percent, 1);
}

static void fill_row(const void *context, size_t index, struct cell *cells)
{
    static const char *const verdicts[] = {
        [VERDICT_SLOWER] = "slower",     [VERDICT_FASTER] = "faster", [VERDICT_UNCLEAR] = "unclear",
        [VERDICT_SAME] = "same",         [VERDICT_NEW] = "new",       [VERDICT_GONE] = "gone",
        [VERDICT_UNJUDGED] = "unjudged",
    };
    const struct diff_table *table = context;
    const struct diff *diff = table->diff;
    const struct comparison_row *row = &table->rows[index];
    bool whole = row->dimension == DIMENSION_FRAME;
    bool inferred = row->statistic[0].inferred || row->statistic[1].inferred;

    struct cell all[COLUMN_COUNT] = {
        [KIND] = cell_text(whole ? "total" : view_kinds[row->dimension].word),
        [VERDICT] = cell_text(verdicts[row->verdict]),
        [INFERRED] =
            diff->format == FORMAT_TEXT ? cell_marks(inferred, false) : cell_flag(inferred),
    };
    fill_figures(diff, row, all);
    if (!whole)
        fill_names(diff, row, all);
    if (row->dimension == DIMENSION_PIPELINE && row->statistic[0].frames > 0)
        all[SHADER_CHANGES] = cell_text(card_changes_text(diff->shader_changes, row->name[0]));
    for (size_t i = 0; i < column_count(diff); i++)
        cells[i] = all[column_at(diff, i)];
}

static void print_table(struct document *document, const struct diff *diff, const char *key,
                        const char *title, const struct comparison_row *rows, size_t count)
{
    const struct profile *p = diff->profiles;
    const struct column all[COLUMN_COUNT] = {
        [KIND] = {"kind"},
        [PER_FRAME_A] = {BY_UNIT(p, "a_per_frame_"), p->ticks_per_us > 0 ? "A" : "A, cycles"},
        [PER_FRAME_B] = {BY_UNIT(p, "b_per_frame_"), p->ticks_per_us > 0 ? "B" : "B, cycles"},
        [PER_FRAME_CHANGE] = {BY_UNIT(p, "per_frame_change_"), "change"},
        [PER_FRAME_PERCENT] = {"per_frame_change_percent", "%"},
        [CONFIRMED] = {"confirmed_percent", "confirmed %"},
        [VERDICT] = {"verdict", "verdict"},
        [FRAMES_A] = {"a_frames", "frames in A"},
        [FRAMES_B] = {"b_frames", "in B"},
        [INFERRED] = {"inferred", "note"},
        [NAME] = {"name", "name"},
        [NAME_B] = {"b_name", "name in B"},
        [MEDIAN_A] = {BY_UNIT(p, "a_time_")},
        [MEDIAN_B] = {BY_UNIT(p, "b_time_")},
        [SPREAD_A] = {BY_UNIT(p, "a_spread_")},
        [SPREAD_B] = {BY_UNIT(p, "b_spread_")},
        [MEDIAN_CHANGE] = {BY_UNIT(p, "change_")},
        [MEDIAN_PERCENT] = {"change_percent"},
        [SHADER_CHANGES] = {"shader_changes"},
    };
    struct column columns[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        columns[i] = all[column_at(diff, i)];
    document_table(document, &(struct table){
                                 .key = key,
                                 .title = title,
                                 .columns = columns,
                                 .column_count = column_count(diff),
                                 .row_count = count,
                                 .fill_row = fill_row,
                                 .context = &(struct diff_table){.diff = diff, .rows = rows},
                                 .in_csv = true,
                             });
}

static size_t count_verdict(const struct comparison *comparison, enum verdict verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < comparison->rows.count; i++)
        count += comparison->rows.items[i].verdict == verdict;
    return count;
}

/* Keeps the top rows of each dimension and all that fail the gate, and prints them. */
static void print_tables(struct document *document, struct diff *diff)
{
    struct comparison_row *rows = diff->comparison.rows.items;
    size_t kept = 0;
    for (size_t first = 0, end; first < diff->comparison.rows.count; first = end) {
        enum dimension dimension = rows[first].dimension;
        size_t first_kept = kept;
        for (end = first; end < diff->comparison.rows.count && rows[end].dimension == dimension;
             end++) {
            if (end - first < diff->top || comparison_row_fails(&rows[end]))
                rows[kept++] = rows[end];
        }

        bool whole = dimension == DIMENSION_FRAME;
        size_t count = kept - first_kept;
        char title[VIEW_TITLE_SIZE];
        view_title(title, whole ? "GPU time per frame" : view_kinds[dimension].title, count,
                   end - first);
        bool repeats_whole = !whole && end - first == 1 && !rows[first_kept].name[0] &&
                             !rows[first_kept].name[1] && !comparison_row_fails(&rows[first_kept]);
        if (diff->format == FORMAT_JSON || (diff->format == FORMAT_TEXT && !repeats_whole))
            print_table(document, diff, whole ? "total" : view_kinds[dimension].key, title,
                        &rows[first_kept], count);
    }
    if (diff->format == FORMAT_CSV)
        print_table(document, diff, NULL, NULL, rows, kept);
    if (kept < diff->comparison.rows.count)
        view_warn_of_top(document, diff->top);
    diff->comparison.rows.count = kept;
}

static int add_notes(struct diff *diff, struct error *error)
{
    int result = 0;
    for (size_t side = 0; side < 2; side++) {
        const struct profile *profile = &diff->profiles[side];
        char letter = side ? 'B' : 'A';
        for (size_t i = 0; result == 0 && i < profile->notes.count; i++)
            result = notes_add(&diff->notes, error, "%c: %s", letter, profile->notes.items[i]);
        if (result == 0 && diff->comparison.frames_left_out[side] > 0)
            result = notes_add(&diff->notes, error,
                               "%c: frames left out for their unmeasured work: %" PRIu32, letter,
                               diff->comparison.frames_left_out[side]);
    }
    if (result == 0 && count_verdict(&diff->comparison, VERDICT_UNCLEAR) > 0)
        result =
            notes_add(&diff->notes, error,
                      "an unclear change is beyond the threshold, but chance would explain it, as "
                      "with a few spikes. It does not fail a gate; more frames may settle it");
    if (result == 0 && diff->comparison.obstacle[0] && diff->format == FORMAT_CSV && !diff->is_gate)
        result = notes_add(&diff->notes, error, "cannot be judged: %s", diff->comparison.obstacle);
    const struct statistic *whole = diff->comparison.rows.items[0].statistic;
    if (result == 0 && diff->format == FORMAT_TEXT && (whole[0].inferred || whole[1].inferred))
        result = notes_add(&diff->notes, error, "%s", INFERRED_NOTE);
    return result;
}

static int print(struct diff *diff, struct error *error)
{
    int result = add_notes(diff, error);
    if (result != 0)
        return result;
    const struct comparison *comparison = &diff->comparison;
    diff->shader_changes = card_changes_find(diff->profiles, comparison);
    if (!diff->shader_changes)
        return profile_out_of_memory(error);
    size_t slower = count_verdict(comparison, VERDICT_SLOWER);
    const char *obstacle = comparison->obstacle[0] ? comparison->obstacle : NULL;
    const struct field fields[] = {
        {"a", "A", cell_text(diff->paths[0])},
        {"b", "B", cell_text(diff->paths[1])},
        {NULL, "Frames",
         cell_printf("%" PRIu32 " and %" PRIu32, comparison->frames[0], comparison->frames[1])},
        {"a_frame_count", NULL, cell_count(comparison->frames[0])},
        {"b_frame_count", NULL, cell_count(comparison->frames[1])},
        {"threshold_percent", "Threshold, %", cell_real(diff->limits.threshold, 2)},
        {"slower_count", "Slower rows", cell_count(slower)},
        {"verdict", "Verdict",
         cell_text(slower     ? "slower"
                   : obstacle ? "cannot be judged"
                              : "not slower")},
        {"reason", "Reason", cell_text(slower ? NULL : obstacle)},
        {"incomplete", NULL,
         cell_flag(profile_lacks_work(&diff->profiles[0]) ||
                   profile_lacks_work(&diff->profiles[1]))},
    };
    struct document document = document_begin(stdout, diff->format);
    document_fields(&document, fields, ARRAY_LENGTH(fields));
    print_tables(&document, diff);
    card_changes_print(diff->shader_changes, &document);
    document_notes(&document, "notes", "Notes", (const char *const *)diff->notes.items,
                   diff->notes.count);
    return document_end(&document, error);
}

static int pass_or_fail(const struct diff *diff)
{
    size_t slower = count_verdict(&diff->comparison, VERDICT_SLOWER);
    if (slower > 0)
        message("%zu %s slower by more than %g%%", slower, slower == 1 ? "row is" : "rows are",
                diff->limits.threshold);
    else if (diff->comparison.obstacle[0])
        message("the captures cannot be judged: %s", diff->comparison.obstacle);
    else
        return EXIT_SUCCESS;
    return EXIT_FAILURE;
}

static int open_side(const struct arguments *arguments, size_t side, struct profile *profile)
{
    int status = input_open(arguments, side, profile);
    if (status == EXIT_SUCCESS)
        status = input_require_figures(arguments->operands[side], profile);
    if (status != EXIT_SUCCESS)
        return status;
    for (size_t i = 0; i < profile->events.count; i++) {
        if (profile->events.items[i].timed)
            return EXIT_SUCCESS;
    }
    message("%s: no event has a time to compare; `sqtt-capture info` says why",
            arguments->operands[side]);
    return EXIT_FAILURE;
}

static int compare(const struct arguments *arguments, struct diff *diff)
{
    for (size_t side = 0; side < 2; side++) {
        int status = open_side(arguments, side, &diff->profiles[side]);
        if (status != EXIT_SUCCESS)
            return status;
    }
    if ((diff->profiles[0].ticks_per_us == 0) != (diff->profiles[1].ticks_per_us == 0)) {
        message("%s gives no clock, so its cycles cannot be set against microseconds",
                diff->paths[diff->profiles[1].ticks_per_us == 0]);
        return EXIT_FAILURE;
    }

    struct error error;
    /* A run from a warm cache may not have seen the SPIR-V that names a pipeline. */
    if (!profile_name_pipelines(&diff->profiles[0], &diff->profiles[1].context.pipelines) ||
        !profile_name_pipelines(&diff->profiles[1], &diff->profiles[0].context.pipelines))
        return exit_status(profile_out_of_memory(&error), &error);
    int result = comparison_init(&diff->comparison, diff->profiles, &diff->limits, &error);
    int status = exit_status(result != 0 ? result : print(diff, &error), &error);
    return status == EXIT_SUCCESS && diff->is_gate ? pass_or_fail(diff) : status;
}

static int read_percent(const struct arguments *arguments, const char *name, double *percent)
{
    const char *text = argument_text(arguments, name);
    if (!text)
        return EXIT_SUCCESS;
    char number[32];
    size_t length = strcspn(text, "%");
    snprintf(number, sizeof(number), "%.*s", (int)length, text);
    struct decimal decimal;
    uint64_t millionths;
    if (length >= sizeof(number) || text[length + strspn(text + length, "% ")] != '\0' ||
        !decimal_parse(number, &decimal) || !decimal_scale(&decimal, 6, &millionths))
        return usage_error(arguments->command, "--%s \"%s\" is not a percentage such as 2.5", name,
                           text);
    *percent = (double)millionths / 1e6;
    return EXIT_SUCCESS;
}

static int run(const struct arguments *arguments)
{
    struct diff diff = {
        .paths = arguments->operands,
        .limits.threshold = DEFAULT_THRESHOLD,
        .is_gate = argument_text(arguments, "threshold") != NULL,
        .format = argument_choice(arguments, "format"),
    };
    if (input_top(arguments, &diff.top) ||
        read_percent(arguments, "threshold", &diff.limits.threshold) ||
        read_percent(arguments, "min-share", &diff.limits.min_share))
        return EXIT_USAGE;

    int status = compare(arguments, &diff);
    card_changes_destroy(diff.shader_changes);
    free(diff.comparison.rows.items);
    profile_finish(&diff.profiles[0]);
    profile_finish(&diff.profiles[1]);
    notes_finish(&diff.notes);
    return status;
}

const struct subcommand diff_command = {
    .name = "diff",
    .operands = "A B",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "Compare two captures by pass, label and pipeline",
    .description =
        "Shows how the GPU time per frame changed from capture A to capture B: for the whole "
        "frame, and for each pass, label and pipeline. A row is slower only if its frames show "
        "that the "
        "growth is more than chance, so each capture needs at least 3 frames, and better 100.\n"
        "With --threshold the exit status is 1 if any row is slower, or if the captures cannot be "
        "judged.",
    .options =
        (const struct option_text[]){
            {"threshold", "PERCENT",
             "Fail if a row grew by more than this. Without it, rows are judged at 5 percent and "
             "nothing fails."},
            {"min-share", "PERCENT",
             "Ignore changes of no more than this share of A's whole frame.", "0"},
            FRAME_OPTION,
            FORMAT_OPTION,
            TOP_OPTION,
            {0},
        },
    .run = run,
};
