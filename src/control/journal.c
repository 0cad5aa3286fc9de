/* SPDX-License-Identifier: MIT */
#include "control/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "settings/settings.h"
#include "util/descriptor.h"

static char journal_path[PATH_MAX];

/* Once, since the program may change its environment while a writer thread records a file. */
static void find_journal(void)
{
    const char *path = secure_getenv(JOURNAL_VARIABLE);
    snprintf(journal_path, sizeof(journal_path), "%s", path ? path : "");
}

bool journal_is_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_journal);
    return journal_path[0] != '\0';
}

void journal_record(enum journal_event event, const char *text)
{
    if (!journal_is_open())
        return;
    int saved_errno = errno;
    /* Not created here: a process may outlive the wrapper, which then has removed the file. */
    struct descriptor journal;
    if (descriptor_open(&journal, journal_path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK) ==
        0) {
        /* One write, so that the records of several processes do not mix. */
        char record[1 + PATH_MAX];
        snprintf(record, sizeof(record), "%c%s", event, text);
        descriptor_write(journal, record, strlen(record) + 1);
        descriptor_close(&journal);
    }
    errno = saved_errno;
}

bool journal_read(FILE *journal, char **record, size_t *capacity)
{
    ssize_t length = getdelim(record, capacity, '\0', journal);
    return length > 1 && (*record)[length - 1] == '\0';
}
