/* SPDX-License-Identifier: MIT */
#include "reader/pipeline_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A ray-tracing pipeline can have thousands of stages. */
#define MAX_NAMED_STAGES 3

/* NULL if it says nothing. */
static const char *entry_point_of(const struct context_stage *stage)
{
    const char *entry_point = stage->entry_point;
    bool is_telling =
        *entry_point && strcmp(entry_point, "main") != 0 && strcmp(entry_point, stage->name) != 0;
    return is_telling ? entry_point : NULL;
}

/* Equal texts of a context file have one address. */
static bool have_one_name(const struct context_stage *a, const struct context_stage *b)
{
    return a->name == b->name && entry_point_of(a) == entry_point_of(b);
}

/* Prints "sky.vert + post.hlsl:Blur", and says whether any stage had a name. */
static bool print_stages(FILE *file, const struct context_pipeline *pipeline)
{
    const struct context_stage *last = NULL;
    unsigned count = 0;
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        const struct context_stage *stage = &pipeline->stages.items[i];
        const char *entry_point = entry_point_of(stage);
        if ((!*stage->name && !entry_point) || (last && have_one_name(last, stage)))
            continue;
        fputs(last ? " + " : "", file);
        if (count++ == MAX_NAMED_STAGES) {
            fputs("...", file);
            break;
        }
        fprintf(file, "%s%s%s", stage->name, *stage->name && entry_point ? ":" : "",
                entry_point ? entry_point : "");
        last = stage;
    }
    return count > 0;
}

static bool name_pipeline(struct names *names, const struct context_pipeline *pipeline,
                          uint64_t hash)
{
    char plain[sizeof("0x") + 16];
    snprintf(plain, sizeof(plain), "0x%016" PRIx64, hash);
    uint32_t number = names_find(names, NAME_NONE, plain);
    if (number == NAME_FAILED)
        return true;

    char *title = NULL;
    size_t length;
    FILE *file = open_memstream(&title, &length);
    if (!file)
        return false;
    bool has_name = print_stages(file, pipeline);
    fprintf(file, " (%s)", plain);
    bool done = fclose(file) == 0 && (!has_name || names_rename(names, number, title));
    free(title);
    return done;
}

bool profile_name_pipelines(struct profile *profile, const struct context_pipelines *records)
{
    for (size_t i = 0; i < records->pipelines.count; i++) {
        const struct context_pipeline *pipeline = &records->pipelines.items[i];
        if (!name_pipeline(&profile->names[DIMENSION_PIPELINE], pipeline,
                           profile_pipeline_hash(profile, pipeline)))
            return false;
    }
    return true;
}
