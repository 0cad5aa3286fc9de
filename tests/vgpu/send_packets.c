/* SPDX-License-Identifier: MIT */
/* Submits the dwords on its command line, so that the virtual GPU's own tests can break its rules.
 *
 * usage: send_packets [pstate] [vmid] [compute] DWORD...
 * The words take the PEAK pstate, reserve the VMID and choose a compute ring. The IB is the
 * read-only page at 4 GiB. After it come a writable page, and one that is not always valid. */
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_ADDRESS (UINT64_C(1) << 32)
#define PAGE_BYTES 4096
#define NOP 0xffff1000

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if (call)                                                                                  \
            errx(1, "%s failed", #call);                                                           \
    } while (0)

static void *map_page(amdgpu_device_handle device, uint64_t index, uint64_t flags, uint64_t access)
{
    struct amdgpu_bo_alloc_request request = {PAGE_BYTES, 0, AMDGPU_GEM_DOMAIN_GTT, flags};
    amdgpu_bo_handle buffer;
    void *memory;
    TRY(amdgpu_bo_alloc(device, &request, &buffer));
    TRY(amdgpu_bo_va_op_raw(device, buffer, 0, PAGE_BYTES, FIRST_ADDRESS + index * PAGE_BYTES,
                            AMDGPU_VM_PAGE_READABLE | access, AMDGPU_VA_OP_MAP));
    TRY(amdgpu_bo_cpu_map(buffer, &memory));
    return memory;
}

int main(int argc, char **argv)
{
    amdgpu_device_handle device;
    amdgpu_context_handle context;
    uint32_t major, minor, signalled;
    TRY(amdgpu_device_initialize(open("/dev/dri/renderD128", O_RDWR), &major, &minor, &device));
    TRY(amdgpu_cs_ctx_create(device, &context));
    uint32_t *dwords = map_page(device, 0, AMDGPU_GEM_CREATE_VM_ALWAYS_VALID, 0);
    map_page(device, 1, AMDGPU_GEM_CREATE_VM_ALWAYS_VALID, AMDGPU_VM_PAGE_WRITEABLE);
    map_page(device, 2, 0, AMDGPU_VM_PAGE_WRITEABLE);

    struct amdgpu_cs_ib_info ib = {.ib_mc_address = FIRST_ADDRESS};
    struct amdgpu_cs_request request = {.number_of_ibs = 1, .ibs = &ib};
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "pstate"))
            TRY(amdgpu_cs_ctx_stable_pstate(context, AMDGPU_CTX_OP_SET_STABLE_PSTATE,
                                            AMDGPU_CTX_STABLE_PSTATE_PEAK, NULL));
        else if (!strcmp(argv[i], "vmid"))
            TRY(amdgpu_vm_reserve_vmid(device, 0));
        else if (!strcmp(argv[i], "compute"))
            request.ip_type = AMDGPU_HW_IP_COMPUTE;
        else
            dwords[ib.size++] = (uint32_t)strtoul(argv[i], NULL, 0);
    }
    while (ib.size % 8)
        dwords[ib.size++] = NOP;

    TRY(amdgpu_cs_submit(context, 0, &request, 1));
    struct amdgpu_cs_fence fence = {context, request.ip_type, .fence = request.seq_no};
    TRY(amdgpu_cs_query_fence_status(&fence, AMDGPU_TIMEOUT_INFINITE, 0, &signalled));
    return 0;
}
