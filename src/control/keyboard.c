/* SPDX-License-Identifier: MIT */
#include "keyboard.h"

#include <dlfcn.h>
#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xcb/xcb.h>
#include <xcb/xcbext.h>

#include "util/descriptor.h"
#include "util/thread.h"

#define CONNECT_SECONDS 3

#define OTHER_TRIGGERS "use `sqtt-capture trigger` or --trigger-file"

#define XCB_FUNCTIONS(X)                                                                           \
    X(connect)                                                                                     \
    X(connection_has_error)                                                                        \
    X(disconnect)                                                                                  \
    X(flush)                                                                                       \
    X(get_file_descriptor)                                                                         \
    X(get_keyboard_mapping)                                                                        \
    X(get_keyboard_mapping_keysyms)                                                                \
    X(get_keyboard_mapping_reply)                                                                  \
    X(get_setup)                                                                                   \
    X(poll_for_event)                                                                              \
    X(poll_for_reply)                                                                              \
    X(query_keymap)

/* The left-hand keysym of each enum hotkey_modifier; the right-hand one follows it (keysymdef.h).
 */
static const uint32_t modifier_keysyms[] = {0xffe1, 0xffe3, 0xffe9};

/* One bit for each keycode, as QueryKeymap gives them. */
struct key_set {
    uint8_t bits[32];
};

struct keyboard {
    void *library;
#define MEMBER(name) __typeof__(xcb_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    XCB_FUNCTIONS(MEMBER)
    xcb_connection_t *connection;
    struct descriptor socket; /* the connection's */
    xcb_query_keymap_cookie_t query;

    struct hotkey hotkey;
    struct key_set keys, modifier_keys[ARRAY_LENGTH(modifier_keysyms)];
    bool was_down, is_off;

    /* Between keyboard_open() and the thread that connects. */
    const char *problem;
    sem_t finished;
    atomic_bool is_settled; /* set by the first to finish or to give up */
};

static bool load_function(void *library, const char *name, void *pointer)
{
    void *address = dlsym(library, name);
    memcpy(pointer, &address, sizeof(address));
    return address != NULL;
}

static bool load_xcb(struct keyboard *keyboard)
{
    keyboard->library = dlopen("libxcb.so.1", RTLD_NOW | RTLD_LOCAL);
#define LOAD(name) &&load_function(keyboard->library, "xcb_" #name, &keyboard->name)
    return keyboard->library XCB_FUNCTIONS(LOAD);
}

static bool sets_meet(const uint8_t *down, const struct key_set *keys)
{
    for (size_t i = 0; i < sizeof(keys->bits); i++) {
        if (down[i] & keys->bits[i])
            return true;
    }
    return false;
}

static void add_key(struct key_set *keys, unsigned keycode)
{
    keys->bits[keycode / 8] |= (uint8_t)(1 << keycode % 8);
}

/* False if the hotkey is not on this keyboard. */
static bool find_keycodes(struct keyboard *keyboard)
{
    xcb_connection_t *connection = keyboard->connection;
    const xcb_setup_t *setup = keyboard->get_setup(connection);
    uint8_t count = (uint8_t)(setup->max_keycode - setup->min_keycode + 1);
    xcb_get_keyboard_mapping_reply_t *mapping = keyboard->get_keyboard_mapping_reply(
        connection, keyboard->get_keyboard_mapping(connection, setup->min_keycode, count), NULL);
    if (!mapping)
        return false;

    const xcb_keysym_t *keysyms = keyboard->get_keyboard_mapping_keysyms(mapping);
    for (unsigned i = 0; i < (unsigned)count * mapping->keysyms_per_keycode; i++) {
        unsigned keycode = setup->min_keycode + i / mapping->keysyms_per_keycode;
        if (keysyms[i] == keyboard->hotkey.keysym)
            add_key(&keyboard->keys, keycode);
        for (size_t m = 0; m < ARRAY_LENGTH(modifier_keysyms); m++) {
            if (keysyms[i] == modifier_keysyms[m] || keysyms[i] == modifier_keysyms[m] + 1)
                add_key(&keyboard->modifier_keys[m], keycode);
        }
    }
    free(mapping);
    return sets_meet(keyboard->keys.bits, &keyboard->keys);
}

static const char *connect_to_display(struct keyboard *keyboard)
{
    keyboard->connection = keyboard->connect(NULL, NULL);
    if (keyboard->connection_has_error(keyboard->connection))
        return "no X11 display can be opened (is DISPLAY set?)";
    keyboard->socket = descriptor_of(keyboard->get_file_descriptor(keyboard->connection));
    if (!find_keycodes(keyboard))
        return "the keyboard layout has no such key";
    keyboard->query = keyboard->query_keymap(keyboard->connection);
    return NULL;
}

