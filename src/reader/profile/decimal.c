/* SPDX-License-Identifier: MIT */
#include "reader/decimal.h"

#include <stdlib.h>
#include <string.h>

#define MAX_EXPONENT 400
#define MAX_LENGTH 64

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The size of the mark between two runs of digits, or 0. */
static size_t mark_size(const char *text)
{
    static const char *const marks[] = {".", ",", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; *text && i < sizeof(marks) / sizeof(*marks); i++) {
        size_t size = strlen(marks[i]);
        if (*text == *marks[i] && strncmp(text, marks[i], size) == 0)
            return is_digit(text[size]) ? size : 0;
    }
    return 0;
}

/* Returns how many digits it took. Those that do not fit still count in the exponent. */
static int take_digits(const char **text, struct decimal *decimal)
{
    int count = 0;
    for (; is_digit(**text) && count < MAX_LENGTH; ++*text, count++) {
        uint64_t longer;
        if (decimal->exponent > 0 || __builtin_mul_overflow(decimal->digits, 10u, &longer) ||
            __builtin_add_overflow(longer, (unsigned)(**text - '0'), &longer))
            decimal->exponent++;
        else
            decimal->digits = longer;
    }
    return count;
}

static bool take_exponent(const char **text, struct decimal *decimal)
{
    const char *number = *text + 1;
    if (!is_digit(number[*number == '+' || *number == '-']))
        return false;
    char *end;
    long exponent = strtol(number, &end, 10);
    if (exponent < -MAX_EXPONENT || exponent > MAX_EXPONENT)
        return false;
    *text = end;
    decimal->exponent += (int)exponent;
    decimal->scientific = true;
    decimal->ambiguous = false;
    return true;
}

bool decimal_parse(const char *text, struct decimal *decimal)
{
    *decimal = (struct decimal){0};
    while (*text == ' ' || *text == '+')
        text++;
    bool leading_zero = *text == '0';
    int lead = take_digits(&text, decimal);
    bool may_group = lead >= 1 && lead <= 3 && !leading_zero;

    char group_mark = 0;
    for (size_t size; !decimal->mark && (size = mark_size(text));) {
        char mark = *text;
        text += size;
        int run = take_digits(&text, decimal);
        if ((mark == '.' || mark == ',') && mark != group_mark && !mark_size(text)) {
            decimal->mark = mark;
            decimal->exponent -= run;
            decimal->ambiguous = may_group && !group_mark && run == 3;
        } else if (may_group && run == 3 && (!group_mark || mark == group_mark)) {
            group_mark = mark;
            decimal->grouped = true;
        } else {
            return false;
        }
    }

    if ((lead == 0 && !decimal->mark) ||
        ((*text == 'e' || *text == 'E') && !take_exponent(&text, decimal)))
        return false;
    while (*text == ' ')
        text++;
    return *text == '\0';
}

bool decimal_scale(const struct decimal *decimal, int power, uint64_t *value)
{
    *value = decimal->digits;
    int exponent = decimal->exponent + power;
    for (; exponent > 0; exponent--) {
        if (__builtin_mul_overflow(*value, 10u, value))
            return false;
    }
    for (; exponent < 0; exponent++)
        *value = *value / 10 + (exponent == -1 && *value % 10 >= 5);
    return true;
}
