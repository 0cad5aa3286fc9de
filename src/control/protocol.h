/* SPDX-License-Identifier: MIT */
/* What `sqtt-capture trigger` and the layer say to each other. The socket's name is abstract: it
 * needs no folder that Steam's container shares, and leaves nothing behind. Anybody can connect to
 * such a name or take it, so it ends in a random number and both sides check their peer.
 * One request packet gets one answer packet. Both are text, the same for 32-bit programs. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_PREFIX "sqtt-capture/"
#define REQUEST_CAPTURE "capture " /* then the count, or 0 for the setting */
#define ANSWER_FILE "file "        /* then the path */
#define ANSWER_FAILURE "failure "  /* then the reason */
#define MAX_PACKET (PATH_MAX + 16)

static inline socklen_t socket_address(struct sockaddr_un *address, const char *name)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = strnlen(name, sizeof(address->sun_path) - 1);
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static inline bool peer_is_same_user(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

static inline bool packet_send(int fd, const char *kind, const char *text)
{
    char packet[MAX_PACKET];
    snprintf(packet, sizeof(packet), "%s%s", kind, text);
    return send(fd, packet, strlen(packet), MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

/* The text after `kind`, or NULL for a packet of another kind. */
static inline const char *packet_text(const char *packet, const char *kind)
{
    return strncmp(packet, kind, strlen(kind)) == 0 ? packet + strlen(kind) : NULL;
}
