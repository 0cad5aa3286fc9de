/* SPDX-License-Identifier: MIT */
/* The timing CSV reader, and everything that is made from what it accepts. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "present/perfetto.h"
#include "present/view.h"
#include "reader/compare.h"
#include "reader/timing.h"

void fuzz_make_seeds(void)
{
    static const char *const seeds[] = {
        "draw_start,draw_end,frame,event_count,type,idle_us,time_us,queue,pipeline,label,method,"
        "gap\n"
        "0,1500,1,1,draw,0.000,1.500,a,p,x > y,submitted,\n"
        "900,4000,2,3,compute,0.250,2.000,b,,\"'=z, \"\"q\"\"\",submitted,\n"
        ",,2,0,unknown,,,a,,,submitted,not probed\n",
        "\xef\xbb\xbftime_us;idle_us;queue;type;frame;draw_end;draw_start\r\n"
        "1.234,5;0;q;draw;1.000;1,15E+18;1,15E+18\r\n",
        "10,20,3,1,64,1,0,1,draw,3,0x1f,0x0,0x0,0x0,0x2e,0x0,0x0,0x0,9,000,2,500\n"
        "WARNING: INTEL_MEASURE\n"
        "15,5,3,1,64,1,0,1,draw,3,0x1f,0x0,0x0,0x0,0x2e,0x0,0x0,0x0,1,000,2,500\n",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(seeds); i++)
        fuzz_add_seed(seeds[i], strlen(seeds[i]));
}

static void present(struct profile *profile)
{
    bool timed = false;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        assert(event->start >= 0 && event->end <= profile->span);
        assert(event->time >= 0 && event->time <= event->end - event->start);
        timed |= event->timed;
    }

    struct error error;
    FILE *sink = fopen("/dev/null", "w");
    struct view view = {.path = "", .kinds = ROWS_ALL, .top = 3};
    view_print(view, profile, sink, FORMAT_TEXT, &error);
    perfetto_write(sink, profile, &error);
    fclose(sink);

    struct comparison comparison = {0};
    if (timed)
        comparison_init(&comparison, (struct profile[]){*profile, *profile},
                        &(struct comparison_limits){0}, &error);
    for (size_t i = 0; i < comparison.rows.count; i++)
        assert(comparison.rows.items[i].verdict == VERDICT_SAME ||
               comparison.rows.items[i].verdict == VERDICT_UNJUDGED);
    free(comparison.rows.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct profile profile = {0};
    struct error error = {""};
    struct record_input input = {(const char *)data, size, NULL};
    if (profile_read_timing(&profile, &input, NULL, &error) == 0)
        present(&profile);
    else
        assert(error.text[0] != '\0');
    profile_finish(&profile);
    return 0;
}
