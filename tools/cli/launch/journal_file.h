/* SPDX-License-Identifier: MIT */
/* The wrapper's end of the journal: a temporary file, and what the processes wrote into it. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "util/array.h"
#include "util/message.h"

typedef ARRAY_OF(char *) text_list;

struct journal_file {
    char path[PATH_MAX];
    FILE *file;
    text_list loaded, skipped; /* program names, each once */
    text_list captures;
    size_t cut_off_count;   /* among them */
    text_list unannounced;  /* those of them whose message went to another stderr than ours */
    text_list closed;       /* whole files whose program died before it could announce them */
    text_list unfinished;   /* files that got their names, and are in neither list */
    text_list failed, open; /* titles of captures without a file; the second have not ended */
    size_t started_count;   /* captures that were begun, with each retry */
    bool shares_stderr;     /* the writer of the next record does */
};

/* Creates the file and names it in the environment. Returns 0 or -errno. */
int journal_file_create(struct journal_file *journal, struct error *error);
/* Waits for the guardians of programs that have died. Ctrl-C, which must be blocked, ends that. */
void journal_file_await_guardians(const struct journal_file *journal);
/* Adds the records written since the last call to the lists. */
void journal_file_read(struct journal_file *journal);
void journal_file_remove(struct journal_file *journal);
