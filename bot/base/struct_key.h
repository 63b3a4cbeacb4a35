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
    guint64 hash = 0, word = 0, factor = 1;
    gsize done = 0;

    /* Once the loop is unrolled the factors are constants, and no multiplication waits for another. */
#pragma GCC unroll 32
    for (; done + sizeof word <= size; done += sizeof word, factor *= 1021) {
        memcpy(&word, (const char *)key + done, sizeof word);
        hash += word * factor;
    }
    word = 0;
    memcpy(&word, (const char *)key + done, size - done);
    return (guint)((hash + word * factor) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> 32);
}
