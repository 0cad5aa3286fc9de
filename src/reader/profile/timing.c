/* SPDX-License-Identifier: MIT */
#include "reader/timing.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "busy.h"
#include "corrector.h"
#include "reader/order.h"

/* INTEL_MEASURE's stamps wrap at 36 bits, and so does an idle time that would be negative: it
 * comes out at about an hour (Mesa, intel_measure.c). */
#define INTEL_WRAP (INT64_C(1) << 36)
#define INTEL_LONGEST_IDLE_NS INT64_C(1000000000000)

static const char *const sources[] = {
    [TIMING_UNSTATED] = "timing file",
    [TIMING_SUBMITTED] = "timing file, as submitted",
    [TIMING_ISOLATED] = "timing file, each command isolated",
    [TIMING_SAMPLED] = "timing file, sampled",
    [TIMING_INTEL_MEASURE] = "INTEL_MEASURE file",
};

struct timing_reader {
    struct profile *profile;
    const struct range_list *frames;
    struct error *error;

    enum timing_method method; /* the first that a row states */
    bool stamps_rounded;       /* in every row so far */
    bool has_merged_rows, has_rows_of_either;
    uint32_t rows; /* of all frames */
    uint64_t timed_rows, first_timed_line, overlong_line;
    uint64_t first_stamp;
    int64_t last_start, wraps;
    ARRAY_OF(int64_t) idle; /* by event */
    uint64_t untimed_rows;
    char first_gap[128];
};

static uint32_t add_name(struct names *names, const struct record_field *field)
{
    return field->length ? names_add(names, NAME_NONE, field->text, field->length) : NAME_NONE;
}

static uint32_t add_label(struct names *names, const struct record_field *path)
{
    uint32_t label = NAME_NONE;
    for (const char *text = path->length ? path->text : NULL; text && label != NAME_FAILED;) {
        const char *end = strstr(text, TIMING_LABEL_SEPARATOR);
        label = names_add(names, label, text, end ? (size_t)(end - text) : strlen(text));
        text = end ? end + strlen(TIMING_LABEL_SEPARATOR) : NULL;
    }
    return label;
}

static uint32_t add_shaders(struct names *names, const struct timing_row *row)
{
    char name[512], *end = name;
    for (enum timing_column stage = TIMING_COLUMN_VS; stage <= TIMING_COLUMN_TS; stage++) {
        const struct record_field *hash = &row->text[stage];
        bool is_unused = hash->length == 0 || strcmp(hash->text, "0x0") == 0 ||
                         hash->text[strspn(hash->text, "0xX")] == '\0';
        if (is_unused)
            continue;
        end = stpcpy(stpcpy(stpcpy(end, end == name ? "" : " "), timing_heading(stage)), " ");
        end = mempcpy(end, hash->text, MIN(hash->length, 32));
    }
    return add_name(names, &(struct record_field){name, (size_t)(end - name)});
}

static bool name_event(struct timing_reader *reader, const struct timing_row *row, uint32_t *name)
{
    struct names *names = reader->profile->names;
    /* INTEL_MEASURE names no pipeline, so its shaders do. */
    name[DIMENSION_PIPELINE] =
        row->method == TIMING_INTEL_MEASURE
            ? add_shaders(&names[DIMENSION_PIPELINE], row)
            : add_name(&names[DIMENSION_PIPELINE], &row->text[TIMING_COLUMN_PIPELINE]);
    name[DIMENSION_LABEL] = add_label(&names[DIMENSION_LABEL], &row->text[TIMING_COLUMN_LABEL]);
    name[DIMENSION_TYPE] = add_name(&names[DIMENSION_TYPE], &row->text[TIMING_COLUMN_TYPE]);
    name[DIMENSION_QUEUE] = add_name(&names[DIMENSION_QUEUE], &row->text[TIMING_COLUMN_QUEUE]);
    name[DIMENSION_FRAME] = profile_add_frame(reader->profile, row->frame);
    name[DIMENSION_SIZE] =
        row->count ? names_add_number(&names[DIMENSION_SIZE], row->count) : NAME_NONE;
    name[DIMENSION_SHADERS] = add_shaders(&names[DIMENSION_SHADERS], row);
    return profile_names_exist(name);
}

