/* SPDX-License-Identifier: MIT */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "present/cells.h"
#include "present/shaders/shader_view.h"
#include "present/shaders/tables.h"
#include "present/shaders/wording.h"

#define BAR_WIDTH 10
#define MAX_PAGE_INSTRUCTIONS 200000u
/* Deeper loops are not drawn. */
#define MAX_GUTTER_WIDTH 8u

struct row_texts {
    char stage[WORDING_SIZE], instruction[WORDING_SIZE], awaited[WORDING_SIZE];
    char sentence[3 * WORDING_SIZE];
};

struct instruction_rows {
    const struct shader_view *view;
    bool is_text;
    struct row_texts *texts; /* for the row being filled */
};

struct listing {
    const struct hotspot_shader *shader;
    uint64_t highest_cost;
    uint32_t gutter_width;
    struct row_texts *texts;
};

/* The instruction, after a gutter, and what it waits for. */
static const char *describe_line(const struct hotspot_shader *shader, size_t index,
                                 const char *gutter, struct row_texts *texts)
{
    const char *awaited = describe_awaited(shader, index, texts->awaited);
    snprintf(texts->sentence, sizeof(texts->sentence), "%s%s%s%s", gutter,
             describe_instruction(shader, index, texts->instruction),
             awaited ? "  ; waits for " : "", awaited ? awaited : "");
    return texts->sentence;
}

static struct cell *add_figures(struct cell *cells, const struct hotspot_figures *figures)
{
    *cells++ = cell_count(figures->hits);
    *cells++ = cell_count(figures->latency);
    *cells++ = cell_count(figures->stall);
    *cells++ = cell_count(figures->idle);
    return cells;
}

static void fill_instruction(const void *context, size_t row, struct cell *cells)
{
    const struct instruction_rows *rows = context;
    const struct hotspots *hotspots = rows->view->hotspots;
    struct instruction_row at = rows->view->rows.items[row];
    const struct hotspot_shader *shader = hotspots->shaders.items[at.shader];
    const struct hotspot_instruction *instruction = &shader->instructions[at.index];
    const struct hotspot_line *line = &shader->lines[at.index];
    *cells++ = cell_count(at.shader);
    *cells++ = cell_text(rows->view->pipeline_names[at.shader]);
    *cells++ = cell_text(describe_stage(shader, rows->texts->stage));
    *cells++ = cell_printf("0x%" PRIx64, shader->address + instruction->offset);
    *cells++ = rows->is_text ? cell_printf("+0x%" PRIx32, instruction->offset)
                             : cell_count(instruction->offset);
    *cells++ = cell_count(instruction->size);
    *cells++ = cell_text(isa_kind_name(instruction->kind));
    cells = add_figures(cells, &instruction->figures);
    *cells++ = cell_count(line->cost);
    *cells++ = cell_percent((double)line->cost, (double)hotspots->cost);
    *cells++ = cell_text(cause_word(line->cause));
    *cells++ = cell_count(line->loop_depth);
    *cells++ =
        line->loop_end ? cell_count(shader->instructions[line->loop_end - 1].offset) : cell_none();
    *cells++ = cell_text(describe_awaited(shader, at.index, rows->texts->awaited));
    *cells =
        cell_text(rows->is_text ? describe_line(shader, at.index, "", rows->texts) : line->text);
}

static int64_t weigh_instruction(const void *context, size_t row)
{
    const struct instruction_rows *rows = context;
    struct instruction_row at = rows->view->rows.items[row];
    const struct hotspot_shader *shader = rows->view->hotspots->shaders.items[at.shader];
    if (rows->is_text && shader->instructions[at.index].figures.hits == 0)
        return VIEW_NO_ROW;
    return (int64_t)MIN(shader->lines[at.index].cost, INT64_MAX);
}

static int print_instructions(const struct view *view, struct error *error)
{
    static const struct column columns[] = {
        {.key = "shader", .heading = "shader"},
        {.key = "pipeline"},
        {.key = "stage"},
        {.key = "address"},
        {.key = "offset", .heading = "offset"},
        {.key = "size"},
        {.key = "kind"},
        {.key = "hits", .heading = "hits"},
        {.key = "latency_cycles", .heading = "latency"},
        {.key = "stall_cycles", .heading = "stall"},
        {.key = "idle_cycles", .heading = "idle"},
        {.key = "cost_cycles"},
        {.key = "cost_percent", .heading = "cost %"},
        {.key = "cause"},
        {.key = "loop_depth"},
        {.key = "loop_end"},
        {.key = "waits_for"},
        {.key = "text", .heading = "instruction", .is_sentence = true},
    };
    const struct instruction_rows rows = {
        .view = view->shaders,
        .is_text = view_is_text(view),
        .texts = &(struct row_texts){.stage = ""},
    };
    const struct table table = {
        .columns = columns,
        .column_count = ARRAY_LENGTH(columns),
        .row_count = view->shaders->rows.count,
        .fill_row = fill_instruction,
        .context = &rows,
    };
    int result = print_stages(view, error);
    return result != 0 ? result
                       : view_print_table(view, ROWS_INSTRUCTION, &table, weigh_instruction, error);
}

/* A column for each level of loop: '/' at its first instruction, '\' at its last, and '|' between.
 */
