/* SPDX-License-Identifier: MIT */
#include "reader/disassembler.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reader/isa.h"

/* Libraries are looked for by name, from this version down. */
#define LAST_LLVM_VERSION 40u
/* The version that messages recommend where it is enough, since Debian 12 has it. */
#define RECOMMENDED_LLVM_VERSION 19u
/* After so many crashes, the remaining instructions are left without text. */
#define MAX_CRASHES 8

/* EF_AMDGPU_MACH_* in LLVM's BinaryFormat/ELF.h, for chips that their generation does not describe.
 */
enum {
    MACH_GFX906 = 0x2F,
    MACH_GFX908 = 0x30,
    MACH_GFX90A = 0x3F,
    MACH_GFX1150 = 0x43,
    MACH_GFX1151 = 0x4A,
    MACH_GFX942 = 0x4C,
    MACH_GFX950 = 0x4F,
    MACH_GFX1152 = 0x55,
    MACH_GFX1153 = 0x58,
    MACH_GFX1170 = 0x5D,
};

/* The declarations of llvm-c/Disassembler.h. */
struct llvm {
    void *(*create)(const char *triple, const char *processor, const char *features, void *info,
                    int tag_type, void *operand_callback, void *symbol_callback);
    size_t (*print)(void *context, uint8_t *bytes, uint64_t size, uint64_t address, char *text,
                    size_t text_size);
};

struct llvm_processor llvm_processor_for(enum gfx_level level, uint32_t elf_machine,
                                         const char *chip_name)
{
    static const struct llvm_processor generations[GFX_LEVEL_COUNT] = {
        [GFX8] = {.name = "gfx803", .first_version = 11},
        [GFX9] = {.name = "gfx900", .first_version = 11},
        [GFX10] = {.name = "gfx1012", .first_version = 11},
        [GFX10_3] = {.name = "gfx1030", .first_version = 12},
        [GFX11] = {.name = "gfx1100", .first_version = 15},
        [GFX11_5] = {.name = "gfx1150", .first_version = 18},
        [GFX11_7] = {.name = "gfx1170", .first_version = 23},
        [GFX12] = {.name = "gfx1201", .first_version = 19},
    };
    switch (strcasestr(chip_name, "VEGA20") ? MACH_GFX906 : elf_machine) {
    case MACH_GFX906:
        return (struct llvm_processor){.name = "gfx906", .first_version = 11};
    case MACH_GFX908:
    case MACH_GFX90A:
        return (struct llvm_processor){.name = "gfx90a", .first_version = 13};
    case MACH_GFX942:
    case MACH_GFX950:
        return (struct llvm_processor){.name = "gfx942", .first_version = 17};
    case MACH_GFX1150:
    case MACH_GFX1151:
    case MACH_GFX1152:
    case MACH_GFX1153:
        return generations[GFX11_5];
    case MACH_GFX1170:
        return generations[GFX11_7];
    default:
        return generations[level];
    }
}

/* Distributions name the library in three ways. */
static void *open_newest_llvm(unsigned first_version)
{
    void *library = NULL;
    for (unsigned version = LAST_LLVM_VERSION; !library && version >= first_version; version--) {
        char names[3][32];
        snprintf(names[0], sizeof(names[0]), "libLLVM.so.%u.1", version);
        snprintf(names[1], sizeof(names[1]), "libLLVM-%u.so.1", version);
        snprintf(names[2], sizeof(names[2]), "libLLVM-%u.so", version);
        for (size_t i = 0; !library && i < ARRAY_LENGTH(names); i++)
            library = dlopen(names[i], RTLD_LAZY);
    }
    return library;
}

/* `function` is the address of a function pointer. */
static bool find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof(address));
    return address;
}

static bool load_llvm(struct llvm *llvm, void *library)
{
    static const char *const initialisers[] = {
        "LLVMInitializeAMDGPUTargetInfo",
        "LLVMInitializeAMDGPUTargetMC",
        "LLVMInitializeAMDGPUDisassembler",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(initialisers); i++) {
        void (*initialise)(void);
        if (!library || !find_function(library, initialisers[i], &initialise))
            return false;
        initialise();
    }
    return find_function(library, "LLVMCreateDisasmCPUFeatures", &llvm->create) &&
           find_function(library, "LLVMDisasmInstruction", &llvm->print);
}

