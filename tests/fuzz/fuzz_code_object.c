/* SPDX-License-Identifier: MIT */
/* Any bytes give a code object or an error, and its code lies within them. */
#include <stdlib.h>

#include "fuzz.h"
#include "rgp/reader.h"
#include "rgp_samples.h"

void fuzz_make_seeds(void)
{
    for (uint32_t seed = 0; seed < 2; seed++) {
        struct rgp_sample *sample = rgp_sample_create(seed, SAMPLE_MAX_RECORDS, 0);
        size_t size;
        uint8_t *bytes = rgp_sample_file(sample, &size);
        struct rgp_file file;
        struct error error;
        rgp_file_parse(&file, bytes, size, &error);
        for (size_t i = 0; i < file.code_objects.count; i++)
            fuzz_add_seed(file.code_objects.items[i].data, file.code_objects.items[i].size);
        rgp_file_finish(&file);
        free(bytes);
        free(sample);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct rgp_code_object object;
    struct error error;
    if (rgp_code_object_parse(&object, &(struct rgp_elf){data, size}, &error) < 0)
        return 0;
    for (uint32_t i = 0; i < object.shader_count; i++)
        fuzz_require_inside(object.shaders[i].code, object.shaders[i].size, data, size);
    return 0;
}
