/* SPDX-License-Identifier: MIT */
#include "control/remote.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "protocol.h"
#include "settings/parse.h"
#include "settings/program.h"
#include "util/clock.h"
#include "util/io.h"

/* __SO_ACCEPTCON in the flags of /proc/net/unix. */
#define LISTENING_FLAGS "00010000"

struct socket_entry {
    char link[40]; /* as /proc/PID/fd shows it */
    char name[64];
};

typedef ARRAY_OF(struct socket_entry) socket_list;

static int list_sockets(socket_list *sockets)
{
    FILE *table = fopen("/proc/net/unix", "re");
    if (!table)
        return -errno;
    int result = 0;
    for (char line[512]; result == 0 && fgets(line, sizeof(line), table);) {
        char inode[24], name[64];
        if (sscanf(line, "%*s %*s %*s " LISTENING_FLAGS " %*s %*s %23s @%63s", inode, name) != 2 ||
            !packet_text(name, SOCKET_PREFIX))
            continue;
        struct socket_entry *entry = ARRAY_PUSH(sockets);
        if (entry) {
            snprintf(entry->link, sizeof(entry->link), "socket:[%s]", inode);
            memcpy(entry->name, name, sizeof(name));
        } else {
            result = -ENOMEM;
        }
    }
    fclose(table);
    return result;
}

struct process_path {
    char text[48];
};

static struct process_path process_path(pid_t pid, const char *name)
{
    struct process_path path;
    snprintf(path.text, sizeof(path.text), "/proc/%d/%s", pid, name);
    return path;
}

static bool descends_from(pid_t pid, pid_t root)
{
    while (pid > 0 && pid != root) {
        /* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
        char status[256];
        read_text_file(process_path(pid, "stat").text, status, sizeof(status));
        const char *name_end = strrchr(status, ')');
        pid = name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
    }
    return pid == root;
}

static const struct socket_entry *find_socket_of(pid_t pid, const socket_list *sockets)
{
    const struct socket_entry *found = NULL;
    DIR *folder = opendir(process_path(pid, "fd").text);
    if (!folder)
        return NULL;
    for (struct dirent *entry; !found && (entry = readdir(folder));) {
        char link[sizeof(found->link)] = "";
        if (readlinkat(dirfd(folder), entry->d_name, link, sizeof(link) - 1) < 0)
            continue;
        for (size_t i = 0; i < sockets->count; i++) {
            if (strcmp(link, sockets->items[i].link) == 0)
                found = &sockets->items[i];
        }
    }
    closedir(folder);
    return found;
}

/* Adds the process if it is this user's and listens. */
static int consider(pid_t pid, const socket_list *sockets, remote_list *found)
{
    struct stat status;
    if (stat(process_path(pid, "").text, &status) < 0 || status.st_uid != geteuid())
        return 0;
    const struct socket_entry *entry = find_socket_of(pid, sockets);
    if (!entry)
        return 0;
    struct remote *remote = ARRAY_PUSH(found);
    if (!remote)
        return -ENOMEM;

    char argv0[PATH_MAX];
    read_text_file(process_path(pid, "cmdline").text, argv0, sizeof(argv0));
    remote->pid = pid;
    program_name_of(remote->program, argv0, process_path(pid, "exe").text);
    memcpy(remote->socket_name, entry->name, sizeof(entry->name));
    return 0;
}

static int consider_all(pid_t root, const socket_list *sockets, remote_list *found)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return -errno;
    int result = 0;
    for (struct dirent *entry; result == 0 && (entry = readdir(processes));) {
        uint64_t pid;
        if (parse_number(entry->d_name, "", &pid) && descends_from((pid_t)pid, root))
            result = consider((pid_t)pid, sockets, found);
    }
    closedir(processes);
    return result;
}

int remote_find(pid_t root, remote_list *found, struct error *error)
{
    socket_list sockets = {0};
    found->count = 0;
    int result = list_sockets(&sockets);
    if (result == 0 && sockets.count && root)
        result = consider(root, &sockets, found);
    if (result == 0 && sockets.count && !found->count)
        result = consider_all(root, &sockets, found);
    free(sockets.items);
    if (result < 0)
        return error_set(error, result, "cannot look for processes in /proc: %s",
                         strerror(-result));
    return 0;
}

static int receive_answer(int fd, char path[PATH_MAX], struct error *error)
{
    char packet[MAX_PACKET] = "";
    ssize_t size;
    /* A refusal that left our request unread shows as a reset first, and then as a packet. */
    do
        size = recv(fd, packet, sizeof(packet) - 1, 0);
    while (size < 0 && (errno == EINTR || errno == ECONNRESET));
    if (size < 0 && errno == EAGAIN)
        return error_set(error, -ETIMEDOUT,
                         "no capture was finished in time; it is still taken when the program "
                         "submits more work");

    const char *file = packet_text(packet, ANSWER_FILE);
    const char *failure = packet_text(packet, ANSWER_FAILURE);
    if (file) {
        snprintf(path, PATH_MAX, "%.*s", PATH_MAX - 1, file);
        return 0;
    }
    return error_set(error, -EIO, "%s",
                     failure ? failure : "the program ended before the capture was finished");
}

static int converse(int fd, const struct remote *remote, uint64_t count, char path[PATH_MAX],
                    struct error *error)
{
    struct sockaddr_un address;
    socklen_t size = socket_address(&address, remote->socket_name);
    if (connect(fd, (struct sockaddr *)&address, size) < 0)
        return error_set(error, -errno, "the program no longer takes requests: %s",
                         strerror(errno));
    if (!peer_is_same_user(fd))
        return error_set(error, -EPERM, "its socket belongs to another user");

    char number[24];
    snprintf(number, sizeof(number), "%" PRIu64, count);
    /* If this fails the peer has closed, and its answer or its silence says why. */
    packet_send(fd, REQUEST_CAPTURE, number);
    return receive_answer(fd, path, error);
}

int remote_capture(const struct remote *remote, uint64_t count, uint64_t timeout_ns,
                   char path[PATH_MAX], struct error *error)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return error_set(error, -errno, "cannot open a socket: %s", strerror(errno));
    struct timeval limit = {(time_t)(timeout_ns / NS_PER_SECOND),
                            (suseconds_t)(timeout_ns % NS_PER_SECOND / 1000)};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
    int result = converse(fd, remote, count, path, error);
    close(fd);
    return result;
}
