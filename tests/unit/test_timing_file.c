/* SPDX-License-Identifier: MIT */
/* The timing CSV reader. */
#include "unit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "csv/text.h"
#include "reader/decimal.h"
#include "reader/timing.h"

#define HEADER "draw_start,draw_end,frame,type,idle_us,time_us,queue,label,method,gap\n"
#define ROW "0,1500,7,draw,0.000,1.500,q,sky,submitted,\n"
#define INTEL_HEADER                                                                               \
    "draw_start,draw_end,frame,batch,batch_size,renderpass,event_index,event_count,type,count,"    \
    "vs,tcs,tes,gs,fs,cs,ms,ts,idle_us,time_us\n"
#define INTEL_ROW(stamps, times)                                                                   \
    stamps ",3,1,64,1,0,1,draw,3,0x1f,0x0,0x0,0x0,0x2e,0x0,0x0,0x0," times "\n"

static struct error error;

/* The text is cut at `head_size`, as the part read to recognise a file is from the rest. */
static int read_split(struct profile *profile, const char *text, size_t head_size)
{
    *profile = (struct profile){0};
    size_t rest_size = strlen(text) - head_size;
    FILE *rest = rest_size ? fmemopen((char *)text + head_size, rest_size, "r") : NULL;
    int result =
        profile_read_timing(profile, &(struct record_input){text, head_size, rest}, NULL, &error);
    if (rest)
        fclose(rest);
    return result;
}

static struct profile read_text(const char *text)
{
    struct profile profile;
    if (read_split(&profile, text, strlen(text)) != 0)
        fail_msg("%s in:\n%s", error.text, text);
    return profile;
}

static void assert_interval(const struct profile *profile, size_t event, int64_t start, int64_t end)
{
    assert_int_equal(profile->events.items[event].start, start);
    assert_int_equal(profile->events.items[event].end, end);
}

static const char *name_of(const struct profile *profile, size_t event, enum dimension dimension)
{
    const char *name =
        names_path(&profile->names[dimension], profile->events.items[event].name[dimension]);
    return name ? name : "";
}

static void numbers_are_read_in_every_spelling(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint64_t thousandths;
    } good[] = {
        {"0", 0},
        {" 12 ", 12000},
        {"+1.5", 1500},
        {",5", 500},
        {"1234,5675", 1234568},
        {"1,234.5", 1234500},
        {"1.234.567,8", 1234567800},
        {"1 234,5", 1234500},
        {"1\u202f234,5", 1234500},
        {"1'234.5", 1234500},
        {"1,5E+03", 1500000},
        {"15e-4", 2},
        {"0.1000000000000000055511151231", 100},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(good); i++) {
        struct decimal decimal;
        uint64_t value;
        assert_true(decimal_parse(good[i].text, &decimal));
        assert_true(decimal_scale(&decimal, 3, &value));
        assert_int_equal(value, good[i].thousandths);
    }
    static const char *const bad[] = {"",       "-1", ".",   "1.2.3", "12 34",
                                      "1,23.4", "1e", "nan", "0x10"};
    for (size_t i = 0; i < ARRAY_LENGTH(bad); i++)
        assert_false(decimal_parse(bad[i], &(struct decimal){0}));
}

struct row {
    uint64_t start, end, idle, frame;
    const char *label;
};

struct dialect {
    char separator, mark;
    const char *preamble, *line_end;
    bool quote_all, trim_zeros, round_stamps;
    unsigned columns[8];
};

static void write_time(char *out, const struct dialect *dialect, uint64_t ns)
{
    char *end = out + sprintf(out, "%" PRIu64 "%c%03" PRIu64, ns / 1000, dialect->mark, ns % 1000);
    while (dialect->trim_zeros && end[-1] == '0')
        *--end = '\0';
    if (end[-1] == dialect->mark)
        end[-1] = '\0';
}

static void write_line(FILE *file, const struct dialect *dialect, char fields[8][64])
{
    for (size_t i = 0; i < 8; i++) {
        const char *text = fields[dialect->columns[i]];
        char field[CSV_TEXT_MAX_SIZE(64)];
        int length = (int)(csv_text_encode(field, text, strlen(text)) - field);
        const char *quote = dialect->quote_all && (length == 0 || *field != '"') ? "\"" : "";
        fprintf(file, "%.*s%s%.*s%s", i > 0, &dialect->separator, quote, length, field, quote);
    }
    fputs(dialect->line_end, file);
}

