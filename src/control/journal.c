/* SPDX-License-Identifier: MIT */
#include "control/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "settings/settings.h"
#include "util/descriptor.h"

/* The bytes on which guardians and the wrapper hold locks. */
enum {
    GUARDIAN_BYTE,
    RESCUE_BYTE,
    WRAPPER_BYTE,
};

static char journal_path[PATH_MAX];

/* Once, since the program may change its environment while a worker thread records a file. */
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

struct stderr_name journal_stderr_name(void)
{
    struct descriptor file = descriptor_of(STDERR_FILENO);
    struct stderr_name name;
    snprintf(name.text, sizeof(name.text), "%ju:%ju", (uintmax_t)file.device,
             (uintmax_t)file.inode);
    return name;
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
        char records[2 + sizeof(struct stderr_name) + PATH_MAX];
        size_t size = 0;
        if (event == JOURNAL_FILE || event == JOURNAL_CUT_OFF_FILE)
            size = (size_t)sprintf(records, "%c%s", JOURNAL_STDERR, journal_stderr_name().text) + 1;
        snprintf(records + size, sizeof(records) - size, "%c%s", event, text);
        descriptor_write(journal, records, size + strlen(records + size) + 1);
        descriptor_close(&journal);
    }
    errno = saved_errno;
}

bool journal_read(FILE *journal, char **record, size_t *capacity)
{
    ssize_t length = getdelim(record, capacity, '\0', journal);
    return length > 1 && (*record)[length - 1] == '\0';
}

static void lock_byte(int fd, off_t byte)
{
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK, .l_start = byte, .l_len = 1});
}

/* The process that has locked the byte, -1 for a lock that an open file holds, or 0 for none. */
static pid_t byte_holder(int fd, off_t byte)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

static struct descriptor open_for_locks(void)
{
    struct descriptor journal = {0};
    if (journal_is_open())
        descriptor_open(&journal, journal_path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    return journal;
}

/* Unlike the others, this kind of lock names its process, in the asker's namespace. */
void journal_announce_wrapper(int fd)
{
    fcntl(fd, F_SETLK, &(struct flock){.l_type = F_RDLCK, .l_start = WRAPPER_BYTE, .l_len = 1});
}

bool journal_wrapper_is_parent(void)
{
    struct descriptor journal = open_for_locks();
    pid_t wrapper = journal.is_open ? byte_holder(journal.number, WRAPPER_BYTE) : 0;
    descriptor_close(&journal);
    return wrapper > 0 && wrapper == getppid();
}

struct descriptor journal_announce_guardian(void)
{
    struct descriptor journal = open_for_locks();
    if (journal.is_open)
        lock_byte(journal.number, GUARDIAN_BYTE);
    return journal;
}

void journal_announce_rescue(int fd)
{
    lock_byte(fd, RESCUE_BYTE);
}

bool journal_has_guardian(int fd)
{
    return byte_holder(fd, GUARDIAN_BYTE) != 0;
}

bool journal_has_rescue(int fd)
{
    return byte_holder(fd, RESCUE_BYTE) != 0;
}