static void *run_connect(void *argument)
{
    struct keyboard *keyboard = argument;
    keyboard->problem = connect_to_display(keyboard);
    if (atomic_exchange(&keyboard->is_settled, true))
        keyboard_close(keyboard);
    else
        sem_post(&keyboard->finished);
    return NULL;
}

/* libxcb waits for the server without a limit, so it does that on a thread of its own. False if the
 * time ran out: that thread then owns the keyboard. */
static bool connect_in_time(struct keyboard *keyboard)
{
    pthread_t thread;
    sem_init(&keyboard->finished, 0, 0);
    if (thread_start(&thread, "sqtt-hotkey", run_connect, keyboard) < 0) {
        keyboard->problem = "no thread can be started";
        return true;
    }
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += CONNECT_SECONDS;
    while (sem_clockwait(&keyboard->finished, CLOCK_MONOTONIC, &deadline) < 0 && errno == EINTR)
        continue;
    bool is_done = atomic_exchange(&keyboard->is_settled, true);
    if (is_done)
        pthread_join(thread, NULL);
    else
        pthread_detach(thread);
    return is_done;
}

static struct keyboard *refuse(struct keyboard *keyboard, const char *problem, struct error *error)
{
    if (keyboard)
        keyboard_close(keyboard);
    error_set(error, 0, "the hotkey is off: %s; " OTHER_TRIGGERS, problem);
    return NULL;
}

struct keyboard *keyboard_open(struct hotkey hotkey, struct error *error)
{
    struct keyboard *keyboard = calloc(1, sizeof(*keyboard));
    if (!keyboard)
        return refuse(NULL, "out of memory", error);
    keyboard->hotkey = hotkey;
    if (!load_xcb(keyboard))
        return refuse(keyboard, "libxcb.so.1 cannot be loaded", error);

    struct low_descriptors low;
    descriptors_hold_low(&low);
    bool is_in_time = connect_in_time(keyboard);
    descriptors_release_low(&low);
    if (!is_in_time)
        return refuse(NULL, "the X11 display does not answer", error);
    return keyboard->problem ? refuse(keyboard, keyboard->problem, error) : keyboard;
}

/* Any call of libxcb would then use whatever has the socket's number now. */
static bool socket_is_lost(const struct keyboard *keyboard)
{
    return keyboard->socket.is_open && descriptor_fd(keyboard->socket) < 0;
}

void keyboard_close(struct keyboard *keyboard)
{
    if (keyboard->connection && !socket_is_lost(keyboard))
        keyboard->disconnect(keyboard->connection);
    if (keyboard->library)
        dlclose(keyboard->library);
    free(keyboard);
}

void keyboard_abandon(struct keyboard *keyboard)
{
    descriptor_close(&keyboard->socket);
}

/* Further modifiers do not matter: a player may be holding Shift to run. */
static bool modifiers_are_down(const struct keyboard *keyboard, const uint8_t *down)
{
    for (size_t m = 0; m < ARRAY_LENGTH(modifier_keysyms); m++) {
        if (keyboard->hotkey.modifiers >> m & 1 && !sets_meet(down, &keyboard->modifier_keys[m]))
            return false;
    }
    return true;
}

bool keyboard_poll(struct keyboard *keyboard)
{
    if (keyboard->is_off)
        return false;
    if (socket_is_lost(keyboard)) {
        keyboard->is_off = true;
        message("the hotkey is off: the program has closed its connection to the "
                "display; " OTHER_TRIGGERS);
        return false;
    }

    xcb_connection_t *connection = keyboard->connection;
    /* Every client gets some events unasked, which would pile up. */
    for (xcb_generic_event_t *event; (event = keyboard->poll_for_event(connection));)
        free(event);

    bool pressed = false;
    void *reply = NULL;
    if (keyboard->poll_for_reply(connection, keyboard->query.sequence, &reply, NULL) && reply) {
        const uint8_t *down = ((xcb_query_keymap_reply_t *)reply)->keys;
        bool is_down = sets_meet(down, &keyboard->keys);
        pressed = is_down && !keyboard->was_down && modifiers_are_down(keyboard, down);
        keyboard->was_down = is_down;
        free(reply);
        keyboard->query = keyboard->query_keymap(connection);
    }
    keyboard->flush(connection);
    return pressed;
}
