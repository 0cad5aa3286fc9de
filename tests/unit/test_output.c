/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/output.h"
#include "util/path.h"

static void files_never_replace_each_other_and_leave_no_litter(void **state)
{
    (void)state;
    char root[] = "/tmp/sqtt-output-XXXXXX", folder[PATH_MAX];
    assert_non_null(mkdtemp(root));
    path_format(folder, "%s/new", root);
    struct error error;
    assert_int_equal(output_check_folder(folder, &error), 0);

    struct output outputs[3], companions[3];
    for (int i = 0; i < 3; i++) {
        assert_int_equal(output_open(&outputs[i], folder, ".rgp", &error), 0);
        assert_int_equal(output_open(&companions[i], folder, i ? ".b" : ".a", &error), 0);
    }
    /* A process that is killed now leaves nothing. */
    glob_t found;
    char pattern[PATH_MAX];
    path_format(pattern, "%s/*[!.]", folder);
    assert_int_equal(glob(pattern, GLOB_PERIOD, NULL, &found), GLOB_NOMATCH);
    globfree(&found);

    for (int i = 0; i < 2; i++)
        assert_int_equal(output_publish(&outputs[i], &companions[i], "a", &error), 0);
    assert_string_equal(strrchr(outputs[0].path, '/'), "/a.rgp");
    assert_string_equal(strrchr(outputs[1].path, '/'), "/a.2.rgp");
    assert_string_equal(strrchr(companions[1].path, '/'), "/a.2.b");
    assert_int_equal(output_check_folder(outputs[0].path, &error), -ENOTDIR);
    assert_non_null(strstr(error.text, outputs[0].path));

    for (int i = 0; i < 3; i++) {
        output_abandon(&outputs[i]);
        assert_int_equal(unlink(outputs[i].path), i < 2 ? 0 : -1);
        output_abandon(&companions[i]);
        assert_int_equal(unlink(companions[i].path), i < 2 ? 0 : -1);
    }
    assert_int_equal(rmdir(folder), 0);
    assert_int_equal(rmdir(root), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_never_replace_each_other_and_leave_no_litter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
