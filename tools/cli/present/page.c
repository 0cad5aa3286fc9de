/* SPDX-License-Identifier: MIT */
#include "present/page.h"

#include <errno.h>

#include "present/cells.h"
#include "present/view.h"

#define MAX_EVENTS 1000000

static const unsigned char page_html[] = {
#include "present/page/page.html.inc"
};

static void fill_name(const void *context, size_t row, struct cell *cells)
{
    cells[0] = cell_text(names_text(context, (uint32_t)row));
    cells[1] = cell_count(names_parent(context, (uint32_t)row));
}

static void fill_region(const void *context, size_t row, struct cell *cells)
{
    const struct profile *profile = context;
    const struct profile_region *region = &profile->regions.items[row];
    cells[0] = cell_ticks(profile, region->start);
    cells[1] = cell_ticks(profile, region->end);
    cells[2] = cell_count(region->queue);
    cells[3] = cell_count(region->label);
}

static void fill_event_end(const void *context, size_t row, struct cell *cells)
{
    const struct profile *profile = context;
    cells[0] = cell_ticks(profile, profile->events.items[row].end);
}

static void fill_occupancy(const void *context, size_t row, struct cell *cells)
{
    const struct analysis *trace = context;
    const struct analysis_engine *engine = &trace->engines.items[row / trace->bin_count];
    cells[0] = cell_count(engine->index);
    cells[1] = cell_real(engine->occupancy[row % trace->bin_count], 2);
}

static void fill_category(const void *context, size_t row, struct cell *cells)
{
    const struct analysis_work *work = context;
    cells[0] = cell_text(sqtt_category_name((enum sqtt_category)row));
    cells[1] = cell_count(work->instructions[row]);
}

/* `columns` ends with an empty entry. */
static void print_table(struct document *document, const char *key, const struct column *columns,
                        size_t row_count, void (*fill_row)(const void *, size_t, struct cell *),
                        const void *context)
{
    struct table table = {key, NULL, columns, 0, row_count, fill_row, context, .compact = true};
    while (columns[table.column_count].key)
        table.column_count++;
    document_table(document, &table);
}

static void print_timeline(struct document *document, const struct summary *summary)
{
    const struct profile *profile = summary->profile;
    for (enum dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++) {
        char key[32];
        snprintf(key, sizeof(key), "%s_names", view_kinds[dimension].word);
        print_table(document, key, (const struct column[]){{"text"}, {"parent"}, {0}},
                    names_end(&profile->names[dimension]), fill_name, &profile->names[dimension]);
    }
    print_table(document, "regions",
                (const struct column[]){{"start"}, {"end"}, {"queue"}, {"label"}, {0}},
                profile->regions.count, fill_region, profile);
    print_table(document, "event_ends", (const struct column[]){{"end"}, {0}},
                profile->events.count, fill_event_end, profile);

    const struct analysis *trace = profile->trace;
    if (!trace)
        return;
    const struct field fields[] = {
        {"bin_time", NULL, cell_real(profile_time(profile, (double)trace->bin_cycles), 9)},
        {"wave_slots", NULL, cell_count(trace->chip.wave_slots)},
    };
    document_fields(document, fields, ARRAY_LENGTH(fields));
    print_table(document, "occupancy", (const struct column[]){{"engine"}, {"waves"}, {0}},
                trace->engines.count * trace->bin_count, fill_occupancy, trace);
    print_table(document, "categories", (const struct column[]){{"name"}, {"count"}, {0}},
                SQTT_CATEGORY_COUNT, fill_category, &summary->total_work);
}

struct page {
    const struct profile *profile;
    const char *path;
};

static int write_page(FILE *file, const void *context, struct error *error)
{
    const struct page *page = context;
    const struct view view = {
        .path = page->path,
        .kinds = ROWS_ALL,
        .top = SIZE_MAX,
        .in_file_order = true,
        .for_page = true,
        .print_more = print_timeline,
    };
    fwrite(page_html, 1, sizeof(page_html), file);
    fputs("<script id=\"data\" type=\"application/json\">", file);
    int result = view_print(view, page->profile, file, FORMAT_JSON, error);
    fputs("</script>\n", file);
    return result;
}

int page_write(const struct destination *destination, const struct profile *profile,
               struct error *error)
{
    if (profile->events.count > MAX_EVENTS)
        return error_set(error, -EFBIG, "a page holds %d events, and the capture has %zu; %s",
                         MAX_EVENTS, profile->events.count,
                         profile->trace ? "use `export --perfetto`" : "pick some with --frame");
    return destination_write(destination, write_page, &(struct page){profile, destination->input},
                             error);
}
