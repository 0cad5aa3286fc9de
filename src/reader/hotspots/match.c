/* SPDX-License-Identifier: MIT */
/* The tokens give the address of a compute wave's shader, but not that of a graphics wave's. So a
 * wave is tried against each shader that it could have run, and counts only if just one fits.
 *
 * A long wave arrives in parts, and may stop fitting when its first parts have been counted and are
 * gone. Its engine's stream is then read a second time, to take those parts back. */
#include "match.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "reader/page_dropper.h"
#include "util/progress.h"

/* How far back a draw's waves are looked for. They may start after later draws have begun. */
#define MAX_EARLIER_EVENTS 256u
#define MAX_EARLIER_PIPELINES 8u
#define MAX_CANDIDATES 256u
/* Prologs have a few instructions for each vertex attribute. */
#define MAX_PROLOG_BYTES 4096u
#define MAX_PROLOGS 64u
/* Smaller traces are read before a line of progress could be seen. */
#define PROGRESS_STEP_BYTES (UINT64_C(32) << 20)

/* A candidate is considered only if none of an earlier rank fits. */
enum rank {
    RANK_LAUNCHED,      /* at the address of the dispatch */
    RANK_RECENT_DRAW,   /* since the last barrier that waited for shaders */
    RANK_EARLIER_DRAW,  /* that barrier may not have waited for all stages */
    RANK_PROLOG,        /* no pipeline names the prolog that it runs with */
    RANK_UNKNOWN_START, /* RADV's own files lack prologs, but the jump out of one has an address */
    RANK_AFTER_PROLOG,  /* RADV's capture moves shaders, but a prolog jumps to the original */
};

struct candidate {
    struct hotspot_shader *shader;
    uint32_t event;
    enum rank rank;
};

/* In the order of their ranks. They are the same for all waves of a range. */
struct candidates {
    const struct analysis_wave_range *range;
    size_t count;
    struct candidate items[2 * MAX_CANDIDATES + MAX_PROLOGS + 1];
};

enum verdict {
    VERDICT_FITS,
    VERDICT_UNMATCHED,
    VERDICT_AMBIGUOUS,
    VERDICT_CUT_OFF,
    VERDICT_NOT_SELECTED,
};

/* The wave in a slot, between the parts in which it arrives. */
struct matched_wave {
    enum verdict verdict;
    enum hardware_stage stage;
    int sign; /* for walk_advance() */
    struct walk walk;
};

struct matcher {
    struct hotspots *hotspots;
    struct walker *walker;
    const bool *selected_events;
    struct hotspot_shader *prologs[MAX_PROLOGS];
    size_t prolog_count;
    struct progress progress;
    uint64_t bytes_done, bytes_shown, total_bytes;

    /* Of the engine being read. */
    const struct analysis_engine *engine;
    struct page_dropper pages;
    uint64_t simd_mask; /* those that gave instruction tokens */
    struct candidates candidates[SQTT_PIPE_COUNT];
    struct matched_wave waves[SQTT_TRACED_SLOTS];
    ARRAY_OF(uint64_t) late_misfits; /* the ordinals of waves whose first part did fit */
    bool is_taking_back;             /* in the second reading */
};

static bool is_graphics(const struct hotspot_shader *shader)
{
    return shader->stage != HARDWARE_STAGE_CS;
}

/* A prolog is graphics code that leaves by a jump, and never ends a wave. */
static void find_prologs(struct matcher *matcher)
{
    const struct shader_map *map = matcher->walker->map;
    for (size_t i = 0; i < map->shaders.count && matcher->prolog_count < MAX_PROLOGS; i++) {
        struct hotspot_shader *shader = map->shaders.items[i];
        if (!is_graphics(shader) || shader->stage == HARDWARE_STAGE_PS ||
            shader->size > MAX_PROLOG_BYTES)
            continue;
        uint32_t kinds = 0;
        for (size_t offset = 0; offset < shader->size;) {
            struct isa_instruction instruction =
                isa_decode(matcher->walker->level, shader->code + offset, shader->size - offset);
            kinds |= 1u << instruction.kind;
            offset += instruction.size;
        }
        if (kinds & 1u << ISA_JUMP && !(kinds & 1u << ISA_END))
            matcher->prologs[matcher->prolog_count++] = shader;
    }
}

