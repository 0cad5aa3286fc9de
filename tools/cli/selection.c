/* SPDX-License-Identifier: MIT */
#include "selection.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* Hexadecimal after "0x", and otherwise decimal. */
static bool parse_address(const char *text, uint64_t *address)
{
    text += strspn(text, " ");
    char *end;
    errno = 0;
    *address = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)*text) && errno == 0 && end[strspn(end, " ")] == '\0';
}

/* `*path` is the caller's to free. */
static int read_code_option(const struct arguments *arguments, char **path, uint64_t *address)
{
    const char *text = argument_text(arguments, "code");
    if (!text)
        return EXIT_SUCCESS;
    const char *at = strrchr(text, '@');
    if (!at || at == text || !parse_address(at + 1, address))
        return usage_error(
            arguments->command,
            "--code \"%s\" is not a file and its address, such as kernel.elf@0x200001006000", text);
    if (*address % 4 != 0)
        return usage_error(arguments->command,
                           "--code: instructions cannot lie at 0x%" PRIx64
                           ", which is no multiple of 4",
                           *address);
    *path = strndup(text, (size_t)(at - text));
    if (!*path)
        message("out of memory");
    return *path ? EXIT_SUCCESS : EXIT_FAILURE;
}

enum likeness {
    UNLIKE,
    CONTAINS_TEXT,
    SAME_BUT_FOR_CASE,
    SAME,
};

static enum likeness liken(const struct profile *profile, const struct profile_event *event,
                           const char *text)
{
    const char *name =
        names_text(&profile->names[DIMENSION_PIPELINE], event->name[DIMENSION_PIPELINE]);
    uint32_t pipeline = profile->trace->events.items[event->number].pipeline;
    uint64_t hash;
    if (!name || pipeline == ANALYSIS_NONE)
        return UNLIKE;
    if (strcmp(name, text) == 0 ||
        (parse_address(text, &hash) && hash == profile->trace->pipelines.items[pipeline].hash))
        return SAME;
    return strcasecmp(name, text) == 0 ? SAME_BUT_FOR_CASE
           : strcasestr(name, text)    ? CONTAINS_TEXT
                                       : UNLIKE;
}

/* The driver's own shaders, and prologs, have a hash or a name, but no event is known to use them.
 * Returns a flag for each pipeline, to free(), or NULL if the text names no such pipeline. */
static bool *find_pipelines_without_events(const struct analysis *trace, const char *text)
{
    uint64_t hash;
    bool is_hash = parse_address(text, &hash), any_named = false, any_used = false;
    bool *is_named = calloc(trace->pipelines.count + 1, sizeof(*is_named));
    for (size_t i = 0; is_named && i < trace->pipelines.count; i++) {
        const struct analysis_pipeline *pipeline = &trace->pipelines.items[i];
        is_named[i] = (is_hash && hash == pipeline->hash) ||
                      (pipeline->name && strcasecmp(pipeline->name, text) == 0);
        any_named |= is_named[i];
        any_used |= is_named[i] && pipeline->events > 0;
    }
    /* RADV's files list unused pipelines too, which may share a used one's name. */
    if (any_named && !any_used)
        return is_named;
    free(is_named);
    return NULL;
}

static int select_pipeline(const char *path, const struct profile *profile, const char *text,
                           bool *selected)
{
    const struct profile_event *events = profile->events.items,
                               *end = events + profile->events.count;
    enum likeness best = UNLIKE;
    uint32_t name = NAME_NONE, other_name = NAME_NONE;
    for (const struct profile_event *event = events; event != end; event++) {
        enum likeness likeness = liken(profile, event, text);
        if (likeness > best) {
            best = likeness;
            name = event->name[DIMENSION_PIPELINE];
            other_name = NAME_NONE;
        } else if (likeness == best && event->name[DIMENSION_PIPELINE] != name) {
            other_name = event->name[DIMENSION_PIPELINE];
        }
    }
    const struct names *names = &profile->names[DIMENSION_PIPELINE];
    if (best == UNLIKE) {
        message("%s has no pipeline \"%s\"; --by pipeline lists them", path, text);
        return EXIT_FAILURE;
    }
    if (other_name != NAME_NONE) {
        message("--pipeline \"%s\" could be \"%s\" or \"%s\"; give more of the name", text,
                names_text(names, name), names_text(names, other_name));
        return EXIT_FAILURE;
    }
    for (const struct profile_event *event = events; event != end; event++)
        selected[event->number] = liken(profile, event, text) == best;
    return EXIT_SUCCESS;
}

static int select_event(const struct arguments *arguments, const struct profile *profile,
                        bool *selected)
{
    uint64_t number;
    int status = argument_number(arguments, "event", &number);
    if (status != EXIT_SUCCESS)
        return status;
    for (size_t i = 0; i < profile->events.count; i++) {
        if (profile->events.items[i].number == number) {
            selected[number] = true;
            return EXIT_SUCCESS;
        }
    }
    message("%s has no event %" PRIu64 "%s; --by event lists them", arguments->operands[0], number,
            argument_text(arguments, "frame") ? " in the frames of --frame" : "");
    return EXIT_FAILURE;
}

/* `*selected` and `*pipelines` stay NULL if all are wanted, and are otherwise the caller's to free.
 */
static int select_events(const struct arguments *arguments, const struct profile *profile,
                         bool **selected, bool **pipelines)
{
    const char *pipeline = argument_text(arguments, "pipeline"),
               *event = argument_text(arguments, "event");
    if (pipeline && event)
        return usage_error(arguments->command, "give either --pipeline or --event");
    if (pipeline && (*pipelines = find_pipelines_without_events(profile->trace, pipeline)))
        pipeline = NULL;
    if (!pipeline && !event && profile->events.count == profile->trace->events.count)
        return EXIT_SUCCESS;
    *selected = calloc(profile->trace->events.count + 1, sizeof(**selected));
    if (!*selected) {
        message("out of memory");
        return EXIT_FAILURE;
    }
    if (pipeline)
        return select_pipeline(arguments->operands[0], profile, pipeline, *selected);
    if (event)
        return select_event(arguments, profile, *selected);
    for (size_t i = 0; i < profile->events.count; i++)
        (*selected)[profile->events.items[i].number] = true;
    return EXIT_SUCCESS;
}

int selection_open(const struct arguments *arguments, struct profile *profile,
                   bool shows_instructions, struct shader_view *view)
{
    *view = (struct shader_view){0};
    if (!profile->trace) {
        message("%s is a timing file, which says nothing about instructions; capture a thread "
                "trace (--mode sqtt)",
                arguments->operands[0]);
        return EXIT_FAILURE;
    }
    struct hotspot_request request = {.without_text = !shows_instructions,
                                      .with_unsampled_shaders = !shows_instructions,
                                      .llvm_library = argument_text(arguments, "llvm")};
    char *code_path = NULL;
    bool *selected = NULL, *pipelines = NULL;
    int status = read_code_option(arguments, &code_path, &request.code_address);
    if (status == EXIT_SUCCESS)
        status = select_events(arguments, profile, &selected, &pipelines);
    request.code_path = code_path;
    request.selected_events = selected;
    request.listed_pipelines = pipelines;

    struct error error;
    if (status == EXIT_SUCCESS && shader_view_init(view, profile, &request, &error) != 0) {
        message("%s", error.text);
        status = EXIT_FAILURE;
    }
    free(code_path);
    free(selected);
    free(pipelines);
    return status;
}
