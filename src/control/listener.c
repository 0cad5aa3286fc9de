/* SPDX-License-Identifier: MIT */
#include "control/control.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "keyboard.h"
#include "server.h"
#include "trigger_file.h"
#include "util/clock.h"
#include "util/thread.h"

/* Shorter than any press of a key. */
#define POLL_INTERVAL_MS 20

/* `lock` orders starts and stops. The thread takes none: while it runs, nobody else writes here. */
static struct listener {
    pthread_mutex_t lock;
    unsigned users;
    bool running;
    pthread_t thread;
    struct control_client client;
    uint64_t count;
    struct trigger_file file;
    struct keyboard *_Atomic keyboard; /* a child forked at any moment may read it */
} listener = {PTHREAD_MUTEX_INITIALIZER};

static void request_capture(enum control_source source)
{
    listener.client.on_request(listener.client.context,
                               (struct control_request){source, listener.count});
}

static void *listen_for_requests(void *unused)
{
    (void)unused;
    struct keyboard *keyboard = listener.keyboard;
    const struct control_client *client = &listener.client;
    int timeout_ms = listener.file.path || keyboard ? POLL_INTERVAL_MS : -1;
    while (server_serve(timeout_ms, listener.count, client)) {
        if (listener.file.path &&
            trigger_file_poll(&listener.file, client->progress(client->context), monotonic_ns()))
            request_capture(CONTROL_FILE);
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
    listener = (struct listener){PTHREAD_MUTEX_INITIALIZER};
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

static void start_listening(const struct settings *settings, struct control_client client)
{
    static bool complained_of_keyboard, complained_of_server;
    listener.client = client;
    listener.count = settings->count;
    listener.file = (struct trigger_file){settings->trigger_file, monotonic_ns()};
    if (listener.file.path && trigger_file_take(listener.file.path))
        request_capture(CONTROL_FILE);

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

void control_start(const struct settings *settings, struct control_client client)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    pthread_mutex_lock(&listener.lock);
    if (listener.users++ == 0)
        start_listening(settings, client);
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
