#include "notifiers/fit.h"

#include "notifiers/common.h"

#include <pthread.h>
#include <string.h>

#define MOST_PAGES 20
#define PIECE_CHARS 2500
#define MOST_REMEMBERED 1000

static void
copy_section(QbotMessage *into, const QbotSection *section)
{
    QbotSection *copy = qbot_message_add_section(into, section->tone, section->title, NULL);

    QBOT_EACH (const QbotBlock, block, section->blocks)
        qbot_section_add(copy, block->kind, block->text);
}

static QbotMessage *
first_sections(const QbotMessage *message, guint count)
{
    QbotMessage *copy = qbot_message_copy_frame(message);

    for (guint i = 0; i < count; i++)
        copy_section(copy, message->sections->pdata[i]);
    if (count < message->sections->len) {
        const QbotSection *next = message->sections->pdata[count];

        qbot_section_add(qbot_message_add_section(copy, QBOT_TONE_NEUTRAL, NULL, NULL), QBOT_BLOCK_TEXT,
                         next->if_cut);
    }
    return copy;
}

/* The counts of sections after which the message may end, in rising order. The first section always stays. */
static GArray *
list_endings(const QbotMessage *message)
{
    GArray *endings = g_array_new(FALSE, FALSE, sizeof(guint));

    for (guint i = 1; i < message->sections->len; i++)
        if (((const QbotSection *)message->sections->pdata[i])->if_cut != NULL)
            g_array_append_val(endings, i);
    g_array_append_val(endings, message->sections->len);
    return endings;
}

QbotMessage *
qbot_fit_by_cutting(const QbotMessage *message, QbotFits *fits)
{
    if (fits(message))
        return first_sections(message, message->sections->len);

    g_autoptr(GArray) endings = list_endings(message);
    guint good = 0, bad = endings->len - 1;

    while (good + 1 < bad) {
        guint middle = (good + bad) / 2;
        g_autoptr(QbotMessage) candidate = first_sections(message, g_array_index(endings, guint, middle));

        if (fits(candidate))
            good = middle;
        else
            bad = middle;
    }
    return first_sections(message, g_array_index(endings, guint, good));
}

static const char *
end_of_piece(const char *start, glong max_chars)
{
    const char *end = start;

    for (glong count = 0; count < max_chars && *end != '\0'; count++)
        end = g_utf8_next_char(end);
    if (*end == '\0')
        return end;

    const char *middle = start + (end - start) / 2;
    const char *gap = memrchr(middle, '\n', end - middle);

    if (gap == NULL)
        gap = memrchr(middle, ' ', end - middle);
    return gap != NULL ? gap + 1 : end;
}

GStrv
qbot_fit_split(const char *text, glong max_chars)
{
    GPtrArray *pieces = g_ptr_array_new();

    while (*text != '\0') {
        const char *end = end_of_piece(text, max_chars);

        g_ptr_array_add(pieces, g_strndup(text, end - text));
        text = end;
    }
    g_ptr_array_add(pieces, NULL);
    return (GStrv)g_ptr_array_free(pieces, FALSE);
}

static gpointer
last_of(const GPtrArray *array)
{
    return array->pdata[array->len - 1];
}

static void
add_page(GPtrArray *pages, const QbotMessage *message)
{
    g_ptr_array_add(pages, qbot_message_copy_frame(message));
}

/* Adds a piece to the last page, under a new section if asked. Where it does not fit, nothing changes. */
static gboolean
try_piece(GPtrArray *pages, const QbotSection *opens, const QbotBlock *piece, QbotFits *fits)
{
    QbotMessage *page = last_of(pages);

    if (opens != NULL)
        qbot_message_add_section(page, opens->tone, opens->title, NULL);

    QbotSection *section = last_of(page->sections);

    qbot_section_add(section, piece->kind, piece->text);
    if (fits(page))
        return TRUE;

    GPtrArray *grown = opens != NULL ? page->sections : section->blocks;

    g_ptr_array_remove_index(grown, grown->len - 1);
    return FALSE;
}

