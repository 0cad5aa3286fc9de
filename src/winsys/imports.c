/* SPDX-License-Identifier: MIT */
#include "imports.h"

#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if UINTPTR_MAX > UINT32_MAX
#define RELOCATION_SYMBOL ELF64_R_SYM
#else
#define RELOCATION_SYMBOL ELF32_R_SYM
#endif

struct library {
    const struct dl_phdr_info *info;
    const struct import_patch *patch;
    uintptr_t dynamic[DT_NUM]; /* by tag */
    size_t relative_count;     /* the first of DT_RELA or DT_REL, which name no symbol */
};

/* The segment of that type which holds `address`, or NULL. */
static const ElfW(Phdr) *
    find_segment(const struct dl_phdr_info *info, uint32_t type, uintptr_t address)
{
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == type &&
            address - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return segment;
    }
    return NULL;
}

/* glibc adds the load address to the dynamic section's pointers; other linkers do not. */
static const char *dynamic_pointer(const struct library *library, int tag)
{
    uintptr_t value = library->dynamic[tag], base = library->info->dlpi_addr;
    return (const char *)(value < base ? base + value : value);
}

static void patch_slot(const struct library *library, uintptr_t address)
{
    import_function **slot = (import_function **)address;
    import_function *bound = __atomic_load_n(slot, __ATOMIC_RELAXED);
    /* An unresolved slot leads back into the library's own linkage table. */
    if (find_segment(library->info, PT_LOAD, (uintptr_t)bound))
        bound = NULL;
    import_function *replacement = library->patch->replace(bound);
    if (!replacement)
        return;

    /* The linker has protected each page that ends inside the RELRO segment. */
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = address & ~(page_size - 1);
    bool read_only = find_segment(library->info, PT_GNU_RELRO, page + page_size - 1);
    if (read_only && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, replacement, __ATOMIC_RELEASE);
    if (read_only)
        mprotect((void *)page, page_size, PROT_READ);
}

/* A relocation with an addend begins like one without. */
static void patch_table(const struct library *library, int table_tag, int size_tag,
                        uintptr_t format, size_t first)
{
    size_t stride = format == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    const ElfW(Sym) *symbols = (const void *)dynamic_pointer(library, DT_SYMTAB);
    const char *names = dynamic_pointer(library, DT_STRTAB);
    const char *table = dynamic_pointer(library, table_tag);

    for (size_t offset = first * stride; offset < library->dynamic[size_tag]; offset += stride) {
        const ElfW(Rel) *relocation = (const void *)(table + offset);
        size_t symbol = RELOCATION_SYMBOL(relocation->r_info);
        if (symbol && library->patch->wants_symbol(names + symbols[symbol].st_name))
            patch_slot(library, library->info->dlpi_addr + relocation->r_offset);
    }
}

static int patch_library(struct dl_phdr_info *info, size_t size, void *patch)
{
    (void)size;
    struct library library = {.info = info, .patch = patch};
    if (!library.patch->wants_library(basename(info->dlpi_name)))
        return 0;

    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *entry = (const void *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
                library.dynamic[entry->d_tag] = entry->d_un.d_val;
            else if (entry->d_tag == DT_RELACOUNT || entry->d_tag == DT_RELCOUNT)
                library.relative_count = entry->d_un.d_val;
        }
    }
    patch_table(&library, DT_JMPREL, DT_PLTRELSZ, library.dynamic[DT_PLTREL], 0);
    patch_table(&library, DT_RELA, DT_RELASZ, DT_RELA, library.relative_count);
    patch_table(&library, DT_REL, DT_RELSZ, DT_REL, library.relative_count);
    return 0;
}

void imports_patch(const struct import_patch *patch)
{
    dl_iterate_phdr(patch_library, (void *)patch);
}
