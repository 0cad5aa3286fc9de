/* SPDX-License-Identifier: MIT */
#include "chance.h"

#include <math.h>
#include <stdbool.h>
#include <sys/param.h>

/* The t distribution hardly changes above this, and fewer degrees only make a test stricter. */
#define MAX_DEGREES 200

/* The finite series for whole degrees of freedom: Abramowitz and Stegun, 26.7.3 and 26.7.4. */
double chance_of_t(double t, size_t degrees)
{
    degrees = MIN(degrees, MAX_DEGREES);
    double angle = atan(t / sqrt((double)degrees)), cosine = cos(angle);
    bool odd = degrees % 2;
    double sum = 0, term = odd ? cosine : 1;
    for (size_t power = odd; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    double within = odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    return (1 - within) / 2;
}

static double log_likelihood(struct proportion proportion)
{
    double hits = proportion.hits, misses = proportion.tries - hits;
    return hits == 0 || misses == 0
               ? 0
               : hits * log(hits / proportion.tries) + misses * log(misses / proportion.tries);
}

double chance_of_proportions(struct proportion larger, struct proportion smaller)
{
    if (larger.hits * smaller.tries <= smaller.hits * larger.tries)
        return 1;
    struct proportion both = {.hits = larger.hits + smaller.hits,
                              .tries = larger.tries + smaller.tries};
    double half_g = log_likelihood(larger) + log_likelihood(smaller) - log_likelihood(both);
    return erfc(sqrt(MAX(half_g, 0))) / 2;
}