static char *write_file(const struct dialect *dialect, const struct row *rows, size_t count)
{
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    fputs(dialect->preamble, file);
    write_line(file, dialect,
               (char[8][64]){"draw_start", "draw_end", "Frame", "idle_us", "TIME_US", "type",
                             "queue", "label"});
    for (const struct row *row = rows; row < rows + count; row++) {
        char fields[8][64] = {[5] = "draw", [6] = "graphics"};
        for (size_t i = 0; i < 2; i++) {
            uint64_t stamp = (UINT64_C(1) << 60) + (i ? row->end : row->start);
            if (dialect->round_stamps)
                sprintf(fields[i], "%.5E", (double)stamp);
            else
                sprintf(fields[i], "%" PRIu64, stamp);
        }
        sprintf(fields[2], "%" PRIu64, row->frame);
        write_time(fields[3], dialect, row->idle);
        write_time(fields[4], dialect, row->end - row->start);
        sprintf(fields[7], "%s", row->label);
        write_line(file, dialect, fields);
    }
    fclose(file);
    return text;
}

static struct dialect random_dialect(uint64_t *seed)
{
    static const char *const preambles[] = {"", "\xef\xbb\xbf", "sep=;\r\n", "My, capture\n\n"};
    struct dialect dialect = {
        .separator = ",;\t"[random_below(seed, 3)],
        .mark = ".,"[random_below(seed, 2)],
        .preamble = preambles[random_below(seed, ARRAY_LENGTH(preambles))],
        .line_end = (const char *[]){"\n", "\r\n", "\r"}[random_below(seed, 3)],
        .quote_all = random_below(seed, 2),
        .trim_zeros = random_below(seed, 2),
        .round_stamps = random_below(seed, 2),
    };
    for (unsigned i = 0; i < 8; i++) {
        unsigned other = random_below(seed, i + 1);
        dialect.columns[i] = dialect.columns[other];
        dialect.columns[other] = i;
    }
    return dialect;
}

static void every_dialect_gives_the_same_profile(void **state)
{
    (void)state;
    static const char *const labels[] = {
        "", "a > b", "a", "=cmd()", "'-x", "'plain", " pad ", "q\"uo,te;\t", "two\nlines", "\xff",
    };
    for (uint64_t round = 0; round < 400; round++) {
        uint64_t seed = round, now = 0;
        struct row rows[24];
        for (size_t i = 0; i < ARRAY_LENGTH(rows); i++) {
            rows[i].idle = i == 0 ? 0 : random_below(&seed, 3000);
            rows[i].start = now + rows[i].idle;
            rows[i].end = now = rows[i].start + random_below(&seed, 2000000);
            rows[i].frame = 998 + i / 8;
            rows[i].label = labels[random_below(&seed, ARRAY_LENGTH(labels))];
        }
        struct dialect dialect = random_dialect(&seed);
        char *text = write_file(&dialect, rows, ARRAY_LENGTH(rows));
        struct profile profile;
        if (read_split(&profile, text, 128 + random_below(&seed, 512)) != 0)
            fail_msg("%s in:\n%s", error.text, text);

        assert_int_equal(profile.events.count, ARRAY_LENGTH(rows));
        assert_int_equal(profile.notes.count, 0);
        for (size_t i = 0; i < ARRAY_LENGTH(rows); i++) {
            assert_interval(&profile, i, (int64_t)rows[i].start, (int64_t)rows[i].end);
            assert_string_equal(name_of(&profile, i, DIMENSION_LABEL), rows[i].label);
            assert_int_equal(strtoull(name_of(&profile, i, DIMENSION_FRAME), NULL, 10),
                             rows[i].frame);
        }
        profile_finish(&profile);
        free(text);
    }
}

