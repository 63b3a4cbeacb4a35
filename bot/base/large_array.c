/* Each word is predicted from the same word of the two records before, which is right for what stays the same
 * and for what rises evenly, such as ids and pointers. For each 32 words of the array, the packed form has a
 * mask of those that are not as predicted, and then their values. */
#include "bot/base/large_array.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    MASK_BITS = 32
};

struct QbotLargeArray {
    guint32 *words;
    gsize length, record_length; /* in words */
    guint32 *packed;             /* NULL unless it is packed */
};

/* The kernel gives a page only when it is first written, so a mapping may be far larger than what is used of
 * it. */
static guint32 *
map_words(gsize length)
{
    void *pages =
        mmap(NULL, length * sizeof(guint32), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (pages == MAP_FAILED)
        g_error("out of memory: %s", g_strerror(errno));
    return pages;
}

static gsize
longest_packed(const QbotLargeArray *array)
{
    return array->length + array->length / MASK_BITS + 1;
}

static void
drop_packed(QbotLargeArray *array)
{
    if (array->packed != NULL)
        munmap(g_steal_pointer(&array->packed), longest_packed(array) * sizeof(guint32));
}

QbotLargeArray *
qbot_large_array_new(gsize record_size, gsize count)
{
    QbotLargeArray *array = g_new0(QbotLargeArray, 1);

    array->record_length = record_size / sizeof(guint32);
    array->length = array->record_length * count;
    array->words = map_words(array->length);
    return array;
}

void
qbot_large_array_free(QbotLargeArray *array)
{
    drop_packed(array);
    munmap(array->words, array->length * sizeof(guint32));
    g_free(array);
}

void *
qbot_large_array_records(const QbotLargeArray *array)
{
    return array->words;
}

static inline guint32
predict(const guint32 *words, gsize index, gsize record_length)
{
    return index >= 2 * record_length ? 2 * words[index - record_length] - words[index - 2 * record_length]
                                      : 0;
}

void
qbot_large_array_pack(QbotLargeArray *array)
{
    const guint32 *words = array->words;
    const gsize length = array->length, record_length = array->record_length;
    guint32 *out = array->packed = map_words(longest_packed(array));

    for (gsize first = 0; first < length; first += MASK_BITS) {
        guint32 *mask_at = out++, mask = 0;

        /* Each word is written, and kept only if it differs. That is far quicker than a branch. */
        for (gsize i = first, end = MIN(first + MASK_BITS, length); i < end; i++) {
            guint32 differs = words[i] != predict(words, i, record_length);

            *out = words[i];
            out += differs;
            mask |= differs << (i - first);
        }
        *mask_at = mask;
    }
    madvise(array->words, length * sizeof(guint32), MADV_DONTNEED);
}

void
qbot_large_array_unpack(QbotLargeArray *array)
{
    const guint32 *in = array->packed;
    guint32 mask = 0;

    for (gsize i = 0; i < array->length; i++, mask >>= 1) {
        if (i % MASK_BITS == 0)
            mask = *in++;
        array->words[i] = mask & 1 ? *in++ : predict(array->words, i, array->record_length);
    }
    drop_packed(array);
}
