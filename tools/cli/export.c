/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "output/destination.h"
#include "present/perfetto.h"
#include "present/pipeline_text.h"
#include "present/view.h"
#include "reader/pipeline_names.h"
#include "rgp/reader.h"
#include "util/output.h"

struct export_job {
    const struct arguments *arguments;
    struct profile profile;
    struct destination destination; /* all but the path */
    bool only_check;                /* that no file is in the way, before any is written */
};

struct bytes {
    const void *data;
    size_t size;
};

static int write_bytes(FILE *file, const void *context, struct error *error)
{
    (void)error;
    const struct bytes *bytes = context;
    fwrite(bytes->data, 1, bytes->size, file);
    return 0;
}

static int write_events(FILE *file, const void *context, struct error *error)
{
    const struct export_job *job = context;
    const char *format_name = argument_text(job->arguments, "format");
    const char *path = argument_text(job->arguments, "events");
    const char *extension = path ? strrchr(path, '.') : NULL;
    enum format format = format_name ? argument_choice(job->arguments, "format")
                         : extension && strcasecmp(extension, ".json") == 0 ? FORMAT_JSON
                                                                            : FORMAT_CSV;
    const struct view view = {
        .path = job->destination.input,
        .kinds = ROW(ROWS_EVENT),
        .top = SIZE_MAX,
        .in_file_order = true,
    };
    return view_print(view, &job->profile, file, format, error);
}

static int write_perfetto(FILE *file, const void *context, struct error *error)
{
    const struct export_job *job = context;
    const struct profile *profile = &job->profile;
    for (size_t i = 0; i < profile->notes.count; i++)
        message("%s", profile->notes.items[i]);
    if (profile->ticks_per_us == 0)
        message("the file gives no clock, so each nanosecond in Perfetto stands for one cycle");
    return perfetto_write(file, profile, error);
}

static int export_file(const struct export_job *job, const char *path,
                       int (*write)(FILE *, const void *, struct error *), const void *context,
                       struct error *error)
{
    struct destination destination = job->destination;
    destination.path = path;
    return job->only_check ? destination_check(&destination, error)
                           : destination_write(&destination, write, context, error);
}

/* Writes <folder>/<the capture's name without its extension>.<suffix>, and prints that path. */
static int export_part(const struct export_job *job, const char *folder, const char *suffix,
                       struct bytes bytes, struct error *error)
{
    const char *name = basename(job->destination.input), *dot = strrchr(name, '.');
    char path[PATH_MAX];
    if (snprintf(path, sizeof(path), "%s/%.*s.%s", folder,
                 (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name,
                 suffix) >= (int)sizeof(path))
        return error_set(error, -ENAMETOOLONG, "the folder's path is too long");

    int result = job->only_check ? 0 : output_check_folder(folder, error);
    if (result == 0)
        result = export_file(job, path, write_bytes, &bytes, error);
    if (result == 0 && !job->only_check) {
        text_make_printable(path);
        puts(path);
    }
    return result;
}

static int nothing_to_export(const struct export_job *job, const char *what, struct error *error)
{
    return error_set(
        error, -ENODATA, "%s holds no %s%s", job->destination.input, what,
        job->profile.trace && job->profile.trace->container ? "" : "; only an .rgp file does");
}

static int export_streams(const struct export_job *job, const char *folder, struct error *error)
{
    const struct analysis *trace = job->profile.trace;
    if (!trace || !trace->container || trace->engines.count == 0)
        return nothing_to_export(job, "streams to extract", error);
    int result = 0;
    for (size_t i = 0; result == 0 && i < trace->engines.count; i++) {
        const struct analysis_engine *engine = &trace->engines.items[i];
        char suffix[32];
        snprintf(suffix, sizeof(suffix), "se%" PRIu32 ".sqtt", engine->index);
        result =
            export_part(job, folder, suffix, (struct bytes){engine->data, engine->size}, error);
    }
    return result;
}

static int compare_correlations(const void *left, const void *right)
{
    const struct rgp_correlation *a = left, *b = right;
    int order = memcmp(&a->code_object, &b->code_object, sizeof(a->code_object));
    return order != 0 ? order : COMPARE(a->api_hash, b->api_hash);
}

/* The index of the object's first correlation in `sorted`, if it has any. */
static size_t first_correlation(const struct rgp_correlation *sorted, size_t count,
                                struct rgp_hash object)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_correlations(&sorted[middle],
                                 &(struct rgp_correlation){.code_object = object}) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Writes the object once for each pipeline that uses it, under the hash that `report` prints for
 * that pipeline. The number keeps a pipeline's objects apart. */
static int export_code_object(const struct export_job *job, const char *folder, size_t number,
                              const struct rgp_correlation *sorted, struct error *error)
{
    const struct rgp_file *file = job->profile.trace->container;
    const struct rgp_elf *elf = &file->code_objects.items[number];
    const struct bytes bytes = {.data = elf->data, .size = elf->size};
    struct rgp_code_object object;
    size_t count = file->correlations.count;
    size_t first = rgp_code_object_parse(&object, elf, &(struct error){0}) == 0
                       ? first_correlation(sorted, count, object.hash)
                       : count;

    char suffix[64];
    int result = 0;
    size_t i = first;
    for (; result == 0 && i < count &&
           !memcmp(&sorted[i].code_object, &object.hash, sizeof(object.hash));
         i++) {
        snprintf(suffix, sizeof(suffix), "%zu.0x%016" PRIx64 ".elf", number, sorted[i].api_hash);
        if (i == first || sorted[i].api_hash != sorted[i - 1].api_hash)
            result = export_part(job, folder, suffix, bytes, error);
    }
    snprintf(suffix, sizeof(suffix), "%zu.elf", number);
    return i > first ? result : export_part(job, folder, suffix, bytes, error);
}

static int export_code_objects(const struct export_job *job, const char *folder,
                               struct error *error)
{
    const struct rgp_file *file = job->profile.trace ? job->profile.trace->container : NULL;
    if (!file || file->code_objects.count == 0)
        return nothing_to_export(job, "code objects", error);
    struct rgp_correlation *sorted = calloc(file->correlations.count + 1, sizeof(*sorted));
    if (!sorted)
        return profile_out_of_memory(error);
    for (size_t i = 0; i < file->correlations.count; i++)
        sorted[i] = file->correlations.items[i];
    qsort(sorted, file->correlations.count, sizeof(*sorted), compare_correlations);

