/* SPDX-License-Identifier: MIT */
#include "control/control.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "keyboard.h"
#include "server.h"
#include "trigger_file.h"
#include "util/thread.h"

/* Shorter than any press of a key. */
#define POLL_INTERVAL_MS 20

/* `lock` orders starts and stops; the server's lock and the handler's may be taken under it. The
 * thread never takes it: while the thread runs, others write only what is atomic. */
static struct listener {
    pthread_mutex_t lock;
    unsigned users;
    bool running;
    pthread_t thread;
    control_handler *handler;
    uint64_t count;
    const char *_Atomic file; /* may be NULL */
    atomic_bool file_is_reported;
    struct keyboard *_Atomic keyboard; /* a child forked at any moment may read it */
} listener = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void request_capture(enum control_source source)
{
    listener.handler((struct control_request){.source = source, .count = listener.count});
}

static void report_file(void)
{
    if (listener.file && !listener.file_is_reported && trigger_file_is_there(listener.file)) {
        listener.file_is_reported = true;
        request_capture(CONTROL_FILE);
    }
}

bool control_claim_file(void)
{
    const char *path = listener.file;
    bool is_taken = path && trigger_file_take(path);
    listener.file_is_reported = false;
    return is_taken;
}

static void *listen_for_requests(void *unused)
{
    (void)unused;
    struct keyboard *keyboard = listener.keyboard;
    int timeout_ms = listener.file || keyboard ? POLL_INTERVAL_MS : -1;
    while (server_serve(timeout_ms, listener.count, listener.handler)) {
        report_file();
        if (keyboard && keyboard_poll(keyboard))
            request_capture(CONTROL_HOTKEY);
    }
    return NULL;
}

static void forget_parent(void)
{
    server_after_fork_in_child();
    if (listener.keyboard)
        keyboard_abandon(listener.keyboard);
    listener = (struct listener){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static void watch_forks(void)
{
    pthread_atfork(server_before_fork, server_after_fork_in_parent, forget_parent);
}

static void close_sources(void)
{
    server_close();
    struct keyboard *keyboard = atomic_exchange(&listener.keyboard, NULL);
    if (keyboard)
        keyboard_close(keyboard);
}

/* A program may create many devices, and each start would meet the same trouble. */
static void complain_once(const struct error *error, bool *complained)
{
    if (error->text[0] && !*complained) {
        message("%s", error->text);
        *complained = true;
    }
}

static void start_listening(const struct settings *settings, control_handler *handler)
{
    static bool complained_of_keyboard, complained_of_server;
    listener.handler = handler;
    listener.count = settings->count;
    listener.file = settings->trigger_file;
    report_file();

    struct error keyboard_error = {""}, server_error = {""};
    if (settings->hotkey.keysym)
        listener.keyboard = keyboard_open(settings->hotkey, &keyboard_error);
    int result = server_open(&server_error);
    if (result == 0)
        result = thread_start(&listener.thread, "sqtt-control", listen_for_requests, NULL);
    listener.running = result == 0;
    if (!listener.running) {
        error_set(&server_error, result,
                  "cannot wait for live triggers (%s); use --frame, --submit or --delay",
                  strerror(-result));
        close_sources();
    }
    complain_once(&keyboard_error, &complained_of_keyboard);
    complain_once(&server_error, &complained_of_server);
}

void control_start(const struct settings *settings, control_handler *handler)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    pthread_mutex_lock(&listener.lock);
    if (listener.users++ == 0)
        start_listening(settings, handler);
    pthread_mutex_unlock(&listener.lock);
}

void control_stop(void)
{
    pthread_mutex_lock(&listener.lock);
    /* A forked child may stop what only its parent started. */
    if (listener.users && --listener.users == 0 && listener.running) {
        server_interrupt();
        pthread_join(listener.thread, NULL);
        close_sources();
    }
    pthread_mutex_unlock(&listener.lock);
}
