/* SPDX-License-Identifier: MIT */
#include "sqtt/pm4.h"

#include <string.h>

void pm4_emit(struct pm4_builder *builder, const uint32_t *dwords, size_t count)
{
    if (builder->count + count <= builder->capacity)
        memcpy(builder->dwords + builder->count, dwords, count * sizeof(*dwords));
    builder->count += count;
}

void pm4_set_uconfig_register(struct pm4_builder *builder, uint32_t flags, uint32_t address,
                              uint32_t value)
{
    PM4_PACKET(builder, PM4_SET_UCONFIG_REG, flags, (address - PM4_UCONFIG_REGISTERS) / 4, value);
}

void pm4_event(struct pm4_builder *builder, enum pm4_event event)
{
    bool waits = event == PM4_EVENT_CS_PARTIAL_FLUSH || event == PM4_EVENT_VS_PARTIAL_FLUSH ||
                 event == PM4_EVENT_PS_PARTIAL_FLUSH;
    const uint32_t partial_flush_index = 4;
    PM4_PACKET(builder, PM4_EVENT_WRITE, 0,
               event | PM4_EVENT_INDEX(waits ? partial_flush_index : 0));
}

void pm4_pad(struct pm4_builder *builder)
{
    while (builder->count % PM4_IB_ALIGN_DWORDS)
        pm4_emit(builder, &(uint32_t){PM4_NOP_DWORD}, 1);
}
