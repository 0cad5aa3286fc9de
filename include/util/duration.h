/* SPDX-License-Identifier: MIT */
/* A time for people to read. */
#pragma once

struct duration_text {
    char text[32];
};

/* Three digits in a fitting unit: "640 ns", "15.2 us", "304 ms", "1.50 s". */
struct duration_text duration_text(double microseconds);