static bool have_same_code(const struct hotspot_shader *a, const struct hotspot_shader *b)
{
    return a == b ||
           (a->size == b->size && a->stage == b->stage && memcmp(a->code, b->code, a->size) == 0);
}

/* No token can tell copies of one shader apart, so the nearest draw's stands for them all. */
static void add_candidate(struct candidates *candidates, struct candidate candidate)
{
    for (size_t i = 0; i < candidates->count; i++)
        if (have_same_code(candidates->items[i].shader, candidate.shader))
            return;
    if (candidate.rank == RANK_PROLOG || candidates->count < MAX_CANDIDATES)
        candidates->items[candidates->count++] = candidate;
}

/* Several shaders have the same address if the driver used the memory again. */
static void add_launched_shaders(const struct matcher *matcher, struct candidates *candidates)
{
    const struct shader_map *map = matcher->walker->map;
    const struct analysis_wave_range *range = candidates->range;
    const struct analysis *analysis = matcher->hotspots->analysis;
    struct candidate candidate = {.event = range->event, .rank = RANK_LAUNCHED};

    struct hotspot_shader *own[MAX_CANDIDATES];
    size_t own_count =
        range->event == ANALYSIS_NONE
            ? 0
            : shader_map_list_pipeline(map, analysis->events.items[range->event].pipeline, own,
                                       MAX_CANDIDATES);
    for (size_t i = 0; i < own_count; i++) {
        candidate.shader = own[i];
        if (own[i]->address == range->program)
            add_candidate(candidates, candidate);
    }
    if (candidates->count > 0)
        return;
    size_t first = shader_map_first_from(map, range->program);
    for (size_t i = first; i < MIN(map->shaders.count, first + MAX_CANDIDATES) &&
                           map->shaders.items[i]->address == range->program;
         i++) {
        candidate.shader = map->shaders.items[i];
        add_candidate(candidates, candidate);
    }
}

static void add_drawn_shaders(const struct matcher *matcher, struct candidates *candidates)
{
    const struct analysis_wave_range *range = candidates->range;
    const struct analysis_event *events = matcher->hotspots->analysis->events.items;
    uint32_t pipelines[MAX_EARLIER_PIPELINES], pipeline_count = 0;
    for (uint32_t back = 0;
         back <= MIN(range->event, MAX_EARLIER_EVENTS) && pipeline_count < MAX_EARLIER_PIPELINES;
         back++) {
        uint32_t event = range->event - back, pipeline = events[event].bound_graphics_pipeline;
        bool is_dispatch =
            events[event].pipeline != ANALYSIS_NONE && events[event].pipeline != pipeline;
        bool is_new = pipeline != ANALYSIS_NONE && !is_dispatch;
        for (uint32_t i = 0; i < pipeline_count; i++)
            is_new &= pipelines[i] != pipeline;
        if (!is_new)
            continue;
        pipelines[pipeline_count++] = pipeline;

        struct hotspot_shader *shaders[2 * HARDWARE_STAGE_COUNT];
        size_t count = shader_map_list_pipeline(matcher->walker->map, pipeline, shaders,
                                                ARRAY_LENGTH(shaders));
        enum rank rank =
            event >= range->first_unfinished_event ? RANK_RECENT_DRAW : RANK_EARLIER_DRAW;
        for (size_t i = 0; i < count; i++)
            if (is_graphics(shaders[i]))
                add_candidate(candidates, (struct candidate){
                                              .shader = shaders[i], .event = event, .rank = rank});
    }
}