static void bad_files_name_the_line_and_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"hello\nworld\n", "line 1: it is text, but has no header"},
        {HEADER, "no rows"},
        {"draw_start,frame,type\n1,2,draw\n", "line 1: the header has no column time_us"},
        {"\ndraw_start,time_us\n", "line 2: the header has no column draw_end"},
        {"time_us," HEADER, "line 1: two columns are called time_us"},
        {HEADER ROW HEADER ROW, "line 3: a second header"},
        {HEADER "\r\n\r\n0,9,7,draw,0,fast,q,,,\n", "line 4: time_us \"fast\" is not a number"},
        {HEADER "0,9,7,draw,0,0,q,\"a\nb\",,\n0,9,x,draw,0,0,q,,,\n", "line 4: frame \"x\""},
        {HEADER "0,9,7.5,draw,0,0,q,,,\n", "line 2: frame \"7.5\" is not a whole number"},
        {HEADER "0,9,7,draw,0,-1,q,,,\n", "line 2: time_us \"-1\""},
        {HEADER "0,9,7,draw,0,1e30,q,,,\n", "is too large"},
        {HEADER "0,9,7,draw\n" ROW, "line 2: the row has 4 fields, and the header 10"},
        {HEADER "0,9,7,draw,0,0,q,a,b,c,submitted,\n", "line 2: the row has 11 fields"},
        {HEADER "0,9,7,draw,0,0,q,a\"b,,\n", "line 2: field 8 has a stray quote"},
        {HEADER ROW "0,9,7,draw,0,0,q,\"a,,\n" ROW, "line 3: the quote that opens field 8"},
        {HEADER ROW "0,9,7,draw,0,0,q,,isolated,\n", "line 3: the method changes"},
        {HEADER ROW "0,9,7,draw,0,0,q,,guessed,\n", "line 3: method \"guessed\""},
        {HEADER ROW "0,2000,7,draw,0,\"1,5\",q,,,\n",
         "line 3: time_us \"1,5\" has another decimal"},
        {HEADER "0,1500,7,draw,0,1500,q,,,\n", "line 2: time_us is longer than"},
        {HEADER "0,1234567,7,draw,0,1.234.567,q,,,\n", "has lost its decimal mark"},
        {HEADER "0,9999999,7,draw,15,\"1,234\",q,,,\n", "line 2: the ',' in a time may mark"},
        {HEADER "1E+18,1E+18,7,draw,0,1,a,,,\n1E+18,1E+18,7,draw,0,1,b,,,\n",
         "line 2: a spreadsheet has rounded"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct profile profile;
        error.text[0] = '\0';
        if (read_split(&profile, cases[i][0], strlen(cases[i][0])) == 0 ||
            !strstr(error.text, cases[i][1]))
            fail_msg("\"%s\" lacks \"%s\"", error.text, cases[i][1]);
        profile_finish(&profile);
    }
}

static void an_isolated_capture_has_gaps_and_merged_rows_that_say_submitted(void **state)
{
    (void)state;
    const char *text = "draw_start,draw_end,frame,type,event_count,idle_us,time_us,method,gap\n"
                       ",,7,compute,1,,,submitted,several queues\n"
                       "0,1000,7,compute,1,0,1,isolated,\n"
                       "1000,2000,7,mixed,2,0,1,submitted,\n";
    struct profile profile;
    assert_int_equal(read_split(&profile, text, strlen(text)), 0);
    assert_non_null(strstr(profile.source, "isolat"));
    profile_finish(&profile);
}

static void a_file_cut_anywhere_keeps_its_whole_rows(void **state)
{
    (void)state;
    static const char whole[] = HEADER ROW "1500,2750,7,draw,0.000,1.250,q,\"a, b\",submitted,\n";
    for (size_t size = strlen(HEADER ROW) + 1; size < sizeof(whole); size++) {
        char *text = strndup(whole, size);
        struct profile profile = read_text(text);
        assert_interval(&profile, 0, 0, 1500);
        if (profile.events.count == 1) {
            assert_non_null(strstr(profile.notes.items[0], "line 3: the file ends inside"));
            assert_true(profile.events.items[0].incomplete);
        } else {
            assert_interval(&profile, 1, 1500, 2750);
            assert_string_equal(name_of(&profile, 1, DIMENSION_LABEL), "a, b");
        }
        profile_finish(&profile);
        free(text);
    }
}

