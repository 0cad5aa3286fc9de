/* SPDX-License-Identifier: MIT */
#include <inttypes.h>

#include "present/cells.h"
#include "present/shaders/cards.h"
#include "present/shaders/shader_view.h"
#include "present/shaders/tables.h"
#include "present/shaders/wording.h"

#define CARD_COLUMNS 9
/* The last columns are sentences that only the page needs. */
#define PAGE_COLUMNS 2

struct shader_rows {
    const struct shader_view *view;
    bool is_text, is_for_page, has_card;
    char (*texts)[WORDING_SIZE]; /* for the row being filled */
};

static struct cell cell_ratio(uint64_t numerator, double denominator)
{
    return denominator > 0 ? cell_real((double)numerator / denominator, 2) : cell_none();
}

static void print_wave_counts(struct document *document, const struct hotspots *hotspots)
{
    const struct hotspot_waves *waves = &hotspots->waves;
    const struct field fields[] = {
        {.heading = "Traced waves",
         .value = cell_printf("%" PRIu64 " of %" PRIu64 " followed through their shaders",
                              waves->matched, hotspot_waves_total(waves))},
        {.key = "matched_waves", .value = cell_count(waves->matched)},
        {.key = "unmatched_waves", .value = cell_count(waves->unmatched)},
        {.key = "ambiguous_waves", .value = cell_count(waves->ambiguous)},
        {.key = "cut_off_waves", .value = cell_count(waves->cut_off)},
    };
    document_fields(document, fields, ARRAY_LENGTH(fields));
}

struct stage_rows {
    const struct hotspots *hotspots;
    double cycles; /* over which the waves are averaged */
    enum hardware_stage stages[HOTSPOT_STAGE_UNKNOWN + 1];
};

static void fill_stage(const void *context, size_t row, struct cell *cells)
{
    const struct stage_rows *rows = context;
    const struct hotspots *hotspots = rows->hotspots;
    const struct hotspot_stage *stage = &hotspots->stages[rows->stages[row]];
    *cells++ = cell_text(stage_word(rows->stages[row]));
    *cells++ = cell_count(stage->waves);
    *cells++ = cell_count(stage->wave_cycles);
    *cells = cell_ratio(stage->wave_cycles, rows->cycles * hotspots->traced_simds);
}

static void print_stage_sums(const struct view *view)
{
    static const struct column columns[] = {
        {.key = "hardware_stage", .heading = "stage"},
        {.key = "traced_waves", .heading = "traced waves"},
        {.key = "wave_cycles", .heading = "wave cycles"},
        {.key = "waves_per_simd", .heading = "waves/SIMD"},
    };
    const struct analysis *trace = view->shaders->hotspots->analysis;
    int64_t gpu_time = view->summary->total.time;
    struct stage_rows rows = {
        .hotspots = view->shaders->hotspots,
        .cycles = gpu_time > 0 ? (double)gpu_time : (double)(trace->end - trace->start),
    };
    struct table table = {
        .key = "stages",
        .title = "Hardware stages",
        .columns = columns,
        .column_count = ARRAY_LENGTH(columns),
        .fill_row = fill_stage,
        .context = &rows,
        .compact = view->for_page,
    };
    for (enum hardware_stage stage = 0; stage <= HOTSPOT_STAGE_UNKNOWN; stage++)
        if (rows.hotspots->stages[stage].waves > 0)
            rows.stages[table.row_count++] = stage;
    if (!view_is_text(view) || view->kinds == ROW(ROWS_STAGE))
        document_table(view->document, &table);
}

/* Returns the next cell. Code that came without metadata has only its size. */
static struct cell *add_card(struct cell *cells, const struct hotspot_shader *shader,
                             struct wave_limit limit, bool is_text)
{
    const struct rgp_shader_resources *used = &shader->resources;
    const uint32_t counts[] = {used->wave_size, used->vgprs, used->sgprs, used->lds_bytes,
                               used->scratch_bytes};
    for (size_t i = 0; i < ARRAY_LENGTH(counts); i++)
        *cells++ = used->wave_size && (counts[i] || !is_text) ? cell_count(counts[i]) : cell_none();
    *cells++ = cell_count(shader->size);
    if (limit.waves > 0) {
        cells[0] = cell_count(limit.waves);
        cells[1] = cell_printf("%s%s", resource_word(limit.resource),
                               is_text && limit.ignores_lds ? " or lds" : "");
        cells[2] = cell_flag(limit.ignores_lds);
    }
    return cells + 3;
}

