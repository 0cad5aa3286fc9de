/* SPDX-License-Identifier: MIT */
/* GRBM_GFX_INDEX steers later register accesses to one engine, shader array and instance. */
#pragma once

#define GRBM_GFX_INDEX 0x30800u

#define GFX_INDEX_ARRAY(array) ((array) << 8)
#define GFX_INDEX_ENGINE(engine) ((engine) << 16)
#define GFX_INDEX_ALL_ARRAYS (1u << 29)
#define GFX_INDEX_ALL_INSTANCES (1u << 30)
#define GFX_INDEX_ALL_ENGINES (1u << 31)
#define GFX_INDEX_BROADCAST (GFX_INDEX_ALL_ENGINES | GFX_INDEX_ALL_ARRAYS | GFX_INDEX_ALL_INSTANCES)
