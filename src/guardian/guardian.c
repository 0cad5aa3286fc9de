/* SPDX-License-Identifier: MIT */
#include "guardian/guardian.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

#include "control/journal.h"
#include "launch.h"
#include "record.h"

struct guardian {
    struct guardian_record *record;
    const struct winsys_device *device;
    struct guardian *next;
};

/* For the list, and for adding to a record's context. No lock is taken under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct guardian *guardians;

/* The mapping is the only reference to an open file that holds a lock. So the lock ends exactly
 * when the program's address space does, by any death or by exec, whatever the program does with
 * its descriptors. `watch` is a second open file, on which the guardian waits for that. */
static int map_record(struct guardian_record **record, struct descriptor *watch)
{
    /* Growing a file past the limit would raise SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(**record))
        return -EFBIG;

    struct descriptor memory;
    int result = descriptor_adopt(&memory, memfd_create(GUARDIAN_NAME, MFD_CLOEXEC));
    if (result)
        return result;
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", memory.number);
    result = descriptor_adopt(watch, open(path, O_RDONLY | O_CLOEXEC));

    void *mapping = MAP_FAILED;
    if (!result && ftruncate(memory.number, sizeof(**record)) == 0 &&
        flock(memory.number, LOCK_EX) == 0)
        mapping =
            mmap(NULL, sizeof(**record), PROT_READ | PROT_WRITE, MAP_SHARED, memory.number, 0);
    if (mapping != MAP_FAILED) {
        madvise(mapping, sizeof(**record), MADV_DONTFORK);
        madvise(mapping, sizeof(**record), MADV_DONTDUMP);
        *record = mapping;
    } else if (!result) {
        result = -errno;
    }
    descriptor_close(&memory);
    return result;
}

static void fill_record(struct guardian_record *record, const struct guardian_request *request)
{
    const struct gpu_trace *trace = request->trace;
    snprintf(record->version, sizeof(record->version), "%s", SQTT_CAPTURE_VERSION);
    snprintf(record->program, sizeof(record->program), "%s", request->program);
    snprintf(record->folder, sizeof(record->folder), "%s", request->folder);
    snprintf(record->log_file, sizeof(record->log_file), "%s",
             request->log_file ? request->log_file : "");
    record->pid = getpid();
    record->extent = request->extent;

    record->chip = *trace->setup.chip;
    snprintf(record->chip_name, sizeof(record->chip_name), "%s", record->chip.name);
    record->node = winsys_device_node(trace->device);
    record->holds = winsys_device_holds(trace->device);
    record->clocks = request->clocks;
    record->trace = *trace;
    record->owns_gpu = true;
    record->on_duty = true;
}

/* The descriptors stay in the socket until the program has died. That keeps the GPU's file open,
 * yet spares it the flush that each close of a descriptor runs: that waits for the program's jobs,
 * and after SIGKILL of the closing process can cancel them (amdgpu_flush). */
static int post_descriptors(int socket, int gpu_fd, struct descriptor journal)
{
    const int fds[] = {gpu_fd, journal.number};
    const size_t size = (journal.is_open ? 2 : 1) * sizeof(int);
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(fds))];
    } control = {.bytes = {0}};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(size),
        .cmsg_level = SOL_SOCKET,
        .cmsg_type = SCM_RIGHTS,
    };
    memcpy(CMSG_DATA(&control.header), fds, size);
    const struct msghdr post = {
        .msg_iov = &(struct iovec){.iov_base = &(char){0}, .iov_len = 1},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = CMSG_SPACE(size),
    };
    return sendmsg(socket, &post, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

static int open_mailbox(struct descriptor *mailbox, int gpu_fd)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    struct descriptor journal = journal_announce_guardian();
    int result = post_descriptors(ends[0], gpu_fd, journal);
    descriptor_close(&journal);
    close(ends[0]);
    int adopted = descriptor_adopt(mailbox, ends[1]);
    return result ? result : adopted;
}

static void take_gpu_from_earlier(const struct gpu_trace *trace, bool has_guardian)
{
    pthread_mutex_lock(&lock);
    struct guardian *earlier;
    LL_FOREACH (guardians, earlier) {
        if (earlier->device != trace->device || !earlier->record->owns_gpu)
            continue;
        earlier->record->next_status = trace->status;
        earlier->record->has_next_status = has_guardian;
        guardian_leave_gpu(earlier);
    }
    pthread_mutex_unlock(&lock);
}

static int start(struct guardian *guardian, const struct guardian_request *request,
                 struct error *error)
{
    int result = launch_check(error);
    if (result)
        return result;

