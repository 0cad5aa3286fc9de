/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "rgp/reader.h"
#include "rgp_samples.h"

#define ASSERT_SAME_RECORDS(read, written, written_count)                                          \
    do {                                                                                           \
        assert_int_equal((read).count, written_count);                                             \
        assert_memory_equal((read).items, written, (read).count * sizeof(*(written)));             \
    } while (0)

static void assert_same_object(const struct rgp_elf *elf, const struct rgp_code_object *written)
{
    struct rgp_code_object read;
    struct error error;
    assert_int_equal(rgp_code_object_parse(&read, elf, &error), 0);
    assert_memory_equal(&read.hash, &written->hash, sizeof(read.hash));
    assert_string_equal(read.function_name, written->function_name);
    assert_string_equal(read.function_kind, written->function_kind);
    assert_int_equal(read.shader_count, written->shader_count);
    for (uint32_t i = 0; i < read.shader_count; i++) {
        const struct rgp_shader *a = &read.shaders[i], *b = &written->shaders[i];
        assert_int_equal(a->stage, b->stage);
        assert_int_equal(a->api_stages, b->api_stages);
        assert_int_equal(a->hash, b->hash);
        assert_int_equal(a->offset, b->offset);
        assert_int_equal(a->size, b->size);
        assert_memory_equal(a->code, b->code, a->size);
        assert_memory_equal(&a->resources, &b->resources, sizeof(a->resources));
    }
}

static void any_capture_reads_back_and_has_its_predicted_size(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct rgp_sample *sample = rgp_sample_create(seed, 0, seed % 16 ? 256 : 500000);
        const struct rgp_capture *capture = &sample->capture;
        size_t size;
        uint8_t *bytes = rgp_sample_file(sample, &size);
        assert_int_equal(size, rgp_file_size(capture));

        struct rgp_file file;
        struct error error;
        assert_int_equal(rgp_file_parse(&file, bytes, size, &error), 0);
        assert_int_equal(file.gfx_level, sample->chip.level);
        assert_int_equal(file.traces.count, capture->trace_count);
        for (size_t i = 0; i < file.traces.count; i++) {
            const struct rgp_trace *read = &file.traces.items[i], *written = &sample->traces[i];
            assert_int_equal(read->engine, written->engine);
            assert_int_equal(read->traced_unit, written->traced_unit);
            assert_int_equal(read->size, written->size);
            assert_memory_equal(read->data, written->data, read->size);
        }
        assert_int_equal(file.code_objects.count, capture->code.object_count);
        for (size_t i = 0; i < file.code_objects.count; i++)
            assert_same_object(&file.code_objects.items[i], &sample->objects[i]);
        ASSERT_SAME_RECORDS(file.loads, sample->loads, capture->code.load_count);
        ASSERT_SAME_RECORDS(file.correlations, sample->correlations,
                            capture->code.correlation_count);
        ASSERT_SAME_RECORDS(file.queues, sample->queues, capture->timeline.queue_count);
        ASSERT_SAME_RECORDS(file.queue_events, sample->events, capture->timeline.event_count);
        ASSERT_SAME_RECORDS(file.clock_samples, sample->clock_samples,
                            capture->timeline.clock_sample_count);
        rgp_file_finish(&file);
        free(bytes);
        free(sample);
    }
}

/* A sound file with every kind of chunk and several traces, for a test to damage. */
struct fixture {
    struct rgp_sample *sample;
    uint8_t *bytes;
    size_t size;
    struct rgp_file file;
    struct error error;
};

static int set_up(void **state)
{
    struct fixture *fixture = *state = calloc(1, sizeof(*fixture));
    for (uint64_t seed = 0; !fixture->sample || fixture->sample->capture.trace_count < 3; seed++) {
        free(fixture->sample);
        fixture->sample = rgp_sample_create(seed, 2, 256);
    }
    fixture->bytes = rgp_sample_file(fixture->sample, &fixture->size);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    rgp_file_finish(&fixture->file);
    free(fixture->bytes);
    free(fixture->sample);
    free(fixture);
    return 0;
}

static int parse(struct fixture *fixture, const void *bytes, size_t size)
{
    rgp_file_finish(&fixture->file);
    return rgp_file_parse(&fixture->file, bytes, size, &fixture->error);
}

static size_t find_chunk(const struct fixture *fixture, enum rgp_chunk_type type)
{
    struct rgp_chunk_header header;
    for (size_t offset = sizeof(struct rgp_header);; offset += header.size) {
        assert_true(offset < fixture->size);
        memcpy(&header, fixture->bytes + offset, sizeof(header));
        if (header.type == type)
            return offset;
    }
}

static void put(uint8_t *at, uint32_t value)
{
    memcpy(at, &value, sizeof(value));
}