static void fill_shader(const void *context, size_t row, struct cell *cells)
{
    const struct shader_rows *rows = context;
    const struct hotspots *hotspots = rows->view->hotspots;
    const struct hotspot_shader *shader = hotspots->shaders.items[row];
    *cells++ = cell_count(row);
    *cells++ = cell_text(rows->view->pipeline_names[row]);
    *cells++ = cell_count(shader->pipeline_count);
    *cells++ = cell_text(describe_stage(shader, rows->texts[0]));
    *cells++ = cell_text(stage_word(shader->stage));
    *cells++ = cell_printf("0x%" PRIx64, shader->address);
    cells = rows->has_card ? add_card(cells, shader, rows->view->limits[row], rows->is_text)
                           : cells + CARD_COLUMNS;
    *cells++ = cell_ratio(shader->resident_wave_cycles, (double)shader->wave_cycles);
    *cells++ = cell_count(shader->waves);
    *cells++ = cell_count(shader->cost);
    *cells++ = cell_percent((double)shader->cost, (double)hotspots->cost);
    *cells++ = cell_text(shader->cost ? cause_word(shader->main_cause) : NULL);
    *cells++ =
        cell_percent((double)shader->cost_by_cause[shader->main_cause], (double)shader->cost);
    *cells++ = cell_text(describe_main_cause(shader, rows->texts[1]));
    if (rows->is_for_page) {
        *cells++ = cell_text(describe_resources(shader, rows->texts[2]));
        *cells = cell_text(describe_occupancy(shader, rows->view->limits[row], rows->texts[3]));
    }
}

int print_stages(const struct view *view, struct error *error)
{
    static const struct column columns[] = {
        {.key = "shader", .heading = "shader"},
        {.key = "pipeline", .heading = "pipeline"},
        {.key = "pipeline_count"},
        {.key = "stage", .heading = "stage"},
        {.key = "hardware_stage"},
        {.key = "address"},
        {.key = "wave_size", .heading = "wave"},
        {.key = "vgprs", .heading = "VGPRs"},
        {.key = "sgprs", .heading = "SGPRs"},
        {.key = "lds_bytes", .heading = "LDS"},
        {.key = "scratch_bytes", .heading = "scratch"},
        {.key = "code_bytes", .heading = "code"},
        {.key = "max_waves_per_simd", .heading = "max waves"},
        {.key = "limited_by", .heading = "limit"},
        {.key = "limit_ignores_lds"},
        {.key = "waves_per_simd", .heading = "waves/SIMD"},
        {.key = "traced_waves", .heading = "waves"},
        {.key = "cost_cycles"},
        {.key = "cost_percent", .heading = "cost %"},
        {.key = "main_cause"},
        {.key = "main_cause_percent"},
        {.key = "summary", .heading = "where its time goes", .is_sentence = true},
        {.key = "resources"},
        {.key = "occupancy"},
    };
    print_wave_counts(view->document, view->shaders->hotspots);
    print_stage_sums(view);
    /* CSV holds one table, and a listing's text has these facts above each shader. */
    enum format format = view->document->format;
    if ((format == FORMAT_CSV && view->kinds != ROW(ROWS_STAGE)) ||
        (format == FORMAT_TEXT && view->kinds == ROW(ROWS_LISTING)))
        return 0;

    char texts[4][WORDING_SIZE];
    const struct shader_rows rows = {
        .view = view->shaders,
        .is_text = format == FORMAT_TEXT,
        .has_card = format != FORMAT_TEXT || view->kinds == ROW(ROWS_STAGE),
        .is_for_page = view->for_page,
        .texts = texts,
    };
    const struct table table = {
        .columns = columns,
        .column_count = ARRAY_LENGTH(columns) - (view->for_page ? 0 : PAGE_COLUMNS),
        .row_count = view->shaders->hotspots->shaders.count,
        .fill_row = fill_shader,
        .context = &rows,
    };
    /* In data, instructions refer to their shader's row, so none may be left out. */
    struct view shown = *view;
    if (format != FORMAT_TEXT && view->kinds != ROW(ROWS_STAGE)) {
        shown.top = SIZE_MAX;
        shown.filter = NULL;
    }
    int result = view_print_table(&shown, ROWS_STAGE, &table, NULL, error);
    bool has_statistics = view->cards && view->cards->facts.count > 0 && format != FORMAT_CSV;
    return result == 0 && has_statistics ? print_statistics(view, error) : result;
}
