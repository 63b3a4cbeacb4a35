#include "notifiers/mail.h"

#include "bot/base/mail_address.h"
#include "bot/base/text.h"
#include "notifiers/email.h"
#include "notifiers/fit.h"

#include <gmime/gmime.h>
#include <string.h>

#define LONGEST_SUBJECT 250
/* With their markup, these keep a mail under the 102 KB at which Gmail hides the rest. */
#define MOST_TEXT_BYTES 30000
#define MOST_BLOCKS 200
#define ZERO_WIDTH_SPACE "\u200B"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeStream, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeDataWrapper, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeTextPart, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeMultipart, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeMessage, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeFormatOptions, g_mime_format_options_free)

static char *
message_id(const QbotConfig *config, const QbotEnvelope *envelope)
{
    g_autofree char *sender = qbot_email_options(config)->from != NULL
                                  ? qbot_mailbox_address(qbot_email_options(config)->from, NULL)
                                  : NULL;

    return g_strdup_printf("<%s%s>", envelope->id, sender != NULL ? strchr(sender, '@') : "@localhost");
}

/* A thread is named by its first mail and its latest, so that the header does not grow. */
char *
qbot_mail_receipt(const QbotConfig *config, const QbotEnvelope *envelope)
{
    g_autofree char *id = message_id(config, envelope);

    if (envelope->thread == NULL)
        return g_steal_pointer(&id);
    return g_strdup_printf("%.*s %s", (int)strcspn(envelope->thread, " "), envelope->thread, id);
}

static void
set_header(GMimeMessage *mail, const char *name, const char *value)
{
    g_mime_object_set_header(GMIME_OBJECT(mail), name, value, "utf-8");
}

/* GMime would encode a long value, after which no mail client could use it. */
static void
set_verbatim_header(GMimeMessage *mail, const char *name, const char *value)
{
    g_autofree char *raw = g_strdup_printf(" %s\n", value);

    set_header(mail, name, "");
    g_mime_header_set_raw_value(g_mime_header_list_get_header(GMIME_OBJECT(mail)->headers, name), raw);
}

static void
add_mailbox(GMimeMessage *mail, GMimeAddressType type, const char *mailbox, const char *default_name)
{
    g_autofree char *address = mailbox != NULL ? qbot_mailbox_address(mailbox, NULL) : NULL;

    if (address == NULL)
        return;

    g_autofree char *name = qbot_mailbox_name(mailbox);

    g_mime_message_add_mailbox(mail, type, name[0] != '\0' ? name : default_name, address);
}

static void
set_subject(GMimeMessage *mail, const char *subject)
{
    g_autofree char *line = qbot_text_line(subject, LONGEST_SUBJECT);
    g_autoptr(GString) inert = g_string_new(line);

    /* Or a job named =?utf-8?q?...?= would be decoded by the reader's mail client. */
    g_string_replace(inert, "=?", "=" ZERO_WIDTH_SPACE "?", 0);
    g_mime_message_set_subject(mail, inert->str, "utf-8");
}

static void
set_identity(GMimeMessage *mail, const QbotConfig *config, const QbotEnvelope *envelope)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(envelope->created);
    g_autofree char *id = message_id(config, envelope);

    g_mime_message_set_date(mail, date);
    set_verbatim_header(mail, "Message-ID", id);
    if (envelope->thread != NULL) {
        const char *space = strrchr(envelope->thread, ' ');

        set_verbatim_header(mail, "In-Reply-To", space != NULL ? space + 1 : envelope->thread);
        set_verbatim_header(mail, "References", envelope->thread);
    }
}

static void
set_automation_headers(GMimeMessage *mail)
{
    set_header(mail, "Auto-Submitted", "auto-generated");
    set_header(mail, "X-Auto-Response-Suppress", "All");
}

