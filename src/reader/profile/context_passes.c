/* SPDX-License-Identifier: MIT */
#include "reader/context_passes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#include "context_fields.h"
#include "reader/context.h"

/* The formats that programs render to, by the short names that engines and debuggers use. */
static const char *const format_names[] = {
    [VK_FORMAT_R5G6B5_UNORM_PACK16] = "RGB565",
    [VK_FORMAT_B5G6R5_UNORM_PACK16] = "BGR565",
    [VK_FORMAT_R8_UNORM] = "R8",
    [VK_FORMAT_R8_UINT] = "R8UI",
    [VK_FORMAT_R8G8_UNORM] = "RG8",
    [VK_FORMAT_R8G8_SNORM] = "RG8_SNORM",
    [VK_FORMAT_R8G8_UINT] = "RG8UI",
    [VK_FORMAT_R8G8B8A8_UNORM] = "RGBA8",
    [VK_FORMAT_R8G8B8A8_SNORM] = "RGBA8_SNORM",
    [VK_FORMAT_R8G8B8A8_UINT] = "RGBA8UI",
    [VK_FORMAT_R8G8B8A8_SRGB] = "RGBA8_SRGB",
    [VK_FORMAT_B8G8R8A8_UNORM] = "BGRA8",
    [VK_FORMAT_B8G8R8A8_SRGB] = "BGRA8_SRGB",
    [VK_FORMAT_A8B8G8R8_UNORM_PACK32] = "ABGR8",
    [VK_FORMAT_A8B8G8R8_SRGB_PACK32] = "ABGR8_SRGB",
    [VK_FORMAT_A2R10G10B10_UNORM_PACK32] = "BGR10A2",
    [VK_FORMAT_A2B10G10R10_UNORM_PACK32] = "RGB10A2",
    [VK_FORMAT_A2B10G10R10_UINT_PACK32] = "RGB10A2UI",
    [VK_FORMAT_R16_UNORM] = "R16",
    [VK_FORMAT_R16_UINT] = "R16UI",
    [VK_FORMAT_R16_SFLOAT] = "R16F",
    [VK_FORMAT_R16G16_UNORM] = "RG16",
    [VK_FORMAT_R16G16_SNORM] = "RG16_SNORM",
    [VK_FORMAT_R16G16_UINT] = "RG16UI",
    [VK_FORMAT_R16G16_SFLOAT] = "RG16F",
    [VK_FORMAT_R16G16B16A16_UNORM] = "RGBA16",
    [VK_FORMAT_R16G16B16A16_SNORM] = "RGBA16_SNORM",
    [VK_FORMAT_R16G16B16A16_UINT] = "RGBA16UI",
    [VK_FORMAT_R16G16B16A16_SFLOAT] = "RGBA16F",
    [VK_FORMAT_R32_UINT] = "R32UI",
    [VK_FORMAT_R32_SINT] = "R32I",
    [VK_FORMAT_R32_SFLOAT] = "R32F",
    [VK_FORMAT_R32G32_UINT] = "RG32UI",
    [VK_FORMAT_R32G32_SFLOAT] = "RG32F",
    [VK_FORMAT_R32G32B32A32_UINT] = "RGBA32UI",
    [VK_FORMAT_R32G32B32A32_SFLOAT] = "RGBA32F",
    [VK_FORMAT_B10G11R11_UFLOAT_PACK32] = "R11G11B10F",
    [VK_FORMAT_E5B9G9R9_UFLOAT_PACK32] = "RGB9E5",
    [VK_FORMAT_D16_UNORM] = "D16",
    [VK_FORMAT_X8_D24_UNORM_PACK32] = "D24",
    [VK_FORMAT_D32_SFLOAT] = "D32",
    [VK_FORMAT_S8_UINT] = "S8",
    [VK_FORMAT_D16_UNORM_S8_UINT] = "D16S8",
    [VK_FORMAT_D24_UNORM_S8_UINT] = "D24S8",
    [VK_FORMAT_D32_SFLOAT_S8_UINT] = "D32S8",
};

