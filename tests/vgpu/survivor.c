/* SPDX-License-Identifier: MIT */
/* It uses system calls where Mesa's shim or our own preload would take over the libc function. */
#include "survivor.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAGIC UINT64_C(0x7669767275737076)

/* The linker defines these around the section. */
extern char hardware_begin[] __asm__("__start_vgpu_hardware");
extern char hardware_end[] __asm__("__stop_vgpu_hardware");

struct survivor *survivor;
static int file = -1;
static bool has_taken_over;

static size_t hardware_bytes(void)
{
    return (size_t)((uintptr_t)hardware_end - (uintptr_t)hardware_begin);
}

bool survivor_carries_state(int fd)
{
    uint64_t magic;
    return pread(fd, &magic, sizeof(magic), 0) == sizeof(magic) && magic == MAGIC;
}

int survivor_start(int fd)
{
    has_taken_over = survivor_carries_state(fd);
    file = has_taken_over ? (int)syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, 0)
                          : memfd_create("vgpu", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, INT64_C(1) << 60) || hardware_bytes() > SURVIVOR_HARDWARE_BYTES)
        abort();
    survivor = mmap(NULL, sizeof(*survivor), PROT_READ | PROT_WRITE,
                    has_taken_over ? MAP_PRIVATE : MAP_SHARED, file, 0);
    if (survivor == MAP_FAILED)
        abort();

    survivor->magic = MAGIC;
    if (survivor->saves)
        memcpy(hardware_begin, survivor->hardware[survivor->saves % 2], hardware_bytes());
    return file;
}

bool survivor_has_taken_over(void)
{
    return has_taken_over;
}

bool survivor_is_inherited(int fd)
{
    return has_taken_over && survivor_carries_state(fd);
}

void survivor_attach(int fd)
{
    if (survivor_carries_state(fd))
        return;
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
    long opened = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_LARGEFILE);
    if (opened < 0 || syscall(SYS_dup3, opened, fd, O_CLOEXEC) < 0)
        abort();
    syscall(SYS_close, opened);
    syscall(SYS_fcntl, fd, F_SETSIG, SIGURG); /* See check_file(). */
}

void survivor_save_hardware(void)
{
    memcpy(survivor->hardware[(survivor->saves + 1) % 2], hardware_begin, hardware_bytes());
    survivor->saves++;
}
