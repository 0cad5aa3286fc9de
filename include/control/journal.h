/* SPDX-License-Identifier: MIT */
/* How processes with the layer report to the `sqtt-capture run` above them: they append records to
 * the file that JOURNAL_VARIABLE names. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "util/descriptor.h"

enum journal_event {
    JOURNAL_LOADED = 'L',       /* the layer is at work in the program that the text names */
    JOURNAL_SKIPPED = 'S',      /* the same program name, but --process left it out */
    JOURNAL_NAMED = 'N',        /* a capture has got this path; it may still grow, or be removed */
    JOURNAL_CLOSED = 'W',       /* it is whole, but a retry may still remove it */
    JOURNAL_FILE = 'F',         /* the capture at this path is finished */
    JOURNAL_CUT_OFF_FILE = 'C', /* the same, but its program died during it */
    JOURNAL_STDERR =
        'E', /* with those two: journal_stderr_name() of the process that announced it */

    /* The text of these is a capture_title(). */
    JOURNAL_STARTED = 'B',
    JOURNAL_SETTLED = 'D', /* it has a file, which the records above go on to describe */
    JOURNAL_FAILED = 'X',  /* it ended without one, and a message said why */
};

/* Whether a wrapper is listening. It has then warned of unknown variables already. */
bool journal_is_open(void);

/* Does nothing without a wrapper. Thread-safe; keeps no descriptor; keeps errno. */
void journal_record(enum journal_event event, const char *text);

/* Reads the next record into `*record`, which is getdelim()'s buffer: the event, then the text. */
bool journal_read(FILE *journal, char **record, size_t *capacity);

/* Tells this process's stderr from any other. */
struct stderr_name {
    char text[48];
};
struct stderr_name journal_stderr_name(void);

/* A guardian may have a file to write after its program has gone, so it holds locks on the journal
 * that keep the wrapper waiting. The first gives an open file that marks a guardian as standing by
 * for as long as it stays open, or none without a wrapper. The second marks it as at work. */
struct descriptor journal_announce_guardian(void);
void journal_announce_rescue(int fd);

bool journal_has_guardian(int fd);
bool journal_has_rescue(int fd);

/* With the first, the wrapper promises to reap any child that the layer gives it. */
void journal_announce_wrapper(int fd);
bool journal_wrapper_is_parent(void);