static void draw_loops(const struct listing *listing, size_t index,
                       char gutter[MAX_GUTTER_WIDTH + 2])
{
    const struct hotspot_shader *shader = listing->shader;
    uint32_t depth = shader->lines[index].loop_depth,
             outer = depth - (shader->lines[index].loop_end != 0);
    uint32_t lasting = 0;
    if (index + 1 < shader->instruction_count)
        lasting = shader->lines[index + 1].loop_depth - (shader->lines[index + 1].loop_end != 0);
    for (uint32_t level = 0; level < listing->gutter_width; level++)
        *gutter++ = (char)(level >= depth     ? ' '
                           : level >= lasting ? '\\'
                           : level >= outer   ? '/'
                                              : '|');
    if (listing->gutter_width > 0)
        *gutter++ = ' ';
    *gutter = '\0';
}

static void fill_line(const void *context, size_t row, struct cell *cells)
{
    const struct listing *listing = context;
    const struct hotspot_shader *shader = listing->shader;
    const struct hotspot_instruction *instruction = &shader->instructions[row];
    uint64_t cost = shader->lines[row].cost;
    int bar = cost ? (int)(BAR_WIDTH * (double)cost / (double)listing->highest_cost + 0.5) : 0;
    char gutter[MAX_GUTTER_WIDTH + 2];
    draw_loops(listing, row, gutter);

    cells[0] = cell_printf("+0x%" PRIx32, instruction->offset);
    if (instruction->figures.hits > 0)
        *add_figures(cells + 1, &instruction->figures) =
            cell_percent((double)cost, (double)shader->cost);
    cells[6] = cell_printf("%.*s", bar, "##########");
    cells[7] = cell_text(describe_line(shader, row, gutter, listing->texts));
}

static void print_heading(struct document *document, const struct shader_view *view, size_t index,
                          struct row_texts *texts)
{
    const struct hotspot_shader *shader = view->hotspots->shaders.items[index];
    const char *stage = describe_stage(shader, texts->stage);
    snprintf(texts->sentence, sizeof(texts->sentence),
             "%s at 0x%" PRIx64 ", %" PRIu64 " traced wave%s", stage ? stage : "code",
             shader->address, shader->waves, plural(shader->waves));
    char resources[WORDING_SIZE], occupancy[WORDING_SIZE];
    const struct field fields[] = {
        {.heading = "Pipeline", .value = cell_text(view->pipeline_names[index])},
        {.heading = "Shader", .value = cell_text(texts->sentence)},
        {.heading = "Uses", .value = cell_text(describe_resources(shader, resources))},
        {.heading = "Occupancy",
         .value = cell_text(describe_occupancy(shader, view->limits[index], occupancy))},
        {.heading = "Time", .value = cell_text(describe_main_cause(shader, texts->instruction))},
    };
    document_fields(document, fields, ARRAY_LENGTH(fields));
}

static void print_shader_text(struct document *document, const struct shader_view *view,
                              size_t index)
{
    static const struct column columns[] = {
        {.heading = "offset"},  {.heading = "hits"},
        {.heading = "latency"}, {.heading = "stall"},
        {.heading = "idle"},    {.heading = "cost %"},
        {.heading = "cost"},    {.heading = "instruction", .is_sentence = true},
    };
    struct listing listing = {.shader = view->hotspots->shaders.items[index],
                              .texts = &(struct row_texts){.stage = ""}};
    for (size_t i = 0; i < listing.shader->instruction_count; i++) {
        const struct hotspot_line *line = &listing.shader->lines[i];
        listing.highest_cost = MAX(listing.highest_cost, line->cost);
        listing.gutter_width = MAX(listing.gutter_width, MIN(line->loop_depth, MAX_GUTTER_WIDTH));
    }
    const struct table table = {
        .columns = columns,
        .column_count = ARRAY_LENGTH(columns),
        .row_count = listing.shader->instruction_count,
        .fill_row = fill_line,
        .context = &listing,
    };
    print_heading(document, view, index, listing.texts);
    document_table(document, &table);
}

static int print_listing_data(const struct view *view, struct error *error)
{
    struct shader_view shown = *view->shaders;
    if (view->for_page && shown.rows.count > MAX_PAGE_INSTRUCTIONS) {
        shown.rows.count = MAX_PAGE_INSTRUCTIONS - shown.rows.items[MAX_PAGE_INSTRUCTIONS].index;
        message("the page lists only %zu of %zu instructions; pick a shader with --pipeline",
                shown.rows.count, view->shaders->rows.count);
    }
    struct view whole = *view;
    whole.shaders = &shown;
    whole.top = SIZE_MAX;
    whole.in_file_order = true;
    return print_instructions(&whole, error);
}

static int print_listing(const struct view *view, struct error *error)
{
    if (!view_is_text(view))
        return print_listing_data(view, error);
    int result = print_stages(view, error);
    size_t count = view->shaders->hotspots->shaders.count;
    for (size_t i = 0; result == 0 && i < MIN(count, view->top); i++)
        print_shader_text(view->document, view->shaders, i);
    if (count > view->top)
        message("these are the top %zu of %zu shaders; --top all lists every one", view->top,
                count);
    return result;
}

int print_shader_table(const struct view *view, unsigned kind, struct error *error)
{
    switch (kind) {
    case ROWS_STAGE:
        return print_stages(view, error);
    case ROWS_INSTRUCTION:
        return print_instructions(view, error);
    case ROWS_LISTING:
        return print_listing(view, error);
    default:
        return print_statistics(view, error);
    }
}