    struct descriptor watch = {0}, mailbox = {0};
    result = map_record(&guardian->record, &watch);
    if (guardian->record) {
        fill_record(guardian->record, request);
        result = open_mailbox(&mailbox, winsys_device_fd(guardian->device));
    }
    if (result)
        error_set(error, result, "its memory cannot be shared (%s)", strerror(-result));
    else
        result = launch_guardian(watch.number, mailbox.number, error);
    descriptor_close(&watch);
    descriptor_close(&mailbox);
    return result;
}

/* A forked child has neither the records nor the threads that may hold the lock. */
static void forget_guardians(void)
{
    guardians = NULL;
    pthread_mutex_init(&lock, NULL);
}

static void handle_forks(void)
{
    pthread_atfork(NULL, NULL, forget_guardians);
}

struct guardian *guardian_start(const struct guardian_request *request, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, handle_forks);

    struct guardian *guardian = calloc(1, sizeof(*guardian));
    int result = error_set(error, -ENOMEM, "memory ran out");
    if (guardian) {
        guardian->device = request->trace->device;
        result = start(guardian, request, error);
    }
    /* Also without a new guardian: an earlier one must not take the VMID from under this trace. */
    take_gpu_from_earlier(request->trace, result == 0);
    if (!guardian || result) {
        if (guardian && guardian->record)
            munmap(guardian->record, sizeof(*guardian->record));
        free(guardian);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    LL_PREPEND(guardians, guardian);
    pthread_mutex_unlock(&lock);
    return guardian;
}

void *guardian_shader_journal(struct guardian *guardian)
{
    return guardian ? guardian->record->shader_journal : NULL;
}

void guardian_add_context(struct guardian *guardian, struct context_writer *records)
{
    size_t size = records->text.count;
    records->text.count = 0;
    if (!guardian || size == 0 || records->status != 0)
        return;
    struct guardian_record *record = guardian->record;
    pthread_mutex_lock(&lock);
    if (size <= sizeof(record->context) - record->context_bytes) {
        memcpy(record->context + record->context_bytes, records->text.items, size);
        record->context_bytes += size;
    }
    pthread_mutex_unlock(&lock);
}

void guardian_add_ring(struct guardian *guardian, const struct winsys_ring *ring)
{
    if (!guardian)
        return;
    struct guardian_record *record = guardian->record;
    unsigned count = record->ring_count;
    for (unsigned i = 0; i < count; i++) {
        if (winsys_ring_equal(&record->rings[i], ring))
            return;
    }
    if (count < RECORD_MAX_RINGS) {
        record->rings[count] = *ring;
        record->ring_count = count + 1;
    }
}

void guardian_note_whole(struct guardian *guardian)
{
    if (guardian)
        guardian->record->is_whole = true;
}

void guardian_set_queues(struct guardian *guardian, const struct rgp_queue *queues, size_t count,
                         const struct rgp_clock_sample *clock_sample)
{
    if (!guardian)
        return;
    struct guardian_record *record = guardian->record;
    for (size_t i = 0; i < count && i < RECORD_MAX_QUEUES; i++)
        record->queues[record->queue_count++] = queues[i];
    if (clock_sample)
        record->clock_sample = *clock_sample;
    record->has_clock_sample = clock_sample;
}

uint32_t guardian_add_event(struct guardian *guardian, const struct rgp_queue_event *event)
{
    uint32_t number = guardian ? guardian->record->event_count : RECORD_MAX_EVENTS;
    if (number < RECORD_MAX_EVENTS) {
        guardian->record->events[number].event = *event;
        guardian->record->event_count = number + 1;
    }
    return number;
}

void guardian_time_event(struct guardian *guardian, uint32_t number, uint32_t command_buffer_id,
                         const struct winsys_buffer *block, size_t offset)
{
    if (!guardian || number >= RECORD_MAX_EVENTS)
        return;
    struct recorded_event *recorded = &guardian->record->events[number];
    recorded->event.command_buffer_id = command_buffer_id;
    recorded->block_offset = (uint32_t)offset;
    recorded->block_handle = block->handle;
}

void guardian_leave_gpu(struct guardian *guardian)
{
    if (guardian)
        guardian->record->owns_gpu = false;
}

void guardian_stand_down(struct guardian *guardian)
{
    if (guardian)
        guardian->record->on_duty = false;
}

void guardian_dismiss(struct guardian *guardian)
{
    if (!guardian)
        return;
    guardian_stand_down(guardian);
    pthread_mutex_lock(&lock);
    if (guardians)
        LL_DELETE(guardians, guardian);
    /* The trace's buffers are freed next, and the kernel gives their handles to others. */
    struct guardian *earlier;
    LL_FOREACH (guardians, earlier) {
        if (earlier->device == guardian->device &&
            earlier->record->next_status.handle == guardian->record->trace.status.handle)
            earlier->record->has_next_status = false;
    }
    pthread_mutex_unlock(&lock);
    munmap(guardian->record, sizeof(*guardian->record));
    free(guardian);
}
