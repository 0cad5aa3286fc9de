/* SPDX-License-Identifier: MIT */
#include "log.h"

#include "options.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

static int log_fd = -1;

void log_open(void)
{
    if (options.log)
        log_fd = open(options.log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

void log_record(const char *type, const char *format, ...)
{
    if (log_fd < 0)
        return;

    char head[64], *members;
    snprintf(head, sizeof(head), "{\"type\":\"%s\",", type);
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&members, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    for (char *quote = members; (quote = strchr(quote, '\''));)
        *quote = '"';

    /* One write keeps the line whole among threads and processes. */
    struct iovec parts[] = {{head, strlen(head)}, {members, (size_t)length}, {"}\n", 2}};
    if (writev(log_fd, parts, COUNT_OF(parts)) < 0)
        perror("vgpu: cannot write the log");
    free(members);
}

bool violation(const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);

    fprintf(stderr, "vgpu: violation: %s\n", text);
    log_record("violation", "'text':'%s'", text);
    return false;
}

char *to_hex(const void *data, size_t size)
{
    const uint8_t *bytes = data;
    char *text = allocate(2 * size + 1, 1);
    for (size_t i = 0; i < size; i++) {
        text[2 * i] = "0123456789abcdef"[bytes[i] >> 4];
        text[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
    }
    return text;
}
