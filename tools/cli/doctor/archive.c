/* SPDX-License-Identifier: MIT */
/* A gzip file may be several gzip members in a row. Each tar member is one of them, so the last can
 * be replaced by truncating the file. */
#include "doctor/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <tar.h>
#include <unistd.h>
#include <zlib.h>

#include "doctor/redact.h"
#include "util/path.h"

#define BLOCK_BYTES 512

/* POSIX's ustar header. Numbers are octal text. */
struct tar_header {
    char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8];
    char type, link_name[100], magic[TMAGLEN], version[TVERSLEN];
    char unused[247];
};
_Static_assert(sizeof(struct tar_header) == BLOCK_BYTES, "a header is one block");

int archive_create(struct archive *archive, const char *folder, struct error *error)
{
    *archive = (struct archive){0};
    int result = path_make_folder(folder);
    for (unsigned number = 1; result == 0 && !archive->is_open; number++) {
        char suffix[16] = "";
        if (number > 1)
            snprintf(suffix, sizeof(suffix), ".%u", number);
        path_format(archive->path, "%s/" ARCHIVE_STEM "%s.tar.gz", folder, suffix);
        archive->fd = open(archive->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
        archive->is_open = archive->fd >= 0;
        result = archive->is_open || errno == EEXIST ? 0 : -errno;
    }
    if (result)
        error_set(error, result, "cannot create it in %s: %s; give another --output", folder,
                  strerror(-result));
    return result;
}

static struct tar_header make_header(const char *name, size_t size)
{
    struct tar_header header = {
        .mode = "0000644",
        .uid = "0000000",
        .gid = "0000000",
        .mtime = "00000000000",
        .type = REGTYPE,
        .magic = TMAGIC,
    };
    memcpy(header.version, TVERSION, TVERSLEN);
    snprintf(header.name, sizeof(header.name), ARCHIVE_STEM "/%s", name);
    snprintf(header.size, sizeof(header.size), "%011o", (unsigned)size);

    unsigned sum = 0;
    memset(header.checksum, ' ', sizeof(header.checksum));
    for (size_t i = 0; i < sizeof(header); i++)
        sum += ((const unsigned char *)&header)[i];
    snprintf(header.checksum, sizeof(header.checksum), "%06o", sum);
    return header;
}

static void note_failure(struct archive *archive)
{
    if (!archive->failure)
        archive->failure = errno ? -errno : -EIO;
}

/* Replaces the report with a member. Two empty blocks after the last one end a tar file. */
static void write_member(struct archive *archive, const char *name, const void *data, size_t size,
                         bool is_last)
{
    static const char zeros[3 * BLOCK_BYTES];
    const size_t padding = -size % BLOCK_BYTES + (is_last ? 2 * BLOCK_BYTES : 0);
    const struct tar_header header = make_header(name, size);
    gzFile gzip =
        ftruncate(archive->fd, archive->report_offset) ? NULL : gzdopen(dup(archive->fd), "w");
    bool written = gzip && gzfwrite(&header, 1, sizeof(header), gzip) == sizeof(header) &&
                   gzfwrite(data, 1, size, gzip) == size &&
                   gzfwrite(zeros, 1, padding, gzip) == padding;
    if (gzclose(gzip) != Z_OK || !written || (is_last && fdatasync(archive->fd) < 0))
        note_failure(archive);
    else if (!is_last)
        archive->report_offset = lseek(archive->fd, 0, SEEK_END);
}

void archive_add_file(struct archive *archive, const char *name, const char *path)
{
    int fd = archive->is_open ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    struct stat status;
    const size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED) {
        note_failure(archive);
    } else {
        write_member(archive, name, data, size, false);
        munmap(data, size);
    }
    close(fd);
}

void archive_set_report(struct archive *archive, const char *report)
{
    if (!archive->is_open)
        return;
    char *text = redact(report);
    if (text)
        write_member(archive, "report.txt", text, strlen(text), true);
    else
        note_failure(archive);
    free(text);
}

int archive_close(struct archive *archive, struct error *error)
{
    if (archive->is_open && close(archive->fd) < 0)
        note_failure(archive);
    archive->is_open = false;
    if (archive->failure)
        error_set(error, archive->failure, "%s is incomplete: %s; give another --output",
                  archive->path, strerror(-archive->failure));
    return archive->failure;
}
