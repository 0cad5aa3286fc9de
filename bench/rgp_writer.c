/* SPDX-License-Identifier: MIT */
/* The .rgp writer beside one plain write of as many bytes, to a file in the working directory, and
 * the cost of arranging shaders as their number grows. Writes are the best of several rounds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rgp/catalog.h"
#include "util/clock.h"
#include "util/io.h"

#define ENGINES 4
#define ROUNDS 7
#define SHADER_BYTES 2048
#define MEMORY_BYTES ((size_t)512 << 20)

static uint8_t *memory;

static void require(bool condition)
{
    if (!condition) {
        perror("bench_rgp_writer");
        exit(EXIT_FAILURE);
    }
}

/* Time spent in the process and in the kernel for it, which other programs disturb least. */
static uint64_t cpu_ns(void)
{
    return (uint64_t)clock() * (NS_PER_SECOND / CLOCKS_PER_SEC);
}

/* Each pipeline has a pixel shader of its own, and shares its vertex shader with three others. */
static struct rgp_catalog *arrange(uint32_t pipelines, struct rgp_code *code)
{
    struct rgp_catalog *catalog = rgp_catalog_create(0);
    require(catalog);
    for (uint32_t i = 0; i < 2 * pipelines; i++) {
        uint32_t pipeline = i / 2, place = i % 2 ? pipeline : pipelines + pipeline / 4;
        const struct rgp_sighting sighting = {{
            .stage = i % 2 ? HARDWARE_STAGE_PS : HARDWARE_STAGE_GS,
            .api_stages = 1u << (i % 2 ? SHADER_STAGE_FRAGMENT : SHADER_STAGE_VERTEX),
            .hash = place,
            .offset = (uint64_t)place * SHADER_BYTES,
            .code = memory + (size_t)place * SHADER_BYTES % MEMORY_BYTES,
            .size = SHADER_BYTES,
        }};
        require(rgp_catalog_add(catalog, pipeline + 1, &sighting));
    }
    require(rgp_catalog_build(catalog, code));
    return catalog;
}

/* Writes `capture`, or without one `size` plain bytes, and lowers `best_ns` if that was faster. */
static void time_write(const struct rgp_capture *capture, size_t size, uint64_t *best_ns)
{
    char path[] = "bench-XXXXXX";
    int fd = mkstemp(path);
    require(fd >= 0 && unlink(path) == 0);
    struct error error;
    uint64_t start = cpu_ns();
    require((capture ? rgp_write(descriptor_of(fd), capture, &error)
                     : write_all(fd, memory, size)) == 0);
    uint64_t elapsed = cpu_ns() - start;
    if (*best_ns > elapsed)
        *best_ns = elapsed;
    close(fd);
}

static void measure(size_t trace_mib, uint32_t pipelines)
{
    const size_t engine_bytes = (trace_mib << 20) / ENGINES;
    struct rgp_trace traces[ENGINES];
    for (uint32_t i = 0; i < ENGINES; i++)
        traces[i] = (struct rgp_trace){i, 0, memory + i * engine_bytes, engine_bytes};
    struct rgp_capture capture = {
        .chip = &(struct chip){.name = "NAVI21", .level = GFX10_3, .engine_count = ENGINES},
        .traces = traces,
        .trace_count = ENGINES,
    };
    uint64_t start = cpu_ns();
    struct rgp_catalog *catalog = arrange(pipelines, &capture.code);
    uint64_t arranging_ns = cpu_ns() - start, ours_ns = UINT64_MAX, plain_ns = UINT64_MAX;

    size_t size = (size_t)rgp_file_size(&capture);
    require(size <= MEMORY_BYTES);
    for (int round = 0; round < ROUNDS; round++) {
        time_write(&capture, size, &ours_ns);
        time_write(NULL, size, &plain_ns);
    }
    printf("%9zu %9u %9.1f %14.2fx %18.2f\n", trace_mib, pipelines, (double)size / (1 << 20),
           (double)plain_ns / (double)ours_ns, (double)arranging_ns / 1000 / pipelines);
    rgp_catalog_destroy(catalog);
}

int main(void)
{
    require((memory = malloc(MEMORY_BYTES)));
    memset(memory, 0x5a, MEMORY_BYTES);
    puts("trace MiB pipelines  file MiB  of plain speed  us for a pipeline");
    measure(8, 20);
    measure(128, 200);
    measure(128, 2000);
    measure(128, 20000);
    measure(8, 20000);
    free(memory);
    return EXIT_SUCCESS;
}
