/* SPDX-License-Identifier: MIT */
#include "code_file.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_MIB 256
#define MAX_SECTIONS 64u
#define EF_AMDGPU_MACH 0xFFu

static const char *read_bytes(struct code_file *file, int fd, size_t *size)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return strerror(errno);
    if (!S_ISREG(status.st_mode))
        return "is not a regular file";
    if (status.st_size < 4)
        return "is too short to hold an instruction";
    if (status.st_size > (off_t)MAX_FILE_MIB << 20)
        return "is larger than 256 MiB";
    *size = (size_t)status.st_size;
    file->bytes = malloc(*size);
    ssize_t length = file->bytes ? read(fd, file->bytes, *size) : -1;
    if (length < 0)
        return strerror(errno);
    return (size_t)length == *size ? NULL : "changed while it was read";
}

static const char *add_section(struct code_file *file, uint64_t offset, size_t start, size_t size)
{
    struct code_section *section = ARRAY_PUSH(&file->sections);
    if (!section)
        return strerror(ENOMEM);
    *section = (struct code_section){.offset = offset, .code = file->bytes + start, .size = size};
    return NULL;
}

static const char *read_sections(struct code_file *file, Elf *elf, size_t size)
{
    const char *problem = NULL;
    for (Elf_Scn *section = NULL; !problem && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
            !(header.sh_flags & SHF_EXECINSTR))
            continue;
        if (header.sh_offset > size || header.sh_size > size - header.sh_offset)
            return "is cut short: its code lies outside it";
        if (file->sections.count == MAX_SECTIONS)
            return "has more than 64 sections of code; name the linked code object";
        problem =
            add_section(file, header.sh_addr, (size_t)header.sh_offset, (size_t)header.sh_size);
    }
    return problem || file->sections.count > 0 ? problem
                                               : "is cut short, or has no section of code";
}

/* Assemblers such as tinygrad's write ELF files whose header names no machine. Their code lies at
 * the same offset in the file as in memory, so they are read as bare code. */
static const char *find_code(struct code_file *file, size_t size)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)file->bytes, size);
    GElf_Ehdr header;
    const char *problem;
    if (!elf || !gelf_getehdr(elf, &header) || header.e_machine == EM_NONE) {
        problem = add_section(file, 0, 0, size);
    } else if (header.e_machine == EM_AMDGPU) {
        file->elf_machine = header.e_flags & EF_AMDGPU_MACH;
        problem = read_sections(file, elf, size);
    } else {
        problem = "is an ELF file, but not for an AMD GPU";
    }
    elf_end(elf);
    return problem;
}

int code_file_read(struct code_file *file, const char *path, struct error *error)
{
    *file = (struct code_file){0};
    /* Without O_NONBLOCK, a named pipe would wait for a writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_set(error, -errno, "%s: %s", path, strerror(errno));
    size_t size = 0;
    const char *problem = read_bytes(file, fd, &size);
    close(fd);
    if (!problem)
        problem = find_code(file, size);
    return problem ? error_set(error, -EINVAL, "%s: %s", path, problem) : 0;
}

void code_file_finish(struct code_file *file)
{
    free(file->bytes);
    free(file->sections.items);
}
