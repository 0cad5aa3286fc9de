/* SPDX-License-Identifier: MIT */
#include "reader/profile.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int profile_out_of_memory(struct error *error)
{
    error_set(error, -ENOMEM, "out of memory");
    return -ENOMEM;
}

int notes_add(struct notes *notes, struct error *error, const char *format, ...)
{
    if (!ARRAY_RESERVE(notes, notes->count + 1))
        return profile_out_of_memory(error);
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&notes->items[notes->count], format, arguments);
    va_end(arguments);
    if (length < 0)
        return profile_out_of_memory(error);
    notes->count++;
    return 0;
}

void notes_finish(struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        free(notes->items[i]);
    free(notes->items);
}

void profile_finish(struct profile *profile)
{
    context_finish(&profile->context);
    if (profile->trace)
        analysis_close(profile->trace);
    for (size_t i = 0; i < DIMENSION_COUNT; i++) {
        names_finish(&profile->names[i]);
        free(profile->correction.uncertainties[i]);
    }
    notes_finish(&profile->notes);
    names_finish(&profile->pass_keys);
    cache_counters_finish(&profile->counters);
    cpu_timeline_finish(&profile->cpu);
    free(profile->pass_runs.items);
    free(profile->pass_invocations);
    free(profile->unread_work.items);
    free(profile->events.items);
    free(profile->regions.items);
    free(profile->barriers.items);
    *profile = (struct profile){0};
}

double profile_time(const struct profile *profile, double ticks)
{
    return profile->ticks_per_us > 0 ? ticks / profile->ticks_per_us : ticks;
}

bool profile_wants_frame(const struct range_list *wanted, uint64_t number)
{
    for (size_t i = 0; wanted && i < wanted->count; i++) {
        if (number >= wanted->items[i].first && number <= wanted->items[i].last)
            return true;
    }
    return !wanted;
}

uint32_t profile_add_frame(struct profile *profile, uint64_t number)
{
    return names_add_number(&profile->names[DIMENSION_FRAME], number);
}

uint64_t profile_frame_number(const struct profile *profile, uint32_t name)
{
    const char *text = names_text(&profile->names[DIMENSION_FRAME], name);
    return text ? strtoull(text, NULL, 10) : 0;
}

const struct cpu_frame *profile_cpu_frame(const struct profile *profile, uint32_t name)
{
    const struct cpu_timeline *cpu = &profile->cpu;
    uint32_t place = cpu->frame_by_name ? cpu->frame_by_name[name] : 0;
    return place > 0 ? &cpu->frames.items[place - 1] : NULL;
}

bool profile_names_exist(const uint32_t name[DIMENSION_COUNT])
{
    for (size_t i = 0; i < DIMENSION_COUNT; i++) {
        if (name[i] == NAME_FAILED)
            return false;
    }
    return true;
}

const struct analysis_work *profile_event_work(const struct profile *profile, uint32_t event)
{
    uint32_t number = profile->events.items[event].number;
    return profile->trace ? &profile->trace->events.items[number].work : NULL;
}
