/* SPDX-License-Identifier: MIT */
/* Prints a trace's cache counters as JSON: first for all of it, then for each event. */
#include <math.h>
#include <stdio.h>

#include "reader/open.h"

static void print_sums(const struct profile *profile, const struct counter_sums *sums)
{
    printf("{\"cycles\":%lld,\"exact\":%d", (long long)sums->sampled_time,
           counter_sums_are_exact(&profile->counters, sums));
    for (enum rgp_counter counter = 0; counter < RGP_COUNTER_COUNT; counter++) {
        double value = cache_counters_value(&profile->counters, sums, counter);
        if (!isnan(value))
            printf(",\"%s\":%f", rgp_counter_infos[counter].key, value);
    }
    puts("}");
}

int main(int count, char **arguments)
{
    struct profile profile = {0};
    struct error error = {.text = "usage: print_counters FILE"};
    int result = count == 2 ? profile_open(&profile, arguments[1], NULL, &error) : -1;
    if (result == 0) {
        struct counter_sums sums =
            cache_counters_between(&profile.counters, -PROFILE_MAX_TICKS, PROFILE_MAX_TICKS);
        print_sums(&profile, &sums);
        for (uint32_t event = 0; event < profile.events.count; event++) {
            sums = cache_counters_of_event(&profile, event);
            print_sums(&profile, &sums);
        }
    } else {
        fprintf(stderr, "%s\n", error.text);
    }
    profile_finish(&profile);
    return result != 0;
}
