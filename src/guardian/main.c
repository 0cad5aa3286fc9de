/* SPDX-License-Identifier: MIT */
/* sqtt-guardian: waits until the layer dismisses it or the program dies. Only the layer starts it,
 * with every signal blocked. */
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/journal.h"
#include "rescue.h"

static const struct guardian_record *map_record(void)
{
    struct stat status;
    if (fstat(GUARDIAN_RECORD_FD, &status) < 0 || status.st_size != sizeof(struct guardian_record))
        return NULL;
    const struct guardian_record *record =
        mmap(NULL, sizeof(*record), PROT_READ, MAP_SHARED, GUARDIAN_RECORD_FD, 0);
    if (record == MAP_FAILED ||
        strncmp(record->version, SQTT_CAPTURE_VERSION, sizeof(record->version)) != 0)
        return NULL;
    return record;
}

/* The GPU's and the journal's, or -1. */
static void receive_descriptors(int fds[2])
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(2 * sizeof(int))];
    } control;
    struct msghdr post = {
        .msg_iov = &(struct iovec){.iov_base = &(char){0}, .iov_len = 1},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof(control),
    };
    fds[0] = fds[1] = -1;
    if (recvmsg(GUARDIAN_SOCKET_FD, &post, MSG_DONTWAIT) > 0 && CMSG_FIRSTHDR(&post))
        memcpy(fds, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
}

int main(void)
{
    closefrom(GUARDIAN_SOCKET_FD + 1);
    prctl(PR_SET_NAME, GUARDIAN_NAME);
    const struct guardian_record *record = map_record();
    if (!record) {
        message(GUARDIAN_NAME " " SQTT_CAPTURE_VERSION " is started by the layer of the same "
                              "version during a thread trace, and has no other use");
        return EXIT_FAILURE;
    }

    /* The program holds the lock for as long as it has the record mapped. */
    if (flock(GUARDIAN_RECORD_FD, LOCK_SH) < 0 || !record->on_duty)
        return EXIT_SUCCESS;

    int fds[2];
    receive_descriptors(fds);
    journal_announce_rescue(fds[1]);
    message_guard_stderr();
    if (record->log_file[0])
        message_log_to(record->log_file);
    return rescue(record, fds[0]) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
