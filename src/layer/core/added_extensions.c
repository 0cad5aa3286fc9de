/* SPDX-License-Identifier: MIT */
#include "added_extensions.h"

#include "util/macros.h"

/* Every device command of every extension that a back end asks for. */
static const struct {
    const char *extension, *command;
} commands[] = {
    {.extension = VK_AMD_BUFFER_MARKER_EXTENSION_NAME, .command = "vkCmdWriteBufferMarkerAMD"},
    {.extension = VK_AMD_BUFFER_MARKER_EXTENSION_NAME, .command = "vkCmdWriteBufferMarker2AMD"},
    {.extension = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME,
     .command = "vkGetCalibratedTimestampsEXT"},
    {.extension = VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME, .command = "vkResetQueryPoolEXT"},
    {.extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
     .command = "vkGetPipelineExecutableInternalRepresentationsKHR"},
    {.extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
     .command = "vkGetPipelineExecutablePropertiesKHR"},
    {.extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
     .command = "vkGetPipelineExecutableStatisticsKHR"},
    {.extension = LOCAL_READ_EXTENSION, .command = "vkCmdSetRenderingAttachmentLocationsKHR"},
    {.extension = LOCAL_READ_EXTENSION, .command = "vkCmdSetRenderingInputAttachmentIndicesKHR"},
};
_Static_assert(ARRAY_LENGTH(commands) <= 32, "each row has a bit");

void added_extensions_add(struct added_extensions *added, const char *extension)
{
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        if (strcmp(commands[i].extension, extension) == 0)
            added->commands |= 1u << i;
    }
}

bool added_extensions_bring(const struct added_extensions *added, const char *command)
{
    for (uint32_t rows = added->commands; rows; rows &= rows - 1) {
        if (strcmp(commands[__builtin_ctz(rows)].command, command) == 0)
            return true;
    }
    return false;
}