/* Code that the user named belongs to no pipeline, so any draw may have run it. */
static void add_named_shaders(const struct matcher *matcher, struct candidates *candidates)
{
    const struct shader_map *map = matcher->walker->map;
    for (size_t i = 0; i < MIN(map->shaders.count, MAX_CANDIDATES); i++)
        if (is_graphics(map->shaders.items[i]))
            add_candidate(candidates, (struct candidate){.shader = map->shaders.items[i],
                                                         .event = candidates->range->event,
                                                         .rank = RANK_RECENT_DRAW});
}

static void list_candidates(const struct matcher *matcher, struct candidates *candidates,
                            const struct analysis_wave_range *range)
{
    candidates->range = range;
    candidates->count = 0;
    if (range->program)
        add_launched_shaders(matcher, candidates);
    if (range->owning_pipe == SQTT_PIPE_GRAPHICS) {
        if (range->event != ANALYSIS_NONE)
            add_drawn_shaders(matcher, candidates);
        if (!matcher->hotspots->analysis->container && !range->program)
            add_named_shaders(matcher, candidates);
        for (size_t i = 0; i < matcher->prolog_count; i++)
            add_candidate(candidates, (struct candidate){.shader = matcher->prologs[i],
                                                         .event = range->event,
                                                         .rank = RANK_PROLOG});
    }
    candidates->items[candidates->count++] =
        (struct candidate){.event = range->event, .rank = RANK_UNKNOWN_START};
    for (struct candidate *at = candidates->items; at->rank < RANK_PROLOG; at++)
        if (is_graphics(at->shader) && at->shader->stage != HARDWARE_STAGE_PS)
            candidates->items[candidates->count++] = (struct candidate){
                .shader = at->shader, .event = at->event, .rank = RANK_AFTER_PROLOG};
}

static const struct candidates *candidates_of(struct matcher *matcher,
                                              const struct traced_wave *wave)
{
    const struct analysis_wave_range *ranges = matcher->engine->wave_ranges[wave->pipe].items;
    size_t count = matcher->engine->wave_ranges[wave->pipe].count, low = 0;
    if (count == 0) /* The file has changed since the analysis read it. */
        return NULL;
    for (size_t high = count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(ranges[middle].first_wave <= wave->ordinal ? &low : &high) = middle;
    }
    struct candidates *candidates = &matcher->candidates[wave->pipe];
    if (candidates->range != &ranges[low])
        list_candidates(matcher, candidates, &ranges[low]);
    return candidates;
}

static bool is_selected(const struct matcher *matcher, uint32_t event)
{
    return !matcher->selected_events || (event != ANALYSIS_NONE && matcher->selected_events[event]);
}

static struct walk begin_candidate(const struct matcher *matcher, const struct candidate *candidate,
                                   const struct traced_wave *wave)
{
    bool is_jumped_to = candidate->rank == RANK_AFTER_PROLOG;
    struct walk walk =
        walk_begin(matcher->walker, is_jumped_to ? NULL : candidate->shader, wave->start);
    walk.copied_shader = is_jumped_to ? candidate->shader : NULL;
    return walk;
}

/* Gives the first fitting candidate from `first` to `end`, and returns how many fit. If all of them
 * are of one stage, the wave gets that stage. */
static size_t count_fits(struct matcher *matcher, const struct traced_wave *wave,
                         const struct candidate *first, const struct candidate *end,
                         const struct candidate **found)
{
    struct matched_wave *matched = &matcher->waves[wave->slot];
    size_t count = 0;
    for (const struct candidate *candidate = first; candidate != end; candidate++) {
        struct walk walk = begin_candidate(matcher, candidate, wave);
        if (!walk_advance(matcher->walker, &walk, wave, 0))
            continue;
        enum hardware_stage stage =
            candidate->shader ? candidate->shader->stage : HOTSPOT_STAGE_UNKNOWN;
        if (count++ == 0)
            *found = candidate;
        matched->stage = count == 1 || stage == matched->stage ? stage : HOTSPOT_STAGE_UNKNOWN;
    }
    return count;
}

