#include "bot/base/mail_address.h"

#include <string.h>

#define LONGEST_ADDRESS 254

static gboolean
is_dotted_words(const char *text)
{
    return text[0] != '\0' && text[0] != '.' && !g_str_has_suffix(text, ".") && strstr(text, "..") == NULL;
}

static const char *
fault_in(const char *address)
{
    g_auto(GStrv) halves = g_strsplit(address, "@", 3);

    if (strlen(address) > LONGEST_ADDRESS)
        return "it is longer than " G_STRINGIFY(LONGEST_ADDRESS) " characters";
    for (const char *at = address; *at != '\0'; at++) {
        if (!g_ascii_isgraph(*at))
            return "it holds a space, or a character that is not plain ASCII";
        if (strchr("<>()[],;:\"\\", *at) != NULL)
            return "it holds one of < > ( ) [ ] , ; : \" \\";
    }
    if (g_strv_length(halves) != 2)
        return "it needs one @";
    if (!is_dotted_words(halves[0]) || !is_dotted_words(halves[1]))
        return "a part is missing, or a dot is out of place";
    return NULL;
}

gboolean
qbot_mail_address_check(const char *address, GError **error)
{
    const char *fault = fault_in(address);

    /* The address is not quoted: it may be a flow's URL, typed in the wrong place. */
    if (fault != NULL)
        return qbot_fail(error, QBOT_ERROR_USAGE, "that is not a mail address such as name@example.edu: %s",
                         fault);
    return TRUE;
}

static const char *
opening_bracket(const char *mailbox)
{
    return g_str_has_suffix(mailbox, ">") ? strrchr(mailbox, '<') : NULL;
}

char *
qbot_mailbox_address(const char *mailbox, GError **error)
{
    const char *bracket = opening_bracket(mailbox);
    g_autofree char *address =
        bracket != NULL ? g_strndup(bracket + 1, strlen(bracket) - 2) : g_strdup(mailbox);

    return qbot_mail_address_check(address, error) ? g_steal_pointer(&address) : NULL;
}

char *
qbot_mailbox_name(const char *mailbox)
{
    const char *bracket = opening_bracket(mailbox);
    char *name = g_strndup(mailbox, bracket != NULL ? bracket - mailbox : 0);

    return g_strstrip(g_strdelimit(name, "\"", ' '));
}