static void a_file_cut_anywhere_says_so_and_keeps_its_traces_so_far(void **state)
{
    struct fixture *fixture = *state;
    size_t first_tokens = find_chunk(fixture, RGP_CHUNK_TRACE_DATA) + sizeof(struct rgp_trace_data);
    for (size_t size = 1; size < fixture->size; size++) {
        uint8_t *cut = memcpy(malloc(size), fixture->bytes, size);
        assert_int_equal(parse(fixture, cut, size), -EBADMSG);
        assert_true(fixture->file.defects.items[0].offset <= size);
        assert_true(size < 4 || strstr(fixture->error.text, "cut short") ||
                    strstr(fixture->error.text, "ends") || strstr(fixture->error.text, "follows"));
        assert_int_equal(fixture->file.traces.count > 0, size >= first_tokens);
        for (size_t i = 0; i < fixture->file.traces.count; i++) {
            const struct rgp_trace *trace = &fixture->file.traces.items[i];
            assert_memory_equal(trace->data, fixture->sample->traces[i].data, trace->size);
        }
        free(cut);
    }
}

static void each_damaged_field_is_named_with_its_offset(void **state)
{
    static const struct {
        enum rgp_chunk_type chunk;
        uint32_t field, value, reported_at;
        const char *cause;
    } damages[] = {
        {RGP_CHUNK_API_INFO, 8, 0, 0, "a chunk cannot have 0 bytes"},
        {RGP_CHUNK_API_INFO, 8, 0x80000000, 0, "a chunk cannot have -2147483648 bytes"},
        {RGP_CHUNK_API_INFO, 0, RGP_CHUNK_CPU_INFO, 0, "a second CPU chunk"},
        {RGP_CHUNK_CPU_INFO, 0, RGP_CHUNK_ASIC_INFO, 0, "the ASIC chunk has only 112 bytes"},
        {RGP_CHUNK_ASIC_INFO, 96, 0x77, 96, "unknown GPU generation 0x77"},
        {RGP_CHUNK_CODE_OBJECTS, 16, 5, 0, "gives offset 5 in place of 1496"},
        {RGP_CHUNK_CODE_OBJECTS, 32, 0xfffffffe, 32, "does not fit in the code object chunk"},
        {RGP_CHUNK_CODE_OBJECTS, 36, 0, 36, "code object 0: not an ELF file"},
        {RGP_CHUNK_CODE_OBJECTS, 36 + 40, 0x7fffffff, 36, "sections lie outside it"},
        {RGP_CHUNK_LOADER_EVENTS, 24, 39, 0, "records of 39 bytes, not 40"},
        {RGP_CHUNK_PSO_CORRELATION, 24, 0x10000, 32, "does not fit in the PSO correlation chunk"},
        {RGP_CHUNK_QUEUE_EVENTS, 24, 0xffffffff, 0, "records of 0 bytes, not 56"},
        {RGP_CHUNK_TRACE_DESCRIPTION, 16, 32, 0, "shader engine 32 cannot exist"},
        {RGP_CHUNK_TRACE_DESCRIPTION, 0, 200, 32, "trace data without a description"},
        {RGP_CHUNK_TRACE_DATA, 20, 0x7fffffff, 0, "a trace of 2147483647 bytes in a chunk"},
    };
    struct fixture *fixture = *state;
    uint8_t *damaged = malloc(fixture->size);
    for (size_t i = 0; i < ARRAY_LENGTH(damages); i++) {
        size_t chunk = find_chunk(fixture, damages[i].chunk);
        memcpy(damaged, fixture->bytes, fixture->size);
        put(damaged + chunk + damages[i].field, damages[i].value);
        assert_int_equal(parse(fixture, damaged, fixture->size), -EBADMSG);
        if (!strstr(fixture->error.text, damages[i].cause))
            fail_msg("\"%s\" in place of \"%s\"", fixture->error.text, damages[i].cause);
        assert_int_equal(fixture->file.defects.items[0].offset, chunk + damages[i].reported_at);
    }
    free(damaged);
}

static void reading_goes_on_after_a_defect_and_past_unknown_chunks(void **state)
{
    struct fixture *fixture = *state;
    fixture->bytes[find_chunk(fixture, RGP_CHUNK_QUEUE_EVENTS)] = 8; /* raw counters */
    assert_int_equal(parse(fixture, fixture->bytes, fixture->size), 0);
    assert_int_equal(fixture->file.skipped_chunks, 1);

    put(fixture->bytes + find_chunk(fixture, RGP_CHUNK_CODE_OBJECTS) + 36, 0);
    put(fixture->bytes + find_chunk(fixture, RGP_CHUNK_LOADER_EVENTS) + 24, 0);
    assert_int_equal(parse(fixture, fixture->bytes, fixture->size), -EBADMSG);
    assert_int_equal(fixture->file.defects.count, 2);
    assert_int_equal(fixture->file.traces.count, fixture->sample->capture.trace_count);
}

