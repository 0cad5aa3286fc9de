/* SPDX-License-Identifier: MIT */
#include "context.h"

#include "log.h"
#include "options.h"
#include "survivor.h"
#include "tracer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define FIRST_MINOR_WITH_PSTATE 45

static struct context *contexts;

static struct context *add_context(uint32_t id)
{
    struct context *context = allocate(1, sizeof(*context));
    context->id = id;
    survivor->context_exists[id % SURVIVOR_CONTEXTS] = true;
    HASH_ADD(hh, contexts, id, sizeof(context->id), context);
    return context;
}

void context_start(void)
{
    for (uint32_t id = 1; id <= survivor->context_count; id++) {
        if (survivor->context_exists[id % SURVIVOR_CONTEXTS])
            add_context(id)->is_killed = options.killed != KILLED_NOTHING;
    }
}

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
    return options.pstate == PSTATE_HELD ? AMDGPU_CTX_STABLE_PSTATE_PEAK : survivor->pstate;
}

bool context_has_vmid(void)
{
    return survivor->vmid_reserved;
}

/* The kernel does not remember a level that the user chose in sysfs. */
static void show_level(uint32_t level)
{
    FILE *file = options.level_file ? fopen(options.level_file, "w") : NULL;
    if (file) {
        fputs(level == AMDGPU_CTX_STABLE_PSTATE_NONE ? "auto\n" : "profile_peak\n", file);
        fclose(file);
    }
}

static int set_pstate(uint32_t id, uint32_t level)
{
    if (level > AMDGPU_CTX_STABLE_PSTATE_PEAK)
        return -EINVAL;
    if (options.pstate == PSTATE_HELD || options.pstate == PSTATE_BUSY ||
        (survivor->pstate_owner && survivor->pstate_owner != id))
        return -EBUSY;
    if (level == survivor->pstate)
        return 0;

    /* The kernel takes the owner even when the change fails. */
    survivor->pstate_owner = level == AMDGPU_CTX_STABLE_PSTATE_NONE ? 0 : id;
    if (options.pstate != PSTATE_WORKS)
        return options.pstate == PSTATE_REFUSED ? -EINVAL : 0;
    survivor->pstate = level;
    show_level(level);
    log_record("pstate", "'level':%u", level);
    if (level == AMDGPU_CTX_STABLE_PSTATE_NONE && tracer_is_on())
        violation("the profiling pstate was left with the trace on");
    return 0;
}

static void destroy(struct context *context)
{
    if (survivor->pstate_owner == context->id) {
        set_pstate(context->id, AMDGPU_CTX_STABLE_PSTATE_NONE);
        survivor->pstate_owner = 0;
    }
    log_record("free_context", "'context':%u", context->id);
    survivor->context_exists[context->id % SURVIVOR_CONTEXTS] = false;
    HASH_DEL(contexts, context);
    free(context);
}

int context_ioctl(union drm_amdgpu_ctx *request)
{
    const struct drm_amdgpu_ctx_in in = request->in;
    memset(request, 0, sizeof(*request));

    if (in.op == AMDGPU_CTX_OP_ALLOC_CTX) {
        const struct context *created = add_context(++survivor->context_count);
        request->out.alloc.ctx_id = created->id;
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
    if (reserves != survivor->vmid_reserved)
        log_record("vmid", "'reserved':%d", reserves);
    survivor->vmid_reserved = reserves;
    if (!reserves && tracer_is_on())
        violation("the VMID was given back with the trace on");
    return 0;
}
