/* SPDX-License-Identifier: MIT */
#include "launch/journal_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control/journal.h"
#include "launch/environment.h"
#include "launch/variables.h"
#include "util/clock.h"

/* A guardian that has not begun to save a trace by then guards a program that still runs, and is
 * not waited for. */
#define GUARDIAN_WAKING_NS (3 * NS_PER_SECOND)

int journal_file_create(struct journal_file *journal, struct error *error)
{
    *journal = (struct journal_file){0};
    temporary_name(journal->path, "journal");
    int fd = mkostemp(journal->path, O_CLOEXEC);
    journal->file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!journal->file) {
        int code = errno;
        if (fd >= 0) {
            close(fd);
            unlink(journal->path);
        }
        return error_set(error, -code, "cannot create a file in %s (%s); set TMPDIR",
                         variable_or("TMPDIR", P_tmpdir), strerror(code));
    }
    variable_set(JOURNAL_VARIABLE, "%s", journal->path);
    environment_share_folder_of(journal->path);
    return 0;
}

void journal_file_await_guardians(const struct journal_file *journal)
{
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    /* The signal that has ended the program may still be pending here. */
    while (sigtimedwait(&interrupts, NULL, &(struct timespec){0}) > 0)
        continue;

    const int fd = fileno(journal->file);
    const uint64_t deadline_ns = monotonic_ns() + GUARDIAN_WAKING_NS;
    const struct timespec pause = {.tv_nsec = 2 * NS_PER_MS};
    while (journal_has_rescue(fd) || (journal_has_guardian(fd) && monotonic_ns() < deadline_ns)) {
        if (sigtimedwait(&interrupts, NULL, &pause) > 0)
            return;
    }
}

static void add_text(text_list *list, const char *text)
{
    char *copy = strdup(text);
    char **item = copy ? ARRAY_PUSH(list) : NULL;
    if (item)
        *item = copy;
    else
        free(copy);
}

static void add_name(text_list *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0)
            return;
    }
    add_text(names, name);
}

static void drop_text(text_list *list, const char *text)
{
    for (size_t i = list->count; i-- > 0;) {
        if (strcmp(list->items[i], text) == 0) {
            free(list->items[i]);
            list->items[i] = list->items[--list->count];
            return;
        }
    }
}

static void take_record(struct journal_file *journal, enum journal_event event, const char *text)
{
    switch (event) {
    case JOURNAL_LOADED:
        add_name(&journal->loaded, text);
        break;
    case JOURNAL_SKIPPED:
        add_name(&journal->skipped, text);
        break;
    case JOURNAL_NAMED:
        if (access(text, F_OK) == 0)
            add_name(&journal->unfinished, text);
        break;
    case JOURNAL_CLOSED:
        drop_text(&journal->unfinished, text);
        if (access(text, F_OK) == 0)
            add_text(&journal->closed, text);
        break;
    case JOURNAL_STDERR:
        journal->shares_stderr = strcmp(text, journal_stderr_name().text) == 0;
        break;
    case JOURNAL_FILE:
    case JOURNAL_CUT_OFF_FILE:
        drop_text(&journal->unfinished, text);
        drop_text(&journal->closed, text);
        add_text(&journal->captures, text);
        journal->cut_off_count += event == JOURNAL_CUT_OFF_FILE;
        if (!journal->shares_stderr)
            add_text(&journal->unannounced, text);
        break;
    case JOURNAL_STARTED:
        add_text(&journal->open, text);
        journal->started_count++;
        break;
    case JOURNAL_SETTLED:
        drop_text(&journal->open, text);
        break;
    case JOURNAL_FAILED:
        drop_text(&journal->open, text);
        add_name(&journal->failed, text);
        break;
    }
}

void journal_file_read(struct journal_file *journal)
{
    char *record = NULL;
    size_t capacity = 0;
    clearerr(journal->file);
    while (journal_read(journal->file, &record, &capacity))
        take_record(journal, (enum journal_event)record[0], record + 1);
    free(record);
}

static void free_texts(text_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}

void journal_file_remove(struct journal_file *journal)
{
    fclose(journal->file);
    unlink(journal->path);
    free_texts(&journal->loaded);
    free_texts(&journal->skipped);
    free_texts(&journal->captures);
    free_texts(&journal->unannounced);
    free_texts(&journal->closed);
    free_texts(&journal->unfinished);
    free_texts(&journal->failed);
    free_texts(&journal->open);
}
