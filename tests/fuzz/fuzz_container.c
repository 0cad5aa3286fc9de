/* SPDX-License-Identifier: MIT */
/* Any bytes give a file or an error, and all that is given back lies within them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "rgp/reader.h"
#include "rgp_samples.h"

void fuzz_make_seeds(void)
{
    for (uint32_t seed = 0; seed < 4; seed++) {
        struct rgp_sample *sample = rgp_sample_create(seed, 1, 64);
        sample->capture.code.object_count = seed % 2;
        size_t size;
        uint8_t *file = rgp_sample_file(sample, &size);
        fuzz_add_seed(file, size);
        free(file);
        free(sample);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct rgp_file file;
    struct error error;
    int result = rgp_file_parse(&file, data, size, &error);
    if ((result == -EBADMSG) != (file.defects.count > 0) || (result == 0 && !file.traces.count))
        abort();
    for (size_t i = 0; i < file.defects.count; i++) {
        if (file.defects.items[i].offset > size)
            abort();
    }
    for (size_t i = 0; i < file.traces.count; i++)
        fuzz_require_inside(file.traces.items[i].data, file.traces.items[i].size, data, size);
    for (size_t i = 0; i < file.code_objects.count; i++)
        fuzz_require_inside(file.code_objects.items[i].data, file.code_objects.items[i].size, data,
                            size);
    for (size_t i = 0; i < file.correlations.count; i++) {
        if (!memchr(file.correlations.items[i].name, 0, sizeof(file.correlations.items[i].name)))
            abort();
    }
    rgp_file_finish(&file);
    return 0;
}