static bool walk_candidate(struct matcher *matcher, const struct traced_wave *wave,
                           const struct candidate *candidate)
{
    struct matched_wave *matched = &matcher->waves[wave->slot];
    matched->walk = begin_candidate(matcher, candidate, wave);
    if (!walk_advance(matcher->walker, &matched->walk, wave, matched->sign))
        return false;
    matched->walk.shaders[0]->waves += (uint64_t)matched->sign;
    matched->stage = matched->walk.shaders[0]->stage;
    return true;
}

static enum verdict match_first_part(struct matcher *matcher, const struct traced_wave *wave)
{
    const struct candidates *candidates = candidates_of(matcher, wave);
    if (!candidates)
        return VERDICT_UNMATCHED;
    enum verdict verdict = wave->state == WAVE_CUT_OFF ? VERDICT_CUT_OFF : VERDICT_UNMATCHED;
    const struct candidate *last = candidates->items + candidates->count;
    for (const struct candidate *first = candidates->items, *end = first; first != last;
         first = end) {
        while (end != last && end->rank == first->rank)
            end++;
        /* A few tokens fit many shaders, so a wave that was cut off needs a known address. */
        if (wave->state == WAVE_CUT_OFF && first->rank != RANK_LAUNCHED)
            break;
        /* A lone candidate needs no trial: walk_candidate() finds out. */
        const struct candidate *found = first;
        bool is_lone = end == first + 1 && is_selected(matcher, first->event);
        size_t fits = is_lone ? 1 : count_fits(matcher, wave, first, end, &found);
        if (fits == 1 && !is_selected(matcher, found->event))
            return VERDICT_NOT_SELECTED;
        if (fits == 1 && walk_candidate(matcher, wave, found))
            return VERDICT_FITS;
        if (fits > 1) {
            verdict = VERDICT_AMBIGUOUS;
            if (first->rank != RANK_PROLOG) /* The shader after a prolog can still be told. */
                break;
        }
    }
    return is_selected(matcher, candidates->range->event) ? verdict : VERDICT_NOT_SELECTED;
}

static void count_wave(struct hotspots *hotspots, const struct matched_wave *matched,
                       const struct traced_wave *wave)
{
    hotspots->stages[matched->stage].waves++;
    hotspots->stages[matched->stage].wave_cycles += wave->cycles;
    if (wave->state == WAVE_CUT_OFF) {
        hotspots->waves.cut_off++;
    } else if (matched->verdict == VERDICT_FITS) {
        hotspots->waves.matched++;
        for (uint32_t i = 0; i < matched->walk.shader_count; i++) {
            matched->walk.shaders[i]->wave_cycles += wave->cycles;
            matched->walk.shaders[i]->resident_wave_cycles += wave->resident_wave_cycles;
        }
    } else if (matched->verdict == VERDICT_AMBIGUOUS) {
        hotspots->waves.ambiguous++;
    } else {
        hotspots->waves.unmatched++;
    }
}

/* The second reading walks the other waves too, since each can change what the walker expects of
 * the next. So it repeats every choice of the first. */
static int sign_for(const struct matcher *matcher, const struct traced_wave *wave)
{
    if (!matcher->is_taking_back)
        return 1;
    return bsearch(&wave->ordinal, matcher->late_misfits.items, matcher->late_misfits.count,
                   sizeof(uint64_t), compare_uint64)
               ? -1
               : 0;
}

static void note_late_misfit(struct matcher *matcher, const struct traced_wave *wave)
{
    struct matched_wave *matched = &matcher->waves[wave->slot];
    matched->verdict = VERDICT_UNMATCHED;
    matched->stage = HOTSPOT_STAGE_UNKNOWN;
    if (!matcher->is_taking_back && !ARRAY_APPEND(&matcher->late_misfits, wave->ordinal))
        matcher->walker->out_of_memory = true;
}