static gboolean
spread_section(GPtrArray *pages, const QbotSection *section, QbotFits *fits)
{
    const QbotSection *opens = section;

    QBOT_EACH (const QbotBlock, block, section->blocks) {
        g_auto(GStrv) pieces = block->kind == QBOT_BLOCK_COMMANDS ? g_strsplit(block->text, "\n", -1)
                                                                  : qbot_fit_split(block->text, PIECE_CHARS);

        for (GStrv text = pieces; *text != NULL; text++, opens = NULL) {
            QbotBlock piece = {.kind = block->kind, .text = *text};

            if (try_piece(pages, opens, &piece, fits))
                continue;
            add_page(pages, last_of(pages));
            if (pages->len > MOST_PAGES || !try_piece(pages, section, &piece, fits))
                return FALSE;
        }
    }
    return TRUE;
}

GPtrArray *
qbot_fit_to_pages(const QbotMessage *message, QbotFits *fits)
{
    g_autoptr(GPtrArray) pages = g_ptr_array_new_with_free_func((GDestroyNotify)qbot_message_free);
    g_autoptr(QbotMessage) cut = qbot_fit_by_cutting(message, fits);

    if (fits(cut)) {
        g_ptr_array_add(pages, g_steal_pointer(&cut));
        return g_steal_pointer(&pages);
    }
    add_page(pages, cut);
    QBOT_EACH (const QbotSection, section, cut->sections)
        if (!spread_section(pages, section, fits))
            return NULL;
    return g_steal_pointer(&pages);
}

struct QbotPager {
    pthread_mutex_t lock;
    GHashTable *unfinished; /* id -> Progress */
};

typedef struct {
    guint sent;
    char *receipt;
} Progress;

static void
progress_free(gpointer data)
{
    Progress *progress = data;

    g_free(progress->receipt);
    g_free(progress);
}

QbotPager *
qbot_pager_new(void)
{
    QbotPager *pager = g_new0(QbotPager, 1);

    pthread_mutex_init(&pager->lock, NULL);
    pager->unfinished = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, progress_free);
    return pager;
}

void
qbot_pager_free(QbotPager *pager)
{
    g_hash_table_unref(pager->unfinished);
    g_free(pager);
}

static Progress *
take_progress(QbotPager *pager, const char *id)
{
    g_autofree gpointer key = NULL;
    gpointer progress = NULL;

    pthread_mutex_lock(&pager->lock);
    g_hash_table_steal_extended(pager->unfinished, id, &key, &progress);
    pthread_mutex_unlock(&pager->lock);
    return progress != NULL ? progress : g_new0(Progress, 1);
}

static void
keep_progress(QbotPager *pager, const char *id, Progress *progress)
{
    pthread_mutex_lock(&pager->lock);
    if (g_hash_table_size(pager->unfinished) >= MOST_REMEMBERED)
        g_hash_table_remove_all(pager->unfinished);
    g_hash_table_insert(pager->unfinished, g_strdup(id), progress);
    pthread_mutex_unlock(&pager->lock);
}

QbotOutcome
qbot_pager_send(QbotPager *pager, const char *id, const QbotMessage *message, QbotFits *fits,
                QbotSendPage *send, gpointer data)
{
    g_autoptr(GPtrArray) pages = qbot_fit_to_pages(message, fits);

    if (pages == NULL)
        return qbot_outcome(QBOT_SEND_BAD_MESSAGE, "the message is too long for this channel, even in parts");

    Progress *progress = take_progress(pager, id);
    QbotOutcome outcome = {0};

    if (progress->sent >= pages->len) /* it has been reworded since */
        progress->sent = 0;
    for (; progress->sent < pages->len; progress->sent++) {
        qbot_outcome_clear(&outcome);
        outcome = send(pages->pdata[progress->sent], data);
        if (outcome.result != QBOT_SEND_DELIVERED)
            break;
        if (progress->receipt == NULL)
            progress->receipt = g_strdup(outcome.receipt);
    }
    if (outcome.result == QBOT_SEND_DELIVERED) {
        g_free(outcome.receipt);
        outcome.receipt = g_steal_pointer(&progress->receipt);
    }
    if (outcome.result == QBOT_SEND_DELIVERED || progress->sent == 0)
        progress_free(progress);
    else
        keep_progress(pager, id, progress);
    return outcome;
}