static bool is_in_range(int64_t stamp)
{
    return stamp > -PROFILE_MAX_TICKS / 4 && stamp < PROFILE_MAX_TICKS / 4;
}

/* Until the rows are placed, `start` and `end` hold their stamps less the first row's. */
static int read_stamps(struct timing_reader *reader, const struct timing_row *row,
                       struct profile_event *event)
{
    if (reader->timed_rows++ == 0) {
        reader->first_stamp = row->start_stamp;
        reader->first_timed_line = row->line;
    }
    event->start = (int64_t)(row->start_stamp - reader->first_stamp);
    event->end = (int64_t)(row->end_stamp - reader->first_stamp);
    if (!is_in_range(event->start) || !is_in_range(event->end) || !is_in_range(reader->wraps) ||
        !is_in_range(event->time))
        return record_error(reader->error, row->line, "the row lies years from the first one");
    reader->stamps_rounded &= row->stamps_rounded;
    reader->has_merged_rows |= row->commands > 1;

    if (row->method == TIMING_INTEL_MEASURE) {
        if (reader->last_start - event->start > INTEL_WRAP / 2)
            reader->wraps += INTEL_WRAP;
        reader->last_start = event->start;
        event->end += reader->wraps + (event->end < event->start ? INTEL_WRAP : 0);
        event->start += reader->wraps;
    } else if (event->time > event->end - event->start + TIME_TOLERANCE_NS &&
               !reader->overlong_line) {
        reader->overlong_line = row->line;
    }
    return 0;
}

static int read_row(void *context, const struct timing_row *row)
{
    struct timing_reader *reader = context;
    /* An isolated capture too says "submitted" in a pass that allows no barrier, in a row that
     * merges such a pass with others, and in a gap. */
    bool fits_either = row->method == TIMING_SUBMITTED &&
                       (row->renderpass > 0 || row->commands > 1 || !row->timed);
    enum timing_method method = fits_either ? TIMING_UNSTATED : row->method;
    reader->has_rows_of_either |= fits_either;
    if (reader->method == TIMING_UNSTATED)
        reader->method = method;
    if (method != TIMING_UNSTATED && method != reader->method)
        return record_error(reader->error, row->line,
                            "the method changes; each capture needs a file of its own");
    uint32_t number = reader->rows++;
    if (!profile_wants_frame(reader->frames, row->frame)) {
        struct unread_work work = {
            .end_stamp = row->end_stamp, .frame = row->frame, .time = row->time_ns};
        bool kept = !row->timed || ARRAY_APPEND(&reader->profile->unread_work, work);
        return kept ? 0 : profile_out_of_memory(reader->error);
    }

    struct profile_event *event = ARRAY_PUSH(&reader->profile->events);
    int64_t *idle = ARRAY_PUSH(&reader->idle);
    if (!event || !idle)
        return profile_out_of_memory(reader->error);
    *idle = row->method == TIMING_INTEL_MEASURE && row->idle_ns > INTEL_LONGEST_IDLE_NS
                ? 0
                : row->idle_ns;
    *event = (struct profile_event){
        .time = row->time_ns,
        .removed = row->measured_ns - row->time_ns,
        .fit_group = row->fit_group,
        .region = PROFILE_NONE,
        .commands = row->commands,
        .number = number,
        .renderpass = (uint32_t)row->renderpass,
        .submit = (uint32_t)row->submit,
        .timed = row->timed,
        .incomplete = !row->timed || row->text[TIMING_COLUMN_GAP].length > 0,
    };
    if (!name_event(reader, row, event->name))
        return profile_out_of_memory(reader->error);
    if (row->timed)
        return read_stamps(reader, row, event);
    if (reader->untimed_rows++ == 0)
        snprintf(reader->first_gap, sizeof(reader->first_gap), "%s",
                 row->text[TIMING_COLUMN_GAP].text);
    return 0;
}

/* time_us leaves out what overlaps the row before. So a single command is placed to end at its
 * draw_end, and to begin time_us earlier. */
