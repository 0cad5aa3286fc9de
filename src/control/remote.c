/* SPDX-License-Identifier: MIT */
#include "control/remote.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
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

/* The listening sockets of one network namespace, each of which has its own abstract names. */
struct socket_table {
    ino_t network; /* 0 until one has been read */
    ARRAY_OF(struct socket_entry) sockets;
};

struct process_path {
    char text[48];
};

static struct process_path process_path(pid_t pid, const char *name)
{
    struct process_path path;
    snprintf(path.text, sizeof(path.text), "/proc/%d/%s", pid, name);
    return path;
}

/* 0 if it cannot be told. */
static ino_t network_of(pid_t pid)
{
    struct stat status;
    return stat(process_path(pid, "ns/net").text, &status) == 0 ? status.st_ino : 0;
}

/* Fills the table for the process's namespace, unless it holds that already. */
static int list_sockets(pid_t pid, struct socket_table *known)
{
    ino_t network = network_of(pid);
    if (network && network == known->network)
        return 0;
    known->sockets.count = 0;
    FILE *table = fopen(process_path(pid, "net/unix").text, "re");
    known->network = table ? network : 0;
    if (!table) /* the process has ended */
        return 0;
    int result = 0;
    for (char line[512]; result == 0 && fgets(line, sizeof(line), table);) {
        char inode[24], name[64];
        if (sscanf(line, "%*s %*s %*s " LISTENING_FLAGS " %*s %*s %23s @%63s", inode, name) != 2 ||
            !packet_text(name, SOCKET_PREFIX))
            continue;
        struct socket_entry *entry = ARRAY_PUSH(&known->sockets);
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

static const struct socket_entry *find_socket_of(pid_t pid, const struct socket_table *known)
{
    const struct socket_entry *found = NULL;
    DIR *folder = known->sockets.count ? opendir(process_path(pid, "fd").text) : NULL;
    if (!folder)
        return NULL;
    for (struct dirent *entry; !found && (entry = readdir(folder));) {
        char link[sizeof(found->link)] = "";
        if (readlinkat(dirfd(folder), entry->d_name, link, sizeof(link) - 1) < 0)
            continue;
        for (size_t i = 0; i < known->sockets.count; i++) {
            if (strcmp(link, known->sockets.items[i].link) == 0)
                found = &known->sockets.items[i];
        }
    }
    closedir(folder);
    return found;
}

/* Adds the process if it is this user's and listens. */
static int consider(pid_t pid, struct socket_table *known, remote_list *found)
{
    struct stat status;
    if (stat(process_path(pid, "").text, &status) < 0 || status.st_uid != geteuid())
        return 0;
    int result = list_sockets(pid, known);
    const struct socket_entry *entry = result == 0 ? find_socket_of(pid, known) : NULL;
    if (!entry)
        return result;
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

static int consider_all(pid_t root, struct socket_table *known, remote_list *found)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return -errno;
    int result = 0;
    ino_t own_network = network_of(getpid());
    for (struct dirent *entry; result == 0 && (entry = readdir(processes));) {
        uint64_t pid;
        if (parse_number(entry->d_name, "", &pid) &&
            (root ? descends_from((pid_t)pid, root) : network_of((pid_t)pid) == own_network))
            result = consider((pid_t)pid, known, found);
    }
    closedir(processes);
    return result;
}

int remote_find(pid_t root, remote_list *found, struct error *error)
{
    struct socket_table known = {0};
    found->count = 0;
    int result = root ? consider(root, &known, found) : 0;
    if (result == 0 && !found->count)
        result = consider_all(root, &known, found);
    free(known.sockets.items);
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

/* A socket reaches only the names of the network namespace in which it was made. */
static int join_network_of(pid_t pid, struct error *error)
{
    ino_t network = network_of(pid);
    if (!network || network == network_of(getpid()))
        return 0;
    int fd = open(process_path(pid, "ns/net").text, O_RDONLY | O_CLOEXEC);
    int result = fd >= 0 && setns(fd, CLONE_NEWNET) == 0 ? 0 : -errno;
    if (fd >= 0)
        close(fd);
    if (result == 0)
        return 0;
    return error_set(error, result,
                     "it runs in another network namespace, which this command cannot enter (%s); "
                     "trigger it from inside that sandbox, or start it with --trigger-file",
                     strerror(-result));
}

int remote_capture(const struct remote *remote, uint64_t count, uint64_t timeout_ns,
                   char path[PATH_MAX], struct error *error)
{
    int result = join_network_of(remote->pid, error);
    if (result < 0)
        return result;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return error_set(error, -errno, "cannot open a socket: %s", strerror(errno));
    struct timeval limit = {
        .tv_sec = (time_t)(timeout_ns / NS_PER_SECOND),
        .tv_usec = (suseconds_t)(timeout_ns % NS_PER_SECOND / 1000),
    };
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
    result = converse(fd, remote, count, path, error);
    close(fd);
    return result;
}
