/* SPDX-License-Identifier: MIT */
#include "server.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/random.h>

#include "protocol.h"
#include "util/clock.h"
#include "util/descriptor.h"

#define MAX_CONNECTIONS 32
#define PAUSE_AFTER_FAILED_ACCEPT_MS 100
/* The longest sleep. Nothing may wake the thread once the program has closed our descriptors. */
#define CHECK_INTERVAL_MS 1000
/* A program that closes every descriptor goes on to open its own, and may count on their numbers.
 * New ones are opened only after this time, in which the thread can only sleep in short steps. */
#define REOPEN_DELAY_NS (200 * NS_PER_MS)
#define SHORT_SLEEP_MS 20

/* Until it has a ticket only the listener thread may close it; from then on, only an answer. */
struct connection {
    struct descriptor socket;
    uint64_t ticket;
};

/* Descriptors are opened and closed under the lock, so that a forked child knows them all. Nothing
 * blocks, no callback runs, and no other lock is taken while it is held. */
static struct {
    pthread_mutex_t lock;
    struct descriptor socket;
    struct descriptor wake_reader, wake_writer; /* a pipe */
    atomic_bool is_interrupted;
    uint64_t reopen_ns; /* the listener thread's; 0 unless the descriptors are lost */
    struct connection connections[MAX_CONNECTIONS];
    size_t connection_count;
    uint64_t last_ticket;
} server = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void drop_connection(struct connection *connection)
{
    descriptor_close(&connection->socket);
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

    int result = descriptor_adopt(
        &server.socket, socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (result == 0 && (bind(server.socket.number, (struct sockaddr *)&address, size) < 0 ||
                        listen(server.socket.number, MAX_CONNECTIONS) < 0))
        result = -errno;
    if (result < 0) {
        error_set(error, 0,
                  "`sqtt-capture trigger` cannot reach this process, which may open no socket "
                  "(%s); use --trigger-file",
                  strerror(-result));
        descriptor_close(&server.socket);
    }
}

static int open_descriptors(struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return -errno;
    int reader_result = descriptor_adopt(&server.wake_reader, ends[0]);
    int writer_result = descriptor_adopt(&server.wake_writer, ends[1]);
    if (reader_result < 0 || writer_result < 0)
        return reader_result < 0 ? reader_result : writer_result;
    open_socket(error);
    return 0;
}

int server_open(struct error *error)
{
    pthread_mutex_lock(&server.lock);
    server.is_interrupted = false;
    server.reopen_ns = 0;
    int result = open_descriptors(error);
    pthread_mutex_unlock(&server.lock);
    return result;
}

static void close_descriptors(bool with_tickets)
{
    descriptor_close(&server.socket);
    descriptor_close(&server.wake_reader);
    descriptor_close(&server.wake_writer);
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
    pthread_mutex_lock(&server.lock);
    server.is_interrupted = true;
    descriptor_write(server.wake_writer, "", 1);
    pthread_mutex_unlock(&server.lock);
}

/* False while the program has closed them and they have not been replaced. */
static bool keep_descriptors_open(void)
{
    if (descriptor_fd(server.wake_reader) >= 0 && descriptor_fd(server.wake_writer) >= 0 &&
        (!server.socket.is_open || descriptor_fd(server.socket) >= 0))
        return true;
    if (!server.reopen_ns)
        server.reopen_ns = monotonic_ns() + REOPEN_DELAY_NS;
    if (monotonic_ns() < server.reopen_ns)
        return false;

    struct error error = {""};
    pthread_mutex_lock(&server.lock);
    close_descriptors(false);
    int result = open_descriptors(&error);
    pthread_mutex_unlock(&server.lock);
    server.reopen_ns = 0;
    if (error.text[0])
        message_once("%s", error.text);
    return result == 0;
}

static bool accept_connection(void)
{
    struct descriptor client;
    pthread_mutex_lock(&server.lock);
    bool accepted = descriptor_adopt(&client, accept4(descriptor_fd(server.socket), NULL, NULL,
                                                      SOCK_CLOEXEC | SOCK_NONBLOCK)) == 0;
    if (accepted) {
        const char *refusal = NULL;
        if (!peer_is_same_user(client.number))
            refusal = "only the user who runs the program may trigger it";
        else if (server.connection_count == MAX_CONNECTIONS)
            refusal = "too many requests are waiting; try again when the program submits work";

        if (refusal) {
            packet_send(client.number, ANSWER_FAILURE, refusal);
            descriptor_close(&client);
        } else {
            server.connections[server.connection_count++] = (struct connection){.socket = client};
        }
    }
    pthread_mutex_unlock(&server.lock);
    return accepted;
}

/* Gives a request without a ticket for a connection that is gone, or sends an invalid packet. */
static struct control_request receive_request(struct descriptor client)
{
    struct control_request request = {.source = CONTROL_COMMAND};
    char packet[64] = "";
    const char *count = NULL;
    if (recv(descriptor_fd(client), packet, sizeof(packet) - 1, 0) > 0)
        count = packet_text(packet, REQUEST_CAPTURE);
    bool understood = count && parse_number(count, "", &request.count);
    understood = understood && request.count <= MAX_COUNT;

    pthread_mutex_lock(&server.lock);
    struct connection *connection = server.connections;
    while (connection->socket.inode != client.inode)
        connection++;
    if (understood) {
        connection->ticket = request.ticket = ++server.last_ticket;
    } else {
        packet_send(descriptor_fd(client), ANSWER_FAILURE,
                    "the layer, version " SQTT_CAPTURE_VERSION
                    ", does not understand the request; use the command that came with it");
        drop_connection(connection);
    }
    pthread_mutex_unlock(&server.lock);
    return request;
}

static struct pollfd await_input(struct descriptor descriptor)
{
    return (struct pollfd){.fd = descriptor.is_open ? descriptor.number : -1, .events = POLLIN};
}

bool server_serve(int timeout_ms, uint64_t default_count, control_handler *handler)
{
    bool can_serve = keep_descriptors_open();
    if (server.is_interrupted)
        return false;
    if (!can_serve) {
        poll(NULL, 0, SHORT_SLEEP_MS);
        return true;
    }

    enum {
        WAKE,
        SOCKET,
        FIRST_CLIENT
    };
    struct pollfd polled[FIRST_CLIENT + MAX_CONNECTIONS] = {
        [WAKE] = await_input(server.wake_reader),
        [SOCKET] = await_input(server.socket),
    };
    struct descriptor clients[MAX_CONNECTIONS];
    nfds_t count = 0;
    pthread_mutex_lock(&server.lock);
    for (size_t i = 0; i < server.connection_count; i++) {
        if (!server.connections[i].ticket) {
            clients[count] = server.connections[i].socket;
            polled[FIRST_CLIENT + count] = await_input(clients[count]);
            count++;
        }
    }
    pthread_mutex_unlock(&server.lock);

    if (poll(polled, FIRST_CLIENT + count, timeout_ms < 0 ? CHECK_INTERVAL_MS : timeout_ms) <= 0 ||
        polled[WAKE].revents)
        return !server.is_interrupted;
    for (nfds_t i = 0; i < count; i++) {
        if (!polled[FIRST_CLIENT + i].revents)
            continue;
        struct control_request request = receive_request(clients[i]);
        if (!request.count)
            request.count = default_count;
        if (request.ticket)
            handler(request);
    }
    /* Out of descriptors, the socket stays readable. */
    if (polled[SOCKET].revents && !accept_connection())
        poll(&polled[WAKE], 1, PAUSE_AFTER_FAILED_ACCEPT_MS);
    return true;
}

static void answer(uint64_t ticket, const char *kind, const char *text)
{
    pthread_mutex_lock(&server.lock);
    for (size_t i = 0; ticket && i < server.connection_count; i++) {
        if (server.connections[i].ticket == ticket) {
            packet_send(descriptor_fd(server.connections[i].socket), kind, text);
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
