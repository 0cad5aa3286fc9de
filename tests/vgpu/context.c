/* SPDX-License-Identifier: MIT */
#include "context.h"

#include "log.h"
#include "options.h"
#include "tracer.h"

#include <errno.h>
#include <string.h>

#define FIRST_MINOR_WITH_PSTATE 45

static struct context *contexts;
static uint32_t pstate, pstate_owner;
static bool vmid_reserved;

struct context *context_find(uint32_t id)
{
    struct context *context;
    HASH_FIND(hh, contexts, &id, sizeof(id), context);
    return context;
}

bool context_any_exists(void)
{
    return contexts;
}

void context_lose_all(void)
{
    for (struct context *context = contexts; context; context = context->hh.next)
        context->lost = true;
}

uint32_t context_pstate(void)
{
    return options.pstate == PSTATE_HELD ? AMDGPU_CTX_STABLE_PSTATE_PEAK : pstate;
}

bool context_has_vmid(void)
{
    return vmid_reserved;
}

static int set_pstate(uint32_t id, uint32_t level)
{
    if (level > AMDGPU_CTX_STABLE_PSTATE_PEAK)
        return -EINVAL;
    if (options.pstate == PSTATE_HELD || options.pstate == PSTATE_BUSY ||
        (pstate_owner && pstate_owner != id))
        return -EBUSY;
    if (level == pstate)
        return 0;

    /* The kernel takes the owner even when the change fails. */
    pstate_owner = level == AMDGPU_CTX_STABLE_PSTATE_NONE ? 0 : id;
    if (options.pstate != PSTATE_WORKS)
        return options.pstate == PSTATE_REFUSED ? -EINVAL : 0;
    pstate = level;
    log_record("pstate", "'level':%u", level);
    if (level == AMDGPU_CTX_STABLE_PSTATE_NONE && tracer_is_on())
        violation("the profiling pstate was left with the trace on");
    return 0;
}

static void destroy(struct context *context)
{
    if (pstate_owner == context->id) {
        set_pstate(context->id, AMDGPU_CTX_STABLE_PSTATE_NONE);
        pstate_owner = 0;
    }
    log_record("free_context", "'context':%u", context->id);
    HASH_DEL(contexts, context);
    free(context);
}

int context_ioctl(union drm_amdgpu_ctx *request)
{
    static uint32_t count;
    const struct drm_amdgpu_ctx_in in = request->in;
    memset(request, 0, sizeof(*request));

    if (in.op == AMDGPU_CTX_OP_ALLOC_CTX) {
        struct context *created = allocate(1, sizeof(*created));
        request->out.alloc.ctx_id = created->id = ++count;
        HASH_ADD(hh, contexts, id, sizeof(created->id), created);
        log_record("context", "'context':%u", created->id);
        return 0;
    }

    struct context *context = context_find(in.ctx_id);
    if (!context ||
        (in.op >= AMDGPU_CTX_OP_GET_STABLE_PSTATE && options.drm_minor < FIRST_MINOR_WITH_PSTATE))
        return -EINVAL;
    switch (in.op) {
    case AMDGPU_CTX_OP_FREE_CTX:
        destroy(context);
        return 0;
    case AMDGPU_CTX_OP_QUERY_STATE2:
        request->out.state.flags = context->lost ? AMDGPU_CTX_QUERY2_FLAGS_RESET : 0;
        return 0;
    case AMDGPU_CTX_OP_GET_STABLE_PSTATE:
        request->out.pstate.flags = context_pstate();
        return 0;
    case AMDGPU_CTX_OP_SET_STABLE_PSTATE:
        return set_pstate(context->id, in.flags);
    default:
        return -EINVAL;
    }
}

/* A flag, not a count. */
int context_vmid_ioctl(const union drm_amdgpu_vm *request)
{
    bool reserves = request->in.op == AMDGPU_VM_OP_RESERVE_VMID;
    if (reserves ? options.fail_vmid : request->in.op != AMDGPU_VM_OP_UNRESERVE_VMID)
        return -EINVAL;
    if (reserves != vmid_reserved)
        log_record("vmid", "'reserved':%d", reserves);
    vmid_reserved = reserves;
    if (!reserves && tracer_is_on())
        violation("the VMID was given back with the trace on");
    return 0;
}
