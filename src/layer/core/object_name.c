/* SPDX-License-Identifier: MIT */
#include "object_name.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "util/utf8.h"

/* Guards the text of every name. No lock is taken under it. */
static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;

unsigned name_length(const char *text)
{
    return (unsigned)utf8_fitting_length(text, NAME_MAX_SIZE);
}

void object_name_set(struct object_name *name, const char *text)
{
    char *copy = text && *text ? strndup(text, name_length(text)) : NULL;
    pthread_mutex_lock(&names_lock);
    free(name->text);
    name->text = copy;
    pthread_mutex_unlock(&names_lock);
}

bool object_name_get(const struct object_name *name, char text[NAME_MAX_SIZE])
{
    text[0] = '\0';
    if (!name->text)
        return false;
    pthread_mutex_lock(&names_lock);
    if (name->text)
        memccpy(text, name->text, '\0', NAME_MAX_SIZE);
    pthread_mutex_unlock(&names_lock);
    return text[0] != '\0';
}
