/* A token is the kind (1 byte), the expiry and the generation (4 each, big-endian), the user's name, and the
 * first half of an HMAC-SHA256 of all that. */
#include "bot/base/link.h"

#include <openssl/crypto.h>
#include <string.h>

/* Each consonant stands for half a byte. Unlike base64, they spell no word or job id, no chat service takes
 * one for markup or for the end of a sentence, and a token has only one spelling. */
#define LETTERS "bcdfghjkmnpqrstv"

enum {
    HEAD_BYTES = 9,
    SIGNATURE_BYTES = 16,
    MAX_BYTES = HEAD_BYTES + QBOT_LINK_MAX_USER + SIGNATURE_BYTES,
    SHA256_BYTES = 32,
    LIFETIME_DAYS = 30,
    SHORTEST_REDACTED = 12,
};

static const char *const folders[] = {
    [QBOT_LINK_PAGE] = "/me/",
    [QBOT_LINK_LEAVE] = "/leave/",
    [QBOT_LINK_REPORT] = "/report/",
};

gint64
qbot_link_expiry(QbotLinkKind kind, gint64 now)
{
    if (kind == QBOT_LINK_REPORT)
        return now + QBOT_HOUR;
    /* Whole days give a person the same link all day, so a message that is sent again does not change. */
    return (now / QBOT_DAY + LIFETIME_DAYS + 1) * QBOT_DAY;
}

static void
sign(const guint8 *bytes, gsize length, const QbotLinkKey *key, guint8 *signature)
{
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, key->bytes, sizeof key->bytes);
    guint8 digest[SHA256_BYTES];
    gsize digest_length = sizeof digest;

    g_hmac_update(hmac, bytes, (gssize)length);
    g_hmac_get_digest(hmac, digest, &digest_length);
    memcpy(signature, digest, SIGNATURE_BYTES);
}

char *
qbot_link_sign(const QbotLink *link, const QbotLinkKey *key)
{
    const guint32 numbers[] = {GUINT32_TO_BE((guint32)link->expires), GUINT32_TO_BE(link->generation)};
    gsize name_length = strnlen(link->user, QBOT_LINK_MAX_USER), length = HEAD_BYTES + name_length;
    guint8 bytes[MAX_BYTES] = {link->kind};
    GString *path = g_string_new(folders[link->kind]);

    memcpy(bytes + 1, numbers, sizeof numbers);
    memcpy(bytes + HEAD_BYTES, link->user, name_length);
    sign(bytes, length, key, bytes + length);
    for (gsize i = 0; i < length + SIGNATURE_BYTES; i++) {
        g_string_append_c(path, LETTERS[bytes[i] / 16]);
        g_string_append_c(path, LETTERS[bytes[i] % 16]);
    }
    return g_string_free(path, FALSE);
}

/* Returns how many bytes the token spells, or 0 if it cannot be a token. */
static gsize
decode(const char *token, guint8 *bytes)
{
    static const char letters[] = LETTERS;
    gsize count = strspn(token, letters), length = count / 2;

    if (token[count] != '\0' || count % 2 != 0 || length <= HEAD_BYTES + SIGNATURE_BYTES ||
        length > MAX_BYTES)
        return 0;
    for (gsize i = 0; i < length; i++, token += 2)
        bytes[i] =
            (guint8)((strchr(letters, token[0]) - letters) * 16 + (strchr(letters, token[1]) - letters));
    return length;
}

gboolean
qbot_link_verify(const char *path, const QbotLinkKey *key, QbotLink *link)
{
    QbotLinkKind kind = QBOT_LINK_PAGE;
    guint8 bytes[MAX_BYTES], signature[SIGNATURE_BYTES];
    guint32 numbers[2];

    while (kind < QBOT_LINK_KIND_COUNT && !g_str_has_prefix(path, folders[kind]))
        kind++;

    gsize length = kind < QBOT_LINK_KIND_COUNT ? decode(path + strlen(folders[kind]), bytes) : 0;

    if (length == 0)
        return FALSE;
    length -= SIGNATURE_BYTES;
    sign(bytes, length, key, signature);
    if (CRYPTO_memcmp(signature, bytes + length, SIGNATURE_BYTES) != 0 || bytes[0] != kind)
        return FALSE;
    memcpy(numbers, bytes + 1, sizeof numbers);
    *link = (QbotLink){
        .kind = kind, .expires = GUINT32_FROM_BE(numbers[0]), .generation = GUINT32_FROM_BE(numbers[1])};
    memcpy(link->user, bytes + HEAD_BYTES, length - HEAD_BYTES);
    return TRUE;
}

char *
qbot_link_redact(const char *text)
{
    GString *clean = g_string_new(NULL);

    while (*text != '\0') {
        gsize run = MAX(strspn(text, LETTERS), 1);

        if (run < SHORTEST_REDACTED)
            g_string_append_len(clean, text, (gssize)run);
        else
            g_string_append(clean, "…");
        text += run;
    }
    return g_string_free(clean, FALSE);
}
