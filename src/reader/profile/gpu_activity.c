/* SPDX-License-Identifier: MIT */
#include "gpu_activity.h"

#include <stdlib.h>
#include <sys/param.h>

#include "reader/order.h"

static int compare_pieces(const void *left, const void *right)
{
    const struct activity_piece *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

/* Where work overlaps, the time goes to what began first. */
static void remove_overlap(struct gpu_activity *activity)
{
    qsort(activity->items, activity->count, sizeof(*activity->items), compare_pieces);
    int64_t covered_until = INT64_MIN, busy = 0;
    size_t kept = 0;
    for (size_t i = 0; i < activity->count; i++) {
        struct activity_piece piece = activity->items[i];
        piece.start = MAX(piece.start, covered_until);
        if (piece.start >= piece.end)
            continue;
        piece.busy_before = busy;
        busy += piece.end - piece.start;
        covered_until = piece.end;
        activity->items[kept++] = piece;
    }
    activity->count = kept;
}

bool gpu_activity_init(struct gpu_activity *activity, const struct profile *profile)
{
    *activity = (struct gpu_activity){0};
    if (!ARRAY_RESERVE(activity, profile->events.count + profile->unread_work.count + 1))
        return false;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        if (event->timed)
            activity->items[activity->count++] = (struct activity_piece){
                .start = event->end - event->time,
                .end = event->end,
                .frame = profile_frame_number(profile, event->name[DIMENSION_FRAME]),
                .pass = event->name[DIMENSION_PASS],
            };
    }
    for (size_t i = 0; i < profile->unread_work.count; i++) {
        const struct unread_work *work = &profile->unread_work.items[i];
        int64_t end = (int64_t)(work->end_stamp - profile->origin_stamp);
        if (end > -PROFILE_MAX_TICKS && end < PROFILE_MAX_TICKS)
            activity->items[activity->count++] = (struct activity_piece){
                .start = end - work->time, .end = end, .frame = work->frame};
    }
    remove_overlap(activity);
    return true;
}

size_t gpu_activity_after(const struct gpu_activity *activity, int64_t time)
{
    return COUNT_AT_MOST(activity, end, time);
}

static int64_t busy_before(const struct gpu_activity *activity, int64_t time)
{
    if (activity->count == 0)
        return 0;
    const struct activity_piece *piece =
        &activity->items[MIN(gpu_activity_after(activity, time), activity->count - 1)];
    return piece->busy_before + MAX(MIN(time, piece->end) - piece->start, 0);
}

int64_t gpu_activity_between(const struct gpu_activity *activity, int64_t start, int64_t end)
{
    return busy_before(activity, end) - busy_before(activity, start);
}
