/* SPDX-License-Identifier: MIT */
#include "server.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/random.h>

#include "protocol.h"
#include "util/clock.h"

#define MAX_CONNECTIONS 32
#define PAUSE_AFTER_FAILED_ACCEPT_MS 100

/* Until it has a ticket only the listener thread may close it; from then on, only an answer. */
struct connection {
    int fd;
    uint64_t ticket;
};

/* Descriptors are opened and closed under the lock, so that a forked child knows them all. Nothing
 * blocks, and no callback runs, while it is held. */
static struct {
    pthread_mutex_t lock;
    int socket_fd, interrupt_fd;
    struct connection connections[MAX_CONNECTIONS];
    size_t connection_count;
    uint64_t last_ticket;
} server = {PTHREAD_MUTEX_INITIALIZER, -1, -1};

static void close_descriptor(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void drop_connection(struct connection *connection)
{
    close(connection->fd);
    *connection = server.connections[--server.connection_count];
}

static void open_socket(struct error *error)
{
    uint64_t unique = monotonic_ns();
    if (getrandom(&unique, sizeof(unique), GRND_NONBLOCK) < 0)
        unique ^= (uint64_t)getpid() << 40;
    char name[64];
    snprintf(name, sizeof(name), SOCKET_PREFIX "%016" PRIx64, unique);
    struct sockaddr_un address;
    socklen_t size = socket_address(&address, name);

    server.socket_fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (server.socket_fd < 0 || bind(server.socket_fd, (struct sockaddr *)&address, size) < 0 ||
        listen(server.socket_fd, MAX_CONNECTIONS) < 0) {
        error_set(error, 0,
                  "`sqtt-capture trigger` cannot reach this process, which may open no socket "
                  "(%s); use --trigger-file",
                  strerror(errno));
        close_descriptor(&server.socket_fd);
    }
}

int server_open(struct error *error)
{
    pthread_mutex_lock(&server.lock);
    server.interrupt_fd = eventfd(0, EFD_CLOEXEC);
    int result = server.interrupt_fd < 0 ? -errno : 0;
    if (result == 0)
        open_socket(error);
    pthread_mutex_unlock(&server.lock);
    return result;
}

static void close_descriptors(bool with_tickets)
{
    close_descriptor(&server.socket_fd);
    close_descriptor(&server.interrupt_fd);
    for (size_t i = server.connection_count; i-- > 0;) {
        if (with_tickets || !server.connections[i].ticket)
            drop_connection(&server.connections[i]);
    }
}

void server_close(void)
{
    pthread_mutex_lock(&server.lock);
    close_descriptors(false);
    pthread_mutex_unlock(&server.lock);
}

void server_interrupt(void)
{
    eventfd_write(server.interrupt_fd, 1);
}

static bool accept_connection(void)
{
    pthread_mutex_lock(&server.lock);
    int fd = accept4(server.socket_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd >= 0) {
        const char *refusal = NULL;
        if (!peer_is_same_user(fd))
            refusal = "only the user who runs the program may trigger it";
        else if (server.connection_count == MAX_CONNECTIONS)
            refusal = "too many requests are waiting; try again when the program submits work";

        if (refusal) {
            packet_send(fd, ANSWER_FAILURE, refusal);
            close(fd);
        } else {
            server.connections[server.connection_count++] = (struct connection){fd, 0};
        }
    }
    pthread_mutex_unlock(&server.lock);
    return fd >= 0;
}

/* Gives a request without a ticket for a connection that is gone, or talks nonsense. */
static struct control_request receive_request(int fd)
{
    struct control_request request = {CONTROL_COMMAND};
    char packet[64] = "";
    const char *count = NULL;
    if (recv(fd, packet, sizeof(packet) - 1, 0) > 0)
        count = packet_text(packet, REQUEST_CAPTURE);
    bool understood = count && parse_number(count, "", &request.count);
    understood = understood && request.count <= MAX_COUNT;

    pthread_mutex_lock(&server.lock);
    struct connection *connection = server.connections;
    while (connection->fd != fd)
        connection++;
    if (understood) {
        connection->ticket = request.ticket = ++server.last_ticket;
    } else {
        packet_send(fd, ANSWER_FAILURE,
                    "the layer, version " SQTT_CAPTURE_VERSION
                    ", does not understand the request; use the command that came with it");
        drop_connection(connection);
    }
    pthread_mutex_unlock(&server.lock);
    return request;
}

bool server_serve(int timeout_ms, uint64_t default_count, control_handler *handler)
{
    struct pollfd polled[2 + MAX_CONNECTIONS] = {
        {server.interrupt_fd, POLLIN},
        {server.socket_fd, POLLIN},
    };
    nfds_t count = 2;
    pthread_mutex_lock(&server.lock);
    for (size_t i = 0; i < server.connection_count; i++) {
        if (!server.connections[i].ticket)
            polled[count++] = (struct pollfd){server.connections[i].fd, POLLIN};
    }
    pthread_mutex_unlock(&server.lock);

    if (poll(polled, count, timeout_ms) <= 0)
        return true;
    if (polled[0].revents)
        return false;
    for (nfds_t i = 2; i < count; i++) {
        if (!polled[i].revents)
            continue;
        struct control_request request = receive_request(polled[i].fd);
        if (!request.count)
            request.count = default_count;
        if (request.ticket)
            handler(request);
    }
    /* Out of descriptors, the socket stays readable. */
    if (polled[1].revents && !accept_connection())
        poll(polled, 1, PAUSE_AFTER_FAILED_ACCEPT_MS);
    return true;
}

static void answer(uint64_t ticket, const char *kind, const char *text)
{
    pthread_mutex_lock(&server.lock);
    for (size_t i = 0; ticket && i < server.connection_count; i++) {
        if (server.connections[i].ticket == ticket) {
            packet_send(server.connections[i].fd, kind, text);
            drop_connection(&server.connections[i]);
        }
    }
    pthread_mutex_unlock(&server.lock);
}

void control_answer_file(struct control_request request, const char *path)
{
    answer(request.ticket, ANSWER_FILE, path);
}

void control_answer_failure(struct control_request request, const char *reason)
{
    answer(request.ticket, ANSWER_FAILURE, reason);
}

void server_before_fork(void)
{
    pthread_mutex_lock(&server.lock);
}

void server_after_fork_in_parent(void)
{
    pthread_mutex_unlock(&server.lock);
}

void server_after_fork_in_child(void)
{
    close_descriptors(true);
    pthread_mutex_unlock(&server.lock);
}
