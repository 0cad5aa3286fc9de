/* SPDX-License-Identifier: MIT */
#include "info_lists.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Each of these ends every item with a comma. */
static void print_start_pcs(FILE *file, const struct engine_figures *figures)
{
    for (size_t i = 0; i < figures->start_pcs.count; i++)
        fprintf(file, "0x%" PRIx64 ",", figures->start_pcs.items[i]);
}

static void print_wave_instructions(FILE *file, const struct engine_figures *figures)
{
    const uint64_t *counts = figures->wave_instructions.items;
    for (size_t first = 0, next = 0; first < figures->wave_instructions.count; first = next) {
        while (next < figures->wave_instructions.count && counts[next] == counts[first])
            next++;
        fprintf(file, "%" PRIu64 "x%zu,", counts[first], next - first);
    }
}

static void print_categories(FILE *file, const struct engine_figures *figures)
{
    for (enum sqtt_category category = 0; category < SQTT_CATEGORY_COUNT; category++)
        if (figures->work.instructions[category] > 0)
            fprintf(file, "%s=%" PRIu64 ",", sqtt_category_name(category),
                    figures->work.instructions[category]);
}

static void print_userdata(FILE *file, const struct engine_figures *figures)
{
    for (size_t i = 0; i < figures->userdata.count; i++)
        fprintf(file, "%08" PRIx32 ",", figures->userdata.items[i]);
}

static bool make_list(char **list, void (*print)(FILE *, const struct engine_figures *),
                      const struct engine_figures *figures)
{
    size_t length;
    FILE *file = open_memstream(list, &length);
    if (!file)
        return false;
    print(file, figures);
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        return false;

    if (length > 0) {
        (*list)[length - 1] = '\0';
    } else {
        free(*list);
        *list = NULL;
    }
    return true;
}

bool engine_lists_init(struct engine_lists *lists, const struct engine_figures *figures)
{
    *lists = (struct engine_lists){0};
    return make_list(&lists->start_pcs, print_start_pcs, figures) &&
           make_list(&lists->wave_instructions, print_wave_instructions, figures) &&
           make_list(&lists->categories, print_categories, figures) &&
           make_list(&lists->userdata, print_userdata, figures);
}

void engine_lists_finish(struct engine_lists *lists)
{
    free(lists->start_pcs);
    free(lists->wave_instructions);
    free(lists->categories);
    free(lists->userdata);
}