static void place_by_stamps(struct profile *profile, uint64_t first_stamp)
{
    int64_t origin = INT64_MAX;
    for (size_t i = 0; i < profile->events.count; i++) {
        struct profile_event *event = &profile->events.items[i];
        int64_t own_start = event->end - event->time;
        event->start = event->commands > 1 ? MIN(event->start, own_start) : own_start;
        if (event->timed)
            origin = MIN(origin, event->start);
    }
    for (size_t i = 0; i < profile->events.count; i++) {
        struct profile_event *event = &profile->events.items[i];
        event->start = event->timed ? event->start - origin : 0;
        event->end = event->timed ? event->end - origin : 0;
        profile->span = MAX(profile->span, event->end);
    }
    profile->origin_stamp = first_stamp + (uint64_t)origin;
    profile->has_origin_stamp = origin != INT64_MAX;
}

/* INTEL_MEASURE's stamps, and rounded ones, give only the rows' order. Each row is then placed
 * idle_us after the one before. */
static int place_in_sequence(struct timing_reader *reader, struct order *order)
{
    struct profile *profile = reader->profile;
    if (!order_by_start(order, profile))
        return profile_out_of_memory(reader->error);

    int64_t covered_until = -PROFILE_MAX_TICKS;
    for (size_t i = 0; i < order->count; i++) {
        struct profile_event *event = &profile->events.items[order->items[i].index];
        int64_t idle = i > 0 ? reader->idle.items[order->items[i].index] : 0;
        if (!reader->stamps_rounded && event->start < covered_until && event->start < event->end) {
            double own = (double)busy_uncovered(event->start, event->end, covered_until);
            event->time =
                (int64_t)((double)event->time * own / (double)(event->end - event->start));
            idle = 0;
        }
        covered_until = MAX(covered_until, event->end);
        event->start = profile->span + idle;
        profile->span = event->end = event->start + event->time;
        if (profile->span > PROFILE_MAX_TICKS)
            return error_set(reader->error, -EBADMSG, "its times add up to decades");
    }
    return 0;
}

static int place_rows(struct timing_reader *reader, struct order *order)
{
    if (reader->method == TIMING_INTEL_MEASURE)
        return place_in_sequence(reader, order);
    if (reader->stamps_rounded && reader->timed_rows > 0) {
        if (!reader->has_merged_rows && reader->profile->names[DIMENSION_QUEUE].list.count <= 1)
            return place_in_sequence(reader, order);
        return record_error(reader->error, reader->first_timed_line,
                            "a spreadsheet has rounded draw_start and draw_end, so the overlap of "
                            "rows is lost; read the original file");
    }
    if (reader->overlong_line)
        return record_error(reader->error, reader->overlong_line,
                            "time_us is longer than from draw_start to draw_end; a spreadsheet may "
                            "have rounded those or dropped a decimal mark, so read the original");
    place_by_stamps(reader->profile, reader->first_stamp);
    return 0;
}

/* `open` is the region of the event before. This event stays in the regions of the labels that it
 * shares with that one, and gets a new region for each of its other labels. */
static bool enter_region(struct profile *profile, struct profile_event *event, uint32_t open)
{
    const struct names *labels = &profile->names[DIMENSION_LABEL];
    uint32_t label = event->name[DIMENSION_LABEL];

    /* Parents have lower numbers, so the higher of two labels is not their common ancestor. */
    size_t missing = 0;
    for (uint32_t common = label;;) {
        uint32_t open_label = open == PROFILE_NONE ? NAME_NONE : profile->regions.items[open].label;
        if (open_label == common)
            break;
        if (open_label > common) {
            open = profile->regions.items[open].parent;
        } else {
            common = names_parent(labels, common);
            missing++;
        }
    }

    size_t first = profile->regions.count;
    if (!ARRAY_RESERVE(&profile->regions, first + missing))
        return false;
    profile->regions.count += missing;
    for (size_t i = first + missing; i-- > first; label = names_parent(labels, label))
        profile->regions.items[i] = (struct profile_region){
            .start = event->start,
            .label = label,
            .queue = event->name[DIMENSION_QUEUE],
            .parent = i > first ? (uint32_t)i - 1 : open,
        };
    event->region = missing ? (uint32_t)profile->regions.count - 1 : open;
    return true;
}

