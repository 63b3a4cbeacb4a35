/* Neighbouring records are mostly alike, so only the differences between them are kept. For each 32 words of
 * the array, the packed form has a mask of those that differ from the same word of the record before, and
 * then each difference in as few bytes as it needs. */
#include "bot/base/large_array.h"

#include "bot/base/page_pool.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MASK_BITS = 32,
    LONGEST_NUMBER = 5, /* bytes */
};

struct QbotLargeArray {
    guint32 *words; /* a record of zeros, which the first is compared with, and then the records */
    gsize length, record_length; /* in words; the length is that of one record and a whole number of masks */
    guint8 *packed;              /* NULL unless it is packed */
};

/* The kernel gives a page only when it is first written, so a mapping may be far larger than what is used of
 * it. */
static void *
map_bytes(gsize size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (pages == MAP_FAILED)
        g_error("out of memory: %s", g_strerror(errno));
    return pages;
}

static gsize
size_of(const QbotLargeArray *array)
{
    return array->length * sizeof(guint32);
}

static gsize
longest_packed(const QbotLargeArray *array)
{
    return array->length * (LONGEST_NUMBER + 1);
}

static void
drop_packed(QbotLargeArray *array)
{
    munmap(g_steal_pointer(&array->packed), longest_packed(array));
}

QbotLargeArray *
qbot_large_array_new(gsize record_size, gsize count)
{
    QbotLargeArray *array = g_new0(QbotLargeArray, 1);

    array->record_length = record_size / sizeof(guint32);
    array->length =
        array->record_length + (array->record_length * count + MASK_BITS - 1) / MASK_BITS * MASK_BITS;
    array->words = map_bytes(size_of(array));
    qbot_page_pool_fill(array->words, size_of(array), TRUE);
    return array;
}

void
qbot_large_array_free(QbotLargeArray *array)
{
    if (array->packed != NULL)
        drop_packed(array);
    else
        qbot_page_pool_take(array->words, size_of(array));
    munmap(array->words, size_of(array));
    g_free(array);
}

void *
qbot_large_array_records(const QbotLargeArray *array)
{
    return array->words + array->record_length;
}

/* The sign goes in the lowest bit, so that a small step down is short too. Each byte has seven bits of the
 * number, and its eighth says that another follows. */
static inline guint8 *
put_difference(guint8 *out, guint32 difference)
{
    guint32 number = difference << 1 ^ -(difference >> 31);

    for (; number >= 0x80; number >>= 7)
        *out++ = (guint8)(number | 0x80);
    *out++ = (guint8)number;
    return out;
}

static inline guint32
get_difference(const guint8 **in)
{
    guint32 number = 0;

    for (guint shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
        byte = *(*in)++;
        number |= (byte & 0x7f) << shift;
    }
    return number >> 1 ^ -(number & 1);
}

/* With the bits in a table, the compiler compares several words at once. */
static inline guint32
mask_differences(const guint32 *words, const guint32 *before, const guint32 *bits)
{
    guint32 mask = 0;

    for (guint i = 0; i < MASK_BITS; i++)
        mask |= bits[i] & -(guint32)(words[i] != before[i]);
    return mask;
}

void
qbot_large_array_pack(QbotLargeArray *array)
{
    const guint32 *before = array->words, *end = array->words + array->length;
    guint8 *out = array->packed = map_bytes(longest_packed(array));
    guint32 bits[MASK_BITS];

    for (guint i = 0; i < MASK_BITS; i++)
        bits[i] = 1U << i;
    for (const guint32 *words = before + array->record_length; words < end;
         words += MASK_BITS, before += MASK_BITS) {
        guint32 mask = mask_differences(words, before, bits);

        for (out = mempcpy(out, &mask, sizeof mask); mask != 0; mask &= mask - 1)
            out = put_difference(out, words[__builtin_ctz(mask)] - before[__builtin_ctz(mask)]);
    }
    qbot_page_pool_take(array->words, size_of(array));
    madvise(array->words, size_of(array), MADV_DONTNEED);
}

void
qbot_large_array_unpack(QbotLargeArray *array)
{
    const guint8 *in = array->packed;
    guint32 mask = 0;

    qbot_page_pool_fill(array->words, size_of(array), TRUE);
    for (gsize i = 0; i + array->record_length < array->length; i++, mask >>= 1) {
        if (i % MASK_BITS == 0) {
            memcpy(&mask, in, sizeof mask);
            in += sizeof mask;
        }
        array->words[i + array->record_length] = array->words[i] + (mask & 1 ? get_difference(&in) : 0);
    }
    drop_packed(array);
}
