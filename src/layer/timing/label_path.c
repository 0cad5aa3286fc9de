/* SPDX-License-Identifier: MIT */
#include "label_path.h"

#include <string.h>

#include "csv/columns.h"
#include "csv/label.h"

#define SEPARATOR_LENGTH (sizeof(TIMING_LABEL_SEPARATOR) - 1)
#define OMISSION "..."

static size_t room_for(const char *label)
{
    return label_encoded_length(label) + SEPARATOR_LENGTH;
}

static char *append(char *out, const char *label)
{
    return stpcpy(label_encode(out, label), TIMING_LABEL_SEPARATOR);
}

size_t label_path_format(const struct label_stack *stack, char path[LABEL_PATH_SIZE])
{
    /* Labels are taken from both ends in turn, until those in [outer, inner) are left out. */
    const struct open_label *labels = stack->labels.items;
    size_t count = stack->labels.count, outer = 0, inner = count;
    size_t room = LABEL_PATH_SIZE - 1 - room_for(OMISSION);
    for (bool takes_inner = true; outer < inner; takes_inner = !takes_inner) {
        size_t needed = room_for(labels[takes_inner ? inner - 1 : outer].text);
        if (needed > room)
            break;
        room -= needed;
        if (takes_inner)
            inner--;
        else
            outer++;
    }

    char *end = path;
    for (size_t i = 0; i < outer; i++)
        end = append(end, labels[i].text);
    if (outer < inner)
        end = append(end, OMISSION);
    for (size_t i = inner; i < count; i++)
        end = append(end, labels[i].text);
    if (end > path)
        end -= SEPARATOR_LENGTH;
    *end = '\0';
    return (size_t)(end - path);
}