/* One line, with single spaces between its words. */
static void write_words(FILE *file, char *text)
{
    const char *separator = "";
    for (char *word; (word = strsep(&text, " \t\n"));) {
        if (*word) {
            fprintf(file, "%s%s", separator, word);
            separator = " ";
        }
    }
    fputc('\n', file);
    fflush(file);
}

/* The child's work: an empty line once LLVM is ready, then a line for each item. */
static void write_texts(FILE *file, struct llvm_processor processor, const char *library,
                        const struct disassembly *items, size_t count)
{
    struct llvm llvm = {0};
    if (!load_llvm(&llvm, library ? dlopen(library, RTLD_LAZY)
                                  : open_newest_llvm(processor.first_version)))
        return;
    void *contexts[2];
    for (size_t is_wave64 = 0; is_wave64 < 2; is_wave64++) {
        contexts[is_wave64] = llvm.create("amdgcn-mesa-mesa3d", processor.name,
                                          is_wave64 ? "+wavefrontsize64" : "", NULL, 0, NULL, NULL);
        if (!contexts[is_wave64])
            return;
    }
    char text[256] = "";
    write_words(file, text);
    for (const struct disassembly *item = items; item != items + count; item++) {
        uint8_t bytes[ISA_MAX_SIZE];
        memcpy(bytes, item->code, item->size);
        if (llvm.print(contexts[item->is_wave64], bytes, item->size, 0, text, sizeof(text)) !=
            item->size)
            text[0] = '\0';
        write_words(file, text);
    }
}

/* Returns the number of lines. */
static size_t read_texts(FILE *file, const struct disassembly *items, size_t count)
{
    size_t lines = 0, capacity = 0;
    char *line = NULL;
    for (ssize_t length; lines <= count && (length = getline(&line, &capacity, file)) > 0; lines++)
        if (lines > 0 && length > 1)
            *items[lines - 1].text = strndup(line, (size_t)length - 1);
    free(line);
    return lines;
}

/* Gives the number of lines that the child wrote. Returns 0 or -errno. */
static int run_child(struct llvm_processor processor, const char *library,
                     const struct disassembly *items, size_t count, size_t *lines)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -errno;
    fflush(NULL); /* or an LLVM that calls exit() would write our buffers a second time */
    pid_t child = fork();
    if (child == 0) {
        /* A crash leaves neither a core file nor a message. */
        prctl(PR_SET_DUMPABLE, 0);
        close(ends[0]);
        FILE *file = fdopen(ends[1], "w");
        if (file && dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO) >= 0)
            write_texts(file, processor, library, items, count);
        _exit(EXIT_SUCCESS);
    }

    FILE *file = child > 0 ? fdopen(ends[0], "r") : NULL;
    int result = file ? 0 : -errno;
    close(ends[1]);
    if (file) {
        *lines = read_texts(file, items, count);
        fclose(file);
    } else {
        close(ends[0]);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    return result;
}

int disassemble(struct llvm_processor processor, const char *library,
                const struct disassembly *items, size_t count, struct error *error)
{
    /* A child that crashed wrote one line for each item before the fatal one, and its first line.
     * So the next child starts just after that item. */
    size_t done = 0;
    for (int crashes = 0; done < count && crashes < MAX_CRASHES; crashes++) {
        size_t lines = 0;
        int result = run_child(processor, library, items + done, count - done, &lines);
        if (result < 0)
            return error_set(error, result,
                             "instructions have no text: cannot start a process for LLVM: %s",
                             strerror(-result));
        if (lines == 0 && library)
            return error_set(error, -ENOENT,
                             "instructions have no text: %s is not a library of LLVM %u or later, "
                             "which %s needs",
                             library, processor.first_version, processor.name);
        if (lines == 0)
            return error_set(error, -ENOENT,
                             "instructions have no text: install LLVM %u or later for %s (Debian "
                             "and Ubuntu: libllvm%u; Fedora and Arch: llvm-libs)",
                             processor.first_version, processor.name,
                             MAX(processor.first_version, RECOMMENDED_LLVM_VERSION));
        done += lines;
    }
    return done < count
               ? error_set(error, -EIO, "some instructions have no text: LLVM crashed %d times",
                           MAX_CRASHES)
               : 0;
}
