/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "input.h"
#include "output/destination.h"
#include "present/page.h"
#include "present/view.h"

static int run(const struct arguments *arguments)
{
    unsigned by = argument_choice(arguments, "by");
    struct view view = {
        .path = arguments->operands[0],
        .kinds = by == 0 ? ROWS_ALL : 1u << (by - 1),
    };
    const struct destination page = {
        .path = argument_text(arguments, "html"),
        .input = view.path,
        .force = argument_text(arguments, "force") != NULL,
    };
    int status = input_top(arguments, &view.top);
    if (status != EXIT_SUCCESS)
        return status;

    struct profile profile;
    status = input_open(arguments, 0, &profile);
    if (status == EXIT_SUCCESS)
        status = input_require_figures(view.path, &profile);
    if (status == EXIT_SUCCESS) {
        struct error error;
        enum format format = argument_choice(arguments, "format");
        int result = page.path ? page_write(&page, &profile, &error)
                               : view_print(view, &profile, stdout, format, &error);
        status = exit_status(result, &error);
    }
    profile_finish(&profile);
    return status;
}

const struct subcommand report_command = {
    .name = "report",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Show where the GPU time of a capture went",
    .description =
        "Adds up an .rgp file, a raw .sqtt stream or a timing .csv by label, pipeline and event, "
        "and lists barriers and idle gaps, the longest first. Traces also give waves, occupancy "
        "and the instruction mix.\n"
        "A row's time is how long at least one of its events ran, so overlapping work counts once.",
    .options =
        (const struct option_text[]){
            FORMAT_OPTION,
            TOP_OPTION,
            /* After the first, in the order of `view_kinds`. */
            {"by", "all|label|pipeline|type|queue|frame|event|barrier|gap",
             "Which table is printed.", "all"},
            FRAME_OPTION,
            {"html", "PAGE",
             "Instead of printing, write one self-contained page with a timeline and every row."},
            FORCE_OPTION,
            {0},
        },
    .run = run,
};