static void other_files_are_named(void **state)
{
    struct fixture *fixture = *state;
    assert_int_equal(parse(fixture, "", 0), -EBADMSG);
    assert_string_equal(fixture->error.text, "offset 0: the file is empty");
    assert_int_equal(parse(fixture, "\177ELF....", 8), -EBADMSG);
    assert_non_null(strstr(fixture->error.text, "not an .rgp file"));
    assert_int_equal(parse(fixture, "AMD_RDF \3\0\0\0", 12), -ENOTSUP);
    assert_non_null(strstr(fixture->error.text, "RDF container"));
    put(fixture->bytes + 4, 2);
    assert_int_equal(parse(fixture, fixture->bytes, fixture->size), -ENOTSUP);
    assert_non_null(strstr(fixture->error.text, "version 2"));
}

static void a_cut_code_object_is_refused(void **state)
{
    struct fixture *fixture = *state;
    assert_int_equal(parse(fixture, fixture->bytes, fixture->size), 0);
    struct rgp_code_object object;
    for (struct rgp_elf elf = fixture->file.code_objects.items[0]; elf.size-- > 0;)
        assert_int_equal(rgp_code_object_parse(&object, &elf, &fixture->error), -EBADMSG);
}

static void the_largest_file_is_written_and_a_byte_more_is_refused_untouched(void **state)
{
    struct fixture *fixture = *state;
    struct rgp_sample *sample = fixture->sample;
    /* /dev/null reads none of the bytes that it is given. */
    int null = open("/dev/null", O_WRONLY), file = memfd_create("refused", 0);
    size_t room = (size_t)(RGP_MAX_FILE_SIZE - rgp_file_size(&sample->capture));
    size_t size = sample->traces[0].size += room;
    void *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sample->traces[0].data = pages;
    assert_int_equal(rgp_write(descriptor_of(null), &sample->capture, &fixture->error), 0);

    sample->traces[0].size++;
    assert_int_equal(rgp_write(descriptor_of(file), &sample->capture, &fixture->error), -EFBIG);
    sample->traces[1].size = sample->traces[2].size = size;
    assert_true(rgp_file_size(&sample->capture) > UINT32_MAX);
    assert_int_equal(rgp_write(descriptor_of(file), &sample->capture, &fixture->error), -EFBIG);
    assert_non_null(strstr(fixture->error.text, "2 GiB"));
    assert_int_equal(lseek(file, 0, SEEK_END), 0);
    munmap(pages, size);
    close(null);
    close(file);
}

static void traces_are_shortened_alike_to_fit(void **state)
{
    struct fixture *fixture = *state;
    struct rgp_sample *sample = fixture->sample;
    struct rgp_trace *traces = sample->traces;
    assert_false(rgp_shorten_traces(&sample->capture, traces));

    traces[0].size = 1200u << 20;
    traces[1].size = traces[2].size = 600u << 20;
    assert_true(rgp_shorten_traces(&sample->capture, traces));
    assert_in_range(rgp_file_size(&sample->capture), RGP_MAX_FILE_SIZE - 128, RGP_MAX_FILE_SIZE);
    assert_in_range(traces[0].size, 2 * traces[1].size, 2 * traces[1].size + 32);
    assert_int_equal(traces[0].size % 32, 0);
}

static void a_write_that_fails_anywhere_is_reported(void **state)
{
    (void)state;
    struct rgp_sample *sample = rgp_sample_create(3, 2, 500000);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    for (int64_t limit = (int64_t)rgp_file_size(&sample->capture) - 1; limit >= 0; limit -= 49999) {
        struct error error;
        int fd = memfd_create("limited", 0);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)limit, usual.rlim_max});
        int result = rgp_write(descriptor_of(fd), &sample->capture, &error);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_int_equal(result, -EFBIG);
        close(fd);
    }
    free(sample);
}

#define WITH_FILE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_capture_reads_back_and_has_its_predicted_size),
        WITH_FILE(a_file_cut_anywhere_says_so_and_keeps_its_traces_so_far),
        WITH_FILE(each_damaged_field_is_named_with_its_offset),
        WITH_FILE(reading_goes_on_after_a_defect_and_past_unknown_chunks),
        WITH_FILE(other_files_are_named),
        WITH_FILE(a_cut_code_object_is_refused),
        WITH_FILE(the_largest_file_is_written_and_a_byte_more_is_refused_untouched),
        WITH_FILE(traces_are_shortened_alike_to_fit),
        cmocka_unit_test(a_write_that_fails_anywhere_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
