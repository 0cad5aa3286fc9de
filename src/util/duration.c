/* SPDX-License-Identifier: MIT */
#include "util/duration.h"

#include <stdio.h>

#include "util/macros.h"

struct duration_text duration_text(double microseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (microseconds < 0 ? -microseconds : microseconds) * 1000;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < ARRAY_LENGTH(units); unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;

    struct duration_text duration = {"0"};
    if (unit > 0 || value > 0.5)
        snprintf(duration.text, sizeof(duration.text), "%s%.*f %s", microseconds < 0 ? "-" : "",
                 decimals, value, units[unit]);
    return duration;
}