static void a_row_without_time_is_counted_not_zero(void **state)
{
    (void)state;
    struct profile profile = read_text(HEADER ROW ",,7,unknown,,,q,,submitted,not probed\n");
    assert_int_equal(profile.events.count, 2);
    assert_false(profile.events.items[1].timed);
    assert_non_null(strstr(profile.notes.items[0], "1 of 2 rows have no time (the first: not pro"));
    profile_finish(&profile);
}

static void runs_of_a_label_become_nested_regions(void **state)
{
    (void)state;
    struct profile profile = read_text(HEADER "0,1000,1,draw,0,1,q,a > b,,\n"
                                              "500,1500,1,draw,0,1,other,a,,\n"
                                              "1000,2000,1,draw,0,1,q,a > b,,\n"
                                              "2000,3000,1,draw,0,1,q,a > c,,\n"
                                              "3000,4000,2,draw,0,1,q,a,,\n");
    static const struct profile_region expected[] = {
        {0, 3000, 1, 1, PROFILE_NONE},    {0, 2000, 2, 1, 0},
        {500, 1500, 1, 2, PROFILE_NONE},  {2000, 3000, 3, 1, 0},
        {3000, 4000, 1, 1, PROFILE_NONE},
    };
    assert_int_equal(profile.regions.count, ARRAY_LENGTH(expected));
    for (size_t i = 0; i < ARRAY_LENGTH(expected); i++)
        assert_memory_equal(&profile.regions.items[i], &expected[i],
                            offsetof(struct profile_region, parent) + sizeof(uint32_t));
    profile_finish(&profile);
}

/* As intel_measure.c prints them: the first idle time counts from 0, and stamps wrap at 36 bits. */
static void intel_measure_is_read_with_its_quirks(void **state)
{
    (void)state;
#define WRAPPING(first, second)                                                                    \
    INTEL_ROW("68719476636,68719476686", first) INTEL_ROW("68719476726,90", second)
    static const char *const files[] = {
        INTEL_HEADER WRAPPING("900000.000,2.500", "2.000,5.000"),
        WRAPPING("900000.000,2.500", "2.000,5.000"),
        INTEL_HEADER WRAPPING("900000,000,2,500", "2,000,5,000"),
        INTEL_HEADER INTEL_ROW("1000,1050", "50.000,2.500") INTEL_ROW("1090,1190", "2.000,5.000"),
        INTEL_HEADER INTEL_ROW("1090,1190", "2.000,5.000") INTEL_ROW("1000,1050", "50.000,2.500"),
    };
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        struct profile profile = read_text(files[i]);
        size_t first = i + 1 == ARRAY_LENGTH(files);
        assert_string_equal(profile.source, "INTEL_MEASURE file");
        assert_string_equal(name_of(&profile, 0, DIMENSION_PIPELINE), "vs 0x1f fs 0x2e");
        assert_interval(&profile, first, 0, 2500);
        assert_interval(&profile, !first, 4500, 9500);
        profile_finish(&profile);
    }

    /* Half of the second row overlaps the first, which ends after the wrap. */
#define FIRST INTEL_ROW("68719476686,50", "0.000,5.000")
#define DROPPED "WARNING: Buffered data exceeds INTEL_MEASURE limit: 1024.\n"
    struct profile profile =
        read_text(INTEL_HEADER FIRST DROPPED INTEL_ROW("0,100", "3435973834.300,5.000"));
    assert_interval(&profile, 1, 5000, 7500);
    assert_true(profile.damaged);
    assert_non_null(strstr(profile.notes.items[0], "line 3: INTEL_MEASURE dropped data"));
    profile_finish(&profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_read_in_every_spelling),
        cmocka_unit_test(every_dialect_gives_the_same_profile),
        cmocka_unit_test(an_isolated_capture_has_gaps_and_merged_rows_that_say_submitted),
        cmocka_unit_test(bad_files_name_the_line_and_the_cause),
        cmocka_unit_test(a_file_cut_anywhere_keeps_its_whole_rows),
        cmocka_unit_test(a_row_without_time_is_counted_not_zero),
        cmocka_unit_test(runs_of_a_label_become_nested_regions),
        cmocka_unit_test(intel_measure_is_read_with_its_quirks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