static void take_steps(void *context, const struct traced_wave *wave)
{
    struct matcher *matcher = context;
    struct matched_wave *matched = &matcher->waves[wave->slot];
    matcher->simd_mask |= UINT64_C(1) << wave->simd;
    if (wave->is_first_part) {
        matched->stage = HOTSPOT_STAGE_UNKNOWN;
        matched->sign = sign_for(matcher, wave);
        matched->verdict = match_first_part(matcher, wave);
    } else if (matched->verdict == VERDICT_FITS &&
               !walk_advance(matcher->walker, &matched->walk, wave, matched->sign)) {
        note_late_misfit(matcher, wave);
    }
    if (wave->state != WAVE_RUNNING && matched->verdict != VERDICT_NOT_SELECTED &&
        !matcher->is_taking_back)
        count_wave(matcher->hotspots, matched, wave);
}

static void note_progress(void *context, size_t offset)
{
    struct matcher *matcher = context;
    page_dropper_advance(&matcher->pages, matcher->engine->data + offset);
    if (matcher->bytes_done + offset - matcher->bytes_shown >= PROGRESS_STEP_BYTES) {
        matcher->bytes_shown = matcher->bytes_done + offset;
        progress_show(&matcher->progress, "following waves", (double)matcher->bytes_shown,
                      (double)matcher->total_bytes);
    }
}

static bool read_engine(struct matcher *matcher, bool is_taking_back)
{
    const struct analysis_engine *engine = matcher->engine;
    const struct traced_wave_handler handler = {
        .take_steps = take_steps, .note_progress = note_progress, .context = matcher};
    matcher->pages = page_dropper_begin(engine->data, matcher->hotspots->analysis->file_is_mapped);
    matcher->is_taking_back = is_taking_back;
    bool ok = analysis_work_instructions(&engine->figures.work) == 0 ||
              traced_waves_read(&engine->format, engine->data, engine->size, &handler);
    matcher->bytes_done += engine->size;
    return ok && !matcher->walker->out_of_memory;
}

static bool match_engine(struct matcher *matcher, const struct analysis_engine *engine)
{
    bool expected_optional_tokens = matcher->walker->expects_optional_tokens;
    matcher->engine = engine;
    matcher->simd_mask = 0;
    matcher->late_misfits.count = 0;
    if (!read_engine(matcher, false))
        return false;
    matcher->hotspots->traced_simds += (uint32_t)__builtin_popcountll(matcher->simd_mask);
    if (matcher->late_misfits.count == 0)
        return true;

    qsort(matcher->late_misfits.items, matcher->late_misfits.count, sizeof(uint64_t),
          compare_uint64);
    matcher->walker->expects_optional_tokens = expected_optional_tokens;
    matcher->total_bytes += engine->size;
    return read_engine(matcher, true);
}

bool match_waves(struct hotspots *hotspots, struct walker *walker, const bool *selected_events)
{
    struct matcher *matcher = calloc(1, sizeof(*matcher));
    if (!matcher)
        return false;
    matcher->hotspots = hotspots;
    matcher->walker = walker;
    matcher->selected_events = selected_events;
    find_prologs(matcher);

    const struct analysis *analysis = hotspots->analysis;
    for (size_t i = 0; i < analysis->engines.count; i++)
        matcher->total_bytes += analysis->engines.items[i].size;
    bool ok = true;
    for (size_t i = 0; ok && i < analysis->engines.count; i++)
        ok = match_engine(matcher, &analysis->engines.items[i]);
    progress_clear(&matcher->progress);
    hotspots->instructions_outside = walker->steps_outside;
    free(matcher->late_misfits.items);
    free(matcher);
    return ok;
}
