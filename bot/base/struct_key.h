/* Lets a whole struct be the key of a hash table, so that nobody has to keep a list of its members. */
#pragma once

#include "bot/base/base.h"

#include <string.h>

/* Padding holds stray bytes, which would make equal keys differ. A struct within a key needs this too. */
#define QBOT_PACKED __attribute__((packed))

/* This is inline and takes eight bytes at a time, because a poll hashes several keys for each job. */
static inline guint
qbot_hash_struct(const void *key, gsize size)
{
    guint64 hash = 0, word = 0;
    gsize done = 0;

    for (; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, (const char *)key + done, sizeof word);
        hash = hash * 1021 + word;
    }
    word = 0;
    memcpy(&word, (const char *)key + done, size - done);
    return (guint)((hash * 1021 + word) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> 32);
}