static void print_description(FILE *file, struct json_object *record)
{
    fprintf(file, "%" PRId64 "x%" PRId64, field_int(record, "width"), field_int(record, "height"));
    struct json_object *targets = field_of_type(record, "targets", json_type_array), *target;
    for (size_t i = 0; (target = field_item(targets, i)); i++) {
        uint64_t format = (uint64_t)field_int(target, "format");
        fputs(i > 0 ? " + " : " ", file);
        if (format < ARRAY_LENGTH(format_names) && format_names[format])
            fputs(format_names[format], file);
        else
            fprintf(file, "VkFormat %" PRIu64, format);
        if (json_object_get_boolean(field_of_type(target, "swapchain", json_type_boolean)))
            fputs(" swapchain", file);
    }
    if (field_int(record, "layers") > 1)
        fprintf(file, ", %" PRId64 " layers", field_int(record, "layers"));
    if (field_int(record, "samples") > 1)
        fprintf(file, ", %" PRId64 "x MSAA", field_int(record, "samples"));
}

static void print_target_names(FILE *file, struct json_object *record)
{
    struct json_object *targets = field_of_type(record, "targets", json_type_array), *target;
    for (size_t i = 0; (target = field_item(targets, i)); i++) {
        const char *name = field_text(target, "name");
        if (name && *name)
            fprintf(file, "%s%s", ftell(file) > 0 ? " + " : "", name);
    }
}

static void print_label(FILE *file, struct json_object *record)
{
    const char *label = field_text(record, "label");
    fputs(label ? label : "", file);
}

/* Leaves NULL if nothing is printed. False when out of memory. */
static bool make_text(char **text, void (*print)(FILE *, struct json_object *),
                      struct json_object *record)
{
    size_t length;
    FILE *file = open_memstream(text, &length);
    if (!file)
        return false;
    print(file, record);
    bool done = fclose(file) == 0;
    if (done && length == 0) {
        free(*text);
        *text = NULL;
    }
    return done;
}

int context_read_pass(struct context *context, struct json_object *record)
{
    struct context_pass *pass = ARRAY_PUSH(&context->passes.passes);
    if (!pass)
        return -ENOMEM;
    *pass = (struct context_pass){.id = (uint64_t)field_int(record, "id")};
    bool done = make_text(&pass->label, print_label, record) &&
                make_text(&pass->targets, print_target_names, record) &&
                make_text(&pass->description, print_description, record);
    return done ? 0 : -ENOMEM;
}

int context_read_pass_run(struct context *context, struct json_object *record)
{
    struct context_pass_run run = {
        .pass_id = (uint64_t)field_int(record, "pass"),
        .renderpass = (uint32_t)field_int(record, "renderpass"),
        .command_buffer = (uint32_t)field_int(record, "command_buffer"),
        .first_event = (uint32_t)field_int(record, "first_event"),
        .event_count = (uint32_t)field_int(record, "event_count"),
        .has_invocations = field_of_type(record, "pixel_invocations", json_type_int) != NULL,
        .vertex_invocations = (uint64_t)field_int(record, "vertex_invocations"),
        .pixel_invocations = (uint64_t)field_int(record, "pixel_invocations"),
    };
    if (run.renderpass == 0)
        return -EINVAL;
    return ARRAY_APPEND(&context->passes.runs, run) ? 0 : -ENOMEM;
}

int context_read_draws(struct context *context, struct json_object *record)
{
    struct context_passes *passes = &context->passes;
    struct context_draws draws = {
        .command_buffer = (uint32_t)field_int(record, "command_buffer"),
        .first_event = (uint32_t)field_int(record, "first_event"),
        .first_count = passes->draw_counts.count,
    };
    struct json_object *counts = field_of_type(record, "counts", json_type_array), *count;
    for (; (count = field_item(counts, draws.length)); draws.length++) {
        if (!ARRAY_APPEND(&passes->draw_counts, json_object_get_uint64(count)))
            return -ENOMEM;
    }
    return ARRAY_APPEND(&passes->draws, draws) ? 0 : -ENOMEM;
}

void context_passes_finish(struct context_passes *passes)
{
    for (size_t i = 0; i < passes->passes.count; i++) {
        free(passes->passes.items[i].label);
        free(passes->passes.items[i].targets);
        free(passes->passes.items[i].description);
    }
    free(passes->passes.items);
    free(passes->runs.items);
    free(passes->draws.items);
    free(passes->draw_counts.items);
}
