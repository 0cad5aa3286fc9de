/* SPDX-License-Identifier: MIT */
#include "input.h"

#include <stdlib.h>

#include "reader/open.h"

int input_open(const struct arguments *arguments, size_t operand, struct profile *profile)
{
    *profile = (struct profile){0};
    const char *path = arguments->operands[operand];
    const char *frame_list = argument_text(arguments, "frame");
    struct range_list frames = {0};
    if (frame_list && !parse_ranges(frame_list, &frames))
        return usage_error(arguments->command, "--frame \"%s\" is not a list such as 5,100-199",
                           frame_list);

    struct error error;
    int result = profile_open(profile, path, frame_list ? &frames : NULL, &error);
    free(frames.items);
    if (result != 0)
        message("%s: %s", path, error.text);
    return result == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int input_require_figures(const char *path, const struct profile *profile)
{
    if (!profile->trace || profile->trace->decoded)
        return EXIT_SUCCESS;
    message("%s: the tokens of %s cannot be decoded; `sqtt-capture info` describes the file, and "
            "`export --streams` extracts them",
            path, profile->trace->chip.generation);
    return EXIT_FAILURE;
}

int input_top(const struct arguments *arguments, size_t *top)
{
    uint64_t number = 0;
    bool all = parse_choice(argument_text(arguments, "top"), "all", &(unsigned){0});
    int status = all ? EXIT_SUCCESS : argument_number(arguments, "top", &number);
    *top = number == 0 || number > SIZE_MAX ? SIZE_MAX : (size_t)number;
    return status;
}

int exit_status(int result, const struct error *error)
{
    /* main() reports a failure to write stdout. */
    if (result != 0 && !ferror(stdout))
        message("%s", error->text);
    return result == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