    int result = 0;
    for (size_t i = 0; result == 0 && i < file->code_objects.count; i++)
        result = export_code_object(job, folder, i, sorted, error);
    free(sorted);
    return result;
}

static int export_shaders(const struct export_job *job, const char *folder, struct error *error)
{
    const struct context_pipelines *records = &job->profile.context.pipelines;
    if (records->pipelines.count == 0)
        return error_set(error, -ENODATA, "%s has no context file that lists pipelines beside it",
                         job->destination.input);
    if (records->spirv.count == 0 && !job->only_check)
        message("%s holds no SPIR-V; capture with --shader-details on to get that, and the "
                "driver's statistics",
                job->destination.input);

    char suffix[64];
    int result = 0;
    for (size_t i = 0; result == 0 && i < records->pipelines.count; i++) {
        const struct context_pipeline *pipeline = &records->pipelines.items[i];
        char *text = NULL;
        size_t size;
        FILE *file = open_memstream(&text, &size);
        if (file)
            pipeline_text_write(file, pipeline);
        snprintf(suffix, sizeof(suffix), "%zu.0x%016" PRIx64 ".txt", i,
                 profile_pipeline_hash(&job->profile, pipeline));
        result = file && fclose(file) == 0
                     ? export_part(job, folder, suffix, (struct bytes){.data = text, .size = size},
                                   error)
                     : profile_out_of_memory(error);
        free(text);
    }
    for (size_t i = 0; result == 0 && i < records->spirv.count; i++) {
        const struct context_spirv *spirv = &records->spirv.items[i];
        snprintf(suffix, sizeof(suffix), "0x%016" PRIx64 ".spv", spirv->hash);
        result = export_part(job, folder, suffix,
                             (struct bytes){.data = spirv->code, .size = spirv->size}, error);
    }
    return result;
}

/* NULL if no event rows are wanted. */
static const char *events_path(const struct arguments *arguments)
{
    const char *path = argument_text(arguments, "events");
    bool other = argument_text(arguments, "perfetto") || argument_text(arguments, "streams") ||
                 argument_text(arguments, "code-objects") || argument_text(arguments, "shaders");
    return path || other ? path : "-";
}

static int export_all(const struct export_job *job, struct error *error)
{
    const char *events = events_path(job->arguments);
    const char *perfetto = argument_text(job->arguments, "perfetto");
    const char *streams = argument_text(job->arguments, "streams");
    const char *code_objects = argument_text(job->arguments, "code-objects");
    const char *shaders = argument_text(job->arguments, "shaders");
    int result = events ? export_file(job, events, write_events, job, error) : 0;
    if (result == 0 && perfetto)
        result = export_file(job, perfetto, write_perfetto, job, error);
    if (result == 0 && streams)
        result = export_streams(job, streams, error);
    if (result == 0 && code_objects)
        result = export_code_objects(job, code_objects, error);
    if (result == 0 && shaders)
        result = export_shaders(job, shaders, error);
    return result;
}

static int run(const struct arguments *arguments)
{
    const char *events = events_path(arguments), *perfetto = argument_text(arguments, "perfetto");
    if (events && perfetto && destinations_coincide(events, perfetto))
        return usage_error(arguments->command, "--events and --perfetto need a file each");
    if (!events && argument_text(arguments, "format"))
        return usage_error(arguments->command, "--format is for event rows; add --events");

    struct export_job job = {
        .arguments = arguments,
        .destination.input = arguments->operands[0],
        .destination.force = argument_text(arguments, "force") != NULL,
        .only_check = true,
    };
    int status = input_open(arguments, 0, &job.profile);
    if (status == EXIT_SUCCESS && (events || perfetto))
        status = input_require_figures(job.destination.input, &job.profile);
    if (status == EXIT_SUCCESS) {
        struct error error;
        int result = export_all(&job, &error);
        job.only_check = false;
        status = exit_status(result != 0 ? result : export_all(&job, &error), &error);
    }
    profile_finish(&job.profile);
    return status;
}

const struct subcommand export_command = {
    .name = "export",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Convert a capture for Perfetto, scripts and other tools",
    .description =
        "Writes what the options ask for, or else prints every event as a row of CSV. A PATH of - "
        "is the standard output. Nothing is written if any of the files exists.",
    .options =
        (const struct option_text[]){
            {"events", "PATH", "Write every event as a row."},
            {"format", "text|csv|json",
             "The format of the event rows: csv, unless their file ends in .json."},
            {"perfetto", "PATH", "Write a timeline as trace-event JSON, for ui.perfetto.dev."},
            {"streams", "DIR", "Write each shader engine's raw tokens as an .sqtt file."},
            {"code-objects", "DIR", "Write each pipeline's code objects as ELF files."},
            {"shaders", "DIR",
             "Write each pipeline's stages as text. A capture with --shader-details on also gives "
             "the driver's statistics and listings, and the SPIR-V."},
            FRAME_OPTION,
            FORCE_OPTION,
            {0},
        },
    .run = run,
};
