/* SPDX-License-Identifier: MIT */
/* Numbers as spreadsheets spell them: 1234.5, 1234,5, 1,234.5, 1 234,5 and 1.2345E+03. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct decimal {
    uint64_t digits;
    int exponent;    /* the value is digits * 10^exponent */
    char mark;       /* '.' or ',' if it has one before a fraction, else 0 */
    bool ambiguous;  /* as in 1,234: the mark could also group thousands */
    bool grouped;    /* it has other marks between thousands */
    bool scientific; /* it has a written exponent */
};

/* False unless the text is one number without a minus sign. */
bool decimal_parse(const char *text, struct decimal *decimal);

/* The value times 10^power, to the nearest integer. False if that is too large. */
bool decimal_scale(const struct decimal *decimal, int power, uint64_t *value);
