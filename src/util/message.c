/* SPDX-License-Identifier: MIT */
#include "util/message.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "util/descriptor.h"
#include "util/io.h"
#include "util/path.h"

/* A reader that has stopped must not hold up the program, least of all at its exit. */
#define FULL_PIPE_TIMEOUT_MS 2000

/* Written before threads start. */
static struct descriptor log_file, first_stderr;
static bool guards_stderr;

int error_set(struct error *error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof(error->text), format, arguments);
    va_end(arguments);
    return code;
}

void text_make_printable(char *text)
{
    for (unsigned char *c = (unsigned char *)text; *c; c++) {
        if (*c < 0x20 || *c == 0x7f)
            *c = '?';
        else if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0)
            c[0] = c[1] = '?';
    }
}

void message_guard_stderr(void)
{
    guards_stderr = true;
    /* What closes on exec was not inherited: the program opened it while the number was free. */
    if (fcntl(STDERR_FILENO, F_GETFD) == 0)
        first_stderr = descriptor_of(STDERR_FILENO);
}

bool message_has_stderr(void)
{
    return !guards_stderr || descriptor_fd(first_stderr) >= 0 || isatty(STDERR_FILENO);
}

static bool stderr_takes_messages(void)
{
    if (!guards_stderr)
        return true;
    struct pollfd room = {.fd = STDERR_FILENO, .events = POLLOUT};
    return message_has_stderr() && poll(&room, 1, FULL_PIPE_TIMEOUT_MS) != 0;
}

void message(const char *format, ...)
{
    int saved_errno = errno;
    char line[PATH_MAX + 2 * sizeof(struct error)] = "sqtt-capture: ";
    size_t length = strlen(line);

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof(line) - length, format, arguments);
    va_end(arguments);
    text_make_printable(line);
    length = strlen(line);
    line[length++] = '\n';

    if (stderr_takes_messages())
        write_all(STDERR_FILENO, line, length);
    descriptor_write(log_file, line, length);
    errno = saved_errno;
}

void message_once(const char *format, ...)
{
    static _Atomic uint64_t given[16];
    char text[2 * sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);

    uint64_t hash = XXH3_64bits(text, strlen(text));
    if (atomic_exchange(&given[hash % ARRAY_LENGTH(given)], hash) != hash)
        message("%s", text);
}

int message_log_to(const char *path)
{
    char copy[PATH_MAX];
    if (path_format(copy, "%s", path))
        path_make_folder(dirname(copy));
    return descriptor_open(&log_file, path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK);
}