static void
set_unsubscribe_headers(GMimeMessage *mail, const QbotConfig *config, const QbotEnvelope *envelope)
{
    const char *mailbox = qbot_email_options(config)->unsubscribe_to;
    g_autofree char *address = mailbox != NULL ? qbot_mailbox_address(mailbox, NULL) : NULL;
    g_autoptr(GString) links = g_string_new(NULL);

    if (envelope->leave_link != NULL) {
        g_string_append_printf(links, "<%s>", envelope->leave_link);
        set_header(mail, "List-Unsubscribe-Post", "List-Unsubscribe=One-Click");
    }
    if (address != NULL) {
        g_autofree char *to = g_uri_escape_string(address, "@", FALSE);
        g_autofree char *reader = g_uri_escape_string(envelope->address, NULL, FALSE);

        g_string_append_printf(links, "%s<mailto:%s?subject=qbot%%20unsubscribe%%20%s>",
                               links->len > 0 ? ",\n " : "", to, reader);
    }
    if (links->len > 0)
        set_verbatim_header(mail, "List-Unsubscribe", links->str);
}

/* g_mime_text_part_set_text() might recode it to Latin-1. */
static void
add_part(GMimeMultipart *parts, const char *subtype, const char *text)
{
    g_autoptr(GMimeStream) bytes = g_mime_stream_mem_new_with_buffer(text, strlen(text));
    g_autoptr(GMimeDataWrapper) content =
        g_mime_data_wrapper_new_with_stream(bytes, GMIME_CONTENT_ENCODING_DEFAULT);
    g_autoptr(GMimeTextPart) part = g_mime_text_part_new_with_subtype(subtype);

    g_mime_text_part_set_charset(part, "utf-8");
    g_mime_part_set_content(GMIME_PART(part), content);
    g_mime_part_set_content_encoding(GMIME_PART(part), GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE);
    g_mime_multipart_add(parts, GMIME_OBJECT(part));
}

static gboolean
fits_in_a_mail(const QbotMessage *message)
{
    g_autofree char *text = qbot_message_to_text(message, 0);
    guint blocks = 0;

    QBOT_EACH (const QbotSection, section, message->sections)
        blocks += 2 + section->blocks->len;
    return strlen(text) <= MOST_TEXT_BYTES && blocks <= MOST_BLOCKS;
}

static void
set_body(GMimeMessage *mail, const QbotTemplates *templates, const QbotMessage *whole)
{
    g_autoptr(QbotMessage) message = qbot_fit_by_cutting(whole, fits_in_a_mail);
    g_autofree char *text = qbot_message_to_text(message, 0);
    g_autofree char *html = qbot_mail_html(templates, message);
    g_autoptr(GMimeMultipart) parts = g_mime_multipart_new_with_subtype("alternative");

    add_part(parts, "plain", text);
    add_part(parts, "html", html);
    g_mime_message_set_mime_part(mail, GMIME_OBJECT(parts));
}

char *
qbot_mail_compose(const QbotConfig *config, const QbotTemplates *templates, const QbotEnvelope *envelope,
                  const QbotMessage *message)
{
    g_autoptr(GMimeMessage) mail = g_mime_message_new(FALSE);
    g_autoptr(GMimeFormatOptions) format = g_mime_format_options_new();

    add_mailbox(mail, GMIME_ADDRESS_TYPE_FROM, qbot_email_options(config)->from, "qbot");
    add_mailbox(mail, GMIME_ADDRESS_TYPE_TO, envelope->address, NULL);
    add_mailbox(mail, GMIME_ADDRESS_TYPE_REPLY_TO, qbot_email_options(config)->reply_to, NULL);
    set_subject(mail, message->subject);
    set_identity(mail, config, envelope);
    set_automation_headers(mail);
    set_unsubscribe_headers(mail, config, envelope);
    set_body(mail, templates, message);
    g_mime_format_options_set_newline_format(format, GMIME_NEWLINE_FORMAT_DOS);
    return g_mime_object_to_string(GMIME_OBJECT(mail), format);
}
