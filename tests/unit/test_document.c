/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <errno.h>
#include <json.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/document.h"

static const struct column columns[] = {
    {"name", "name"}, {"time", "time us"}, {"unused", "unused"}, {"row", NULL}, {"last", "last"},
};

static void fill_row(const void *context, size_t row, struct cell *cells)
{
    const char *const *names = context;
    cells[0] = cell_text(names[row]);
    cells[1] = cell_real(row == 1 ? NAN : -1.5, 2);
    cells[3] = cell_count(row);
    cells[4] = cell_flag(row == 1);
}

static int print_to(FILE *file, enum format format, const char *const *names, size_t count)
{
    const struct field fields[] = {
        {"chip", "Chip", cell_printf("gfx%d", 11)},
        {"clock", "Shader clock", cell_none()},
        {"size", "Size (B)", cell_count(UINT64_MAX)},
    };
    struct table table = {"rows", "Rows",   columns, ARRAY_LENGTH(columns),
                          count,  fill_row, names,   true};
    struct document document = document_begin(file, format);
    document_fields(&document, fields, ARRAY_LENGTH(fields));
    document_table(&document, &table);
    document_notes(&document, "notes", "Notes", names, format == FORMAT_CSV ? 0 : 1);
    struct error error;
    return document_end(&document, &error);
}

static char *print(enum format format, const char *const *names, size_t count)
{
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    assert_int_equal(print_to(file, format, names, count), 0);
    fclose(file);
    return text;
}

static const char *const hostile[] = {"=1+\"2\"\033[2J", "\xe6\x97\xa5\xe6\x9c\xac",
                                      "</b>\xff\xe2\x80\xac\n"};

static void text_is_aligned_and_inert(void **state)
{
    (void)state;
    char *text = print(FORMAT_TEXT, hostile, 3);
    assert_string_equal(text, "Chip:     gfx11\n"
                              "Size (B): 18446744073709551615\n"
                              "\nRows\n"
                              "  name        time us  last\n"
                              "  =1+\"2\"?[2J    -1.50    no\n"
                              "  \xe6\x97\xa5\xe6\x9c\xac              -   yes\n"
                              "  </b>\xef\xbf\xbd??       -1.50    no\n"
                              "\nNotes\n"
                              "  - =1+\"2\"?[2J\n");
    free(text);
}

static void long_text_keeps_both_ends(void **state)
{
    (void)state;
    char name[500];
    snprintf(name, sizeof(name), "outer%0400dinner", 0);
    char *text = print(FORMAT_TEXT, (const char *[]){name}, 1);
    assert_non_null(
        strstr(text, "  outer00000000000000...000000000000000000000000000000000inner "));
    free(text);
}

static void csv_holds_one_table_and_no_formula(void **state)
{
    (void)state;
    char *text = print(FORMAT_CSV, hostile, 3);
    assert_string_equal(text, "name,time,unused,row,last\n"
                              "\"'=1+\"\"2\"\"?[2J\",-1.50,,0,false\n"
                              "\xe6\x97\xa5\xe6\x9c\xac,,,1,true\n"
                              "\"</b>\xef\xbf\xbd\xe2\x80\xac\n\",-1.50,,2,false\n");
    free(text);
}

static const char *first_name(struct json_object *root)
{
    struct json_object *name;
    assert_int_equal(json_pointer_get(root, "/rows/0/name", &name), 0);
    return json_object_get_string(name);
}

static void json_is_valid_for_any_bytes(void **state)
{
    (void)state;
    static const struct {
        const char *given, *read;
    } pieces[] = {
        {"a", "a"},
        {"\"\\", "\"\\"},
        {"</script><!--", "</script><!--"},
        {"\x01\n\x7f\xc2\x9b", "\x01\n\x7f\xc2\x9b"},
        {"\xf0\x9f\x98\x80", "\xf0\x9f\x98\x80"},
        {"\xc0\xaf", "\xef\xbf\xbd\xef\xbf\xbd"},                                 /* overlong */
        {"\xed\xa0\x80", "\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd"},                 /* surrogate */
        {"\xf4\x90\x80\x80", "\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd"}, /* too large */
        {"\xe2\x82", "\xef\xbf\xbd\xef\xbf\xbd"},                                 /* cut */
    };
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        char given[256] = "", expected[256] = "", *given_end = given, *expected_end = expected;
        for (uint32_t n = random_below(&seed, 8); n > 0; n--) {
            uint32_t piece = random_below(&seed, ARRAY_LENGTH(pieces));
            given_end = stpcpy(given_end, pieces[piece].given);
            expected_end = stpcpy(expected_end, pieces[piece].read);
        }
        char *text = print(FORMAT_JSON, (const char *[]){given}, 1);
        assert_null(strpbrk(text, "<\x01\x7f"));
        struct json_object *root = json_tokener_parse(text);
        assert_non_null(root);
        assert_string_equal(first_name(root), expected);
        json_object_put(root);
        free(text);
    }
}

static void a_full_disk_is_reported(void **state)
{
    (void)state;
    FILE *full = fopen("/dev/full", "w");
    assert_int_equal(print_to(full, FORMAT_JSON, hostile, 3), -ENOSPC);
    fclose(full);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_aligned_and_inert),
        cmocka_unit_test(long_text_keeps_both_ends),
        cmocka_unit_test(csv_holds_one_table_and_no_formula),
        cmocka_unit_test(json_is_valid_for_any_bytes),
        cmocka_unit_test(a_full_disk_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
