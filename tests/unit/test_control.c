/* SPDX-License-Identifier: MIT */
/* Both ends of the control channel, in one process. Only this process's own socket is contacted. */
#include "unit.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "../../src/control/protocol.h"
#include "../../src/control/trigger_file.h"
#include "control/control.h"
#include "control/remote.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/path.h"

#define NOBODY 65534

static struct settings settings = {.count = 3};
static char folder[] = "/tmp/sqtt-control-XXXXXX", trigger_path[PATH_MAX];
static struct error error;

static sem_t requested;
static struct control_request last_request;
static const char *prompt_answer;

static void take_request(struct control_request request)
{
    last_request = request;
    if (prompt_answer)
        control_answer_file(request, prompt_answer);
    sem_post(&requested);
}

static void start(const char *answer)
{
    prompt_answer = answer;
    sem_init(&requested, 0, 0);
    control_start(&settings, take_request);
}

/* Its pid is 0 if this process does not listen. */
static struct remote find_self(void)
{
    remote_list found = {0};
    struct remote self = {0};
    if (remote_find(getpid(), &found, &error) == 0 && found.count == 1)
        self = found.items[0];
    free(found.items);
    return self;
}

static int connect_to(const struct remote *remote)
{
    struct sockaddr_un address;
    socklen_t size = socket_address(&address, remote->socket_name);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, size), 0);
    return fd;
}

static bool answer_begins_with(int fd, const char *text)
{
    char packet[MAX_PACKET] = "";
    while (recv(fd, packet, sizeof(packet) - 1, 0) < 0 && errno == ECONNRESET)
        continue;
    close(fd);
    return packet_text(packet, text) != NULL;
}

static size_t count_descriptors(void)
{
    size_t count = 0;
    DIR *list = opendir("/proc/self/fd");
    while (list && readdir(list))
        count++;
    if (list)
        closedir(list);
    return count;
}

static void assert_child_succeeds(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void create_trigger(size_t size)
{
    int fd = open(trigger_path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write_all(fd, (char[100]){0}, size), 0);
    close(fd);
}

static void a_request_is_answered_with_its_file(void **state)
{
    (void)state;
    char path[PATH_MAX];
    start("/a b\n.rgp");
    struct remote self = find_self();
    assert_string_equal(self.program, "test_control");
    for (uint64_t count = 0; count <= 7; count += 7) {
        assert_int_equal(remote_capture(&self, count, 0, path, &error), 0);
        sem_wait(&requested);
        assert_string_equal(path, "/a b\n.rgp");
        assert_int_equal(last_request.count, count ? count : settings.count);
    }
    control_stop();
    assert_int_equal(remote_capture(&self, 0, 0, path, &error), -ECONNREFUSED);
}

static void an_answer_outlives_the_listener_and_the_asker(void **state)
{
    (void)state;
    char path[PATH_MAX];
    start(NULL);
    struct remote self = find_self();
    assert_int_equal(remote_capture(&self, 0, NS_PER_MS, path, &error), -ETIMEDOUT);
    sem_wait(&requested);
    control_answer_file(last_request, "nobody waits for this");

    int fd = connect_to(&self);
    packet_send(fd, REQUEST_CAPTURE, "1");
    sem_wait(&requested);
    control_stop();
    control_answer_failure(last_request, "first");
    control_answer_failure(last_request, "second");
    assert_true(answer_begins_with(fd, ANSWER_FAILURE "first"));
}

static void nonsense_and_silence_hold_up_nobody(void **state)
{
    (void)state;
    static const char *const requests[] = {"", "capture", "capture -1", "capture 4294967296"};
    start("file");
    struct remote self = find_self();
    int silent = connect_to(&self);
    for (size_t i = 0; i < ARRAY_LENGTH(requests); i++) {
        int fd = connect_to(&self);
        packet_send(fd, requests[i], "");
        assert_true(answer_begins_with(fd, ANSWER_FAILURE "the layer, version"));
    }
    control_stop();
    close(silent);
    assert_int_equal(sem_trywait(&requested), -1);
}

static void another_user_is_refused_by_both_ends(void **state)
{
    (void)state;
    if (geteuid() != 0)
        skip();
    start("file");
    struct remote self = find_self();
    pid_t child = fork();
    if (child == 0) {
        char path[PATH_MAX];
        _exit(setuid(NOBODY) != 0 || remote_capture(&self, 0, 0, path, &error) != -EPERM ||
              !answer_begins_with(connect_to(&self), ANSWER_FAILURE "only the user"));
    }
    assert_child_succeeds(child);
    control_stop();
    assert_int_equal(sem_trywait(&requested), -1);
}

static void it_listens_from_the_first_start_to_the_last_stop(void **state)
{
    (void)state;
    size_t descriptors = count_descriptors();
    for (int cycle = 0; cycle < 3; cycle++) {
        start(NULL);
        start(NULL);
        control_stop();
        assert_int_equal(find_self().pid, getpid());
        control_stop();
        assert_int_equal(find_self().pid, 0);
    }
    assert_int_equal(count_descriptors(), descriptors);
}

static void a_forked_child_keeps_nothing_and_takes_nothing(void **state)
{
    (void)state;
    size_t descriptors = count_descriptors();
    start(NULL);
    struct remote self = find_self();
    int fd = connect_to(&self);
    packet_send(fd, REQUEST_CAPTURE, "1");
    sem_wait(&requested);

    pid_t child = fork();
    if (child == 0) {
        close(fd);
        bool kept_something = count_descriptors() != descriptors;
        control_answer_file(last_request, "child");
        control_stop();
        _exit(kept_something);
    }
    assert_child_succeeds(child);
    control_answer_file(last_request, "parent");
    assert_true(answer_begins_with(fd, ANSWER_FILE "parent"));
    assert_int_equal(find_self().pid, getpid());
    control_stop();
}

static void each_trigger_file_is_offered_once_and_stays_until_claimed(void **state)
{
    (void)state;
    settings.trigger_file = trigger_path;
    create_trigger(0);
    start(NULL);
    assert_int_equal(sem_trywait(&requested), 0);
    assert_int_equal(access(trigger_path, F_OK), 0);
    assert_true(control_claim_file());
    assert_int_equal(access(trigger_path, F_OK), -1);

    create_trigger(2);
    sem_wait(&requested);
    assert_true(trigger_file_take(trigger_path));
    assert_false(control_claim_file());
    control_stop();
    settings.trigger_file = NULL;
    assert_int_equal(last_request.source, CONTROL_FILE);
    assert_int_equal(sem_trywait(&requested), -1);
}

static void a_file_with_data_is_never_removed(void **state)
{
    (void)state;
    create_trigger(100);
    assert_false(trigger_file_take(trigger_path));
    assert_int_equal(unlink(trigger_path), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_is_answered_with_its_file),
        cmocka_unit_test(an_answer_outlives_the_listener_and_the_asker),
        cmocka_unit_test(nonsense_and_silence_hold_up_nobody),
        cmocka_unit_test(another_user_is_refused_by_both_ends),
        cmocka_unit_test(it_listens_from_the_first_start_to_the_last_stop),
        cmocka_unit_test(a_forked_child_keeps_nothing_and_takes_nothing),
        cmocka_unit_test(each_trigger_file_is_offered_once_and_stays_until_claimed),
        cmocka_unit_test(a_file_with_data_is_never_removed),
    };
    if (!mkdtemp(folder) || !path_format(trigger_path, "%s/trigger", folder))
        return EXIT_FAILURE;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rmdir(folder);
    return failures;
}
