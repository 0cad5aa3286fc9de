/* SPDX-License-Identifier: MIT */
/* How processes with the layer report to the `sqtt-capture run` above them: they append records to
 * the file that JOURNAL_VARIABLE names. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum journal_event {
    JOURNAL_LOADED = 'L',  /* the layer is at work in the program that the text names */
    JOURNAL_SKIPPED = 'S', /* the same program name, but --process left it out */
    JOURNAL_NAMED = 'N',   /* a capture has got this path; it may still grow, or be removed */
    JOURNAL_FILE = 'F',    /* the capture at this path is finished */
};

/* Whether a wrapper is listening. It has then warned of unknown variables already. */
bool journal_is_open(void);

/* Does nothing without a wrapper. Thread-safe; keeps no descriptor; keeps errno. */
void journal_record(enum journal_event event, const char *text);

/* Reads the next record into `*record`, which is getdelim()'s buffer: the event, then the text. */
bool journal_read(FILE *journal, char **record, size_t *capacity);