/* A sequence of rows under one label, on one queue and in one frame, is a region. */
static bool find_regions(struct profile *profile, struct order *order)
{
    const struct profile_event **latest =
        calloc(names_end(&profile->names[DIMENSION_QUEUE]), sizeof(*latest));
    bool done = latest && order_by_start(order, profile);
    for (size_t i = 0; done && i < order->count; i++) {
        struct profile_event *event = &profile->events.items[order->items[i].index];
        const struct profile_event *before = latest[event->name[DIMENSION_QUEUE]];
        bool continues = before && before->name[DIMENSION_FRAME] == event->name[DIMENSION_FRAME];
        done = enter_region(profile, event, continues ? before->region : PROFILE_NONE);
        if (event->region != PROFILE_NONE) {
            struct profile_region *region = &profile->regions.items[event->region];
            region->end = MAX(region->end, event->end);
        }
        latest[event->name[DIMENSION_QUEUE]] = event;
    }
    free(latest);

    for (size_t i = profile->regions.count; i-- > 0;) {
        const struct profile_region *region = &profile->regions.items[i];
        if (region->parent != PROFILE_NONE) {
            struct profile_region *parent = &profile->regions.items[region->parent];
            parent->end = MAX(parent->end, region->end);
        }
    }
    return done;
}

static int add_notes(struct timing_reader *reader, const struct timing_extras *extras)
{
    struct profile *profile = reader->profile;
    int result = 0;
    if (reader->untimed_rows > 0)
        result = notes_add(&profile->notes, reader->error,
                           "%" PRIu64 " of %zu rows have no time (the first: %s); their "
                           "work is in no total, and may lie in what looks like a gap",
                           reader->untimed_rows, profile->events.count,
                           *reader->first_gap ? reader->first_gap : "no reason given");
    if (result == 0 && extras->warning_line)
        result = notes_add(&profile->notes, reader->error,
                           "line %" PRIu64 ": INTEL_MEASURE dropped data; raise the limit "
                           "that the line names",
                           extras->warning_line);
    if (result == 0 && extras->cut_line)
        result = notes_add(&profile->notes, reader->error,
                           "line %" PRIu64 ": the file ends inside this row, which is left "
                           "out; the last frame is incomplete",
                           extras->cut_line);
    /* Work is missing after the file's last row, which --frame may have left out. */
    struct profile_event *last = &profile->events.items[profile->events.count - 1];
    last->incomplete |=
        (extras->cut_line || extras->is_cut_off) && last->number + 1 == reader->rows;
    if (extras->cut_line)
        profile->cut_off = "the file ends inside a row";
    else if (extras->is_cut_off && !context_cut_off(&profile->context))
        profile->cut_off = "its last row says so; the program was killed, still runs or ended too "
                           "soon, or the disk filled";
    profile->damaged = extras->warning_line != 0;
    return result;
}

int profile_read_timing(struct profile *profile, const struct record_input *input,
                        const struct range_list *frames, struct error *error)
{
    struct timing_reader reader = {
        .profile = profile, .frames = frames, .error = error, .stamps_rounded = true};
    struct timing_extras extras;
    struct order order = {0};
    struct corrector corrector;
    int result = corrector_init(&corrector, profile, frames, read_row, &reader, error);
    if (result == 0)
        result = timing_rows_read(input, corrector_take_row, &corrector, &extras, error);
    if (result == 0 && corrector_has_foreign_context(&corrector))
        result = PROFILE_FOREIGN_CONTEXT;
    if (result == 0 && profile->events.count == 0)
        result = frames ? error_set(error, -ENOENT, "it has no row of the frames in --frame")
                        : error_set(error, -ENODATA, "it has a header, but no rows");
    if (result == 0)
        result = place_rows(&reader, &order);
    free(reader.idle.items);
    if (result == 0 && !find_regions(profile, &order))
        result = profile_out_of_memory(error);
    if (result == 0)
        result = add_notes(&reader, &extras);
    if (result == 0)
        result = corrector_conclude(&corrector);
    corrector_finish(&corrector);

    if (reader.method == TIMING_UNSTATED && reader.has_rows_of_either)
        reader.method = TIMING_SUBMITTED;
    profile->source = sources[reader.method];
    profile->ticks_per_us = 1000;
    free(order.items);
    return result;
}
